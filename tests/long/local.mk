# `make check-long`: tests that take too long for every commit.
LONG_TESTS = tests/long/huge.test tests/long/layouts.test tests/long/soak.test
EXTRA_DIST += $(LONG_TESTS) tests/long/huge_pages.test tests/long/verbs.test

check_PROGRAMS += tests/long/huge
tests_long_huge_SOURCES = tests/long/huge.c
tests_long_huge_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_long_huge_LDADD = $(LAUNCH_LIBS)
tests_long_huge_LDFLAGS = -no-install

check_PROGRAMS += tests/long/soak
tests_long_soak_SOURCES = tests/long/soak.c
tests_long_soak_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_long_soak_LDADD = $(LAUNCH_LIBS)
tests_long_soak_LDFLAGS = -no-install

.PHONY: check-long
check-long:
	@$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(LONG_TESTS)'
