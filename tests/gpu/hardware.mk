# What runs on a real GPU: `make check-gpu`, `make bench-gpu`, and the bundle that carries both.

EXTRA_DIST += tests/gpu/bundle.test tests/gpu/on-hardware tests/gpu/schedule.sh \
	$(GPU_EXAMPLE_FILES) examples/gpu/common.h $(GPU_BENCH_FILES) $(GPU_BENCH_HEADER_FILES)

EXTRA_PROGRAMS += tests/gpu/time_limit tests/gpu/with_loopback
CLEANFILES += tests/gpu/time_limit tests/gpu/with_loopback
tests_gpu_time_limit_LDADD = -lm

tests_gpu_hardware_engine_SOURCES = $(GPU_ENGINE_TEST)
tests_gpu_hardware_engine_CPPFLAGS = $(UNIT_CPPFLAGS) $(CUDA_CPPFLAGS)
tests_gpu_hardware_engine_LDFLAGS = -no-install
tests_gpu_hardware_engine_LDADD = libkernel.la $(TEST_LIBS) $(CUDA_LIBS) -lm

tests_gpu_hardware_collectives_SOURCES = $(GPU_COLLECTIVES_TEST)
tests_gpu_hardware_collectives_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
tests_gpu_hardware_collectives_LDFLAGS = -no-install
tests_gpu_hardware_collectives_LDADD = libreproshmem.la $(CUDA_LIBS)

# These have kernels of their own, and nvcc compiles them as it would a user's.
GPU_EXAMPLE_FILES = examples/gpu/forces.cu examples/gpu/synapses.cu
GPU_EXAMPLES = tests/gpu/hardware/forces tests/gpu/hardware/synapses
GPU_BENCH_FILES = tests/gpu/bench/arrays.cu tests/gpu/bench/keys.cu tests/gpu/bench/main.cu \
	tests/gpu/bench/race.cu tests/gpu/bench/teams.cu tests/gpu/bench/yardsticks.cu
GPU_BENCH_HEADER_FILES = tests/gpu/bench/inputs.h tests/gpu/bench/race.h tests/gpu/bench/tables.h \
	tests/gpu/bench/yardsticks.h
GPU_BENCH_OBJECTS = $(patsubst tests/gpu/bench/%.cu,tests/gpu/hardware/bench-%.o,$(GPU_BENCH_FILES))
GPU_BENCH = tests/gpu/hardware/bench
CLEANFILES += $(GPU_EXAMPLES) $(GPU_EXAMPLES:=.o) $(GPU_BENCH) $(GPU_BENCH_OBJECTS)

compile_gpu_program = $(MKDIR_P) $(@D) && $(NVCC_COMPILE) -I$(srcdir)/examples/gpu -c -o $@ $<
link_gpu_program = $(CXXLINK) -no-install $^ $(CUDA_LIBS)
tests/gpu/hardware/%.o: examples/gpu/%.cu examples/gpu/common.h | $(BUILT_SOURCES)
	$(AM_V_NVCC)$(compile_gpu_program)
tests/gpu/hardware/bench-%.o: tests/gpu/bench/%.cu $(GPU_BENCH_HEADER_FILES) examples/gpu/common.h \
	| $(BUILT_SOURCES)
	$(AM_V_NVCC)$(compile_gpu_program)
$(GPU_EXAMPLES): %: %.o libreproshmem.la
	$(AM_V_CXXLD)$(link_gpu_program)
$(GPU_BENCH): $(GPU_BENCH_OBJECTS) libreproshmem.la
	$(AM_V_CXXLD)$(link_gpu_program)

EXTRA_PROGRAMS += tests/gpu/standin/bench
CLEANFILES += tests/gpu/standin/bench tests/gpu/bundle.log tests/gpu/bundle.trs
tests_gpu_standin_bench_SOURCES = tests/gpu/bench/on_standin.cpp
tests_gpu_standin_bench_CPPFLAGS = $(STANDIN_CPPFLAGS) -I$(srcdir)/examples/gpu
tests_gpu_standin_bench_CXXFLAGS = $(GPU_CXXFLAGS)
tests_gpu_standin_bench_LDFLAGS = -no-install
tests_gpu_standin_bench_LDADD = libreproshmem.la $(STANDIN_LIBRARY)

GPU_TESTS = tests/gpu/time_limit tests/gpu/hardware/engine tests/gpu/hardware/collectives \
	$(GPU_EXAMPLES)
GPU_BUNDLE = reproshmem-gpu-bundle
GPU_BUNDLE_CONTENTS = $(GPU_TESTS) $(GPU_BENCH) tests/gpu/with_loopback \
	tests/arith/array tests/arith/fold tests/arith/keys tests/arith/scalar tests/box/kernels \
	tests/summary/exact tests/summary/ordered bench/kernels bench/model bench/reduce bench/solver
# tests/gpu/bundle.test puts these in the place of a GPU.
GPU_BUNDLE_STANDINS = tests/gpu/standin/bench tests/gpu/standin/collectives \
	tests/gpu/standin/engine tests/gpu/standin/forces tests/gpu/standin/synapses \
	tests/gpu/standin/reproshmem_cuda.la

.PHONY: check-gpu bench-gpu gpu-bundle check-gpu-bundle
if HAVE_CUDA
HAVE_CUDA = yes
check_PROGRAMS += tests/gpu/hardware/engine tests/gpu/hardware/collectives
check_SCRIPTS += $(GPU_EXAMPLES)

check-gpu: all
	@$(MAKE) $(AM_MAKEFLAGS) $(GPU_TESTS)
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/gpu/on-hardware check

bench-gpu: all
	@$(MAKE) $(AM_MAKEFLAGS) tests/gpu/time_limit tests/gpu/hardware/engine $(GPU_BENCH)
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/gpu/on-hardware bench

gpu-bundle: all
	@$(MAKE) $(AM_MAKEFLAGS) $(GPU_BUNDLE_CONTENTS)
	@rm -rf $(GPU_BUNDLE)
	@$(srcdir)/scripts/gpu-bundle $(GPU_BUNDLE) $(GPU_BUNDLE_CONTENTS)

check-gpu-bundle: gpu-bundle
	@$(MAKE) $(AM_MAKEFLAGS) $(GPU_BUNDLE_STANDINS)
	+@$(run_bundle_test)
else
HAVE_CUDA = no

check-gpu bench-gpu gpu-bundle:
	@echo "make $@ needs the CUDA Toolkit: configure with --with-cuda" >&2; exit 1

check-gpu-bundle:
	+@$(run_bundle_test)
endif
AM_TESTS_ENVIRONMENT += export HAVE_CUDA=$(HAVE_CUDA);
run_bundle_test = $(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS=tests/gpu/bundle.test \
	check_PROGRAMS= check_LTLIBRARIES= check_SCRIPTS=

.PHONY: clean-gpu-bundle
clean-local: clean-gpu-bundle
clean-gpu-bundle:
	rm -rf $(GPU_BUNDLE)
