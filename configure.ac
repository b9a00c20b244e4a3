AC_PREREQ([2.69])
AC_INIT([ReproSHMEM], [1.1.0], [], [reproshmem])
AC_CONFIG_SRCDIR([src/arith/engine.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AM_PROG_AR

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

REPROSHMEM_FORTRAN
LT_INIT([dlopen pic-only])
PKG_PROG_PKG_CONFIG
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_ARG_WITH([default-reduce-mode],
    [AS_HELP_STRING([--with-default-reduce-mode=MODE], [fast (default), ordered or exact])],
    [], [with_default_reduce_mode=fast])
AS_CASE([$with_default_reduce_mode], [fast|ordered|exact], [],
    [AC_MSG_ERROR([--with-default-reduce-mode=$with_default_reduce_mode: use fast, ordered or exact])])
AC_DEFINE_UNQUOTED([DEFAULT_REDUCE_MODE], ["$with_default_reduce_mode"],
    [The mode of a job that chooses none.])

REPROSHMEM_ARITHMETIC
REPROSHMEM_DEPENDENCIES
REPROSHMEM_CUDA

dnl Open MPI's shmem.h starts each declaration with this macro. If a program's flags let that header
dnl in before ours, the first error quotes the reason: in C++ as a type, and in C as a number's suffix.
reason=this_is_the_shmem_h_of_Open_MPI__put_ReproSHMEM_first_or_use_its_CMake_package
AC_SUBST([HEADER_GUARD], ["OSHMEM_DECLSPEC=$reason=0_$reason"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([
  default mode: $with_default_reduce_mode
  launcher:     $MPIRUN
  UCX:          $have_ucx
  CUDA:         $have_cuda
  Fortran:      $have_fortran
  tests:        $have_test_libraries])
