# Every test speaks TAP: bash scripts named *.test, and plain programs.
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .test
TEST_LOG_COMPILER = bash
TEST_LOG_DRIVER = $(TAP_DRIVER)
LOG_DRIVER = $(TAP_DRIVER)

AM_TESTS_ENVIRONMENT = \
	export srcdir='$(abs_top_srcdir)' builddir='$(abs_top_builddir)' \
	MPIRUN='$(MPIRUN)' MPICC='$(MPICC)' CC='$(CC)' CXX='$(CXX)' \
	CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' DEFAULT_REDUCE_MODE='$(DEFAULT_REDUCE_MODE)' \
	HAVE_UCX='$(HAVE_UCX)';

DEFAULT_REDUCE_MODE = $(shell sed -n 's/^.define DEFAULT_REDUCE_MODE "\(.*\)"/\1/p' config.h)
if HAVE_UCX
HAVE_UCX = yes
else
HAVE_UCX = no
endif

UNIT_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests $(TEST_CFLAGS)

ORACLE = tests/common/oracle.c tests/common/oracle.h
EXTRA_DIST += tests/common/basics.h tests/common/controls.h tests/common/splitmix.h \
	tests/cunit_tap.h tests/harness.sh

include tests/launch/local.mk
include tests/long/local.mk
