# shellcheck shell=bash
# Traces that a test spells out, with values of any format and any chain of callers.
# shellcheck source=tests/tools/common.sh
source "${srcdir:?}/tests/tools/common.sh"

# call FIELD=VALUE...: print a record. Unless they are given, its sequence number is left for trace
# to fill in, and its digest and lengths follow from its values.
# shellcheck disable=SC2178 # count is an array only in another script
call() {
    local team=world members=0:1:${npes:-1} seq=NEXT routine=shmemx_double_global_sum count=''
    local mode=${mode:-exact} callers=0+10 input=0 result='' format=binary64 reals='' summary=''
    local values=$ONE "$@"
    local commas=${values//[^,]/}
    : "${reals:=$((${#commas} + 1))}" "${result:=$(cksum <<<"$values$summary" | cut -d' ' -f1)}"
    printf 'call team=%s members=%s seq=%s routine=%s count=%s mode=%s callers=%s ' \
        "$team" "$members" "$seq" "$routine" "${count:-$reals}" "$mode" "$callers"
    printf 'input=%016x result=%016x format=%s reals=%s values=%s%s\n' \
        "$input" "$result" "$format" "$reals" "$values" "${summary:+ $summary}"
}

# above N: the bits of the double that is N ulps above 1.
above() {
    printf %016x $((0x3ff0000000000000 + $1))
}
ONE=$(above 0)

# trace FILE: write the calls on standard input as DIR/pe-N.trace or DIR/rank-N.trace, in a job of
# $npes. They are made in $program, which need not exist.
trace() {
    mkdir -p -- "${1%/*}"
    {
        echo "reproshmem-trace version=2 pe=$(tr -dc 0-9 <<<"${1##*/}") npes=${npes:-1}"
        echo "object id=0 build=- path=${program:-/opt/solver}"
        awk '{ sub(/seq=NEXT/, "seq=" calls[$2]++); print }'
        echo end
    } | seal >"$1"
}

# prints STATUS COMMAND... <<END: the command's whole output is that on standard input.
prints() {
    local status=0
    "${@:2}" >printed 2>&1 </dev/null || status=$?
    diff - printed && ((status == $1))
}
