# Open MPI has commands of all these names, and its own would be found if we left one out. So those
# for Fortran exist in every build. Those with capitals are made apart, for file systems that ignore case.
C_WRAPPERS = oshcc shmemcc
CXX_WRAPPERS = oshc++ oshcxx src/tools/oshCC shmemc++ shmemcxx src/tools/shmemCC
LAUNCHERS = oshrun shmemrun
COMPILER_WRAPPERS = $(C_WRAPPERS) $(CXX_WRAPPERS) oshfort shmemfort
bin_SCRIPTS += $(C_WRAPPERS) $(CXX_WRAPPERS) shmemfort $(LAUNCHERS)
if !HAVE_FORTRAN
bin_SCRIPTS += oshfort
endif
CLEANFILES += $(COMPILER_WRAPPERS) $(LAUNCHERS)
EXTRA_DIST += src/tools/oshcc.in src/tools/oshrun.in

# $(call write_script,NAME,COMPILER,VARIABLE THAT OVERRIDES IT)
write_script = $(MKDIR_P) $(@D) && $(FILL_IN) \
	-e 's|[@]wrapper@|$(1)|g' \
	-e 's|[@]compiler@|$(2)|' \
	-e 's|[@]compiler_variable@|$(3)|' \
	-e 's|[@]mpirun@|$(MPIRUN)|' \
	-e 's|[@]version@|$(PACKAGE_VERSION)|' \
	$< >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@

$(C_WRAPPERS): src/tools/oshcc.in Makefile
	$(AM_V_GEN)$(call write_script,$(@F),$(CC),REPROSHMEM_CC)
$(CXX_WRAPPERS): src/tools/oshcc.in Makefile
	$(AM_V_GEN)$(call write_script,$(@F),$(CXX),REPROSHMEM_CXX)
oshfort shmemfort: src/tools/oshcc.in Makefile
	$(AM_V_GEN)$(call write_script,$(@F),$(FC),REPROSHMEM_FC)
$(LAUNCHERS): src/tools/oshrun.in Makefile
	$(AM_V_GEN)$(call write_script,$(@F))

# It goes into users' programs, so it is compiled without the flags of this build.
wrapperobjectdir = $(pkglibdir)
wrapperobject_DATA = lsan_options.o
CLEANFILES += lsan_options.o
EXTRA_DIST += src/tools/lsan_options.c
lsan_options.o: src/tools/lsan_options.c
	$(AM_V_CC)$(CC) -fPIC -c $< -o $@

dist_man_MANS += man/man1/oshcc.1 man/man1/oshrun.1

# One page describes all compiler wrappers.
WRAPPER_PAGES = oshc++.1 oshcxx.1 oshCC.1 oshfort.1 shmemcc.1 shmemc++.1 shmemcxx.1 shmemCC.1 \
	shmemfort.1
nodist_man1_MANS = $(WRAPPER_PAGES) shmemrun.1
CLEANFILES += $(WRAPPER_PAGES) shmemrun.1
$(WRAPPER_PAGES): man/man1/oshcc.1
	$(AM_V_GEN)cat $< >$@
shmemrun.1: man/man1/oshrun.1
	$(AM_V_GEN)cat $< >$@
