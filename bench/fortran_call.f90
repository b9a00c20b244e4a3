! Times what a call of shmemx_mpi_global_sum costs beside its data: a sum of one value on each rank,
! against MPI_Allreduce. They alternate, and the quickest round of each counts.
program fortran_call
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08, only: MPI_Allreduce, MPI_Comm_rank, MPI_COMM_WORLD, MPI_DOUBLE_PRECISION, &
    MPI_Finalize, MPI_Init, MPI_SUM, MPI_Wtime
  use shmemx_mpi, only: shmemx_mpi_global_sum
  implicit none (type, external)

  integer, parameter :: ROUNDS = 21, CALLS = 4000
  real(real64) :: one, total, start, plain, exact
  integer :: rank, round, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  one = 1
  plain = huge(plain)
  exact = huge(exact)
  do round = 1, ROUNDS
    start = MPI_Wtime()
    do i = 1, CALLS
      call MPI_Allreduce(one, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    end do
    plain = min(plain, 1.0e6_real64 * (MPI_Wtime() - start) / CALLS)
    start = MPI_Wtime()
    do i = 1, CALLS
      call shmemx_mpi_global_sum(MPI_COMM_WORLD%mpi_val, total, one)
    end do
    exact = min(exact, 1.0e6_real64 * (MPI_Wtime() - start) / CALLS)
  end do
  if (rank == 0) print "(a12, 2f10.2, a, f11.2)", "one value", plain, exact, " |", exact / plain
  call MPI_Finalize()
end program fortran_call
