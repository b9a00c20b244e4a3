! For sections.f90: the routines of shmemx_mpi.
module under_test
  use references, only: group => handle
  use shmemx_mpi, only: global_dot => shmemx_mpi_global_dot, global_max => shmemx_mpi_global_max, &
    global_min => shmemx_mpi_global_min, global_sum => shmemx_mpi_global_sum
  implicit none (type, external)
  private
  public :: global_dot, global_max, global_min, global_sum, group
end module under_test
