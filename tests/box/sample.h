/* Seeded boxes of every layout, and the same elements as plain arrays. */
#ifndef TESTS_BOX_SAMPLE_H
#define TESTS_BOX_SAMPLE_H

#include "reproshmem/shmemx_types.h"

#include "../arith/samples.h"
#include "kernel/box.h"

/* Values whose sum is the same in every order. */
#define SHAPE_WHOLE_NUMBERS SHAPE_COUNT

struct recipe {
    enum elem_type type;
    enum shape shape;
    size_t nfields, most; /* a field has up to about this many elements */
    bool has_weights, has_mask, is_empty, is_negated;
};

/* The memory of each array ends at its outermost elements. Every value and weight in it that no
 * element uses is a signalling NaN. */
struct sample {
    struct recipe recipe;
    union {
        shmemx_float_box_t floats;
        shmemx_double_box_t doubles;
    } box;
    size_t count; /* of elements in a field */
    /* nfields * count of each, with the first dimension fastest. Absent weights are 1. */
    char *values, *weights;
    bool *is_used;
    void *memory[BOX_ROLES];
};

struct sample sample_create(struct recipe recipe);
void sample_destroy(struct sample sample);

/* As the kernels take it, before it is simplified. */
struct box sample_box(const struct sample *sample);

#endif
