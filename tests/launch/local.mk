# Tests that launch jobs and see only the public interface. To run one case by hand:
#   oshrun -n 3 tests/launch/arithmetic CASE     (TEST_SEED, TEST_THOROUGH and TEST_VERBOSE apply)
LAUNCH_TESTS = \
	tests/launch/algorithms.test \
	tests/launch/arithmetic.test tests/launch/communication.test tests/launch/examples.test \
	tests/launch/faults.test tests/launch/habits.test tests/launch/limits.test \
	tests/launch/misuse.test tests/launch/network.test tests/launch/settings.test \
	tests/launch/slurm.test tests/launch/start_up.test tests/launch/threads.test
TESTS += $(LAUNCH_TESTS)
EXTRA_DIST += $(LAUNCH_TESTS) tests/launch/common.sh tests/launch/supervise \
	tests/launch/programs/correct.c tests/launch/programs/streams.cpp tests/launch/programs/with_mpi.c \
	tests/launch/programs/dirty_stack.c tests/launch/programs/early_start.c

LAUNCH_CPPFLAGS = $(UNIT_CPPFLAGS) -I$(srcdir)/tests/launch
LAUNCH_LIBS = tests/launch/libsupport.la libreproshmem.la $(TEST_LIBS) -lm

check_LTLIBRARIES += tests/launch/libsupport.la
tests_launch_libsupport_la_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_libsupport_la_SOURCES = \
	tests/launch/support/buffers.c tests/launch/support/buffers.h \
	tests/launch/support/controls.c tests/launch/support/controls.h \
	tests/launch/support/exchanges.c tests/launch/support/exchanges.h \
	tests/launch/support/answer.c tests/launch/support/answer.h tests/launch/support/problem.c \
	tests/launch/support/problem.h tests/launch/support/routines.c \
	tests/launch/support/routines.h tests/launch/support/sends.h tests/launch/support/testing.c \
	tests/launch/support/testing.h tests/launch/support/types.h tests/launch/support/values.c \
	tests/launch/support/values.h $(ORACLE)

check_PROGRAMS += tests/launch/arithmetic
tests_launch_arithmetic_SOURCES = \
	tests/launch/reductions/accumulators.c tests/launch/reductions/by_key.c \
	tests/launch/reductions/cases.h tests/launch/reductions/cuts.c \
	tests/launch/reductions/cuts.h tests/launch/reductions/global.c \
	tests/launch/reductions/groups.c tests/launch/reductions/known_values.c \
	tests/launch/reductions/main.c tests/launch/reductions/standard.c
tests_launch_arithmetic_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_arithmetic_LDADD = $(LAUNCH_LIBS)
tests_launch_arithmetic_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/communication
tests_launch_communication_SOURCES = \
	tests/launch/families/atomics.c tests/launch/families/cases.h \
	tests/launch/families/collectives.c tests/launch/families/heap.c \
	tests/launch/families/locks.c tests/launch/families/main.c tests/launch/families/ordering.c \
	tests/launch/families/rma.c tests/launch/families/teams.c tests/launch/families/wait.c
tests_launch_communication_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_communication_LDADD = $(LAUNCH_LIBS)
tests_launch_communication_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/growth
tests_launch_growth_SOURCES = tests/launch/programs/growth.c
tests_launch_growth_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_growth_LDADD = $(LAUNCH_LIBS)
tests_launch_growth_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/legacy
tests_launch_legacy_SOURCES = tests/launch/programs/legacy.c
tests_launch_legacy_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_legacy_LDADD = $(LAUNCH_LIBS)
tests_launch_legacy_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/lifecycle
tests_launch_lifecycle_SOURCES = tests/launch/programs/lifecycle.c
tests_launch_lifecycle_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_lifecycle_LDADD = $(LAUNCH_LIBS)
tests_launch_lifecycle_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/endings
tests_launch_endings_SOURCES = tests/launch/programs/endings.c
tests_launch_endings_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_endings_LDADD = $(LAUNCH_LIBS) -ldl
tests_launch_endings_LDFLAGS = -no-install -export-dynamic

check_PROGRAMS += tests/launch/forbidden
tests_launch_forbidden_SOURCES = tests/launch/programs/forbidden.c
tests_launch_forbidden_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_forbidden_LDADD = $(LAUNCH_LIBS)
tests_launch_forbidden_LDFLAGS = -no-install -export-dynamic

check_PROGRAMS += tests/launch/look_ups
tests_launch_look_ups_SOURCES = tests/launch/programs/look_ups.c
tests_launch_look_ups_CPPFLAGS = $(LAUNCH_CPPFLAGS) $(PMIX_CFLAGS)
tests_launch_look_ups_LDADD = $(LAUNCH_LIBS) -ldl
tests_launch_look_ups_LDFLAGS = -no-install -export-dynamic

check_PROGRAMS += tests/launch/unheeded_abort
tests_launch_unheeded_abort_SOURCES = tests/launch/programs/unheeded_abort.c
tests_launch_unheeded_abort_CPPFLAGS = $(LAUNCH_CPPFLAGS) $(PMIX_CFLAGS)
tests_launch_unheeded_abort_LDADD = $(LAUNCH_LIBS) -ldl
tests_launch_unheeded_abort_LDFLAGS = -no-install -export-dynamic

check_PROGRAMS += tests/launch/wake_ups
tests_launch_wake_ups_SOURCES = tests/launch/programs/wake_ups.c
tests_launch_wake_ups_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_wake_ups_LDADD = $(LAUNCH_LIBS) -ldl
tests_launch_wake_ups_LDFLAGS = -no-install -export-dynamic

check_PROGRAMS += tests/launch/misuse
tests_launch_misuse_SOURCES = tests/launch/programs/misuse.c
tests_launch_misuse_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_misuse_LDADD = $(LAUNCH_LIBS)
tests_launch_misuse_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/probe
tests_launch_probe_SOURCES = tests/launch/programs/probe.c
tests_launch_probe_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_probe_LDADD = $(LAUNCH_LIBS)
tests_launch_probe_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/profiled
tests_launch_profiled_SOURCES = tests/launch/programs/profiled.c
tests_launch_profiled_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_profiled_LDADD = $(LAUNCH_LIBS)
tests_launch_profiled_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/resources
tests_launch_resources_SOURCES = tests/launch/programs/resources.c
tests_launch_resources_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_resources_LDADD = $(LAUNCH_LIBS)
tests_launch_resources_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/stranger
tests_launch_stranger_SOURCES = tests/launch/programs/stranger.c
tests_launch_stranger_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_stranger_LDADD = $(LAUNCH_LIBS)
tests_launch_stranger_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/threads
tests_launch_threads_SOURCES = tests/launch/programs/threads.c
tests_launch_threads_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_threads_LDADD = $(LAUNCH_LIBS)
tests_launch_threads_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/traffic
tests_launch_traffic_SOURCES = tests/launch/programs/traffic.c
tests_launch_traffic_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_traffic_LDADD = $(LAUNCH_LIBS) -ldl
tests_launch_traffic_LDFLAGS = -no-install -export-dynamic

check_PROGRAMS += tests/launch/victim
tests_launch_victim_SOURCES = tests/launch/programs/victim.c
tests_launch_victim_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_victim_LDADD = $(LAUNCH_LIBS)
tests_launch_victim_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/process
tests_launch_process_SOURCES = tests/launch/network/process.c
tests_launch_process_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_process_LDADD = $(LAUNCH_LIBS)
tests_launch_process_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/remote
tests_launch_remote_SOURCES = tests/launch/network/remote.c
tests_launch_remote_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_remote_LDADD = $(LAUNCH_LIBS)
tests_launch_remote_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/random_rma
tests_launch_random_rma_SOURCES = tests/launch/network/random_rma.c
tests_launch_random_rma_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_random_rma_LDADD = $(LAUNCH_LIBS)
tests_launch_random_rma_LDFLAGS = -no-install

# The module must find this program's functions before UCX's.
if HAVE_UCX
check_PROGRAMS += tests/launch/random_rma_unruly
endif
tests_launch_random_rma_unruly_SOURCES = \
	tests/launch/network/random_rma.c tests/launch/network/unruly_ucx.c
tests_launch_random_rma_unruly_CPPFLAGS = $(LAUNCH_CPPFLAGS) $(UCX_CFLAGS)
tests_launch_random_rma_unruly_LDADD = $(LAUNCH_LIBS) -ldl
tests_launch_random_rma_unruly_LDFLAGS = -no-install -export-dynamic

check_PROGRAMS += tests/launch/binding
tests_launch_binding_SOURCES = tests/launch/programs/binding.c
tests_launch_binding_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_binding_LDADD = -ldl
tests_launch_binding_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/coupled_1
tests_launch_coupled_1_SOURCES = tests/launch/programs/coupled.c
tests_launch_coupled_1_CPPFLAGS = $(LAUNCH_CPPFLAGS) -DMODEL=1
tests_launch_coupled_1_LDADD = $(LAUNCH_LIBS)
tests_launch_coupled_1_LDFLAGS = -no-install

check_PROGRAMS += tests/launch/coupled_2
tests_launch_coupled_2_SOURCES = tests/launch/programs/coupled.c
tests_launch_coupled_2_CPPFLAGS = $(LAUNCH_CPPFLAGS) -DMODEL=2
tests_launch_coupled_2_LDADD = $(LAUNCH_LIBS)
tests_launch_coupled_2_LDFLAGS = -no-install

# One file with the macro, linked into a program and as a module to load.
check_LTLIBRARIES += tests/launch/deterministic.la
tests_launch_deterministic_la_SOURCES = tests/launch/programs/deterministic.c
tests_launch_deterministic_la_LIBADD = libreproshmem.la
tests_launch_deterministic_la_LDFLAGS = -module -avoid-version -shared -rpath $(abs_builddir)

check_PROGRAMS += tests/launch/probe_deterministic
tests_launch_probe_deterministic_SOURCES = \
	tests/launch/programs/deterministic.c tests/launch/programs/probe.c
tests_launch_probe_deterministic_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_launch_probe_deterministic_LDADD = $(LAUNCH_LIBS)
tests_launch_probe_deterministic_LDFLAGS = -no-install
