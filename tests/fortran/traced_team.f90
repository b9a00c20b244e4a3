! Calls each kind of reduction once, for a trace. The comments mark the lines that it should name.
program traced_team
  use, intrinsic :: iso_fortran_env, only: real64
  use shmemx, only: shmem_finalize, shmem_init, shmem_max_reduce, shmem_sum_reduce, &
    SHMEM_TEAM_WORLD, shmemx_accum_reduce, shmemx_accum_t, shmemx_global_dot, shmemx_global_min, &
    shmemx_global_sum
  implicit none (type, external)

  type(shmemx_accum_t) :: accum
  real(real64) :: x(2, 2), y(2, 2), total

  x = 1
  call shmem_init()
  call shmem_sum_reduce(SHMEM_TEAM_WORLD, y, x)  ! world 0
  call shmemx_global_sum(SHMEM_TEAM_WORLD, total, x)  ! world 1
  call shmemx_accum_reduce(SHMEM_TEAM_WORLD, accum)  ! world 2
  call shmemx_global_dot(SHMEM_TEAM_WORLD, total, x, y)  ! world 3
  call shmemx_global_min(SHMEM_TEAM_WORLD, total, x(:, 1))  ! world 4
  call shmem_max_reduce(SHMEM_TEAM_WORLD, total, x(1, 1))  ! world 5
  call shmem_finalize()
end program traced_team
