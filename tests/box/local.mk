# Boxes: their kernels, and their reductions over teams. tests/mpi uses the samples too.
check_LTLIBRARIES += tests/box/libtrials.la
tests_box_libtrials_la_SOURCES = tests/box/expect.h tests/box/sample.c tests/box/sample.h \
	tests/box/trial.c tests/box/trial.h
tests_box_libtrials_la_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_box_libtrials_la_LIBADD = tests/arith/libsupport.la

check_PROGRAMS += tests/box/kernels tests/box/teams
TESTS += tests/box/kernels tests/box/teams.test
EXTRA_DIST += tests/box/teams.test

tests_box_kernels_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_box_kernels_LDADD = tests/box/libtrials.la libsummary.la libkernel.la $(TEST_LIBS) -lm

tests_box_teams_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_box_teams_LDADD = tests/box/libtrials.la libreproshmem.la $(TEST_LIBS) -lm
tests_box_teams_LDFLAGS = -no-install
