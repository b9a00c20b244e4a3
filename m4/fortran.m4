AC_DEFUN([REPROSHMEM_FIND_FORTRAN], [
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran],
    [leave out the Fortran modules; --enable-fortran makes the lack of a compiler an error])])
AS_IF([test "$enable_fortran" = no], [FC=no])
AC_PROG_FC([gfortran ifx flang-new flang])
])

# The Fortran modules are built if there is a compiler for Fortran 2018. Call it before LT_INIT.
AC_DEFUN([REPROSHMEM_FORTRAN], [
AC_REQUIRE([REPROSHMEM_FIND_FORTRAN])
have_fortran=no
AS_IF([test -n "$FC" && test "$FC" != no], [
    AC_LANG_PUSH([Fortran])
    saved_ext=$ac_ext ac_ext=f90
    AC_MSG_CHECKING([whether $FC takes Fortran 2018])
    AC_LINK_IFELSE([AC_LANG_SOURCE([[
program ranks
  implicit none (type, external)
contains
  subroutine take(x)
    real, intent(in) :: x(..)
    select rank (x)
    rank (1)
      print *, x(1)
    end select
  end subroutine take
end program ranks]])], [have_fortran=yes])
    AC_MSG_RESULT([$have_fortran])
    ac_ext=$saved_ext
    AC_LANG_POP([Fortran])])
AS_IF([test "$enable_fortran.$have_fortran" = yes.no],
    [AC_MSG_ERROR([no compiler for Fortran 2018 was found: install gfortran 10 or later, or set FC])])
AS_IF([test "$have_fortran" = no], [FC=no])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" = yes])

dnl Threads may call the modules, which gfortran allows for only if told.
AS_IF([test "$have_fortran.$ac_cv_fc_compiler_gnu" = yes.yes], [
    FORTRAN_REENTRANT=-frecursive
    FORTRAN_WARNINGS="-std=f2018 -Wall -Wextra -Wimplicit-interface"
    AS_IF([test "$enable_werror" = yes], [FORTRAN_WARNINGS="$FORTRAN_WARNINGS -Werror"])])
AC_SUBST([FORTRAN_REENTRANT])
AC_SUBST([FORTRAN_WARNINGS])
])
