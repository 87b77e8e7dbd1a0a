# Usage: LC_ALL=C awk -f json.awk -v path=traces.0.verdict [-v absent=1] <FILE
#
# Prints the JSON value at a path of keys and indexes, a string without its quotes and escapes.
# A * stands for every element of an array, and gives a line for each. With `absent` it prints
# nothing, and all of the path must be there but its last key. Anything else is an error.

function fail(message) {
    print message >"/dev/stderr"
    failed = 1
    exit 1
}

# No token spans lines.
{
    rest = $0
    sub(/^[ \t\r]+/, "", rest)
    while (rest != "") {
        if (!match(rest, /^([][{}:,]|true|false|null)/) &&
            !match(rest, /^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?/) &&
            !match(rest, /^"([^"\\]|\\.)*"/))
            fail("malformed JSON on line " NR ": " rest)
        tokens[++token_count] = substr(rest, 1, RLENGTH)
        rest = substr(rest, RLENGTH + 1)
        sub(/^[ \t\r]+/, "", rest)
    }
}

function accept(token) {
    if (tokens[taken + 1] != token)
        return 0
    taken++
    return 1
}

function expect(token) {
    if (!accept(token))
        fail("malformed JSON: '" tokens[taken + 1] "' in place of '" token "'")
}

# The UTF-8 for the four hex digits of a \u.
function character(digits,    code, i) {
    for (i = 1; i <= 4; i++)
        code = 16 * code + index("0123456789abcdef", tolower(substr(digits, i, 1))) - 1
    if (code < 128)
        return sprintf("%c", code)
    if (code < 2048)
        return sprintf("%c%c", 192 + int(code / 64), 128 + code % 64)
    return sprintf("%c%c%c", 224 + int(code / 4096), 128 + int(code / 64) % 64, 128 + code % 64)
}

function read_string(    rest, text, simple) {
    rest = tokens[++taken]
    if (rest !~ /^"/ || rest ~ /[\001-\037]/)
        fail("malformed JSON: '" rest "' in place of a value or a key")
    rest = substr(rest, 2, length(rest) - 2)
    while (match(rest, /\\/)) {
        text = text substr(rest, 1, RSTART - 1)
        rest = substr(rest, RSTART + 1)
        simple = index("\"\\/bfnrt", substr(rest, 1, 1))
        if (simple) {
            text = text substr("\"\\/\b\f\n\r\t", simple, 1)
            rest = substr(rest, 2)
        } else if (rest ~ /^u[0-9a-fA-F][0-9a-fA-F][0-9a-fA-F][0-9a-fA-F]/) {
            text = text character(substr(rest, 2, 4))
            rest = substr(rest, 6)
        } else {
            fail("malformed JSON: the escape in " tokens[taken])
        }
    }
    return text rest
}

function read_object(place,    key) {
    if (accept("}"))
        return
    do {
        key = read_string()
        expect(":")
        read_value(place "." key)
    } while (accept(","))
    expect("}")
}

function read_array(place) {
    if (accept("]"))
        return
    do {
        read_value(place "." sizes[place]++)
    } while (accept(","))
    expect("]")
}

# Files the next value under its path, which here starts with a dot.
function read_value(place) {
    if (place in kinds)
        fail("the JSON has " place " twice")
    if (accept("{")) {
        kinds[place] = "object"
        read_object(place)
    } else if (accept("[")) {
        kinds[place] = "array"
        read_array(place)
    } else {
        kinds[place] = "scalar"
        values[place] = tokens[taken + 1] ~ /^[-0-9tfn]/ ? tokens[++taken] : read_string()
    }
}

# Follows the path from its step number `step`, having come as far as `place`.
function follow(place, step,    i) {
    if (!(place in kinds))
        fail("the JSON has no " place)
    if (absent && step == step_count) {
        if (kinds[place] == "scalar" || (place "." steps[step]) in kinds)
            fail("the JSON has " path ", or no place for it")
    } else if (step > step_count) {
        if (kinds[place] != "scalar")
            fail(place " is an " kinds[place] ", not one value")
        found = found values[place] "\n"
    } else if (steps[step] == "*") {
        follow(place ".0", step + 1)
        for (i = 1; i < sizes[place]; i++)
            follow(place "." i, step + 1)
    } else {
        follow(place "." steps[step], step + 1)
    }
}

END {
    if (failed)
        exit 1
    read_value("")
    if (taken < token_count)
        fail("malformed JSON: '" tokens[taken + 1] "' after its end")
    step_count = split(path, steps, ".")
    follow("", 1)
    printf "%s", found
}
