! Sections of every rank give the bits of the C routines on their packed elements. The program
! supplies the routines, over a team or a communicator, as the module under_test.
module sections
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use references, only: c_dot, c_extreme, c_float_sum
  use under_test, only: global_dot, global_max, global_min, global_sum, group
  implicit none (type, external)
  private
  public :: check_sections, expect

  integer, parameter :: dp = real64

  type :: cell_t
    real(dp) :: temperature
    real(real32) :: depth
    real(dp) :: salt
  end type cell_t

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(len=*), intent(in) :: what

    if (.not. condition) error stop "wrong: " // what
  end subroutine expect

  subroutine expect_bits(got, wanted, what)
    real(dp), intent(in) :: got, wanted
    character(len=*), intent(in) :: what

    call expect(transfer(got, 0_int64) == transfer(wanted, 0_int64), what)
  end subroutine expect_bits

  ! The C routine on flat arrays. An element that is masked out keeps its place, as -0.
  real(dp) function wanted_sum(x, weights, mask)
    real(dp), intent(in) :: x(:)
    real(dp), intent(in), optional :: weights(:)
    logical, intent(in), optional :: mask(:)
    real(dp) :: terms(size(x)), factors(size(x))

    terms = x
    factors = 1
    if (present(weights)) factors = weights
    if (present(mask)) then
      terms = merge(terms, sign(0.0_dp, -1.0_dp), mask)
      factors = merge(factors, 1.0_dp, mask)
    end if
    wanted_sum = c_dot(terms, factors)
  end function wanted_sum

  ! Members differ in nx, and the third has nothing.
  subroutine check_sections(member)
    integer, intent(in) :: member
    real(dp), allocatable, target :: t(:, :, :, :), w(:, :, :, :)
    logical, allocatable :: wet(:, :, :, :)
    integer :: nx, length, i

    call random_seed(size=length)
    call random_seed(put=[(member + 7 * i, i = 1, length)])
    allocate(t(-1:38, 0:7, 5, 3), w(-1:38, 0:7, 5, 3), wet(-1:38, 0:7, 5, 3))
    call random_number(w)
    call random_number(t)
    t = (t - 0.5_dp) * 2.0_dp**int(30 * w)
    call random_number(w)
    wet = w > 0.3_dp
    call random_number(w)
    nx = merge(0, 36 - 13 * mod(member, 2), member == 2)

    call check_unmasked(t, w, nx)
    call check_other_arrays(t, nx)
    where (.not. wet) t = ieee_value(0.0_dp, ieee_quiet_nan)
    call check_masked(t(1:nx, 1:6, :, :), w(1:nx, 1:6, :, :), wet(1:nx, 1:6, :, :))
    call check_masked(t(nx:1:-2, :, 2:, :), w(1:nx:2, :, :4, 3:1:-1), wet(nx:1:-2, :, 2:, :))
  end subroutine check_sections

  subroutine check_unmasked(t, w, nx)
    real(dp), intent(in) :: t(-1:, 0:, :, :), w(-1:, 0:, :, :)
    integer, intent(in) :: nx
    real(dp) :: total, each(8)
    integer :: j

    call global_sum(group, total, t(1, 1, 1, 1))
    call expect_bits(total, wanted_sum([t(1, 1, 1, 1)]), "a scalar")
    call global_sum(group, total, t(1:nx, 1, 1, 1))
    call expect_bits(total, wanted_sum(t(1:nx, 1, 1, 1)), "a row")
    call global_dot(group, total, t(1:nx, 1, 1, 1), w(nx:1:-1, 2, 1, 1))
    call expect_bits(total, wanted_sum(t(1:nx, 1, 1, 1), w(nx:1:-1, 2, 1, 1)), "a dot product")
    call global_sum(group, total, t(3, :, :, 2), weights=2.5_dp)
    call expect_bits(total, wanted_sum([t(3, :, :, 2)], spread(2.5_dp, 1, 40)), "a scalar weight")
    call global_sum(group, total, t)
    call expect_bits(total, wanted_sum([t]), "a whole array of rank 4")

    call global_sum(group, each, t(4, :, 1, 1))
    call expect_bits(each(3), wanted_sum([t(4, 2, 1, 1)]), "a result for each element")
    each = 0
    call global_dot(group, each(8:1:-2), t(1:nx, 1:4, 1, 1), w(1:nx, 1:4, 1, 1))
    do j = 1, 4
      call expect_bits(each(10 - 2 * j), wanted_sum(t(1:nx, j, 1, 1), w(1:nx, j, 1, 1)), "columns")
      call expect_bits(each(9 - 2 * j), 0.0_dp, "what lies between the results")
    end do
    call global_sum(group, each(:0), t(1:nx, 1:0, 1, 1))
  end subroutine check_unmasked

  ! A pointer or an allocatable has its own lower bounds, and a component has its parent's stride.
  subroutine check_other_arrays(t, nx)
    real(dp), intent(in), target :: t(-1:, 0:, :, :)
    integer, intent(in) :: nx
    real(dp), pointer :: window(:, :), salts(:)
    real(dp), allocatable :: shifted(:, :, :)
    real(real32), allocatable :: floats(:, :, :)
    type(cell_t), target :: cells(40)
    real(dp) :: total
    real(real32) :: float_total

    window(-4:, 9:) => t(1:nx, 1:6, 2, 1)
    call global_sum(group, total, window)
    call expect_bits(total, wanted_sum([t(1:nx, 1:6, 2, 1)]), "a pointer")
    salts => t(9:1, 1, 1, 1)
    call global_sum(group, total, salts)
    call expect_bits(total, 0.0_dp, "a pointer to nothing")
    call global_sum(group, total, t(:, 3:1, 1, 1), weights=t(:, 3:1, 2, 1))
    call expect_bits(total, 0.0_dp, "an empty section that gfortran takes for an assumed size")
    allocate(shifted(0:3, -2:2, 7:8), source=t(1:4, 1:5, 1:2, 1))
    call global_sum(group, total, shifted)
    call expect_bits(total, wanted_sum([shifted]), "an allocatable")

    cells%temperature = t(:, 1, 1, 1)
    cells%depth = 1
    cells%salt = t(:, 2, 1, 1)
    salts => cells%salt
    call global_sum(group, total, cells%salt, weights=cells%temperature)
    call expect_bits(total, wanted_sum(t(:, 2, 1, 1), t(:, 1, 1, 1)), "components")
    call global_sum(group, total, salts)
    call expect_bits(total, wanted_sum(t(:, 2, 1, 1)), "a pointer to components")

    floats = real(t(:, :, :, 1), real32)
    call global_sum(group, float_total, floats(2:nx, 2:7, :))
    call expect(transfer(float_total, 0_int32) == &
      transfer(c_float_sum([floats(2:nx, 2:7, :)]), 0_int32), "single precision")
  end subroutine check_other_arrays

  ! t is NaN wherever it is not wet.
  subroutine check_masked(t, w, wet)
    real(dp), intent(in) :: t(:, :, :, :), w(:, :, :, :)
    logical, intent(in) :: wet(:, :, :, :)
    real(dp) :: total, per_level(size(t, 3)), per_tracer(size(t, 4))
    logical :: always_wet(size(t, 1), size(t, 2))
    integer :: k

    call global_sum(group, total, t, weights=w, mask=wet)
    call expect_bits(total, wanted_sum([t], [w], [wet]), "all of rank 4")
    call global_dot(group, total, t(:, :, 1, 2), t(:, :, 1, 2), mask=wet(:, :, 1, 2))
    call expect_bits(total, wanted_sum([t(:, :, 1, 2)], [t(:, :, 1, 2)], [wet(:, :, 1, 2)]), "norm")

    call global_sum(group, total, t(:, :, :, 1), weights=w(:, :, 1, 1), mask=wet(:, :, :, 1))
    call expect_bits(total, wanted_sum([t(:, :, :, 1)], [spread(w(:, :, 1, 1), 3, size(t, 3))], &
      [wet(:, :, :, 1)]), "an area on every level")
    always_wet = all(wet(:, :, :, 2), dim=3)
    call global_sum(group, per_level, t(:, :, :, 2), weights=w(:, 1, 1, 1), mask=always_wet)
    do k = 1, size(per_level)
      call expect_bits(per_level(k), wanted_sum([t(:, :, k, 2)], &
        [spread(w(:, 1, 1, 1), 2, size(t, 2))], [always_wet]), "a mask on every level")
    end do

    call global_max(group, per_tracer, t, mask=wet)
    do k = 1, size(per_tracer)
      call expect_bits(per_tracer(k), c_extreme(pack(t(:, :, :, k), wet(:, :, :, k)), .true.), &
        "max")
    end do
    call global_min(group, total, t(:, :, 1, 1), mask=wet(:, :, 1, 1))
    call expect_bits(total, c_extreme(pack(t(:, :, 1, 1), wet(:, :, 1, 1)), .false.), "min")
    call global_sum(group, total, t, mask=.false.)
    call expect_bits(total, 0.0_dp, "the sum of nothing")
  end subroutine check_masked

end module sections
