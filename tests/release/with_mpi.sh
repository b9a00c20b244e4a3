# shellcheck shell=bash
# A part of release.test: programs with MPI or in Fortran, against the installations in tarball and
# clone. The second has no Fortran.
: "${scratch:?}" "${srcdir:?}"

projects=$srcdir/tests/release
export PKG_CONFIG_PATH=$scratch/tarball/lib/pkgconfig
REASON=this_is_the_shmem_h_of_Open_MPI

# configure_project PROJECT BUILD OPTION...
configure_project() {
    installed cmake && installed "$MPICC" || return
    [[ -f $2/Makefile ]] ||
        quiet cmake -G 'Unix Makefiles' -S "$projects/$1" -B "$2" -DCMAKE_PREFIX_PATH="$scratch/tarball" "${@:3}"
}

has_our_header() { gives 0 "ReproSHMEM says 1" -- launch 1 "$1"; }
sums_exactly() { gives 0 "sum 2" -- launch 2 "$1"; }
sums_exactly_under_mpich() { gives 0 "sum 2" -- launch_with_mpich 2 "$1"; }

# ours_or_the_reason PROGRAM COMMAND...: the command builds the program rightly, or its first error
# says why not.
ours_or_the_reason() {
    if "${@:2}" >build.log 2>&1; then
        has_our_header "$1"
    else
        grep -m 1 error: build.log | grep "$REASON"
    fi
}

# with_cmake_and COMPILER TARGET JUDGE [OPTION...]
with_cmake_and() {
    local build=cmake-${1##*/}
    configure_project with_mpi "$build" -DCMAKE_C_COMPILER="$1" -DMPI_C_COMPILER="$MPICC" "${@:4}" || return
    if [[ $3 == ours_or_the_reason ]]; then
        "$3" "$build/$2" cmake --build "$build" --target "$2"
    else
        quiet cmake --build "$build" --target "$2" && "$3" "$build/$2"
    fi
}

for compiler in "${CC%% *}" "$MPICC"; do
    for run in package_{first,last}:has_our_header sum_{first,last}:sums_exactly \
        {pkg_config_{first,last},own_include_path}:ours_or_the_reason; do
        check "CMake with ${compiler##*/}, ${run%:*}: ${run#*:}" \
            with_cmake_and "$compiler" "${run%:*}" "${run#*:}"
    done
done
over_mpich() {
    installed mpicc.mpich && MPICC=mpicc.mpich with_cmake_and mpicc.mpich sum_last sums_exactly_under_mpich
}
check "the same installation serves MPICH" over_mpich

# by_hand COMPILER FLAGS...: the flags are in one or more strings.
by_hand() {
    installed "$MPICC" || return
    # shellcheck disable=SC2048,SC2086 # the flags are words
    $1 "$projects/with_mpi/hybrid.c" -o program ${*:2}
}
builds_with_ours() { "$@" && has_our_header ./program; }
ours=$(pkg-config --cflags --libs reproshmem)
theirs=$("$MPICC" --showme:compile 2>/dev/null && "$MPICC" --showme:link)
check "pkg-config's flags before MPI's" builds_with_ours by_hand "$CC" "$ours" "$theirs"
check "pkg-config's flags with mpicc" builds_with_ours by_hand "$MPICC" "$ours"
check "pkg-config's flags after MPI's" ours_or_the_reason ./program by_hand "$CC" "$theirs" "$ours"
# As for /usr/local, the compiler then ignores -I for that directory.
C_INCLUDE_PATH=$scratch/tarball/include check "mpicc, and a prefix that the compiler searches anyway" \
    builds_with_ours by_hand "$MPICC" "$ours"
C_INCLUDE_PATH=$scratch/tarball/include REPROSHMEM_CC=$MPICC check "the same through oshcc" \
    builds_with_ours by_hand tarball/bin/oshcc

# links_both LIBRARY...
links_both() {
    installed "$MPICC" || return
    # shellcheck disable=SC2046 # the flags are words
    "$MPICC" -DWITH_TEAM "$projects/with_mpi/sum.c" -o program $(pkg-config --cflags reproshmem) "$@" \
        $(pkg-config --static --libs reproshmem | sed 's/-lreproshmem//') && sums_exactly ./program
}
check "both static libraries in one program" links_both -l:libreproshmem{,_mpi}.a
check "and in the other order" links_both -l:libreproshmem{_mpi,}.a
check "one static and one shared" links_both -l:libreproshmem_mpi.a -lreproshmem

# Fortran

built_fortran=no
[[ ! -e tarball/lib/libreproshmem_fortran.so ]] || built_fortran=yes
has_fortran() {
    [[ $built_fortran == yes ]] || { echo "there is no Fortran compiler" && return "$SKIPPED"; }
    installed "$MPIFC"
}

# in_fortran JUDGE COMMAND...: the command compiles, given -o.
in_fortran() { has_fortran && "${@:2}" -o program && "$1" ./program; }

# with_flags_of PACKAGE COMPILER FILE ARGUMENTS...
with_flags_of() {
    # shellcheck disable=SC2046 # the flags are words
    installed "$2" && "${@:2}" $(pkg-config --cflags --libs "$1")
}

# As a user of another compiler would, in the order that docs/fortran.md gives.
from_the_source() (
    mkdir own_modules && cd own_modules &&
        "$MPIFC" "$scratch"/tarball/share/reproshmem/fortran/{reproshmem_{sections,accumulators,mpi_calls},shmemx_mpi}.f90 \
            "$projects/fortran/over_comm.f90" -L"$scratch/tarball/lib" -Wl,-rpath,"$scratch/tarball/lib" \
            -lreproshmem_mpi -o "../$2"
)

fortran_with_cmake() {
    has_fortran && configure_project fortran cmake-fortran -DMPI_Fortran_COMPILER="$MPIFC" &&
        quiet cmake --build cmake-fortran --target "$1" && sums_exactly "cmake-fortran/$1"
}

lacks_the_component() {
    has_fortran && installed cmake && available clone || return
    gives failure "no component mpi_fortran" -- \
        cmake -S "$projects/fortran" -B cmake-clone -DCMAKE_PREFIX_PATH="$scratch/clone"
}

over_team=$projects/fortran/over_team.f90 over_comm=$projects/fortran/over_comm.f90
check "oshfort" in_fortran sums_exactly tarball/bin/oshfort "$over_team"
check "oshfort, statically" in_fortran sums_exactly tarball/bin/oshfort -static-libreproshmem "$over_team"
check "Fortran with pkg-config" in_fortran sums_exactly with_flags_of reproshmem-fortran "$MPIFC" "$over_team"
check "Fortran over Open MPI with pkg-config" \
    in_fortran sums_exactly with_flags_of reproshmem-mpi-fortran "$MPIFC" "$over_comm"
check "Fortran over MPICH with pkg-config" \
    in_fortran sums_exactly_under_mpich with_flags_of reproshmem-mpi-fortran mpifort.mpich "$over_comm"
check "the installed source of the modules" in_fortran sums_exactly from_the_source
for target in over_team sum_first sum_last; do
    check "Fortran with CMake, $target" fortran_with_cmake $target
done
check "CMake says when the Fortran modules were not built" lacks_the_component
