# These build the library three more times, so `make check` leaves them out.
RELEASE_TESTS = tests/release/release.test tests/release/compatibility.test
EXTRA_DIST += tests/release/CMakeLists.txt tests/release/bits.c tests/release/cancelling.c \
	tests/release/commands.sh $(RELEASE_TESTS) \
	tests/release/1.0/checkpoint.c tests/release/1.0/layouts.c tests/release/1.0/traced.c \
	tests/release/fortran/CMakeLists.txt tests/release/fortran/over_comm.f90 \
	tests/release/fortran/over_team.f90 tests/release/with_mpi.sh \
	tests/release/with_mpi/CMakeLists.txt tests/release/with_mpi/hybrid.c \
	tests/release/with_mpi/sum.c
CLEANFILES += $(RELEASE_TESTS:.test=.log) $(RELEASE_TESTS:.test=.trs)

.PHONY: check-release
check-release: all
	@$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(RELEASE_TESTS)' \
	    check_PROGRAMS= check_LTLIBRARIES= check_SCRIPTS=
