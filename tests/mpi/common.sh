# shellcheck shell=bash
# Building and launching programs under either MPI. The variable mpi says which: open_mpi or mpich.
# shellcheck source=tests/launch/common.sh
source "${srcdir:?}/tests/launch/common.sh"

mpi=open_mpi
# shellcheck disable=SC2034 # for the scripts
MPIS=(open_mpi mpich)
LIBRARY_FLAGS=(-L"$builddir/.libs" "-Wl,-rpath,$builddir/.libs")

read -ra fortran_flags <<<"${FCFLAGS-} ${FORTRAN_WARNINGS-} ${LDFLAGS-}"
# A sanitized library needs its run-time support in the program.
for flag in ${CFLAGS-}; do [[ $flag != -fsanitize=* ]] || fortran_flags+=("$flag"); done
fortran_flags+=(-I"$builddir" "${LIBRARY_FLAGS[@]}")

# MPI's own leaks are not ours to find.
export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0

# mpi_tool cc|cxx|fort ARGUMENTS...: the MPI's wrapper, around the compiler that built the library.
mpi_tool() {
    local tool
    case $mpi.$1 in
    open_mpi.cc) tool=$MPICC ;;
    open_mpi.cxx) tool=${MPICC%mpicc*}mpicxx${MPICC##*mpicc} ;;
    open_mpi.fort) tool=${MPIFC:-mpifort} ;;
    *) tool=mpi$1.mpich ;;
    esac
    installed "$tool" || return
    with {OMPI,MPICH}_CC="$CC" {OMPI,MPICH}_CXX="$CXX" {OMPI,MPICH}_FC="${FC-}" "$tool" "${@:2}"
}

# build_c PROGRAM ARGUMENTS...: makes $scratch/$mpi/PROGRAM, unless it is there.
build_c() {
    [[ ! -e $scratch/$mpi/$1 ]] || return 0
    mkdir -p "$scratch/$mpi"
    # shellcheck disable=SC2086 # lists of flags
    mpi_tool cc ${CFLAGS-} ${LDFLAGS-} -std=c11 -D_GNU_SOURCE -pthread -Wall -Wextra -Wshadow -Werror \
        -I"$builddir/include" -I"$srcdir/include" -I"$srcdir/src" -o "$scratch/$mpi/$1" \
        "${LIBRARY_FLAGS[@]}" "${@:2}"
}

# mpi_launch RANKS PROGRAM ARGS...: PROGRAM is one that was built here.
mpi_launch() {
    if [[ $mpi == open_mpi ]]; then
        launch "$1" "$scratch/$mpi/$2" "${@:3}"
    else
        launch_with_mpich "$1" "$scratch/$mpi/$2" "${@:3}"
    fi
}

# mpi_finishes RANKS PROGRAM ARGS...: every rank says that it is done.
mpi_finishes() {
    capture mpi_launch "$@" && has_lines "$(layout_pes "$1")" '^ ?PE [0-9]+ done$'
}

# mpi_completes RANKS PROGRAM ARGS...: and neither we nor MPI say anything, of leaks either.
mpi_completes() {
    mpi_finishes "$@" && has_lines 0 '^ReproSHMEM:|leaked'
}

# mpi_fails_saying PATTERN RANKS PROGRAM ARGS...
mpi_fails_saying() {
    local status=0
    with LAUNCH_TIMEOUT=30 OMPI_MCA_odls_base_sigkill_timeout=0 mpi_launch "${@:2}" >"$output" 2>&1 ||
        status=$?
    ((status != 0 && status != TIMED_OUT)) || complain "the status was $status" || return
    grep -E -m 1 "^ReproSHMEM: (rank|PE) [0-9]+: .*$1" "$output" || complain "no message has: $1"
}

# trace_fields FILE NAME...: prints those fields of each call, and the end marks.
trace_fields() {
    awk -v names="${*:2}" '
        $1 == "end" { print $1 }
        $1 == "call" {
            for (i = 2; i <= NF; i++) { split($i, pair, "="); value[pair[1]] = pair[2] }
            for (i = 1; i <= split(names, wanted); i++) line = (i > 1 ? line " " : "") value[wanted[i]]
            print line
        }' "$1"
}

# Two programs that run both with and without a trace.
runs_lifetime() {
    mkdir -p "$scratch/$mpi"
    mpi_tool cxx -std=c++11 -Wall -Wextra -pedantic -Werror -D{OMPI,MPICH}_SKIP_MPICXX -shared -fPIC \
        -I"$builddir/include" -I"$srcdir/include" "$srcdir/tests/mpi/plug_in.cpp" -o "$scratch/$mpi/plug_in.so" \
        "${LIBRARY_FLAGS[@]}" -lreproshmem_mpi &&
        build_c lifetime "$srcdir/tests/mpi/lifetime.c" -lreproshmem_mpi -ldl &&
        mpi_finishes 2 lifetime "$scratch/$mpi/plug_in.so" && has_lines 0 '^ReproSHMEM:'
}

# takes_gpu_memory [shmem]
takes_gpu_memory() {
    local standin=$builddir/tests/gpu/standin/.libs
    build_c device -I"$srcdir/tests/gpu/standin" "$srcdir/tests/mpi/device.c" -lreproshmem_mpi -lreproshmem \
        -L"$standin" "-Wl,-rpath,$standin" -lcuda &&
        CUDA_STANDIN_DEVICES=sm_90 SHMEM_MODULE_PATH=$standin mpi_finishes 3 device "$@"
}
