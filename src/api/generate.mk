# The public headers and the exported functions. What the generator writes ships in the tarball, so
# only a checkout needs Python.
GENERATOR = $(addprefix src/api/generate/, \
	__main__.py datatypes.py headers.py manual.py model.py routines.py rows.py wrappers.py)
GENERATE = $(PYTHON) -B $(srcdir)/src/api/generate

GENERATED_INCLUDES = \
	include/reproshmem/pshmem_routines.h \
	include/reproshmem/shmem_generics.h \
	include/reproshmem/shmem_routines.h \
	include/reproshmem/shmemx_generics.h \
	include/reproshmem/shmemx_routines.h
GENERATED_WRAPPERS = \
	src/api/wrappers/atomics.c \
	src/api/wrappers/collectives.c \
	src/api/wrappers/control.c \
	src/api/wrappers/extensions.c \
	src/api/wrappers/rma.c

$(GENERATED_INCLUDES) $(GENERATED_WRAPPERS): $(GENERATOR)
	$(AM_V_GEN)$(GENERATE) $@

BUILT_SOURCES += $(GENERATED_INCLUDES)
EXTRA_DIST += $(GENERATOR)
MAINTAINERCLEANFILES = $(GENERATED_INCLUDES) $(GENERATED_WRAPPERS)

include_HEADERS = include/pshmem.h include/shmem.h include/shmem_types.h include/shmemx.h
pkginclude_HEADERS = include/reproshmem/generic_support.h $(GENERATED_INCLUDES)
mppincludedir = $(includedir)/mpp
mppinclude_HEADERS = include/mpp/pshmem.h include/mpp/shmem.h include/mpp/shmemx.h

# The only code of the library with default visibility.
noinst_LTLIBRARIES += libwrappers.la
libwrappers_la_SOURCES = src/api/generate/wrapper.h $(GENERATED_WRAPPERS)
$(GENERATED_WRAPPERS:.c=.lo): $(GENERATED_INCLUDES)
