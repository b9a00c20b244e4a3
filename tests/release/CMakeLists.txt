# A user's project, which finds ReproSHMEM through pkg-config.
cmake_minimum_required(VERSION 3.13)
project(user C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(SHMEM REQUIRED IMPORTED_TARGET reproshmem)

add_executable(program program.c)
target_link_libraries(program PRIVATE PkgConfig::SHMEM)
