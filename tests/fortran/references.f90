! The routines of reference.c.
module references
  use, intrinsic :: iso_c_binding, only: c_bool, c_double, c_float, c_int
  implicit none (type, external)
  private
  public :: c_dot, c_extreme, c_float_sum

  ! Over MPI, the communicator.
  integer(c_int), public :: handle = 0

  interface
    real(c_double) function reference_dot(handle, x, y, n) bind(c)
      import :: c_double, c_int
      implicit none (type, external)
      integer(c_int), value, intent(in) :: handle, n
      real(c_double), intent(in) :: x(n), y(n)
    end function reference_dot

    real(c_double) function reference_extreme(handle, x, n, is_max) bind(c)
      import :: c_bool, c_double, c_int
      implicit none (type, external)
      integer(c_int), value, intent(in) :: handle, n
      real(c_double), intent(in) :: x(n)
      logical(c_bool), value, intent(in) :: is_max
    end function reference_extreme

    real(c_float) function reference_float_sum(handle, x, n) bind(c)
      import :: c_float, c_int
      implicit none (type, external)
      integer(c_int), value, intent(in) :: handle, n
      real(c_float), intent(in) :: x(n)
    end function reference_float_sum
  end interface

contains

  real(c_double) function c_dot(x, y)
    real(c_double), intent(in) :: x(:), y(:)

    c_dot = reference_dot(handle, x, y, size(x))
  end function c_dot

  real(c_double) function c_extreme(x, is_max)
    real(c_double), intent(in) :: x(:)
    logical, intent(in) :: is_max

    c_extreme = reference_extreme(handle, x, size(x), logical(is_max, c_bool))
  end function c_extreme

  real(c_float) function c_float_sum(x)
    real(c_float), intent(in) :: x(:)

    c_float_sum = reference_float_sum(handle, x, size(x))
  end function c_float_sum

end module references
