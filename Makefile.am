ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -Iinclude -I$(srcdir)/include
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
LIBRARY_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
# Libtool would compile each file again for the static library, which is made of the same objects.
AM_LIBTOOLFLAGS = --tag=disable-static

# No flag of the user's may change the arithmetic. Some also act on the link line, where they add
# start-up code that sets the floating-point controls of every process that loads the library.
UNSAFE_FP_FLAGS = -ffast-math -funsafe-math-optimizations -fsingle-precision-constant -mdaz-ftz \
	-mpc32 -mpc64 -mpc80 -ffp-model=fast
without_unsafe_fp = $(patsubst -Ofast,-O3,$(filter-out $(UNSAFE_FP_FLAGS),$(1)))
override CC := $(call without_unsafe_fp,$(CC))
override FC := $(call without_unsafe_fp,$(FC))
override CFLAGS := $(call without_unsafe_fp,$(CFLAGS)) $(STRICT_FP_FLAGS)
override FCFLAGS := $(call without_unsafe_fp,$(FCFLAGS))
override LDFLAGS := $(call without_unsafe_fp,$(LDFLAGS))

# Each folder's local.mk adds to these.
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = docs scripts
EXTRA_PROGRAMS =
TESTS =
bin_PROGRAMS =
bin_SCRIPTS =
check_LTLIBRARIES =
check_PROGRAMS =
check_SCRIPTS =
dist_man_MANS =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
pkglib_LTLIBRARIES =

include packaging/local.mk
include src/api/generate.mk
include src/local.mk
include src/kernel/local.mk
include src/summary/local.mk
include src/mpi/local.mk
include src/fortran/local.mk
include src/trace/local.mk
include src/tools/local.mk
include src/tools/oshdiff/local.mk
include src/tools/oshinfo/local.mk
include gpu/local.mk
include man/local.mk
include examples/local.mk
include bench/local.mk
include bench/kernels.mk
include tests/local.mk
include tests/headers/local.mk
include tests/unit/local.mk
include tests/arith/local.mk
include tests/summary/local.mk
include tests/box/local.mk
include tests/mpi/local.mk
include tests/fortran/local.mk
include tests/gpu/local.mk
include tests/tools/local.mk
include tests/cluster/local.mk
include tests/release/local.mk
