# shellcheck shell=bash
# The tests that run both on the stand-in and on a GPU. The script that sources this has sourced
# the harness, and sets:
#
#   leg        the words that start each test's name
#   programs   the directory of engine, collectives and the examples
#   modules    the directory of reproshmem_cuda.so
#
# On a GPU, `check` runs its command later and in a new shell, which has this file's functions and the
# exported variables. So no test may depend on another.
: "${leg:?}" "${programs:?}" "${modules:?}" "${scratch:?}"

# Each line of the engine's report becomes a test of this script.
check_engine() {
    local suffix=$2 line
    while IFS= read -r line || [[ $line ]]; do
        case $line in
        'ok '*' # SKIP '*) line=${line#* - } && skip "$leg: ${line% \# SKIP *}" "${line#* SKIP }" ;;
        'ok '*) report_pass "$leg: ${line#* - }$suffix" ;;
        'not ok '*) report_failure "$leg: ${line#* - }$suffix" "see above" ;;
        1..*) ;;
        *) echo "# ${line#\# }" ;;
        esac
    done < <(timeout -k 5 600 "$programs/engine" "$modules/reproshmem_cuda.so" "$1" 2>&1)
    wait $! || report_failure "$leg: the engine's tests end well$suffix" "status $?"
}

# launch_with_module LAYOUT COMMAND...
launch_with_module() {
    local name options=()
    for name in "${!CUDA_@}"; do options+=(-x "$name"); done
    SHMEM_MODULE_PATH=$modules launch "$1" "${options[@]}" "${@:2}"
}

# run LAYOUT PROGRAM ARGS...
run() {
    launch_with_module "$1" "$programs/$2" "${@:3}"
}

# keeping FILE COMMAND...: show its output as it comes, so that a hang loses none, and keep a copy.
keeping() {
    "${@:2}" | tee "$1"
    return "${PIPESTATUS[0]}"
}

with_stderr() {
    "$@" 2>&1
}

# prints PATTERN COMMAND...: the command succeeds, and says this.
prints() {
    keeping "$scratch/output" with_stderr "${@:2}" && grep -Eq -- "$1" "$scratch/output"
}

# warns PATTERN COMMAND...: the command succeeds, and this is the library's only message.
warns() {
    prints "^ReproSHMEM: PE [0-9]+: .*$1" "${@:2}" && (($(grep -c ^ReproSHMEM: "$scratch/output") == 1))
}

# refuses PATTERN COMMAND...: the command fails in good time, and says this.
refuses() {
    local status=0
    keeping "$scratch/output" with_stderr "${@:2}" || status=$?
    grep -Eq -- "^ReproSHMEM: PE [0-9]+: .*$1" "$scratch/output" && ((status != 0 && status != TIMED_OUT))
}

# same_trace MODE LAYOUT LAYOUT: the stand-in orders its threads differently in the two runs.
same_trace() {
    local which layouts=("$2" "$3")
    for which in 0 1; do
        CUDA_STANDIN_SEED=$which SHMEM_REDUCE_MODE=$1 \
            keeping "$scratch/trace$which" run "${layouts[which]}" synapses 40 || return
    done
    grep -Eq '^step +40 +spikes +[1-9]' "$scratch/trace0" && diff "$scratch/trace0" "$scratch/trace1"
}

# Each box is reduced on the host and then on the GPU.
traces_boxes_alike() {
    SHMEM_REDUCE_TRACE=$scratch/boxes run 1 collectives boxes &&
        sed -n 's/^call .* mode=\(ordered\|exact\) .* \(input=.*\) check=.*/\2/p' "$scratch/boxes/pe-0.trace" |
        paste - - | awk -F '\t' '$1 != $2 { print; differs = 1 } END { exit differs || NR < 100 }'
}

# check_layout LAYOUT [words to add to the name]
check_layout() {
    check "$leg: every routine, mode and kind of memory on layout $1${2-}" run "$1" collectives everything
}

check_managed() {
    check "$leg: managed memory" run 2 collectives managed
}

check_library() {
    check "$leg: a vector longer than the staging area" run 2 collectives long-vector
    check "$leg: a put before any other use of the GPU" run 2 collectives put-first
    check "$leg: broadcast, collect and alltoall on the device heap" run 3 collectives copies
    check "$leg: boxes of every layout have the host's bits" run 2 collectives boxes
    check "$leg: a box has one trace on the host and on the GPU" traces_boxes_alike

    check "$leg: the device heap grows as it is used" run 2 collectives heap-growth
    SHMEM_DEVICE_SYMMETRIC_SIZE=4M check "$leg: a full device heap gives NULL and a warning" \
        prints SHMEM_DEVICE_SYMMETRIC_SIZE run 2 collectives heap-limit
    SHMEM_DEVICE_SYMMETRIC_SIZE=4T check "$leg: a block too large for the GPU gives NULL and one warning" \
        warns 'GPU has no room' run 2 collectives full-gpu

    check "$leg: blocking and per-thread streams are waited for" run 2 collectives streams
    check "$leg: memory from cudaMallocAsync" run 2 collectives pool
    check "$leg: a stream in capture is refused" refuses 'being captured' run 1 collectives capture
    check "$leg: a blocking stream in capture is refused" \
        refuses 'blocking stream is captured' run 1 collectives capture-blocking
    check "$leg: the capture of another stream survives a put and a sum" run 2u collectives capture-elsewhere

    check "$leg: cudaDeviceReset straight after a sum" run 3 collectives reset
    check "$leg: cudaDeviceReset on one PE alone" run 2 collectives reset-alone
    check "$leg: host and GPU calls after cudaDeviceReset" \
        warns 'free them all' run 2 collectives after-reset
    check "$leg: a block that a reset has destroyed is refused" \
        refuses 'was in the device heap' run 1 collectives heap-after-reset
    check "$leg: exit without shmem_finalize" run 2 collectives no-finalize
    check "$leg: the heap of a PE that exits can still be read" run 3 collectives early-exit
    check "$leg: ... and from an exit handler" run 2 collectives late-get
    SHMEM_EXIT_TIMEOUT=9999 check "$leg: an exit handler joins a collective that the others are in" \
        run 3 collectives uneven-exit
    check "$leg: shmem_finalize after CUDA's exit handlers" prints finalized run 2 collectives late-finalize
    check "$leg: a sum after CUDA's exit handlers is refused" \
        refuses 'exit has destroyed' run 1 collectives late-sum

    check "$leg: shmem_realloc is refused" refuses 'ptr .*GPU.*shmemx_malloc_device' run 1 collectives realloc
    check "$leg: an atomic is refused" refuses 'dest .*GPU.*symmetric host memory' run 1 collectives atomic
    check "$leg: a misaligned mask is refused" refuses 'mask .*aligned to 4 bytes' run 1 collectives misaligned
    check "$leg: long double is refused" refuses 'long double' run 1 collectives long-double
    check "$leg: a key out of range is named" refuses 'keys\[2\].*77' run 1 collectives bad-key
    check "$leg: a key out of range for a plan is named" refuses 'keys\[2\].*77' run 1 collectives bad-plan
    check "$leg: an accumulator on the device is refused" refuses 'accums.*GPU' run 1 collectives accumulator

    check "$leg: forces agree with the CPU in each mode" prints '^exact .*, equal to the CPU' run 3 forces
    check "$leg: synapses repeat their trace in ordered mode" same_trace ordered 2 2
    check "$leg: synapses have one trace on 1 and 3 PEs in exact mode" same_trace exact 1 3
}
