! wrapped_mpi [sum]: an MPI program that reduces only through a wrapper of its own, on a copy of the
! world. With an argument, a sum in step 5 is 3 ulps off. The number of ranks must divide TERMS.
program wrapped_mpi
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08, only: MPI_Comm, MPI_Comm_dup, MPI_Comm_free, MPI_Comm_rank, MPI_Comm_size, &
    MPI_COMM_WORLD, MPI_Finalize, MPI_Init
  use shmemx_mpi, only: shmemx_mpi_global_sum
  implicit none (type, external)

  integer, parameter :: STEPS = 8, PLANTED_STEP = 5, TERMS = 12
  type(MPI_Comm) :: comm
  real(real64) :: field(TERMS), heat, salt
  integer :: rank, ranks, step

  call MPI_Init()
  call MPI_Comm_dup(MPI_COMM_WORLD, comm)
  call MPI_Comm_rank(comm, rank)
  call MPI_Comm_size(comm, ranks)
  do step = 0, STEPS - 1
    field = 0
    field(1) = 1 + step / 16.0_real64
    heat = total(field)  ! the sum that agrees
    if (step == PLANTED_STEP .and. command_argument_count() > 0) field(TERMS) = 3 * epsilon(field)
    salt = total(field)  ! the sum that differs
  end do
  call MPI_Comm_free(comm)
  call MPI_Finalize()
  print "(a, i0, a)", "PE ", rank, " done"

contains

  real(real64) function total(whole)
    real(real64), intent(in) :: whole(:)

    call shmemx_mpi_global_sum(comm%mpi_val, total, whole(1 + rank::ranks))  ! in the wrapper
  end function total

end program wrapped_mpi
