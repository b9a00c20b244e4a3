# PEs and modules work together only if they were built from the same sources.
IDENTIFYING_FILES = $(sort $(wildcard $(srcdir)/src/*/*.[ch] $(srcdir)/src/*/*/*.[ch]))
BUILT_SOURCES += build_id.h
CLEANFILES += build_id.h
build_id.h: $(IDENTIFYING_FILES)
	$(AM_V_GEN)printf '#define BUILD_ID "%s-%08x"\n' $(PACKAGE_VERSION) \
	    "$$(cat $(IDENTIFYING_FILES) | cksum | cut -d' ' -f1)" >$@

# What needs no job, which the library for MPI programs has too. Both are made of the same objects, so
# a static link with both takes one copy.
noinst_LTLIBRARIES += liblocal.la
liblocal_la_SOURCES = \
	src/api/accum.c src/api/accum.h src/api/buffers.c src/api/buffers.h src/api/entry.h \
	src/api/global_call.c src/api/global_call.h src/api/stream.c src/base/common.h \
	src/base/libraries.h src/base/message.c src/base/message.h src/base/module.c \
	src/base/module.h src/base/parse.c src/base/parse.h src/base/settings.c src/base/settings.h \
	src/base/variables.def src/exchange/signature.c src/exchange/signature.h \
	src/fortran/accumulate.c src/fortran/entry.h src/fortran/section.c src/fortran/section.h \
	src/memory/device_chunks.c src/memory/device_chunks.h \
	src/memory/gpu.c src/memory/gpu.h src/memory/gpu_interface.h src/memory/segment.c \
	src/memory/segment.h src/runtime/isa.c src/runtime/isa.h
liblocal_la_CPPFLAGS = $(AM_CPPFLAGS) -DMODULE_DIRECTORY='"$(pkglibdir)"'
liblocal_la_CFLAGS = $(LIBRARY_CFLAGS)
liblocal_la_LIBADD = libsummary.la libkernel.la -ldl

# All but the public names, which lets unit tests reach inside.
noinst_LTLIBRARIES += libcore.la
libcore_la_SOURCES = \
	src/api/arithmetic.h src/api/by_key.c src/api/check.c src/api/check.h src/api/collectives.c \
	src/api/contexts.c src/api/global.c src/api/global.h src/api/heap.c src/api/locks.c \
	src/api/queries.c src/api/reductions.c src/api/rma.c src/api/setup.c src/api/teams.c \
	src/api/watch.c src/base/bell.h src/base/copy.h src/base/futex.h src/base/handle.c \
	src/base/handle.h src/base/mpi_progress.c src/base/mpi_progress.h src/base/sanitizers.c \
	src/base/sanitizers.h src/base/thread.h src/base/wait.c src/base/wait.h src/coll/agree.c \
	src/coll/algorithm.h src/coll/allreduce.c src/coll/allreduce_algorithms.h \
	src/coll/allreduce_estimates.c src/coll/allreduce_hierarchical.c \
	src/coll/allreduce_merging.c src/coll/alltoall.c src/coll/alltoall_algorithms.h \
	src/coll/alltoall_bruck.c src/coll/alltoall_hierarchical.c src/coll/alltoall_pairwise.c \
	src/coll/barrier.c src/coll/broadcast.c src/coll/by_key.c src/coll/by_key.h \
	src/coll/choose.h src/coll/coll.h src/coll/collect.c src/coll/collect_algorithms.h \
	src/coll/collect_bruck.c src/coll/fixed_point.c src/coll/fixed_point.h src/coll/global.c \
	src/coll/global.h src/coll/merge.c src/coll/merge.h src/coll/node.h src/coll/node_alltoall.c \
	src/coll/node_butterfly.c src/coll/node_direct.c src/coll/node_distribute.c \
	src/coll/node_gather.c src/coll/node_reduce_scatter.c src/coll/node_scan.c \
	src/coll/recursive_doubling.c src/coll/recursive_halving.c src/coll/reduction.h \
	src/coll/run.c src/coll/run.h src/coll/scan.c src/coll/scan_algorithms.h \
	src/coll/scan_flat.c src/coll/scan_subtrees.c src/coll/schedule.h src/coll/thresholds.h \
	src/coll/through_host.c src/coll/through_host.h src/coll/tuning.c src/coll/tuning.h \
	src/exchange/butterfly.h src/exchange/call_log.h src/exchange/channel.c \
	src/exchange/channel.h src/exchange/channel_layout.h src/exchange/exposure.c \
	src/exchange/exposure.h src/exchange/gpu_reach.c src/exchange/gpu_reach.h src/exchange/p2p.c \
	src/exchange/p2p.h src/exchange/round.c src/exchange/round.h src/exchange/scratch.c \
	src/exchange/scratch.h src/exchange/space.c src/exchange/space.h src/exchange/stage.c \
	src/exchange/stage.h src/exchange/stall.c src/exchange/stall.h src/fortran/team.c \
	src/job/census.c src/job/census.h src/job/job.c src/job/job.h src/job/launcher.c \
	src/job/launcher.h src/job/machine.c src/job/machine.h src/job/reduction.c \
	src/job/reduction.h src/job/report_mark.c src/job/report_mark.h src/job/timeout.h \
	src/job/workarounds.c src/job/workarounds.h \
	src/memory/allocator.c src/memory/allocator.h src/memory/collapse.c src/memory/collapse.h \
	src/memory/descriptors.c src/memory/descriptors.h src/memory/gpu_sharing.c \
	src/memory/gpu_sharing.h src/memory/huge_method.c src/memory/huge_method.h \
	src/memory/huge_pages.c src/memory/huge_pages.h src/memory/mapping.c src/memory/mapping.h \
	src/memory/own.c src/memory/own.h src/memory/statics.c src/memory/statics.h \
	src/runtime/device_heap.c src/runtime/device_heap.h src/runtime/exit.c src/runtime/exit.h \
	src/runtime/failure.c src/runtime/failure.h src/runtime/finalize.c src/runtime/finalize.h \
	src/runtime/global_exit.c src/runtime/global_exit.h src/runtime/heap.c src/runtime/heap.h \
	src/runtime/key_plans.c src/runtime/key_plans.h src/runtime/leaving.c src/runtime/leaving.h \
	src/runtime/mode.c src/runtime/mode.h src/runtime/start.c src/runtime/start.h \
	src/runtime/state.c src/runtime/state.h src/runtime/streams.c src/runtime/streams.h \
	src/runtime/thread_exit.c src/runtime/thread_exit.h \
	src/runtime/tracing.c src/runtime/tracing.h src/runtime/world.h src/team/begin.c \
	src/team/begin.h src/team/context.c src/team/context.h src/team/merge_plan.c \
	src/team/merge_plan.h src/team/network.c src/team/network.h src/team/placement.c \
	src/team/placement.h src/team/team.c src/team/team.h src/transport/atomic_op.h \
	src/transport/courier.c src/transport/courier.h src/transport/device_access.c \
	src/transport/device_access.h src/transport/lock.c src/transport/lock.h src/transport/net.c \
	src/transport/net.h src/transport/net_interface.h src/transport/rma.c src/transport/rma.h \
	src/transport/watchdog.c src/transport/watchdog.h
libcore_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
libcore_la_CFLAGS = $(LIBRARY_CFLAGS)
libcore_la_LIBADD = liblocal.la libtrace.la $(PMIX_LIBS)

lib_LTLIBRARIES = libreproshmem.la
libreproshmem_la_SOURCES =
libreproshmem_la_LIBTOOLFLAGS =
# PMIx again, since libtool drops a run path that comes through a convenience library.
libreproshmem_la_LIBADD = libwrappers.la liblocalwrappers.la libcore.la $(PMIX_LIBS)
# Threads and exit handlers outlive a dlclose, so the library must too.
libreproshmem_la_LDFLAGS = -version-info 2:0:1 -pthread -Wl,-z,nodelete

if HAVE_UCX
pkglib_LTLIBRARIES += reproshmem_ucx.la
endif
reproshmem_ucx_la_SOURCES = \
	src/transport/ucx/active_messages.c src/transport/ucx/active_messages.h \
	src/transport/ucx/batches.c src/transport/ucx/connections.c src/transport/ucx/context.c \
	src/transport/ucx/failures.c src/transport/ucx/messages.c src/transport/ucx/module.c \
	src/transport/ucx/one_sided.h src/transport/ucx/progress.c src/transport/ucx/questions.c \
	src/transport/ucx/regions.c src/transport/ucx/requests.c src/transport/ucx/service.c \
	src/transport/ucx/state.c src/transport/ucx/state.h src/transport/ucx/survey.c \
	src/transport/ucx/survey.h src/transport/ucx/transfers.c
reproshmem_ucx_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CFLAGS)
reproshmem_ucx_la_CFLAGS = $(LIBRARY_CFLAGS)
reproshmem_ucx_la_LIBADD = $(UCX_LIBS)
reproshmem_ucx_la_LDFLAGS = -module -avoid-version -shared -pthread
