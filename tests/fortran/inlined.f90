! Compiled together with the modules under link-time optimisation. A compiler that took the library
! for one that only reads would keep each variable's old value.
program inlined
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init
  use shmemx, only: shmem_finalize, shmem_get, shmem_init, shmem_my_pe, SHMEM_TEAM_WORLD, &
    shmemx_accum_add, shmemx_accum_t, shmemx_global_min
  use shmemx_mpi, only: shmemx_mpi_global_max
  implicit none (type, external)

  call MPI_Init()
  call shmem_init()
  call check_results()
  print "(a, i0, a)", "PE ", shmem_my_pe(), " done"
  call shmem_finalize()
  call MPI_Finalize()

contains

  subroutine check_results()
    integer, save, target :: symmetric = 5
    real(real64) :: x(3), most, least
    type(shmemx_accum_t) :: accum
    integer :: got

    x = [1, 2, 3]
    most = -1
    call shmemx_mpi_global_max(MPI_COMM_WORLD%mpi_val, most, x)
    if (most < 3) error stop "the result over a communicator was lost"
    least = -1
    call shmemx_global_min(SHMEM_TEAM_WORLD, least, x)
    if (least < 1) error stop "the result over a team was lost"
    got = -1
    call shmem_get(got, symmetric, 0)
    if (got /= 5) error stop "the result of a get was lost"
    accum%words(1) = 0
    call shmemx_accum_add(accum, x)
    if (accum%words(1) == 0) error stop "an accumulator was lost"
  end subroutine check_results

end program inlined
