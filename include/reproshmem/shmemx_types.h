/* The types that shmemx.h and shmemx_mpi.h share. They are part of the binary interface. */
#ifndef REPROSHMEM_SHMEMX_TYPES_H
#define REPROSHMEM_SHMEMX_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* An exact sum in the making: plain data, and empty when all its bytes are zero. */
typedef struct {
    uint64_t words[136];
} shmemx_accum_t;

/* A box describes fields where they lie. See shmemx_global_sum_box(3).
 *
 * Element (i, j, k, l) of field f of an array is
 *
 *   first[i * strides[0] + j * strides[1] + k * strides[2] + l * strides[3] + f * field_stride]
 *
 * A stride may be negative, or 0 to repeat along a dimension. */
#define SHMEMX_BOX_MAX_DIMS 4

typedef struct {
    const float *first;
    ptrdiff_t strides[SHMEMX_BOX_MAX_DIMS], field_stride;
} shmemx_float_view_t;

typedef struct {
    const double *first;
    ptrdiff_t strides[SHMEMX_BOX_MAX_DIMS], field_stride;
} shmemx_double_view_t;

/* Integers or bools of element_size bytes. An element is used where its mask is not zero. */
typedef struct {
    const void *first;
    ptrdiff_t strides[SHMEMX_BOX_MAX_DIMS], field_stride;
    size_t element_size;
} shmemx_mask_view_t;

/* The first ndims dimensions are reduced. Weights and the mask are absent if their first is NULL.
 */
typedef struct {
    int ndims;
    size_t extents[SHMEMX_BOX_MAX_DIMS];
    shmemx_float_view_t values, weights;
    shmemx_mask_view_t mask;
} shmemx_float_box_t;

typedef struct {
    int ndims;
    size_t extents[SHMEMX_BOX_MAX_DIMS];
    shmemx_double_view_t values, weights;
    shmemx_mask_view_t mask;
} shmemx_double_box_t;

#endif
