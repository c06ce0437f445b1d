# Reads the preprocessed header, and prints a line for each function, enumerator and struct field.
# Names of parameters and the layout of the source are left out, so that only a real change shows.

function is_word(token) { return token ~ /^[A-Za-z_]/ }

# Whether token i names a parameter, or a pointer to a function, and is no part of its type.
function is_name(i) {
    if (!is_word(tokens[i]) || tokens[i + 1] !~ /^[,)]$/) return 0
    return tokens[i - 1] == "*" || (is_word(tokens[i - 1]) && tokens[i - 1] !~ /^(const|enum|struct|unsigned)$/)
}

function join(first, last, keep,    i, text, previous) {
    for (i = first; i <= last; i++) {
        if (i != keep && is_name(i)) continue
        if (previous == "," || (is_word(previous) && (is_word(tokens[i]) || tokens[i] == "*"))) text = text " "
        text = text (previous = tokens[i])
    }
    return text
}

function find(token, i) {
    while (i <= count && tokens[i] != token) i++
    return i
}

function print_enumerators(name, first, last,    i) {
    for (i = first; i < last; i = find(",", i) + 1) print "enumerator " name " " tokens[i] " = " tokens[i + 2]
}

function print_fields(name, first, last,    i, end, paren, position) {
    for (i = first; i < last; i = end + 1) {
        end = find(";", i)
        paren = find("(", i)
        print "field " name " " (position++) " " join(i, end - 1, paren < end ? paren + 2 : 0)
    }
}

{
    gsub(/[][(){},;*=]/, " & ")
    for (i = 1; i <= NF; i++) tokens[++count] = $i
}

END {
    for (start = 1; start <= count; start = end + 1) {
        end = find(";", start)
        opening = find("{", start)
        if (opening < end) {
            closing = find("}", opening)
            end = find(";", closing)
            name = closing + 1 < end ? tokens[closing + 1] : tokens[opening - 1]
            if (find("enum", start) < opening) print_enumerators(name, opening + 1, closing)
            else print_fields(name, opening + 1, closing)
        } else if (tokens[start] != "typedef") {
            print "function " join(start, end - 1)
        }
    }
}
