/* The program's calls that led to a reduction. */
#ifndef TRACE_CALLERS_H
#define TRACE_CALLERS_H

#include "trace/format.h"

/* A procedure of our Fortran modules that the program has called. Fortran cannot tell its own
 * return address, and the modules may be linked into the program, so only this tells their frames
 * apart. */
typedef void (*binding_t)(void);

/* A loaded executable or shared library. */
struct code_object {
    uintptr_t bias; /* added by the loader to the addresses in the file */
    char build_id[TRACE_BUILD_ID_SIZE];
};

struct caller {
    uintptr_t address; /* to which its call returns */
    struct code_object object;
    const char *path; /* empty for the executable; NULL if no object holds the address */
};

struct callers {
    int count; /* at least 1 */
    struct caller at[TRACE_MAX_CALLERS];
};

/* Walks the stack outward from call_site, the return address of the library's public function, or
 * from the caller of binding if that is on the stack. Code without unwind tables ends the walk. */
void shmemi_find_callers(struct callers *callers, const void *call_site, binding_t binding);

#endif
