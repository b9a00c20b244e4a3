# The script compiles its programs itself, those over MPI once with each.
TESTS += tests/fortran/modules.test
EXTRA_DIST += tests/fortran/communicators.f90 tests/fortran/inlined.f90 \
	tests/fortran/modules.test \
	tests/fortran/over_comm.f90 tests/fortran/over_team.f90 tests/fortran/reference.c \
	tests/fortran/references.f90 tests/fortran/sections.f90 tests/fortran/teams.f90 \
	tests/fortran/traced.f90 tests/fortran/traced_team.f90
AM_TESTS_ENVIRONMENT += export FC='$(FC)' FCFLAGS='$(FCFLAGS)' MPIFC='$(MPIFC)' \
	FORTRAN_WARNINGS='$(FORTRAN_WARNINGS)';
