! Calls each kind of reduction once, for a trace. The comments mark the lines that it should name.
! Usage: traced [fails]
program traced
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08, only: MPI_Comm, MPI_Comm_dup, MPI_Comm_free, MPI_Comm_rank, &
    MPI_Comm_set_errhandler, MPI_COMM_SELF, MPI_COMM_WORLD, MPI_ERR_OTHER, MPI_ERRORS_RETURN, &
    MPI_Finalize, MPI_Init
  use shmemx_mpi, only: shmemx_accum_t, shmemx_mpi_accum_reduce, shmemx_mpi_global_dot, &
    shmemx_mpi_global_max, shmemx_mpi_global_sum
  implicit none (type, external)

  type(MPI_Comm) :: comm, copy
  type(shmemx_accum_t) :: accum
  real(real64) :: x(2, 2), total
  integer :: rank, ierror

  x = 1
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (command_argument_count() > 0) then
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call shmemx_mpi_global_sum(MPI_COMM_WORLD%mpi_val, total, x, ierror=ierror)
    if (ierror /= MPI_ERR_OTHER) error stop "the class of the error"
  else
    call shmemx_mpi_global_sum(MPI_COMM_WORLD%mpi_val, total, x)  ! world 0
    call shmemx_mpi_global_max(MPI_COMM_SELF%mpi_val, total, x(:, 1))  ! self 0
    call MPI_Comm_dup(MPI_COMM_WORLD, comm)
    call shmemx_mpi_global_dot(comm%mpi_val, total, x, x)  ! world.0 0
    call MPI_Comm_dup(comm, copy)
    call MPI_Comm_free(copy)
    call shmemx_mpi_accum_reduce(comm%mpi_val, accum)  ! world.0 1
    call MPI_Comm_free(comm)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm)
    call shmemx_mpi_global_sum(comm%mpi_val, total, x(1, 1))  ! world.1 0
  end if
  call MPI_Finalize()
  print "(a, i0, a)", "PE ", rank, " done"
end program traced
