# The Fortran modules. src/api/generate fills in their templates, in the order of compilation.
FORTRAN_MODULES = reproshmem_sections reproshmem_accumulators reproshmem_mpi_calls shmem shmemx \
	shmemx_mpi
FORTRAN_SOURCES = $(FORTRAN_MODULES:%=src/fortran/%.f90)
EXTRA_DIST += $(FORTRAN_SOURCES:=.in)
MAINTAINERCLEANFILES += $(FORTRAN_SOURCES)

$(FORTRAN_SOURCES): %: %.in $(GENERATOR) include/shmem_types.h
	$(AM_V_GEN)$(GENERATE) $@

# For other compilers, whether or not configure found one.
fortran_sourcedir = $(pkgdatadir)/fortran
dist_fortran_source_DATA = $(FORTRAN_SOURCES)

if HAVE_FORTRAN
AM_FCFLAGS = $(FORTRAN_WARNINGS) $(FORTRAN_REENTRANT)

noinst_LTLIBRARIES += libcommonmodules.la libteammodules.la libmpimodules.la
libcommonmodules_la_SOURCES = src/fortran/reproshmem_accumulators.f90 \
	src/fortran/reproshmem_sections.f90
libteammodules_la_SOURCES = src/fortran/shmem.f90 src/fortran/shmemx.f90
libmpimodules_la_SOURCES = src/fortran/reproshmem_mpi_calls.f90 src/fortran/shmemx_mpi.f90

# A source that is never built makes Automake link with the Fortran compiler.
lib_LTLIBRARIES += libreproshmem_fortran.la
libreproshmem_fortran_la_SOURCES =
nodist_EXTRA_libreproshmem_fortran_la_SOURCES = unbuilt.f90
libreproshmem_fortran_la_LIBTOOLFLAGS =
libreproshmem_fortran_la_LIBADD = libteammodules.la libcommonmodules.la libreproshmem.la
# A program's run path does not serve its libraries, so in a moved prefix these need their own.
libreproshmem_fortran_la_LDFLAGS = -version-info 0:0:0 -Wl,-rpath,'$$ORIGIN'

# MPI's own routines are left for the program to supply.
lib_LTLIBRARIES += libreproshmem_mpi_fortran.la
libreproshmem_mpi_fortran_la_SOURCES =
nodist_EXTRA_libreproshmem_mpi_fortran_la_SOURCES = unbuilt.f90
libreproshmem_mpi_fortran_la_LIBTOOLFLAGS =
libreproshmem_mpi_fortran_la_LIBADD = libmpimodules.la libcommonmodules.la libreproshmem_mpi.la
libreproshmem_mpi_fortran_la_LDFLAGS = -version-info 0:0:0 -Wl,-rpath,'$$ORIGIN'

# Compilers write a module's file into the current directory, beside compiling its object.
moduledir = $(pkglibdir)/fortran
nodist_module_DATA = $(FORTRAN_MODULES:=.mod)
CLEANFILES += $(nodist_module_DATA)
$(nodist_module_DATA): %.mod: src/fortran/%.lo ;

src/fortran/reproshmem_accumulators.lo src/fortran/shmem.lo: src/fortran/reproshmem_sections.lo
src/fortran/shmemx.lo: src/fortran/reproshmem_accumulators.lo src/fortran/shmem.lo
src/fortran/shmemx_mpi.lo: src/fortran/reproshmem_accumulators.lo \
	src/fortran/reproshmem_mpi_calls.lo

pkgconfig_DATA += packaging/reproshmem-fortran.pc packaging/reproshmem-mpi-fortran.pc
bin_SCRIPTS += oshfort
CLEANFILES += oshfort
endif
