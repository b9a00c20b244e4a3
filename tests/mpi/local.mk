# The scripts compile their programs themselves, once with each MPI.
TESTS += tests/mpi/communicators.test tests/mpi/thread_levels tests/mpi/tracing.test
EXTRA_DIST += tests/mpi/common.sh tests/mpi/communicators.test tests/mpi/device.c \
	tests/mpi/errors.c tests/mpi/hybrid.c tests/mpi/lifetime.c tests/mpi/plug_in.cpp \
	tests/mpi/reductions.c tests/mpi/traced.c tests/mpi/tracing.test
AM_TESTS_ENVIRONMENT += export ORACLE_LIBS='$(TEST_LIBS)';

check_PROGRAMS += tests/mpi/thread_levels
tests_mpi_thread_levels_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_mpi_thread_levels_LDADD = libcore.la $(TEST_LIBS)
tests_mpi_thread_levels_LDFLAGS = -export-dynamic
