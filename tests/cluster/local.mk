# What a user meets on a cluster.
TESTS += tests/cluster/huge_method tests/cluster/huge_pages.test tests/cluster/oshinfo.test
EXTRA_DIST += tests/cluster/huge_pages.test tests/cluster/oshinfo.test
AM_TESTS_ENVIRONMENT += export LIBDIR_FROM_BINDIR='$(LIBDIR_FROM_BINDIR)';

check_PROGRAMS += tests/cluster/huge_method
tests_cluster_huge_method_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_cluster_huge_method_LDADD = libcore.la $(TEST_LIBS)

# The library is linked in, for its description of the heap's pages, and to make its calls fail.
check_PROGRAMS += tests/cluster/heap_pages
tests_cluster_heap_pages_CPPFLAGS = $(LAUNCH_CPPFLAGS)
tests_cluster_heap_pages_LDFLAGS = -Wl,--wrap=madvise,--wrap=mincore
tests_cluster_heap_pages_LDADD = tests/launch/libsupport.la libwrappers.la liblocalwrappers.la \
	libcore.la $(PMIX_LIBS) $(TEST_LIBS) -lm

check_PROGRAMS += tests/cluster/can_collapse
