ARITH_TESTS = tests/arith/elements tests/arith/scalar tests/arith/fold tests/arith/array \
	tests/arith/keys
check_PROGRAMS += $(ARITH_TESTS)
TESTS += $(ARITH_TESTS)

# scripts/check-aarch64 builds digests.c itself, for both processor families.
# scripts/check-wide-vectors uses lane_loops.h.
EXTRA_DIST += tests/arith/accum-v1.bin tests/arith/digests.c tests/arith/lane_loops.h

check_LTLIBRARIES += tests/arith/libsupport.la
tests_arith_libsupport_la_SOURCES = tests/arith/each.h tests/arith/expected.c tests/arith/expected.h \
	tests/arith/samples.c tests/arith/samples.h tests/arith/support.h $(ORACLE)
tests_arith_libsupport_la_CPPFLAGS = $(UNIT_CPPFLAGS)
ARITH_TEST_LIBS = tests/arith/libsupport.la libkernel.la $(TEST_LIBS) -lm

tests_arith_elements_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_arith_elements_LDADD = $(ARITH_TEST_LIBS)
tests_arith_scalar_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_arith_scalar_LDADD = $(ARITH_TEST_LIBS)
tests_arith_fold_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_arith_fold_LDADD = $(ARITH_TEST_LIBS)
tests_arith_array_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_arith_array_LDADD = $(ARITH_TEST_LIBS)
tests_arith_keys_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_arith_keys_LDADD = $(ARITH_TEST_LIBS)
