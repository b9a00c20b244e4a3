! The module shmemx_mpi. Usage: communicators [fatal]
program communicators
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use mpi_f08, only: MPI_Comm, MPI_Comm_rank, MPI_Comm_set_errhandler, MPI_Comm_size, &
    MPI_Comm_split, MPI_COMM_NULL, MPI_COMM_SELF, MPI_COMM_WORLD, MPI_ERR_BUFFER, MPI_ERR_COMM, &
    MPI_ERR_COUNT, MPI_Error_class, MPI_ERRORS_RETURN, MPI_Finalize, MPI_Init, MPI_SUCCESS, &
    MPI_UNDEFINED, operator(/=)
  use references, only: c_dot, handle
  use sections, only: check_sections, expect
  use shmemx_mpi, only: shmemx_accum_add, shmemx_accum_init, shmemx_accum_merge, &
    shmemx_accum_subtract, shmemx_accum_t, shmemx_double_accum_value, shmemx_float_accum_value, &
    shmemx_mpi_accum_reduce, shmemx_mpi_global_dot, shmemx_mpi_global_sum
  implicit none (type, external)

  type(MPI_Comm) :: comm
  integer :: world_rank, world_size, rank
  real(real64) :: x(4, 3), total, each(3)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, world_rank)
  call MPI_Comm_size(MPI_COMM_WORLD, world_size)
  x = reshape([(0.1_real64 * (rank + world_rank), rank = 1, size(x))], shape(x))
  if (command_argument_count() > 0) then
    call shmemx_mpi_global_sum(MPI_COMM_WORLD%mpi_val, total, x, weights=x(:3, :))
  end if

  ! In reverse, and of more than two ranks, without the first. It is never freed, as in many models.
  call MPI_Comm_split(MPI_COMM_WORLD, &
    merge(MPI_UNDEFINED, 0, world_rank == 0 .and. world_size > 2), -world_rank, comm)
  if (comm /= MPI_COMM_NULL) then
    handle = comm%mpi_val
    call MPI_Comm_rank(comm, rank)
    call check_sections(rank)
    call check_accumulators()
    call check_errors()
  end if
  call MPI_Finalize()
  print "(a, i0, a)", "PE ", world_rank, " done"

contains

  logical function is_value(accum, wanted)
    type(shmemx_accum_t), intent(in) :: accum
    real(real64), intent(in) :: wanted

    is_value = transfer(shmemx_double_accum_value(accum), 0_int64) == transfer(wanted, 0_int64)
  end function is_value

  subroutine check_accumulators()
    type(shmemx_accum_t) :: columns(6), whole, spare
    integer :: j

    call shmemx_accum_add(columns(::2), x, weights=x(:, 2))
    call shmemx_mpi_accum_reduce(handle, columns(::2))
    do j = 1, 3
      call expect(is_value(columns(2 * j - 1), c_dot(x(:, j), x(:, 2))), "accumulators of columns")
      call expect(all(columns(2 * j)%words == 0), "what lies between the accumulators")
      call shmemx_accum_merge(spare, columns(2 * j - 1))
    end do

    call shmemx_accum_add(whole, x, x(:, 2), mask=.true.)
    call shmemx_mpi_accum_reduce(handle, whole)
    call shmemx_accum_add(whole, 0.25_real32)
    call shmemx_accum_add(whole, 1.0e-30_real64)
    call shmemx_accum_add(whole, 7.0_real64, mask=.false.)
    call shmemx_accum_subtract(whole, spare)
    call expect(is_value(whole, 0.25_real64), "a difference")
    call shmemx_accum_add(whole, -0.5_real32, weights=0.5_real32)
    call expect(is_value(whole, 1.0e-30_real64), "a small remainder")
    call expect(shmemx_float_accum_value(whole) > 0, "its value as a float")
    call shmemx_accum_init(whole)
    call expect(is_value(whole, 0.0_real64), "an empty accumulator")
  end subroutine check_accumulators

  subroutine expect_class(ierror, wanted)
    integer, intent(in) :: ierror, wanted
    integer :: found

    call MPI_Error_class(ierror, found)
    call expect(found == wanted, "the class of an error")
  end subroutine expect_class

  subroutine check_errors()
    type(shmemx_accum_t) :: accum, square(4, 4)
    integer :: ierror, extent

    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
    extent = merge(2, 3, rank == 0)
    call shmemx_mpi_global_sum(handle, each(:extent), x, ierror=ierror)
    call expect_class(ierror, MPI_ERR_COUNT)
    call shmemx_mpi_global_sum(handle, total, x, mask=x(:, :extent) > 0, ierror=ierror)
    call expect_class(ierror, MPI_ERR_COUNT)
    call shmemx_mpi_global_dot(handle, total, x, x(:, 1), ierror=ierror)
    call expect_class(ierror, MPI_ERR_COUNT)
    accum%words(9) = merge(1, 0, rank == 0)
    call shmemx_mpi_accum_reduce(handle, accum, ierror)
    call expect_class(ierror, MPI_ERR_BUFFER)
    call shmemx_mpi_accum_reduce(handle, square(extent:extent - 2, extent:extent - 2), ierror)
    call expect_class(ierror, MPI_ERR_COUNT)
    call shmemx_mpi_global_sum(MPI_COMM_NULL%mpi_val, total, x, ierror=ierror)
    call expect_class(ierror, MPI_ERR_COMM)
    call shmemx_mpi_global_sum(handle, total, x, ierror=ierror)
    call expect(ierror == MPI_SUCCESS, "a call after the errors")
  end subroutine check_errors

end program communicators
