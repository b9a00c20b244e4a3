# What other build systems need to find the library.
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/reproshmem.pc packaging/reproshmem-mpi.pc

cmakedir = $(libdir)/cmake/ReproSHMEM
nodist_cmake_DATA = packaging/ReproSHMEMConfig.cmake packaging/ReproSHMEMConfigVersion.cmake
EXTRA_DIST += $(nodist_cmake_DATA:=.in)
CLEANFILES += $(nodist_cmake_DATA)

# configure would leave variables in the directories, which only make and pkg-config expand.
$(nodist_cmake_DATA): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed \
	    -e 's|[@]includedir@|$(includedir)|' \
	    -e 's|[@]libdir@|$(libdir)|' \
	    -e 's|[@]HEADER_GUARD@|$(HEADER_GUARD)|' \
	    -e 's|[@]PACKAGE_VERSION@|$(PACKAGE_VERSION)|' \
	    -e 's|[@]PMIX_LIBS@|$(PMIX_LIBS)|' \
	    $< >$@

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
