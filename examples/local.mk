# Programs to learn from. They are built, and not installed.

noinst_PROGRAMS += examples/masked_mean
examples_masked_mean_LDADD = libreproshmem.la
examples_masked_mean_LDFLAGS = -no-install

noinst_PROGRAMS += examples/modes
examples_modes_LDADD = libreproshmem.la
examples_modes_LDFLAGS = -no-install

noinst_PROGRAMS += examples/poisson_cg
examples_poisson_cg_LDADD = libreproshmem.la
examples_poisson_cg_LDFLAGS = -no-install

# This needs an MPI, so only its test builds it.
EXTRA_DIST += examples/ocean_budget.f90
