# Nothing here communicates, so that any way of exchanging data can use it.
noinst_LTLIBRARIES += libsummary.la
libsummary_la_SOURCES = \
	src/summary/any_order.c src/summary/any_order.h \
	src/summary/exact.c src/summary/exact.h src/summary/history.c src/summary/history.h \
	src/summary/ordered.c src/summary/ordered.h
libsummary_la_CFLAGS = $(LIBRARY_CFLAGS)
