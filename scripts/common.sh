# shellcheck shell=bash
# What scripts/{demo,check,check-long,lint} and .ci/run share. Sourcing it enters the top directory.
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
top=$PWD
: "${JOBS:=$(nproc)}" "${TEST_JOBS:=2}"

# shellcheck disable=SC2034 # for the scripts that source this one
{
    BUILD_PACKAGES=(autoconf automake g++ gcc gfortran libpmix-dev libtool libucx-dev libxxhash-dev
        make openmpi-bin pkg-config python3)
    TEST_PACKAGES=(iproute2 libcunit1-dev libmpfr-dev libmpich-dev libopenmpi-dev man-db mandoc mpich
        procps time)
    FEW_CUDA_ARCHS=--with-cuda-archs=75,90
}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# install_packages PACKAGE...: install those that are missing, on Debian and Ubuntu.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. These Debian packages, or their like, are needed: $*"
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo: as root, run apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    # The linters of .ci/run may be installing at the same time.
    as_root+=(flock "$top/configure.ac")
    # One unreachable repository need not stop the installation.
    quietly "${as_root[@]}" apt-get update
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=120 "${missing[@]}" ||
        die "apt-get could not install ${missing[*]}"
}

# quietly COMMAND...: show its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    printf '%s\n' "$output" | tail -n 100 >&2
    return 1
}

# configure_in DIRECTORY OPTION...
configure_in() {
    [[ $top != *[[:space:]]* ]] || die "Autotools cannot build in '$top': move it to a path without blanks"
    # Once configure exists, make keeps it up to date.
    [[ -x configure && -f Makefile.in ]] || quietly autoreconf -i || return
    [[ ! -f config.status ]] || die "the source directory is configured: run make distclean there first"
    mkdir -p "$1"
    # Make cannot tell that objects were compiled with other options.
    if [[ -f $1/Makefile && $(cat "$1/options" 2>/dev/null) != "${*:2}" ]]; then
        quietly make -C "$1" clean
    fi
    (cd "$1" && quietly "$top/configure" "${@:2}") && echo "${*:2}" >"$1/options"
}

# Counting

passed=0 failed=0 skipped=0
recap='' # why tests failed, for the end of a log whose middle may be cut

# step NAME COMMAND...: count it as one test. Status 77 is a skip.
step() {
    local status=0 start=$SECONDS verdict
    "${@:2}" || status=$?
    case $status in
    0) verdict=PASS passed=$((passed + 1)) ;;
    77) verdict=SKIP skipped=$((skipped + 1)) ;;
    *) verdict=FAIL failed=$((failed + 1)) ;;
    esac
    echo "$verdict: $1 ($((SECONDS - start)) s)"
    return "$status"
}

# needed NAME COMMAND...: a preparation, which counts only if it fails.
needed() {
    "${@:2}" && return
    echo "FAIL: $1"
    failed=$((failed + 1))
    return 1
}

# Shows tests that pass only by the name of their file. Debian's awk would hold the lines back.
abridge() {
    local line file last_file=''
    while IFS= read -r line; do
        case $line in
        'PASS: tests/'*)
            read -r _ file _ <<<"$line"
            [[ $file == "$last_file" ]] || echo "  $file"
            last_file=$file
            ;;
        '# '[A-Z]*:\ *[0-9] | =====* | 'Testsuite summary'*) ;;
        [0-9]*' passed, '*' skipped') echo "  ($line)" ;;
        *) printf '%s\n' "$line" ;;
        esac
    done
}

# counted COMMAND...: run `make check` or one of these scripts, and add the totals that it prints.
counted() {
    local log status=0 pass fail skip
    log=$(mktemp)
    "$@" 2>&1 | tee "$log" | abridge || status=$?
    read -r pass fail skip < <(awk '
        /^Testsuite summary/ { pass = fail = skip = 0 }
        /^# (PASS|XFAIL): +[0-9]+$/ { pass += $3 }
        /^# (FAIL|XPASS|ERROR): +[0-9]+$/ { fail += $3 }
        /^# SKIP: +[0-9]+$/ { skip += $3 }
        /^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$/ { pass = $1; fail = $3; skip = $5 }
        END { print pass + 0, fail + 0, skip + 0 }' "$log")
    if ((fail == 0 && (status != 0 || pass + skip == 0))); then
        echo "FAIL: $* (status $status, with $pass tests passed)" | tee -a "$log"
        fail=1
    fi
    ((fail == 0)) || recap+=$(abridge <"$log" | grep -vE '^(  tests/|SKIP: )' | tail -n 60)$'\n'
    rm "$log"
    passed=$((passed + pass)) failed=$((failed + fail)) skipped=$((skipped + skip))
    ((fail == 0))
}

# run_tests DIRECTORY MAKE-ARGUMENT...: run a TAP target, and show why each failure failed.
run_tests() {
    local reasons
    rm -f "$1/test-suite.log"
    counted make -s --no-print-directory -C "$1" AM_COLOR_TESTS=no "${@:2}" && return
    [[ -f $1/test-suite.log ]] || return
    reasons=$(awk '
        /^(not ok|ERROR:|Bail out)/ { printf "%s%s\n", context, $0 }
        /^(not ok|ok|PASS:|FAIL:|SKIP:|ERROR:)/ { context = ""; lines = 0; next }
        lines++ < 40 { context = context $0 "\n" }' "$1/test-suite.log" | head -n 600)
    echo "$reasons"
    recap+=$(head -n 60 <<<"$reasons")$'\n'
    return 1
}

finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    exit $((failed != 0))
}

# run_stages [STAGE...]: call stage_STAGE for those named, or for all of STAGES, and finish.
run_stages() {
    local stage
    # shellcheck disable=SC2153 # the caller sets STAGES
    (($#)) || set -- "${STAGES[@]}"
    for stage; do
        [[ " ${STAGES[*]} " == *" $stage "* ]] || die "there is no stage $stage: choose among ${STAGES[*]}"
    done
    for stage; do
        echo "== $stage (at $SECONDS s)"
        "stage_$stage"
    done
    [[ -z $recap ]] || printf '== the failures again\n%s' "$recap"
    echo "== done (at $SECONDS s)"
    finish
}
