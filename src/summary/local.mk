# Nothing here communicates, so that any way of exchanging data can use it.
noinst_LTLIBRARIES += libsummary.la
libsummary_la_SOURCES = \
	src/summary/exact.c src/summary/exact.h src/summary/history.c src/summary/history.h \
	src/summary/ordered.c src/summary/ordered.h
libsummary_la_CFLAGS = $(LIBRARY_CFLAGS)

libcore_la_LIBADD += libsummary.la
libcore_la_SOURCES += src/coll/allreduce_estimates.c
libkernel_la_SOURCES += src/arith/bundle.h src/arith/estimate.h src/kernel/arrays.h src/kernel/plain_estimate.c src/kernel/summary_kernels.h
VECTOR_FILES += src/kernel/bundles.c src/kernel/estimate_lanes.h src/kernel/estimate_long.c src/kernel/estimate_short.c src/kernel/estimate_steps.h src/kernel/estimates.c src/kernel/terms.h
