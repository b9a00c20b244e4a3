! A plain sum of these values is 0.
program over_team
  use, intrinsic :: iso_fortran_env, only: real64
  use shmemx, only: shmem_finalize, shmem_init, SHMEM_TEAM_WORLD, shmemx_global_sum, &
    SHMEMX_REDUCE_EXACT, shmemx_team_set_reduce_mode
  implicit none (type, external)
  real(real64) :: total

  call shmem_init()
  call shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, SHMEMX_REDUCE_EXACT)
  call shmemx_global_sum(SHMEM_TEAM_WORLD, total, [1.0e30_real64, 1.0_real64, -1.0e30_real64])
  print "(a, i0)", "sum ", nint(total)
  call shmem_finalize()
end program over_team
