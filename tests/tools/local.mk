TESTS += tests/tools/oshdiff.test tests/tools/trace_writer tests/tools/wrappers.test
EXTRA_DIST += tests/tools/common.sh tests/tools/oshdiff.test tests/tools/wrappers.test

check_PROGRAMS += tests/tools/trace_writer
tests_tools_trace_writer_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_tools_trace_writer_LDADD = libtrace.la $(TEST_LIBS) -lm

# The tests look for these programs' lines, whatever CFLAGS is.
check_PROGRAMS += tests/tools/write_trace
tests_tools_write_trace_CFLAGS = $(AM_CFLAGS) -g
tests_tools_write_trace_LDADD = libtrace.la
tests_tools_write_trace_LDFLAGS = -Wl,--build-id

check_PROGRAMS += tests/tools/seal_trace
OSHDIFF_TESTS = tests/tools/callers.test tests/tools/distance.test tests/tools/format.test \
	tests/tools/growth.test tests/tools/oshdiff_scale.test
TESTS += $(OSHDIFF_TESTS)
EXTRA_DIST += $(OSHDIFF_TESTS) tests/tools/records.sh tests/tools/format-1 tests/tools/format-2

TESTS += tests/tools/cycles.test tests/tools/includes.test
EXTRA_DIST += tests/tools/cycles.test tests/tools/includes.test
LIBRARY_OBJECTS = $(filter src/%, \
	$(foreach library,$(noinst_LTLIBRARIES) $(pkglib_LTLIBRARIES),$($(subst .,_,$(library))_OBJECTS)))
AM_TESTS_ENVIRONMENT += export LIBRARY_OBJECTS='$(LIBRARY_OBJECTS)';

# scripts/check-long builds these with libFuzzer.
EXTRA_DIST += tests/fuzz/parse.c tests/fuzz/trace_reader.c

# And this for its coverage stage.
EXTRA_DIST += tests/tools/write_counters.c

TESTS += tests/tools/divergence.test
EXTRA_DIST += tests/tools/divergence.test
check_PROGRAMS += tests/tools/diverge
tests_tools_diverge_CFLAGS = $(AM_CFLAGS) -g
tests_tools_diverge_LDADD = libreproshmem.la -lm
tests_tools_diverge_LDFLAGS = -no-install

# The script compiles the C++ and Fortran programs. The C one has the library's objects in it.
TESTS += tests/tools/wrapped.test
EXTRA_DIST += tests/tools/wrapped.test tests/tools/wrapped_mpi.f90
check_PROGRAMS += tests/tools/wrapped
tests_tools_wrapped_CFLAGS = $(AM_CFLAGS) -g
tests_tools_wrapped_LDADD = libwrappers.la liblocalwrappers.la libcore.la
