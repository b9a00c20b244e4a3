# A user's project that has MPI too, with the two in every order.
cmake_minimum_required(VERSION 3.13)
project(user C)

find_package(MPI REQUIRED)
find_package(ReproSHMEM 1.0 REQUIRED COMPONENTS shmem mpi)
find_package(ReproSHMEM REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SHMEM REQUIRED IMPORTED_TARGET reproshmem)

function(add_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_program(package_first hybrid.c ReproSHMEM::shmem MPI::MPI_C)
add_program(package_last hybrid.c MPI::MPI_C ReproSHMEM::shmem)
add_program(pkg_config_first hybrid.c PkgConfig::SHMEM MPI::MPI_C)
add_program(pkg_config_last hybrid.c MPI::MPI_C PkgConfig::SHMEM)
add_program(own_include_path hybrid.c ReproSHMEM::shmem MPI::MPI_C)
target_include_directories(own_include_path PRIVATE ${MPI_C_INCLUDE_DIRS})

add_program(sum_first sum.c ReproSHMEM::mpi MPI::MPI_C)
add_program(sum_last sum.c MPI::MPI_C ReproSHMEM::mpi)
