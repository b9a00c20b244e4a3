! A plain sum of these values is 0. It has MPI's older module, whose handles are integers.
program over_comm
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init
  use shmemx_mpi, only: shmemx_mpi_global_sum
  implicit none (type, external)
  real(real64) :: total
  integer :: ierror

  call MPI_Init(ierror)
  call shmemx_mpi_global_sum(MPI_COMM_WORLD, total, [1.0e30_real64, 1.0_real64, -1.0e30_real64])
  print "(a, i0)", "sum ", nint(total)
  call MPI_Finalize(ierror)
end program over_comm
