! The heat budget of a small ocean model, in Fortran over MPI. It prints the same bits on every 2-D
! grid of ranks, and across a restart on another number of them.
!
!     mpifort ocean_budget.f90 -o ocean_budget $(pkg-config --cflags --libs reproshmem-mpi-fortran)
!     mpirun -n 6 ./ocean_budget 3 0 10     3 ranks across; steps 1 to 10; writes ocean_10.restart
!     mpirun -n 4 ./ocean_budget 2 10 20    reads that, and goes on to step 20
program ocean_budget
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use mpi_f08, only: MPI_Abort, MPI_Cart_coords, MPI_Cart_create, MPI_Cart_shift, MPI_Comm, &
    MPI_Comm_free, MPI_Comm_rank, MPI_Comm_size, MPI_COMM_WORLD, MPI_DOUBLE_PRECISION, &
    MPI_Finalize, MPI_Init, MPI_Reduce, MPI_Sendrecv_replace, MPI_STATUS_IGNORE, MPI_SUM
  use shmemx_mpi, only: shmemx_accum_add, shmemx_accum_subtract, shmemx_accum_t, &
    shmemx_double_accum_value, shmemx_mpi_accum_reduce, shmemx_mpi_global_max, &
    shmemx_mpi_global_sum
  implicit none (type, external)

  integer, parameter :: dp = real64, NX_GLOBAL = 72, NY_GLOBAL = 45, NZ = 6
  type(MPI_Comm) :: grid
  integer :: rank, across, first_step, last_step, step
  integer :: x0, y0, nx, ny, west, east, south, north
  ! Each has a halo of one point around this rank's 1:nx, 1:ny. All levels are equally thick.
  real(dp), allocatable :: t(:, :, :), area(:, :), warming(:, :)
  logical, allocatable :: wet(:, :, :)
  ! This rank's share of the heat that the ocean should hold: its first, and all added since.
  type(shmemx_accum_t) :: expected

  call MPI_Init()
  call read_arguments()
  call make_tile()
  if (first_step == 0) then
    call shmemx_accum_add(expected, t(1:nx, 1:ny, :), area(1:nx, 1:ny), wet(1:nx, 1:ny, :))
  else
    call read_restart()
  end if
  do step = first_step + 1, last_step
    call diffuse()
    call warm_surface()
    call report()
  end do
  call write_restart()
  call MPI_Comm_free(grid)
  call MPI_Finalize()

contains

  ! Halos and land are left out, and nothing is copied.
  subroutine report()
    real(dp) :: heat, warmest, per_level(NZ)
    type(shmemx_accum_t) :: imbalance
    integer :: comm

    comm = grid%mpi_val
    associate (ocean => wet(1:nx, 1:ny, :), cell_area => area(1:nx, 1:ny))
      call shmemx_mpi_global_sum(comm, heat, t(1:nx, 1:ny, :), weights=cell_area, mask=ocean)
      call shmemx_mpi_global_sum(comm, per_level, t(1:nx, 1:ny, :), weights=cell_area, mask=ocean)
      call shmemx_mpi_global_max(comm, warmest, t(1:nx, 1:ny, :), mask=ocean)
      call shmemx_accum_add(imbalance, t(1:nx, 1:ny, :), weights=cell_area, mask=ocean)
    end associate
    ! The difference is exact, so it shows the model's own rounding, and none of the sums'.
    call shmemx_accum_subtract(imbalance, expected)
    call shmemx_mpi_accum_reduce(comm, imbalance)
    if (rank == 0) then
      print "(a, i4, 4(a, es24.16))", "step", step, " heat", heat, " top level", per_level(1), &
        " warmest", warmest, " imbalance", shmemx_double_accum_value(imbalance)
    end if
  end subroutine report

  subroutine warm_surface()
    t(1:nx, 1:ny, 1) = t(1:nx, 1:ny, 1) + merge(warming(1:nx, 1:ny), 0.0_dp, wet(1:nx, 1:ny, 1))
    call shmemx_accum_add(expected, warming(1:nx, 1:ny), area(1:nx, 1:ny), wet(1:nx, 1:ny, 1))
  end subroutine warm_surface

  ! The file has the total over the ranks, so it suits any number of them. A copy is reduced: if
  ! every rank went on with the total, the next reduction would count it once for each.
  subroutine write_restart()
    type(shmemx_accum_t) :: total
    real(dp), allocatable :: own(:, :, :), whole(:, :, :)
    character(len=256) :: message
    integer :: unit, status

    total = expected
    call shmemx_mpi_accum_reduce(grid%mpi_val, total)
    allocate(own(NX_GLOBAL, NY_GLOBAL, NZ), whole(NX_GLOBAL, NY_GLOBAL, NZ), source=0.0_dp)
    own(x0 + 1:x0 + nx, y0 + 1:y0 + ny, :) = t(1:nx, 1:ny, :)
    call MPI_Reduce(own, whole, size(own), MPI_DOUBLE_PRECISION, MPI_SUM, 0, grid)
    if (rank /= 0) return
    open(newunit=unit, file=restart_name(last_step), access="stream", status="replace", &
      action="write", iostat=status, iomsg=message)
    if (status == 0) write(unit, iostat=status, iomsg=message) total, whole
    if (status == 0) close(unit, iostat=status, iomsg=message)
    if (status /= 0) call fail(restart_name(last_step) // ": " // message)
  end subroutine write_restart

  ! One rank takes over the total, and the others start empty.
  subroutine read_restart()
    type(shmemx_accum_t) :: total
    real(dp), allocatable :: whole(:, :, :)
    character(len=256) :: message
    integer :: unit, status

    allocate(whole(NX_GLOBAL, NY_GLOBAL, NZ))
    open(newunit=unit, file=restart_name(first_step), access="stream", status="old", &
      action="read", iostat=status, iomsg=message)
    if (status == 0) read(unit, iostat=status, iomsg=message) total, whole
    if (status /= 0) call fail(restart_name(first_step) // ": " // message)
    close(unit)
    t(1:nx, 1:ny, :) = whole(x0 + 1:x0 + nx, y0 + 1:y0 + ny, :)
    if (rank == 0) expected = total
  end subroutine read_restart

  function restart_name(of_step) result(name)
    integer, intent(in) :: of_step
    character(len=:), allocatable :: name
    character(len=32) :: text

    write(text, "(a, i0, a)") "ocean_", of_step, ".restart"
    name = trim(text)
  end function restart_name

  ! What leaves one wet cell enters its neighbour, so only rounding changes the total.
  subroutine diffuse()
    real(dp), allocatable :: before(:, :, :)
    integer :: i, j, k

    t(nx + 1, 1:ny, :) = passed_on(t(1, 1:ny, :), west, east)
    t(0, 1:ny, :) = passed_on(t(nx, 1:ny, :), east, west)
    t(1:nx, ny + 1, :) = passed_on(t(1:nx, 1, :), south, north)
    t(1:nx, 0, :) = passed_on(t(1:nx, ny, :), north, south)
    allocate(before, source=t)
    do concurrent (k = 1:NZ, j = 1:ny, i = 1:nx, wet(i, j, k))
      associate (near => [before(i - 1, j, k), before(i + 1, j, k), before(i, j - 1, k), &
          before(i, j + 1, k)], is_wet => [wet(i - 1, j, k), wet(i + 1, j, k), wet(i, j - 1, k), &
          wet(i, j + 1, k)])
        t(i, j, k) = before(i, j, k) + 0.01_dp * sum(near - before(i, j, k), is_wet) / area(i, j)
      end associate
    end do
  end subroutine diffuse

  function passed_on(edge, to, from) result(received)
    real(dp), intent(in) :: edge(:, :)
    integer, intent(in) :: to, from
    real(dp) :: received(size(edge, 1), size(edge, 2))

    received = edge
    call MPI_Sendrecv_replace(received, size(edge), MPI_DOUBLE_PRECISION, to, 0, from, 0, grid, &
      MPI_STATUS_IGNORE)
  end function passed_on

  subroutine make_tile()
    integer :: ranks, place(2), i, j, k, x, y
    real(dp) :: eddy

    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    if (across < 1 .or. across > NX_GLOBAL) call fail("RANKS_ACROSS must be 1 to 72")
    if (mod(ranks, across) /= 0 .or. ranks / across > NY_GLOBAL) then
      call fail("RANKS_ACROSS must divide the number of ranks, and leave at most 45 rows of them")
    end if
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [across, ranks / across], [.true., .true.], .true., &
      grid)
    call MPI_Comm_rank(grid, rank)
    call MPI_Cart_coords(grid, rank, 2, place)
    call MPI_Cart_shift(grid, 0, 1, west, east)
    call MPI_Cart_shift(grid, 1, 1, south, north)
    x0 = NX_GLOBAL * place(1) / across
    nx = NX_GLOBAL * (place(1) + 1) / across - x0
    y0 = NY_GLOBAL * place(2) / (ranks / across)
    ny = NY_GLOBAL * (place(2) + 1) / (ranks / across) - y0

    allocate(t(0:nx + 1, 0:ny + 1, NZ), wet(0:nx + 1, 0:ny + 1, NZ))
    allocate(area(0:nx + 1, 0:ny + 1), warming(0:nx + 1, 0:ny + 1))
    do j = 0, ny + 1
      do i = 0, nx + 1
        x = modulo(x0 + i - 1, NX_GLOBAL)
        y = modulo(y0 + j - 1, NY_GLOBAL)
        eddy = mod(37 * x + 11 * y * y, 101) / 101.0_dp - 0.5_dp
        area(i, j) = 1.1_dp - (real(2 * y + 1, dp) / NY_GLOBAL - 1)**2
        warming(i, j) = eddy / 7
        do k = 1, NZ
          wet(i, j, k) = y > 2 .and. (x - 20)**2 + 2 * (y - 27)**2 > 150 + 30 * k
          t(i, j, k) = merge(275 + 25 * area(i, j) / k + eddy, -1.0e34_dp, wet(i, j, k))
        end do
      end do
    end do
  end subroutine make_tile

  subroutine read_arguments()
    character(len=*), parameter :: USAGE = "usage: ocean_budget RANKS_ACROSS FROM_STEP TO_STEP"
    character(len=32) :: text
    integer :: numbers(3), which, status

    if (command_argument_count() /= size(numbers)) call fail(USAGE)
    do which = 1, size(numbers)
      call get_command_argument(which, text)
      read(text, "(i32)", iostat=status) numbers(which)
      if (status /= 0) call fail(USAGE)
    end do
    across = numbers(1)
    first_step = numbers(2)
    last_step = numbers(3)
    if (first_step < 0 .or. last_step <= first_step) call fail(USAGE)
  end subroutine read_arguments

  subroutine fail(message)
    character(len=*), intent(in) :: message

    write(error_unit, "(2a)") "ocean_budget: ", trim(message)
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine fail

end program ocean_budget
