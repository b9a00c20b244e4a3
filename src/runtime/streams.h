/* Saving what C, C++ and Fortran have buffered, in a PE that will not get through its exit. */
#ifndef RUNTIME_STREAMS_H
#define RUNTIME_STREAMS_H

/* The limit of a flush. A thread that reads input holds its stream's lock, perhaps for good. */
enum { FLUSH_SECONDS = 2 };

void shmemi_flush_streams(void);

#endif
