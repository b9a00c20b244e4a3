# The library's own code is linked in, since the shared library hides it.
bin_PROGRAMS += oshinfo
oshinfo_SOURCES = \
	src/tools/oshinfo/child.c src/tools/oshinfo/child.h src/tools/oshinfo/commands.c \
	src/tools/oshinfo/installation.c src/tools/oshinfo/installation.h \
	src/tools/oshinfo/launchers.c src/tools/oshinfo/main.c src/tools/oshinfo/modules.c \
	src/tools/oshinfo/node.c src/tools/oshinfo/report.c src/tools/oshinfo/report.h \
	src/tools/oshinfo/search_path.c src/tools/oshinfo/search_path.h \
	src/tools/oshinfo/sections.h src/tools/oshinfo/variables.c src/tools/oshinfo/variables.h
oshinfo_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
oshinfo_LDADD = libcore.la $(PMIX_LIBS)
dist_man_MANS += man/man1/oshinfo.1

LIBDIR_FROM_BINDIR = $(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')

if HAVE_CUDA
BUILT_GPU_CODE = $(shell echo '$(CUDA_GENCODE)' | sed 's/[^ ]*code=//g')
endif
if HAVE_FORTRAN
BUILT_FORTRAN = $(FC) $(FCFLAGS)
endif

# The texts reach the recipe through the environment, so their quotes mean nothing to the shell.
BUILT_SOURCES += build_options.h
CLEANFILES += build_options.h
build_options.h: export BUILT_WITH_C = $(strip $(CC) $(CPPFLAGS) $(CFLAGS))
build_options.h: export BUILT_WITH_FORTRAN = $(strip $(BUILT_FORTRAN))
build_options.h: export BUILT_WITH_GPU_CODE = $(strip $(BUILT_GPU_CODE))
build_options.h: export BUILT_WITH_MPIRUN = $(MPIRUN)
build_options.h: export BUILT_WITH_UCX = $(HAVE_UCX)
build_options.h: export BUILT_WITH_LIBDIR_FROM_BINDIR = $(LIBDIR_FROM_BINDIR)
build_options.h: Makefile
	$(AM_V_GEN)BUILT_WITH_OPTIONS=$$($(SHELL) ./config.status --config | tr '\n' ' ') env | \
	    sed -n 's/[\\"?]/\\&/g; s/^\(BUILT_WITH_[A-Z_]*\)=\(.*[^ ]\)\{0,1\} *$$/#define \1 "\2"/p' | \
	    sort >$@
