# shellcheck shell=bash
# Sourced by every test script: TAP reporting, a private directory, and launching jobs.
#
#   check NAME COMMAND...   one test: status 0 passes, 77 is a skip, any other fails
#   skip NAME REASON        one skipped test
#   installed TOOL          succeed, or give the status and the reason for a skip
#   needs_ucx               the same for the library's UCX module
#   finish                  print the plan and exit
#   launch LAYOUT [mpirun options] PROGRAM [ARGS...]
#   $scratch                a directory that is removed at exit
#
# Layouts:
#   4       four PEs on this machine        4u     the same with SHMEM_TRANSPORT=ucx
#   2x3     two nodes of three PEs each     2x3n   the same, numbered round the nodes
#   3+1+2   three nodes of unequal size     2v     as 2u, over verbs in an emulated machine
#
# Environment:
#   LAUNCH_TIMEOUT       seconds until a job is ended with status 124 (default: 120)
#   LAUNCH_FORWARD=0     keep SHMEM_* and SMA_* from the other nodes, as plain mpirun does
#   REQUIRE_NAMESPACES=1 fail, rather than skip, where nodes cannot be simulated

: "${srcdir:?must name the top of the source tree}" "${builddir:?must name the build directory}"
: "${MPIRUN:=mpirun}" "${MPICC:=mpicc}" "${CC:=cc}" "${CXX:=c++}" "${HAVE_UCX:=yes}"

# The user's own settings must not reach the tests.
unset "${!SHMEM_@}" "${!SMA_@}"

readonly SKIPPED=77 TIMED_OUT=124

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

tests_run=0
tests_failed=0
tests_skipped=0

report_pass() {
    echo "ok $((++tests_run)) - $1"
}

# report_failure NAME REASON
report_failure() {
    echo "not ok $((++tests_run)) - $1 ($2)"
    tests_failed=$((tests_failed + 1))
}

skip() {
    tests_skipped=$((tests_skipped + 1))
    echo "ok $((++tests_run)) - $1 # SKIP $2"
}

# A command that skips gives the reason as its last line of output.
check() {
    local check_name=$1 check_log=$scratch/check.log check_status=0
    "${@:2}" >"$check_log" 2>&1 </dev/null || check_status=$?
    if ((check_status == SKIPPED)); then
        skip "$check_name" "$(tail -n 1 "$check_log")"
        return
    fi
    awk '{ print "# " $0 }' "$check_log"
    if ((check_status == 0)); then
        report_pass "$check_name"
    else
        report_failure "$check_name" "status $check_status"
    fi
}

finish() {
    echo "1..$tests_run"
    exit $((tests_failed != 0))
}

installed() {
    command -v "$1" >/dev/null && return
    echo "$1 is not installed"
    return "$SKIPPED"
}

needs_ucx() {
    [[ $HAVE_UCX == yes ]] && return
    echo "the library was built without UCX" >&2
    return "$SKIPPED"
}

# The status for a test that needs namespaces and has none.
without_namespaces() {
    echo "namespaces are not allowed here" >&2
    [[ ${REQUIRE_NAMESPACES-} == 1 ]] && return 1
    return "$SKIPPED"
}

# layout_slots LAYOUT: print the number of PEs on each node.
layout_slots() {
    local layout=${1%[unv]} node
    case $layout in
    *x*) for ((node = 0; node < ${layout%x*}; node++)); do printf '%s ' "${layout#*x}"; done ;;
    *) printf '%s ' "${layout//+/ }" ;;
    esac
}

# layout_pes LAYOUT: print the number of PEs.
layout_pes() {
    local slots
    slots=$(layout_slots "$1")
    echo $((${slots// /+}0))
}

# Settings that let Open MPI 4.1 and 5 start any number of PEs here, on the loopback device alone.
LOOPBACK_SETTINGS=(
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_btl_tcp_if_include=lo UCX_NET_DEVICES=lo FI_TCP_IFACE=lo
)
# This one governs traffic between daemons, of which one node has none. Version 5 refuses it.
if [[ $("$MPIRUN" --version 2>&1) == *") 4."* ]]; then
    LOOPBACK_SETTINGS+=(OMPI_MCA_oob_tcp_if_include=lo)
fi

launch_here() {
    # Jobs that share a session directory race to create and remove it.
    env "${LOOPBACK_SETTINGS[@]}" TMPDIR="$scratch" \
        timeout --foreground -k 5 "${LAUNCH_TIMEOUT:-120}" \
        "$MPIRUN" --oversubscribe --bind-to none "$@"
}

# launch_with_mpich RANKS PROGRAM [ARGS...]: for a program of Debian's MPICH, on this machine.
launch_with_mpich() {
    UCX_TLS=self,sm UCX_NET_DEVICES=lo timeout -k 5 "${LAUNCH_TIMEOUT:-120}" \
        mpirun.mpich -launcher fork -localhost 127.0.0.1 -n "$@"
}

# launch_on_nodes LAYOUT ARGUMENTS...
launch_on_nodes() {
    local slots name word options=() command=() status=0
    read -ra slots <<<"$(layout_slots "$1")"
    for name in $(compgen -e); do
        case $name in
        SHMEM_* | SMA_*) [[ ${LAUNCH_FORWARD-} == 0 ]] || options+=(-x "$name") ;;
        UCX_* | *SAN_OPTIONS | LD_LIBRARY_PATH | TEST_*) options+=(-x "$name") ;;
        esac
    done
    if [[ $1 == *n ]]; then command=(--map-by node); else command=(--map-by slot); fi
    command+=("${options[@]}")
    for word in "${@:2}"; do
        command+=("$word")
        [[ $word != : ]] || command+=("${options[@]}") # -x serves one program
    done
    TESTNET_MPIRUN=$MPIRUN TESTNET_TIMEOUT=${LAUNCH_TIMEOUT:-120} \
        "$srcdir/scripts/testnet" "${#slots[@]}" "$(IFS=, && echo "${slots[*]}")" -- \
        "${command[@]}" || status=$?
    if ((status == SKIPPED)); then without_namespaces; else return "$status"; fi
}

# Needs what scripts/testrdma does. The machine has no network beyond its own Soft-RoCE device.
launch_on_verbs() {
    local name options=()
    for name in "${!TEST_@}"; do options+=(-x "$name=${!name}"); done
    env "${LOOPBACK_SETTINGS[@]}" SHMEM_TRANSPORT=ucx UCX_NET_DEVICES=rxe0:1 \
        UCX_TLS=rc_verbs,ud_verbs,self TESTRDMA_SECONDS="${LAUNCH_TIMEOUT:-120}" \
        "$srcdir/scripts/testrdma" "$srcdir" "$builddir" -- \
        "$MPIRUN" --oversubscribe --bind-to none "${options[@]}" "$@"
}

# A command line with several programs (`-n 1 a : -n 3 b`) gives its own counts.
launch() {
    local layout=$1 count status=0
    shift
    count=(-n "$(layout_pes "$layout")")
    [[ " $* " == *" : -n "* ]] && count=()
    [[ $layout != *[uvx+]* || $layout == 1x* ]] || needs_ucx || return
    case $layout in
    *[x+]*) launch_on_nodes "$layout" "${count[@]}" "$@" ;;
    *u) SHMEM_TRANSPORT=ucx launch_here "${count[@]}" "$@" ;;
    *v) launch_on_verbs "${count[@]}" "$@" ;;
    *) launch_here "${count[@]}" "$@" ;;
    esac || status=$?
    ((status != TIMED_OUT)) || echo "the job on $layout timed out" >&2
    return "$status"
}
