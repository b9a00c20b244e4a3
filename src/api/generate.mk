# The public headers and the exported functions. What the generator writes ships in the tarball, so
# only a checkout needs Python.
GENERATOR = $(addprefix src/api/generate/, \
	__main__.py communicators.py datatypes.py headers.py manual.py model.py modules.py routines.py \
	rows.py wrappers.py)
GENERATE = $(PYTHON) -B $(srcdir)/src/api/generate

GENERATED_INCLUDES = \
	include/reproshmem/pshmem_routines.h \
	include/reproshmem/shmem_generics.h \
	include/reproshmem/shmem_routines.h \
	include/reproshmem/shmemx_generics.h \
	include/reproshmem/shmemx_local_generics.h \
	include/reproshmem/shmemx_local_routines.h \
	include/reproshmem/shmemx_mpi_generics.h \
	include/reproshmem/shmemx_mpi_routines.h \
	include/reproshmem/shmemx_routines.h
TEAM_WRAPPERS = \
	src/api/wrappers/atomics.c \
	src/api/wrappers/collectives.c \
	src/api/wrappers/control.c \
	src/api/wrappers/extensions.c \
	src/api/wrappers/rma.c
GENERATED_WRAPPERS = $(TEAM_WRAPPERS) src/api/wrappers/local.c src/mpi/wrappers/mpi.c

$(GENERATED_INCLUDES) $(GENERATED_WRAPPERS): $(GENERATOR)
	$(AM_V_GEN)$(GENERATE) $@

BUILT_SOURCES += $(GENERATED_INCLUDES)
EXTRA_DIST += $(GENERATOR)
MAINTAINERCLEANFILES = $(GENERATED_INCLUDES) $(GENERATED_WRAPPERS)

include_HEADERS = include/pshmem.h include/shmem.h include/shmem_types.h include/shmemx.h \
	include/shmemx_mpi.h
pkginclude_HEADERS = include/reproshmem/generic_arguments.h \
	include/reproshmem/generic_support.h include/reproshmem/mpi_calls.h \
	include/reproshmem/shmem4py.h include/reproshmem/shmemx_types.h $(GENERATED_INCLUDES)
mppincludedir = $(includedir)/mpp
mppinclude_HEADERS = include/mpp/pshmem.h include/mpp/shmem.h include/mpp/shmemx.h

# These have default visibility. Both libraries have the local ones.
noinst_LTLIBRARIES += libwrappers.la liblocalwrappers.la libmpiwrappers.la
libwrappers_la_SOURCES = src/api/generate/wrapper.h $(TEAM_WRAPPERS)
liblocalwrappers_la_SOURCES = src/api/wrappers/local.c
libmpiwrappers_la_SOURCES = src/mpi/wrappers/mpi.c
$(GENERATED_WRAPPERS:.c=.lo): $(GENERATED_INCLUDES)
