# `make bench` prints every table. bench/run lists the collective ones, which TABLES selects.
BENCH_LAUNCHED = bench/busy_target bench/hello bench/model bench/one_sided bench/random_access \
	bench/reduce bench/solver bench/wake_up
EXTRA_PROGRAMS += $(BENCH_LAUNCHED)
CLEANFILES += $(BENCH_LAUNCHED)
EXTRA_DIST += bench/chart.py bench/fortran_call.f90 bench/run

bench_busy_target_SOURCES = bench/busy_target.c bench/measure.h
bench_busy_target_LDADD = libreproshmem.la
bench_busy_target_LDFLAGS = -no-install

bench_hello_LDADD = libreproshmem.la
bench_hello_LDFLAGS = -no-install

bench_one_sided_SOURCES = bench/measure.h bench/one_sided.c
bench_one_sided_LDADD = libreproshmem.la
bench_one_sided_LDFLAGS = -no-install

bench_random_access_SOURCES = bench/measure.h bench/random_access.c
bench_random_access_LDADD = libreproshmem.la
bench_random_access_LDFLAGS = -no-install

bench_wake_up_SOURCES = bench/measure.h bench/wake_up.c
bench_wake_up_LDADD = libreproshmem.la
bench_wake_up_LDFLAGS = -no-install

bench_reduce_SOURCES = bench/measure.h bench/reduce.c bench/reduce.h bench/reduce_bare.c \
	bench/reduce_contenders.c bench/reduce_data.c bench/reduce_table.c
bench_reduce_CPPFLAGS = $(AM_CPPFLAGS) $(shell $(MPICC) --showme:compile)
bench_reduce_LDADD = libreproshmem.la -lm
bench_reduce_LDFLAGS = -no-install $(shell $(MPICC) --showme:link)

bench_solver_SOURCES = bench/measure.h bench/rounds.h bench/solver.c bench/solver.h \
	bench/solver_plain.c
bench_solver_CPPFLAGS = $(bench_reduce_CPPFLAGS)
bench_solver_LDADD = $(bench_reduce_LDADD)
bench_solver_LDFLAGS = $(bench_reduce_LDFLAGS)

bench_model_SOURCES = bench/measure.h bench/model.c bench/model.h bench/model_plain.c \
	bench/rounds.h bench/solver.h bench/solver_plain.c
bench_model_CPPFLAGS = $(bench_reduce_CPPFLAGS)
bench_model_LDADD = libreproshmem_mpi.la $(bench_reduce_LDADD)
bench_model_LDFLAGS = $(bench_reduce_LDFLAGS)

# The yardsticks must be vectorised, which gcc does not do for these loops at -O2. They are
# aligned, since a loop that straddles two cache lines can take twice as long.
bench/one_sided.o bench/reduce-reduce_bare.o bench/reduce-reduce_data.o: \
	override CFLAGS += -O3 -falign-loops=64
bench/solver-solver_plain.o bench/model-solver_plain.o bench/model-model_plain.o: \
	override CFLAGS += -O3 -falign-loops=64 -ffp-contract=fast

.PHONY: bench bench-collectives
bench-collectives: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) $(BENCH_LAUNCHED) $(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES)
	@$(AM_TESTS_ENVIRONMENT) PEERS='$(PEERS)' $(srcdir)/bench/run $(TABLES)

# One after the other, also under make -j.
bench:
	@$(MAKE) $(AM_MAKEFLAGS) bench-collectives
	@$(MAKE) $(AM_MAKEFLAGS) bench-kernels

EXTRA_PROGRAMS += bench/trace_cost
CLEANFILES += bench/trace_cost
EXTRA_DIST += bench/trace-cost
bench_trace_cost_SOURCES = bench/measure.h bench/trace_cost.c
bench_trace_cost_CPPFLAGS = $(bench_reduce_CPPFLAGS)
bench_trace_cost_LDADD = $(bench_model_LDADD)
bench_trace_cost_LDFLAGS = $(bench_reduce_LDFLAGS)

.PHONY: bench-trace
bench-trace: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) bench/trace_cost
	@$(AM_TESTS_ENVIRONMENT) PES='$(PES)' $(srcdir)/bench/trace-cost
