# These build the library twice more, so `make check` leaves them out.
EXTRA_DIST += tests/release/CMakeLists.txt tests/release/bits.c tests/release/cancelling.c \
	tests/release/commands.sh tests/release/release.test \
	tests/release/fortran/CMakeLists.txt tests/release/fortran/over_comm.f90 \
	tests/release/fortran/over_team.f90 tests/release/with_mpi.sh \
	tests/release/with_mpi/CMakeLists.txt tests/release/with_mpi/hybrid.c \
	tests/release/with_mpi/sum.c
CLEANFILES += tests/release/release.log tests/release/release.trs

.PHONY: check-release
check-release:
	@$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS=tests/release/release.test \
	    check_PROGRAMS= check_LTLIBRARIES=
