bin_PROGRAMS += oshdiff
oshdiff_SOURCES = \
	src/tools/oshdiff.c \
	src/tools/source_line.c src/tools/source_line.h \
	src/tools/trace_compare.c src/tools/trace_compare.h \
	src/tools/trace_reader.c src/tools/trace_reader.h \
	src/tools/trace_report.c src/tools/trace_report.h \
	src/tools/trace_run.c src/tools/trace_run.h

bin_SCRIPTS += oshcc oshc++ oshrun
CLEANFILES += oshcc oshc++ oshrun
EXTRA_DIST += src/tools/oshcc.in src/tools/oshrun.in

# $(call write_script,NAME,COMPILER,VARIABLE THAT OVERRIDES IT,DIRECTORY OF FORTRAN MODULES)
write_script = sed \
	-e 's|[@]wrapper@|$(1)|g' \
	-e 's|[@]compiler@|$(2)|' \
	-e 's|[@]compiler_variable@|$(3)|' \
	-e 's|[@]includedir@|$(includedir)|' \
	-e 's|[@]moduledir@|$(4)|' \
	-e 's|[@]header_guard@|$(HEADER_GUARD)|' \
	-e 's|[@]libdir@|$(libdir)|' \
	-e 's|[@]private_libraries@|$(PMIX_LIBS) -ldl -lm|' \
	-e 's|[@]mpirun@|$(MPIRUN)|' \
	-e 's|[@]version@|$(PACKAGE_VERSION)|' \
	$< >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@

oshcc: src/tools/oshcc.in Makefile
	$(AM_V_GEN)$(call write_script,oshcc,$(CC),REPROSHMEM_CC)
oshc++: src/tools/oshcc.in Makefile
	$(AM_V_GEN)$(call write_script,oshc++,$(CXX),REPROSHMEM_CXX)
oshfort: src/tools/oshcc.in Makefile
	$(AM_V_GEN)$(call write_script,oshfort,$(FC),REPROSHMEM_FC,$(moduledir))
oshrun: src/tools/oshrun.in Makefile
	$(AM_V_GEN)$(call write_script,oshrun)

dist_man_MANS += man/man1/oshcc.1 man/man1/oshdiff.1 man/man1/oshrun.1

# One page describes all compiler wrappers.
nodist_man1_MANS = oshc++.1 oshfort.1
CLEANFILES += $(nodist_man1_MANS)
$(nodist_man1_MANS): man/man1/oshcc.1
	$(AM_V_GEN)cat $< >$@
