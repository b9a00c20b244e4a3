# shellcheck shell=bash
# A part of release.test, after with_mpi.sh: the commands' names, -static, and the installation in
# tarball once it has been moved.
: "${scratch:?}" "${srcdir:?}" "${projects:?}" "${over_team:?}" "${over_comm:?}"

cancelling=$projects/cancelling.c
cp "$cancelling" cancelling.cpp

# sums_to_1 LAYOUT: Open MPI's library gives 0.
sums_to_1() { SHMEM_REDUCE_MODE=exact gives 0 "sum 1." -- launch "$1" ./program; }
sums_to_1_alone() { gives 0 "sum 1" -- timeout 60 ./program; }

# builds JUDGE [LAYOUT] -- COMMAND...: the command compiles, given -o.
builds() {
    local judge=()
    while [[ $1 != -- ]]; do judge+=("$1") && shift; done
    rm -f program
    "${@:2}" -o program && "${judge[@]}"
}

by_name() { env PATH="$scratch/tarball/bin:$(printenv PATH)" "$@"; }
for name in {osh,shmem}cc; do
    check "$name is ours" builds sums_to_1 3 -- by_name "$name" "$cancelling"
done
for name in {osh,shmem}{c++,cxx,CC}; do
    check "$name is ours" builds sums_to_1 3 -- by_name "$name" cancelling.cpp
done
check "shmemfort is ours" in_fortran sums_to_1_alone by_name shmemfort "$over_team"
check "shmemrun is ours" gives 0 "(ReproSHMEM)" -- by_name timeout 60 shmemrun --version

has_open_mpis_names() {
    local theirs name
    installed "$MPICC" || return
    theirs=$(dirname "$(command -v "$MPICC")")
    [[ -e $theirs/oshmem_info ]] || { echo "this MPI has no OpenSHMEM" && return "$SKIPPED"; }
    for name in "$theirs"/{osh,shmem}{cc,CC,c++,cxx,fort,run}*; do
        [[ ! -e $name ]] || ls "tarball/bin/${name##*/}" "tarball/share/man/man1/${name##*/}.1" || return
    done
}
check "each of Open MPI's wrappers has a namesake with a page" has_open_mpis_names

refuses_fortran() {
    available clone && gives 1 "built without Fortran" -- "clone/bin/$1" "$over_team"
}
for name in {osh,shmem}fort; do
    check "$name says when the modules were not built" refuses_fortran "$name"
done

# The user's library is both an archive and a shared one, which no program could find.
mkdir own_library
echo 'int own_function(void) { return 0; }' >own_library/own.c
with_own_library() {
    $CC -fPIC -c own_library/own.c -o own.o && ar rc own_library/libown.a own.o &&
        $CC -shared own.o -o own_library/libown.so &&
        "$@" -Wl,-u,own_function,--no-as-needed -Lown_library -lown -lm
}
needs_no_library_of_ours() { readelf -d program >dynamic && ! grep 'NEEDED.*libreproshmem' dynamic && "$@"; }
check "oshcc -static" builds needs_no_library_of_ours sums_to_1 3u -- \
    with_own_library tarball/bin/oshcc -static "$cancelling"
check "oshc++ -static-pie" builds needs_no_library_of_ours sums_to_1 3 -- \
    tarball/bin/oshc++ -static-pie -fPIE cancelling.cpp
static_and_right() { needs_no_library_of_ours sums_to_1_alone; }
check "oshfort -static" in_fortran static_and_right tarball/bin/oshfort -static "$over_team"

exits_cleanly() { gives 0 "PE 1 done" -- launch 2u ./program exit; }
check "oshcc -fsanitize=address" builds exits_cleanly -- \
    tarball/bin/oshcc -fsanitize=undefined,address "$srcdir/tests/launch/programs/correct.c"

# From here on, nothing is where it was installed.
moved="$scratch/else where/prefix"
mkdir "else where" links && mv tarball "$moved"
ln -s "else where/prefix" current
ln -s ../current/bin/oshcc links/cc
export PKG_CONFIG_PATH=$moved/lib/pkgconfig

# with_quoted_flags_of PACKAGE COMPILER ARGUMENTS...: pkg-config quotes for a shell, as in a makefile.
with_quoted_flags_of() {
    installed "$2" && bash -c "\"\$@\" $(pkg-config --cflags --libs "$1")" - "${@:2}"
}

# moved_with_cmake PROJECT TARGET JUDGE [OPTION...]
moved_with_cmake() {
    configure_project "$1" "cmake-moved-$1" -DCMAKE_PREFIX_PATH="$moved" "${@:4}" &&
        quiet cmake --build "cmake-moved-$1" --target "$2" && "$3" "cmake-moved-$1/$2"
}
moved_fortran_with_cmake() {
    has_fortran && moved_with_cmake fortran over_team sums_exactly -DMPI_Fortran_COMPILER="$MPIFC"
}

check "moved: oshcc, and the UCX module" builds sums_to_1 3u -- "$moved/bin/oshcc" "$cancelling"
check "moved: through symbolic links" builds sums_to_1 3 -- links/cc "$cancelling"
SHMEM_MODULE_PATH=$moved/lib/reproshmem check "moved: a static program is told where the module is" \
    builds sums_to_1 3u -- current/bin/oshcc -static "$cancelling"
check "moved: oshfort" in_fortran sums_to_1_alone current/bin/oshfort -Wl,--as-needed "$over_team"
check "moved: pkg-config" builds sums_to_1 3 -- with_quoted_flags_of reproshmem "${CC%% *}" "$cancelling"
check "moved: pkg-config for MPI" builds sums_exactly ./program -- \
    with_quoted_flags_of reproshmem-mpi "$MPICC" "$projects/with_mpi/sum.c"
check "moved: pkg-config for Fortran" \
    in_fortran sums_to_1_alone with_quoted_flags_of reproshmem-fortran "$MPIFC" "$over_team"
check "moved: pkg-config for Fortran over MPI" \
    in_fortran sums_exactly with_quoted_flags_of reproshmem-mpi-fortran "$MPIFC" "$over_comm"
check "moved: CMake" moved_with_cmake with_mpi package_last has_our_header -DMPI_C_COMPILER="$MPICC"
check "moved: CMake for Fortran" moved_fortran_with_cmake
