# Summaries on their own, and the exchanges that a team makes of them.
check_PROGRAMS += tests/summary/exact tests/summary/ordered tests/summary/paths
TESTS += tests/summary/exact tests/summary/ordered tests/summary/paths.test
EXTRA_DIST += tests/summary/paths.test

tests_summary_exact_SOURCES = tests/summary/exact.c tests/summary/parts.h tests/summary/promises.h
tests_summary_exact_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_summary_exact_LDADD = libsummary.la $(ARITH_TEST_LIBS)

tests_summary_ordered_SOURCES = tests/summary/ordered.c tests/summary/parts.h
tests_summary_ordered_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_summary_ordered_LDADD = libsummary.la $(ARITH_TEST_LIBS)

tests_summary_paths_SOURCES = tests/summary/paths.c
tests_summary_paths_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_summary_paths_LDADD = $(LAUNCH_LIBS) -ldl
tests_summary_paths_LDFLAGS = -no-install -export-dynamic
