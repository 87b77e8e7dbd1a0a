# The look that every chart shares. The colours stay apart for the colour-blind.
set encoding utf8
set border 3 linecolor rgb '#555555'
set tics nomirror out scale 0.5
set grid linetype 0 linecolor rgb '#bbbbbb'
set style fill solid noborder
set datafile missing 'nan'
set linetype 1 linecolor rgb '#0072b2'
set linetype 2 linecolor rgb '#e69f00'
set linetype 3 linecolor rgb '#009e73'
set linetype 4 linecolor rgb '#d55e00'
set linetype 5 linecolor rgb '#56b4e9'
set linetype 6 linecolor rgb '#cc79a7'
set linetype 7 linecolor rgb '#333333'
set linetype 8 linecolor rgb '#ddcc44'
set linetype 9 linecolor rgb '#882255'
set linetype 10 linecolor rgb '#999999'
set linetype 11 linecolor rgb '#332288'
set linetype 12 linecolor rgb '#88ccbb'
set linetype cycle 12
