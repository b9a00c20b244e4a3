# One page serves a family of routines. Every other public name is installed as a redirection.
MANUAL_FAMILIES = \
	shmem_alltoall shmem_atomic_add shmem_atomic_fetch shmem_barrier_all shmem_broadcast \
	shmem_collect shmem_ctx_create shmem_get shmem_init shmem_iput shmem_malloc shmem_my_pe \
	shmem_pcontrol shmem_ptr shmem_put shmem_put_signal shmem_quiet shmem_set_lock \
	shmem_sum_inscan shmem_sum_reduce shmem_team_my_pe shmem_team_split_strided \
	shmem_wait_until shmem_wait_until_all shmemx_accum_init shmemx_global_sum \
	shmemx_global_sum_box shmemx_malloc_device shmemx_mpi_global_sum shmemx_sum_by_key \
	shmemx_team_set_reduce_mode

MANUAL_TEMPLATES = $(MANUAL_FAMILIES:%=man/man3/%.3.in) man/man7/reproshmem.7.in
dist_man3_MANS = $(MANUAL_FAMILIES:%=man/man3/%.3)
dist_man7_MANS = man/man7/reproshmem.7
dist_noinst_DATA = man/aliases
EXTRA_DIST += $(MANUAL_TEMPLATES)
MAINTAINERCLEANFILES += $(dist_man3_MANS) $(dist_man7_MANS) man/aliases

$(dist_man3_MANS): %: %.in $(GENERATOR)
	$(AM_V_GEN)$(GENERATE) $@
man/man7/reproshmem.7 man/aliases: $(MANUAL_TEMPLATES) $(GENERATOR) src/base/variables.def \
		include/shmem.h include/shmem_types.h include/reproshmem/shmemx_types.h
	$(AM_V_GEN)$(GENERATE) $@

# The pages that the manual cites, and what they link to, laid out as in the sources.
DOCUMENTS = README.md NEWS docs/*.md docs/*.svg examples/*.c examples/*.f90 examples/gpu/*.cu \
	examples/gpu/*.h
nobase_doc_DATA = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/,$(DOCUMENTS))))

.PHONY: install-manual-aliases install-manual-citations uninstall-manual-aliases
install-data-local: install-manual-aliases install-manual-citations
uninstall-local: uninstall-manual-aliases

# Removing first keeps us from writing through another package's symbolic link.
install-manual-aliases: man/aliases uninstall-manual-aliases
	$(MKDIR_P) '$(DESTDIR)$(man3dir)'
	umask 022 && { cd '$(DESTDIR)$(man3dir)' && \
	    $(AWK) '{ print ".so man3/" $$2 ".3" >($$1 ".3"); close($$1 ".3") }'; } <$<

uninstall-manual-aliases: man/aliases
	test ! -d '$(DESTDIR)$(man3dir)' || \
	    sed 's/ .*/.3/' $< | (cd '$(DESTDIR)$(man3dir)' && xargs rm -f)

# The tarball's pages cite docs/NAME.md, since they are made before docdir is known.
install-manual-citations: install-man
	for page in $(notdir $(MANS)); do \
	    section=$${page##*.} && name=$$(echo "$${page%.*}" | sed '$(transform)') && \
	    sed -E -i 's#(^|[ (]|\\f[BIR])(docs/[-a-z0-9]+\.md)#\1$(docdir)/\2#g' \
	        '$(DESTDIR)$(mandir)'/"man$$section/$$name.$$section" || exit; \
	done
