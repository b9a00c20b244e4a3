noinst_LTLIBRARIES += libtrace.la
libtrace_la_SOURCES = \
	src/trace/callers.c src/trace/callers.h src/trace/data.c src/trace/data.h src/trace/format.h \
	src/trace/input.c src/trace/input.h src/trace/reals.h src/trace/trace.c src/trace/trace.h
libtrace_la_CFLAGS = $(LIBRARY_CFLAGS)
