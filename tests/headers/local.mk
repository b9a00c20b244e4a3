HEADER_TESTS = tests/headers/compile.test tests/headers/generics.test tests/headers/manual.test \
	tests/headers/symbols.test
TESTS += $(HEADER_TESTS)
EXTRA_DIST += $(HEADER_TESTS) tests/headers/commas.c tests/headers/declared.sh \
	tests/headers/released.sh tests/headers/usage.c

check_PROGRAMS += tests/headers/profiler_shared tests/headers/profiler_static
tests_headers_profiler_shared_SOURCES = tests/headers/profiler.c
tests_headers_profiler_shared_LDADD = libreproshmem.la
tests_headers_profiler_shared_LDFLAGS = -no-install
tests_headers_profiler_static_SOURCES = tests/headers/profiler.c
tests_headers_profiler_static_LDADD = libreproshmem.la
tests_headers_profiler_static_LDFLAGS = -no-install -static
