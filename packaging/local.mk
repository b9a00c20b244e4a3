# What other build systems need to find the library.
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/reproshmem.pc packaging/reproshmem-mpi.pc

cmakedir = $(libdir)/cmake/ReproSHMEM
nodist_cmake_DATA = packaging/ReproSHMEMConfig.cmake packaging/ReproSHMEMConfigVersion.cmake

PACKAGE_FILES = $(nodist_cmake_DATA) packaging/reproshmem.pc packaging/reproshmem-fortran.pc \
	packaging/reproshmem-mpi.pc packaging/reproshmem-mpi-fortran.pc
EXTRA_DIST += $(PACKAGE_FILES:=.in)
CLEANFILES += $(PACKAGE_FILES)

# $(call path_from,START,DIRECTORY[,TEXT FOR START/]): what lies in the prefix moves with it, so the
# path is relative if both do, and otherwise absolute.
path_from = $(shell path=$$(realpath -m --relative-to='$(1)/' --relative-base='$(prefix)/' '$(2)/'); \
	case $$path in (/* | '') echo '$(2)' ;; (*) echo '$(3)'"$$path" ;; esac)

# pkg-config leaves out the system's directories only if they are spelt plainly.
PC_PREFIX = $(if $(filter /usr /usr/,$(prefix)),/usr,$(call path_from,$(pkgconfigdir),$(prefix),$${pcfiledir}/))

# configure would leave variables in the directories, which only make expands.
FILL_IN = sed \
	-e 's|[@]bindir@|$(bindir)|' \
	-e 's|[@]includedir@|$(includedir)|' \
	-e 's|[@]libdir@|$(libdir)|' \
	-e 's|[@]includedir_from_bindir@|$(call path_from,$(bindir),$(includedir))|' \
	-e 's|[@]libdir_from_bindir@|$(call path_from,$(bindir),$(libdir))|' \
	-e 's|[@]includedir_from_libdir@|$(call path_from,$(libdir),$(includedir))|' \
	-e 's|[@]pc_prefix@|$(PC_PREFIX)|' \
	-e 's|[@]pc_exec_prefix@|$(patsubst %/.,%,$(call path_from,$(prefix),$(exec_prefix),$${prefix}/))|' \
	-e 's|[@]pc_includedir@|$(call path_from,$(prefix),$(includedir),$${prefix}/)|' \
	-e 's|[@]pc_libdir@|$(call path_from,$(prefix),$(libdir),$${prefix}/)|' \
	-e 's|[@]HEADER_GUARD@|$(HEADER_GUARD)|' \
	-e 's|[@]PACKAGE_VERSION@|$(PACKAGE_VERSION)|' \
	-e 's|[@]PMIX_LIBS@|$(PMIX_LIBS)|'

$(PACKAGE_FILES): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FILL_IN) $< >$@

# A compiler ignores -I for a directory that it searches anyway, such as /usr/local/include, and then
# finds Open MPI's shmem.h before ours. So the flags also name a directory of our own, where each
# header that has a namesake in Open MPI only includes the real one.
NAMESAKES = pshmem.h shmem.h shmemx.h mpp/pshmem.h mpp/shmem.h mpp/shmemx.h
firstdir = $(pkgincludedir)/first
firstmppdir = $(firstdir)/mpp
nodist_first_HEADERS = $(addprefix packaging/first/,$(filter-out mpp/%,$(NAMESAKES)))
nodist_firstmpp_HEADERS = $(addprefix packaging/first/,$(filter mpp/%,$(NAMESAKES)))
CLEANFILES += $(nodist_first_HEADERS) $(nodist_firstmpp_HEADERS)

$(nodist_first_HEADERS) $(nodist_firstmpp_HEADERS): packaging/first/%: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && echo '#include "$(if $(filter mpp/%,$*),../)../../$*"' >$@
