# Usage: ROW=name COLUMN=heading LC_ALL=C awk -f csv.awk <FILE
#
# Prints a cell of a CSV file (RFC 4180), from the one row whose first cell is ROW. A ROW of *
# gives a line for every row. Anything else is an error.

function fail(message) {
    print message >"/dev/stderr"
    failed = 1
    exit 1
}

# Fills `cells`, and returns how many there are.
function read_cells(record,    count, cell) {
    record = record ","
    while (record != "") {
        if (!match(record, /^([^",]*|"([^"]|"")*"),/))
            fail("malformed CSV on line " NR ": " record)
        cell = substr(record, 1, RLENGTH - 1)
        record = substr(record, RLENGTH + 1)
        if (cell ~ /^"/) {
            cell = substr(cell, 2, length(cell) - 2)
            gsub(/""/, "\"", cell)
        }
        cells[++count] = cell
    }
    return count
}

NR == 1 {
    sub(/^\357\273\277/, "") # a byte order mark
}

# A record goes on to the next line while a quote is open.
{
    record = record $0
    if (gsub(/"/, "&", record) % 2 == 1) {
        record = record "\n"
        next
    }
    sub(/\r$/, "", record)
    count = read_cells(record)
    record = ""
}

!width {
    width = count
    for (i = 1; i <= width; i++)
        if (cells[i] == ENVIRON["COLUMN"] "")
            column = i
    next
}

count != width {
    fail("line " NR " of the CSV has " count " cells, not " width)
}

ENVIRON["ROW"] == "*" || cells[1] == ENVIRON["ROW"] "" {
    found = found cells[column] "\n"
    rows++
}

END {
    if (failed)
        exit 1
    if (record != "")
        fail("the CSV ends inside a quote")
    if (!column)
        fail("the CSV has no column " ENVIRON["COLUMN"])
    if (rows == 0 || rows > 1 && ENVIRON["ROW"] != "*")
        fail("the CSV has " rows + 0 " rows for " ENVIRON["ROW"])
    printf "%s", found
}
