# Usage: awk -f answers.awk PLACEMENTS TRACE >answers.h
# Writes the table for table.c, from what `mdriver --placements` wrote for that trace.
NR == FNR { offsets[NR] = $1; next }
/^[arf] / { op++ }
/^[ar] / {
    printf "{%d, %d},\n", $3, offsets[op]
    if (offsets[op] + $3 > bytes) bytes = offsets[op] + $3
}
END { printf "#define TABLE_BYTES %d\n", int((bytes + 7) / 8) * 8 }
