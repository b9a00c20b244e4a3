/* Test arrays in any kind of memory, and values to fill them with. */
#ifndef TESTS_GPU_MEMORY_KINDS_H
#define TESTS_GPU_MEMORY_KINDS_H

#include <cuda_runtime.h>
#include <stdbool.h>
#include <stdint.h>

#include "../arith/samples.h"
#include "arith/types.h"

#define CUDA(call) require_cuda(call, #call)
void require_cuda(cudaError_t result, const char *call);

enum values {
    SPREAD,      /* over 2^20 in magnitude */
    WHOLE_RANGE, /* any finite value */
    TINY,        /* subnormals and their neighbours */
    CANCELLING,
    DRIFTING, /* magnitudes that rise and fall along the array */
    WIDENING, /* a range that grows by one exponent in each 512, past the edge of each band */
    FULL,     /* all significand bits set, and one sign */
    LARGEST,  /* the same at the top of the range and of a limb, so that sums overflow both */
    MINUS_ZEROS,
    INFINITIES, /* one in some hundreds, among -0s */
    SPECIAL,    /* a few infinities, NaNs and zeros among others */
    INTEGERS,   /* small enough that every order of addition gives the same bits */
    VALUES_COUNT
};

/* Returns count values in host memory, for free. Integer types get random bits. */
void *random_values(enum elem_type type, enum values values, size_t count);

/* OTHER_DEVICE is the current one if there is only one. Managed memory can hang a shared GPU, so it
 * is not among the KINDS that tests draw from. */
enum kind { DEVICE, HOST, PINNED, OTHER_DEVICE, KINDS, MANAGED };

/* Fenced by bytes that nothing may change, and aligned to no more than its element. */
struct array {
    void *data;
    size_t bytes;
    char *fenced;
    size_t fenced_bytes;
    enum kind kind;
};

/* With no contents, the array holds junk. */
struct array array_create(enum kind kind, const void *contents, size_t count, size_t element_bytes);
/* The same in memory of the caller's, of array_room(bytes), which is not to be destroyed. */
size_t array_room(size_t bytes);
struct array array_in(void *room, const void *contents, size_t count, size_t element_bytes);
/* Whether the fences stand and the array has these contents. It says where if not. */
bool array_holds(struct array array, const void *expected);
void array_destroy(struct array array);

#endif
