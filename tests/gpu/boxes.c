/* Boxes in GPU memory must give the bits that they give in host memory. */
#include "../box/sample.h"
#include "scenarios.h"

enum { MOST_FIELDS = 1100 };

static void reduce_box(enum reduce_op op, const struct sample *sample, void *results)
{
    const size_t nfields = sample->recipe.nfields;
    const shmemx_float_box_t *floats = &sample->box.floats;
    const shmemx_double_box_t *doubles = &sample->box.doubles;
    if (sample->recipe.type == TYPE_FLOAT)
        EXPECT((op == OP_SUM   ? shmemx_float_global_sum_box
                : op == OP_MAX ? shmemx_float_global_max_box
                               : shmemx_float_global_min_box)(team, results, floats, nfields) == 0);
    else
        EXPECT((op == OP_SUM ? shmemx_double_global_sum_box
                : op == OP_MAX
                    ? shmemx_double_global_max_box
                    : shmemx_double_global_min_box)(team, results, doubles, nfields) == 0);
}

/* Fast mode does not promise the sign of a zero. */
static bool are_same(enum elem_type type, const void *a, const void *b, size_t count)
{
    bool same = true;
    for (size_t i = 0; i < count && mode == SHMEMX_REDUCE_FAST; i++)
        same &= type == TYPE_FLOAT ? ((const float *)a)[i] == ((const float *)b)[i]
                                   : ((const double *)a)[i] == ((const double *)b)[i];
    return mode == SHMEMX_REDUCE_FAST ? same : memcmp(a, b, count * elem_size(type)) == 0;
}

static void try_box(enum reduce_op op, struct recipe recipe)
{
    static double expected[MOST_FIELDS], found[MOST_FIELDS];
    const struct sample sample = sample_create(recipe);
    reduce_box(op, &sample, expected);

    const struct box box = sample_box(&sample);
    struct sample moved = sample;
    struct array placed[BOX_ROLES] = {{0}};
    const void *firsts[BOX_ROLES] = {0};
    for (int role = 0; role < BOX_ROLES; role++) {
        if (!sample.memory[role])
            continue;
        const struct box_reach reach = box_reach_of(&box, role, recipe.nfields);
        const size_t size = box.arrays[role].size;
        placed[role] = place(role, reach.lowest, reach.bytes / size, size);
        firsts[role] = (char *)placed[role].data + reach.before_first;
    }
    moved.box.doubles.values.first = firsts[BOX_VALUES];
    moved.box.doubles.weights.first = firsts[BOX_WEIGHTS];
    moved.box.doubles.mask.first = firsts[BOX_MASK];
    reduce_box(op, &moved, found);
    EXPECT(are_same(recipe.type, found, expected, recipe.nfields));

    for (int role = 0; role < BOX_ROLES; role++)
        if (sample.memory[role] && placed[role].kind != KINDS)
            array_destroy(placed[role]);
    sample_destroy(sample);
}

/* The type, the operation and the number of fields follow from the round, on which members agree.
 */
static void try_round(unsigned round, size_t nfields, size_t most)
{
    static const enum reduce_op OPS[] = {OP_SUM, OP_SUM, OP_MAX, OP_SUM, OP_MIN};
    const enum reduce_op op = OPS[round % LENGTH(OPS)];
    routine = "a box";
    try_box(op, (struct recipe){.type = round % 2 ? TYPE_FLOAT : TYPE_DOUBLE,
                                .shape = mode == SHMEMX_REDUCE_FAST ? SHAPE_WHOLE_NUMBERS
                                                                    : round % SHAPE_COUNT,
                                .nfields = nfields,
                                .most = most,
                                .has_weights = op == OP_SUM && random_below(2),
                                .has_mask = random_below(4) != 0,
                                .is_empty = random_below(12) == 0});
}

void test_boxes(void)
{
    for (unsigned round = 0; round < 5; round++)
        try_round(round + 5 * (unsigned)memory, 1 + round % 3, 1500);
}

/* Rows inside a halo, in ordered and exact mode, with and without weights and a mask. */
static void try_rows(size_t row, size_t nrows)
{
    enum { HALO = 3 };
    const size_t count = (row + HALO) * nrows;
    const ptrdiff_t packed = (ptrdiff_t)row;
    double *values = random_values(TYPE_DOUBLE, SPREAD, count), sums[2];
    const struct array placed = array_create(DEVICE, values, count, sizeof *values);
    routine = "a box of rows";
    for (int variant = 0; variant < 4; variant++) {
        mode = variant & 1 ? SHMEMX_REDUCE_ORDERED : SHMEMX_REDUCE_EXACT;
        EXPECT(shmemx_team_set_reduce_mode(team, mode) == 0);
        for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
            const double *first = on_gpu ? placed.data : values;
            shmemx_double_box_t box = {2, {row, nrows}, .values = {first, {1, packed + HALO}, 0}};
            if (variant & 2) {
                box.weights.first = first + 1;
                box.mask.first = first;
                box.mask.element_size = 1;
                box.weights.strides[0] = box.mask.strides[0] = 1;
                box.weights.strides[1] = box.mask.strides[1] = packed;
            }
            EXPECT(shmemx_double_global_sum_box(team, &sums[on_gpu], &box, 1) == 0);
        }
        EXPECT(are_same(TYPE_DOUBLE, &sums[0], &sums[1], 1));
    }
    expect_and_free(placed, values);
}

void test_many_boxes(void)
{
    FOR_EACH_MODE {
        for (unsigned round = 0; round < 13 * SHAPE_COUNT; round++) {
            memory = PLAIN;
            try_round(round / 13 + round % 13 * SHAPE_COUNT + round % 2, 1 + round % 4,
                      round % 7 ? 700 : 9000);
        }
        try_round(0, MOST_FIELDS, 3);
        try_round(1, 2, 600000);
    }
    /* A lane takes 1, 4 or 8 steps of 32 at once, and a shorter way if they stay within a row. */
    static const size_t ROWS[] = {31, 32, 33, 127, 128, 129, 160, 255, 256, 257, 288};
    for (size_t i = 0; i < LENGTH(ROWS); i++)
        try_rows(ROWS[i], 9);
}

/* Each warp of a real GPU gets several tiles of this. */
void test_huge_box(void)
{
#ifdef CUDA_STANDIN
    try_rows(4001, 20);
#else
    try_rows(4001, 10000);
#endif
}
