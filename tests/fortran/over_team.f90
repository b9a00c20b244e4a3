! For sections.f90: the routines of shmemx.
module under_test
  use shmemx, only: global_dot => shmemx_global_dot, global_max => shmemx_global_max, &
    global_min => shmemx_global_min, global_sum => shmemx_global_sum, group => SHMEM_TEAM_WORLD
  implicit none (type, external)
  private
  public :: global_dot, global_max, global_min, global_sum, group
end module under_test
