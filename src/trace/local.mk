noinst_LTLIBRARIES += libtrace.la
libtrace_la_SOURCES = src/trace/digest.c src/trace/format.h src/trace/reals.h src/trace/trace.c \
	src/trace/trace.h
libtrace_la_CFLAGS = $(LIBRARY_CFLAGS)
