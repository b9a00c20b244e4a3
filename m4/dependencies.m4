# REPROSHMEM_IN_PREFIX(NAME, DIR, HEADER, LIBRARY, LIBS)
# Sets NAME_LIBS, and NAME_CFLAGS if the header is there too, from the installation in DIR.
# -isystem keeps our shmem.h ahead of one that an MPI has put in the same place.
AC_DEFUN([REPROSHMEM_IN_PREFIX], [
AS_CASE([$2], [/*], [], [AC_MSG_ERROR([$2: name the prefix of $1 by an absolute path])])
for dir in "$2/lib" "$2/lib64" "$2/lib/$host_cpu-linux-gnu" ""; do
    test -f "$dir/lib$4.so" && break
done
AS_IF([test -z "$dir"], [AC_MSG_ERROR([lib$4.so is in neither $2/lib nor $2/lib64])])
$1_LIBS="-L$dir $5"
AS_IF([test -f "$2/include/$3" && test "$2" != /usr], [$1_CFLAGS="-isystem $2/include"])
])

# REPROSHMEM_LINK(NAME, HEADER, STATEMENT)
# Gives NAME_LIBS a run path for each of its directories, and checks that a program links.
AC_DEFUN([REPROSHMEM_LINK], [
for flag in $$1_LIBS; do
    AS_CASE([$flag], [-L*], [dir=`echo "$flag" | cut -c3-`
        AS_CASE([" $$1_LIBS "], [*",$dir "*], [], [$1_LIBS="$$1_LIBS -Wl,-rpath,$dir"])])
done
AC_MSG_CHECKING([whether a program links with $1])
saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $$1_CFLAGS" LIBS="$$1_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$2>]], [[$3]])], [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([$1 is unusable with "$$1_CFLAGS $$1_LIBS": config.log says why])])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
])

# The launcher and the libraries that the product, its tests and its benchmarks stand on.
AC_DEFUN([REPROSHMEM_DEPENDENCIES], [
AC_ARG_WITH([pmix], [AS_HELP_STRING([--with-pmix=DIR], [use the PMIx that is installed in DIR])])
AS_CASE([$with_pmix],
    [no], [AC_MSG_ERROR([--without-pmix: PMIx is needed, to start a job])],
    [yes|""], [],
    [REPROSHMEM_IN_PREFIX([PMIX], [$with_pmix], [pmix.h], [pmix], [-lpmix])])
dnl This fills only what is unset. So a prefix without headers, as conda-forge makes, borrows the
dnl system's, which PMIx's stable ABI allows.
PKG_CHECK_MODULES([PMIX], [pmix >= 3.2], [],
    [AC_MSG_ERROR([PMIx was not found: install libpmix-dev, or use --with-pmix=DIR])])
REPROSHMEM_LINK([PMIX], [pmix.h], [return PMIx_Initialized();])

AC_CHECK_DECL([XXH3_64bits_withSeed], [],
    [AC_MSG_ERROR([xxhash.h 0.8 was not found: install libxxhash-dev, or name it in CPPFLAGS])],
    [[#include <xxhash.h>]])

AC_ARG_WITH([ucx], [AS_HELP_STRING([--with-ucx=DIR],
    [use the UCX that is installed in DIR; --without-ucx builds for one node only])])
AS_CASE([$with_ucx], [yes|no|""], [],
    [REPROSHMEM_IN_PREFIX([UCX], [$with_ucx], [ucp/api/ucp.h], [ucp], [-lucp -luct -lucs -lucm])])
have_ucx=no
AS_IF([test "$with_ucx" != no],
    [PKG_CHECK_MODULES([UCX], [ucx >= 1.12], [have_ucx=yes],
        [AC_MSG_ERROR([UCX was not found: install libucx-dev, or use --with-ucx=DIR or --without-ucx])])
     REPROSHMEM_LINK([UCX], [ucp/api/ucp.h], [
#if UCP_API_VERSION < UCP_VERSION(1, 12)
#error "UCX 1.12 or later is needed"
#endif
return !ucp_get_version_string();])])
AM_CONDITIONAL([HAVE_UCX], [test "$have_ucx" = yes])

AC_ARG_VAR([MPIRUN], [Open MPI's mpirun, which oshrun calls])
AC_PATH_PROGS([MPIRUN], [mpirun.openmpi mpirun], [mpirun])
AC_ARG_VAR([MPICC], [MPI compiler wrapper, for benchmarks and the tests that mix in MPI])
AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc], [mpicc])
AC_ARG_VAR([MPIFC], [the same for Fortran; by default the one beside MPICC])
: ${MPIFC:=`echo "$MPICC" | sed 's|\(.*\)mpicc|\1mpifort|'`}

PKG_CHECK_MODULES([TEST], [cunit mpfr], [have_test_libraries=yes],
    [have_test_libraries="no (make check needs CUnit and MPFR)"])
])
