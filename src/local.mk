# PEs and modules work together only if they were built from the same sources.
IDENTIFYING_FILES = $(sort $(wildcard $(srcdir)/src/*/*.[ch] $(srcdir)/src/*/*/*.[ch]))
BUILT_SOURCES += build_id.h
CLEANFILES += build_id.h
build_id.h: $(IDENTIFYING_FILES)
	$(AM_V_GEN)printf '#define BUILD_ID "%s-%08x"\n' $(PACKAGE_VERSION) \
	    "$$(cat $(IDENTIFYING_FILES) | cksum | cut -d' ' -f1)" >$@
