# The launcher and the libraries that the product, its tests and its benchmarks stand on.
AC_DEFUN([REPROSHMEM_DEPENDENCIES], [
PKG_CHECK_MODULES([PMIX], [pmix >= 3.2], [],
    [AC_MSG_ERROR([PMIx was not found: install libpmix-dev, or name it in PKG_CONFIG_PATH])])
AC_CHECK_HEADER([xxhash.h], [],
    [AC_MSG_ERROR([xxhash.h was not found: install libxxhash-dev, or name it in CPPFLAGS])])

AC_ARG_WITH([ucx], [AS_HELP_STRING([--without-ucx], [build for one node only])])
have_ucx=no
AS_IF([test "$with_ucx" != no],
    [PKG_CHECK_MODULES([UCX], [ucx >= 1.12], [have_ucx=yes],
        [AC_MSG_ERROR([UCX was not found: install libucx-dev, name it in PKG_CONFIG_PATH, or use --without-ucx])])])
AM_CONDITIONAL([HAVE_UCX], [test "$have_ucx" = yes])

AC_ARG_VAR([MPIRUN], [Open MPI's mpirun, which oshrun calls])
AC_PATH_PROGS([MPIRUN], [mpirun.openmpi mpirun], [mpirun])
AC_ARG_VAR([MPICC], [MPI compiler wrapper, for benchmarks and the tests that mix in MPI])
AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc], [mpicc])

PKG_CHECK_MODULES([TEST], [cunit mpfr], [have_test_libraries=yes],
    [have_test_libraries="no (make check needs CUnit and MPFR)"])
])
