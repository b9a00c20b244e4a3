#include "sample.h"

#include <stdlib.h>

/* The fields are one more dimension. */
enum { FIELDS = BOX_DIMS, AXES };

struct layout {
    ptrdiff_t strides[AXES];
    size_t first, length; /* in elements */
};

static bool one_in(size_t chances)
{
    return random_below(chances) == 0;
}

/* Mostly as a model would: the first dimension fastest, and a halo or none. */
static struct layout random_layout(const size_t extents[AXES], bool is_tidy)
{
    int order[AXES] = {0, 1, 2, 3, FIELDS};
    struct layout layout = {.length = 1};
    size_t stride = !is_tidy && one_in(4) ? 2 + random_below(2) : 1;
    if (!is_tidy && one_in(3))
        random_shuffle(order, AXES, sizeof *order);
    for (int i = 0; i < AXES; i++) {
        const size_t extent = extents[order[i]] ? extents[order[i]] : 1;
        if ((!is_tidy || i > 1) && one_in(5))
            continue;
        const bool is_reversed = (!is_tidy || i > 0) && one_in(4);
        layout.strides[order[i]] = is_reversed ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
        layout.first += is_reversed ? stride * (extent - 1) : 0;
        layout.length += stride * (extent - 1);
        stride *= extent + (extent > 1 && one_in(2) ? 1 + random_below(2) : 0);
    }
    return layout;
}

static size_t position(const struct layout *layout, const size_t extents[AXES], size_t index)
{
    ptrdiff_t at = (ptrdiff_t)layout->first;
    for (int axis = 0; axis < AXES; index /= extents[axis++])
        at += (ptrdiff_t)(index % extents[axis]) * layout->strides[axis];
    return (size_t)at;
}

static void store(enum elem_type type, void *array, size_t index, double value)
{
    if (type == TYPE_FLOAT)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

static void *random_reals(const struct recipe *recipe, size_t length, bool are_weights)
{
    const size_t size = elem_size(recipe->type);
    char *reals = allocate(length * size);
    if (recipe->shape == SHAPE_WHOLE_NUMBERS)
        for (size_t i = 0; i < length; i++)
            store(recipe->type, reals, i, (double)random_below(9) - 4);
    else if (are_weights)
        fill_factors(format_of(recipe->type), reals, length);
    else
        fill_sample(format_of(recipe->type), recipe->shape, reals, length);
    for (size_t i = 0; i < length && recipe->is_negated && !are_weights; i++)
        reals[i * size + size - 1] ^= (char)0x80;
    return reals;
}

/* Nothing, everything, scattered points or long runs. Any one bit makes an integer true. */
static void *random_mask(size_t length, size_t size)
{
    unsigned char *mask = allocate(length * size);
    const size_t kind = random_below(8), run = kind < 5 ? 1 : 1 + random_length(11);
    bool is_used = false;
    for (size_t i = 0; i < length; i++) {
        if (i % run == 0)
            is_used = kind == 1 || (kind == 2 ? one_in(length) : kind != 0 && !one_in(3));
        if (is_used)
            mask[i * size + random_below(size)] = (unsigned char)(1U << random_below(8));
    }
    return mask;
}

static int random_extents(const struct recipe *recipe, size_t extents[AXES])
{
    const int ndims = 1 + (int)random_below(BOX_DIMS);
    size_t room = one_in(4) ? 1 + random_below(recipe->most) : recipe->most;
    for (int dim = 0; dim < BOX_DIMS; dim++) {
        const size_t longest = dim == ndims - 1 || room < 80 || one_in(8) ? room : 80;
        extents[dim] = dim < ndims ? 1 + random_below(one_in(6) && room > 3 ? 3 : longest) : 1;
        room /= extents[dim];
    }
    if (recipe->is_empty)
        extents[random_below((size_t)ndims)] = 0;
    extents[FIELDS] = recipe->nfields;
    return ndims;
}

static void pack_and_poison(struct sample *sample, enum box_role role, char *packed,
                            const struct layout *layout, const size_t extents[AXES])
{
    static const uint32_t float_poison = 0x7fa00001;
    static const uint64_t double_poison = 0xfff4000000000001;
    const size_t size = elem_size(sample->recipe.type);
    char *memory = sample->memory[role];
    bool *is_needed = allocate(layout->length);
    for (size_t i = 0; i < sample->count * sample->recipe.nfields; i++) {
        const size_t at = position(layout, extents, i);
        memcpy(packed + i * size, memory + at * size, size);
        is_needed[at] |= sample->is_used[i];
    }
    for (size_t at = 0; at < layout->length; at++)
        if (!is_needed[at])
            memcpy(memory + at * size, size == 4 ? (const void *)&float_poison : &double_poison,
                   size);
    free(is_needed);
}

/* What the library must ignore is rubbish. */
#define SET_VIEW(view, memory, layout, size, ndims)                                            \
    do {                                                                                       \
        (view).first = (memory) ? (void *)((char *)(memory) + (layout).first * (size)) : NULL; \
        for (int dim = 0; dim < BOX_DIMS; dim++)                                               \
            (view).strides[dim] = dim < (ndims) ? (layout).strides[dim] : PTRDIFF_MIN;         \
        (view).field_stride = (layout).strides[FIELDS];                                        \
    } while (0)

struct sample sample_create(struct recipe recipe)
{
    size_t extents[AXES];
    struct layout layouts[BOX_ROLES];
    const int ndims = random_extents(&recipe, extents);
    const size_t size = elem_size(recipe.type), mask_size = (size_t)1 << random_below(4);
    const size_t count = extents[0] * extents[1] * extents[2] * extents[3];
    const size_t total = count * recipe.nfields;
    struct sample sample = {recipe, .count = count, .values = allocate(total * size),
                            .weights = allocate(total * size), .is_used = allocate(total)};
    const bool is_tidy = one_in(2);
    for (int role = 0; role < BOX_ROLES; role++)
        layouts[role] = random_layout(extents, is_tidy || one_in(2));

    if (total > 0) {
        sample.memory[BOX_VALUES] = random_reals(&recipe, layouts[BOX_VALUES].length, false);
        if (recipe.has_weights)
            sample.memory[BOX_WEIGHTS] = random_reals(&recipe, layouts[BOX_WEIGHTS].length, true);
        if (recipe.has_mask)
            sample.memory[BOX_MASK] = random_mask(layouts[BOX_MASK].length, mask_size);
        for (size_t i = 0; i < total; i++) {
            const size_t at = position(&layouts[BOX_MASK], extents, i) * mask_size;
            sample.is_used[i] = !recipe.has_mask;
            for (size_t byte = 0; byte < mask_size && recipe.has_mask; byte++)
                sample.is_used[i] |= ((const char *)sample.memory[BOX_MASK])[at + byte] != 0;
            store(recipe.type, sample.weights, i, 1);
        }
        pack_and_poison(&sample, BOX_VALUES, sample.values, &layouts[BOX_VALUES], extents);
        if (recipe.has_weights)
            pack_and_poison(&sample, BOX_WEIGHTS, sample.weights, &layouts[BOX_WEIGHTS], extents);
    }

    shmemx_double_box_t *box = &sample.box.doubles;
    box->ndims = ndims;
    for (int dim = 0; dim < BOX_DIMS; dim++)
        box->extents[dim] = dim < ndims ? extents[dim] : random_below(2) * SIZE_MAX;
    SET_VIEW(box->values, sample.memory[BOX_VALUES], layouts[BOX_VALUES], size, ndims);
    SET_VIEW(box->weights, sample.memory[BOX_WEIGHTS], layouts[BOX_WEIGHTS], size, ndims);
    SET_VIEW(box->mask, sample.memory[BOX_MASK], layouts[BOX_MASK], mask_size, ndims);
    box->mask.element_size = mask_size;
    return sample;
}

void sample_destroy(struct sample sample)
{
    for (int role = 0; role < BOX_ROLES; role++)
        free(sample.memory[role]);
    free(sample.values);
    free(sample.weights);
    free(sample.is_used);
}

static struct box_array in_bytes(const void *first, const ptrdiff_t *strides,
                                 ptrdiff_t field_stride, size_t size, int ndims)
{
    if (!first)
        return (struct box_array){0};
    struct box_array array = {first, size, .field_stride = field_stride * (ptrdiff_t)size};
    for (int dim = 0; dim < ndims; dim++)
        array.strides[dim] = strides[dim] * (ptrdiff_t)size;
    return array;
}

struct box sample_box(const struct sample *sample)
{
    const shmemx_double_box_t *given = &sample->box.doubles;
    const size_t size = elem_size(sample->recipe.type);
    struct box box = {.type = sample->recipe.type};
    for (int dim = 0; dim < BOX_DIMS; dim++)
        box.extents[dim] = dim < given->ndims ? given->extents[dim] : 1;
    box.arrays[BOX_VALUES] = in_bytes(given->values.first, given->values.strides,
                                      given->values.field_stride, size, given->ndims);
    box.arrays[BOX_WEIGHTS] = in_bytes(given->weights.first, given->weights.strides,
                                       given->weights.field_stride, size, given->ndims);
    box.arrays[BOX_MASK] =
        in_bytes(given->mask.first, given->mask.strides, given->mask.field_stride,
                 given->mask.element_size, given->ndims);
    return box;
}
