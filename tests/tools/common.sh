# shellcheck shell=bash
# What the tests of the tools share.
: "${srcdir:?}" "${builddir:?}"
# shellcheck source=tests/harness.sh
source "$srcdir/tests/harness.sh"
cd "$scratch" || exit

oshdiff() {
    "$builddir/oshdiff" "$@"
}

# Adds the checks to the records on standard input.
seal() {
    "$builddir/tests/tools/seal_trace"
}

# gives STATUS TEXT... -- COMMAND...: the command has that status ("failure": any but 0, a skip or
# a timeout), and prints each text, or does not print it if it starts with "!".
gives() {
    local wanted=$1 texts=() text output status=0
    shift
    while [[ $1 != -- ]]; do texts+=("$1") && shift; done
    output=$("${@:2}" 2>&1) || status=$?
    printf '%s\n' "$output"
    ((status != SKIPPED)) || return "$SKIPPED"
    [[ $wanted == failure ]] && ((status != 0 && status != TIMED_OUT)) && wanted=$status
    [[ $status == "$wanted" ]] || { echo "the status is $status, not $wanted" && return 1; }
    for text in "${texts[@]}"; do
        case $text in
        !*) [[ $output != *"${text#!}"* ]] ;;
        *) [[ $output == *"$text"* ]] ;;
        esac || { echo "the output does not satisfy: $text" && return 1; }
    done
}

# line_of TEXT FILE: print "FILE:LINE" for a file in this directory.
line_of() {
    echo "$2:$(grep -nF -- "$1" "$srcdir/tests/tools/$2" | cut -d: -f1)"
}
