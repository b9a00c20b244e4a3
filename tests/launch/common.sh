# shellcheck shell=bash
# Sourced by the scripts in tests/launch and tests/long: ways to judge a job.
# shellcheck source=tests/harness.sh
source "${srcdir:?}/tests/harness.sh"

# shellcheck disable=SC2034 # for the scripts
bin=$builddir/tests/launch
output=$scratch/output

# capture COMMAND...: keep the output in $output, and show it if the command fails.
capture() {
    local status=0
    "$@" >"$output" 2>&1 || status=$?
    ((status == 0)) || cat "$output"
    return "$status"
}

complain() {
    cat "$output"
    echo "$*"
    return 1
}

# with NAME=VALUE... COMMAND...: like env, for shell functions too.
with() {
    while [[ $1 == *=* ]]; do
        local -x "$1"
        shift
    done
    "$@"
}

# alone PROGRAM ARGS...: run as one PE, without a launcher.
alone() {
    timeout -k 5 "${LAUNCH_TIMEOUT:-120}" "$@"
}

# against_this_build COMPILER ARGUMENTS...: compile and link a program with the library.
against_this_build() {
    "$@" -I"$builddir/include" -I"$srcdir/include" -L"$builddir/.libs" -Wl,-rpath,"$builddir/.libs" -lreproshmem
}

# passes LAYOUT PROGRAM [CASE...]: for a program made of test cases.
passes() {
    capture launch "$@" || return
    grep '^passed [1-9]' "$output" || complain "the job ended before its last case"
}

# passes_as_on_one_node LAYOUT PROGRAM: the first layout with some number of PEs sets the digest
# that later ones must have.
declare -A digests
passes_as_on_one_node() {
    local pes digest
    passes "$@" || return
    pes=$(layout_pes "$1")
    digest=$(grep '^passed' "$output")
    if [[ $1 != *[^0-9]* ]]; then digests[$pes]=$digest; fi
    [[ $digest == "${digests[$pes]-}" ]] || complain "one node gave: ${digests[$pes]-nothing}"
}

# has_lines COUNT PATTERN
has_lines() {
    [[ $(grep -cE -- "$2" "$output") == "$1" ]] || complain "expected $1 lines like: $2"
}

# completes LAYOUT PROGRAM ARGS...: every PE says that it is done, and the library says nothing.
completes() {
    capture launch "$@" && has_lines "$(layout_pes "$1")" '^PE [0-9]+ done$' &&
        has_lines 0 '^ReproSHMEM:'
}

# says PATTERNS: one message of the library matches all the patterns, which & separates.
says() {
    local patterns pattern messages
    IFS='&' read -ra patterns <<<"$1"
    messages=$(grep -E '^ReproSHMEM: PE [0-9]+: ' "$output")
    for pattern in "${patterns[@]}"; do
        messages=$(grep -E -- "$pattern" <<<"$messages") || complain "no message has: $1" || return
    done
    head -n 1 <<<"$messages"
}

# fails_saying PATTERNS COMMAND...: the job ends by itself, with an error status and that message.
fails_saying() {
    local status=0
    # Open MPI would wait a second or two before it kills the other PEs.
    with LAUNCH_TIMEOUT=30 OMPI_MCA_odls_base_sigkill_timeout=0 "${@:2}" >"$output" 2>&1 || status=$?
    case $status in
    "$SKIPPED") cat "$output" && return "$SKIPPED" ;;
    0 | "$TIMED_OUT" | 13[4-9]) complain "the status was $status" ;;
    *) says "$1" ;;
    esac
}

# fails_once PATTERNS COMMAND...: and the library prints nothing else.
fails_once() {
    fails_saying "$@" && has_lines 1 '^ReproSHMEM:'
}

# ends_with STATUS COMMAND...
ends_with() {
    local status=0
    with LAUNCH_TIMEOUT=30 "${@:2}" >"$output" 2>&1 || status=$?
    if ((status == SKIPPED)); then cat "$output" && return "$SKIPPED"; fi
    ((status == $1)) || complain "the status was $status"
}

is_sanitized() {
    [[ "$CC ${CFLAGS-}" == *-fsanitize=* ]]
}
