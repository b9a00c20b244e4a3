# A user's project that is all Fortran.
cmake_minimum_required(VERSION 3.13)
project(user Fortran)

find_package(MPI REQUIRED)
find_package(ReproSHMEM REQUIRED COMPONENTS shmem_fortran mpi_fortran)

add_executable(over_team over_team.f90)
target_link_libraries(over_team PRIVATE ReproSHMEM::shmem_fortran)
add_executable(sum_first over_comm.f90)
target_link_libraries(sum_first PRIVATE ReproSHMEM::mpi_fortran MPI::MPI_Fortran)
add_executable(sum_last over_comm.f90)
target_link_libraries(sum_last PRIVATE MPI::MPI_Fortran ReproSHMEM::mpi_fortran)
