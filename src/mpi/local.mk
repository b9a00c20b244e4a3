# The exact sums for MPI programs. The library is linked with no MPI: see reproshmem/mpi_calls.h.
noinst_LTLIBRARIES += libcomm.la
libcomm_la_SOURCES = \
	src/fortran/comm.c src/mpi/accum_reduce.c src/mpi/entry.h src/mpi/exchange.c \
	src/mpi/exchange.h src/mpi/global.c src/mpi/global.h src/mpi/known_comms.c \
	src/mpi/known_comms.h src/mpi/packet.c src/mpi/packet.h src/mpi/rank_trace.c \
	src/mpi/rank_trace.h src/mpi/tracing.c src/mpi/tracing.h
libcomm_la_CFLAGS = $(LIBRARY_CFLAGS)

lib_LTLIBRARIES += libreproshmem_mpi.la
libreproshmem_mpi_la_SOURCES =
libreproshmem_mpi_la_LIBTOOLFLAGS =
libreproshmem_mpi_la_LIBADD = libmpiwrappers.la liblocalwrappers.la libcomm.la liblocal.la \
	libtrace.la
# The CUDA module may keep the address of a function here, so it stays after a dlclose.
libreproshmem_mpi_la_LDFLAGS = -version-info 0:0:0 -pthread -Wl,-z,nodelete
