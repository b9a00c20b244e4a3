/* One call of the GPU's engine against the same call of the host's. */
#include <stdio.h>
#include <stdlib.h>

#include "arith/wide.h"
#include "engine.h"

static struct array place(enum kind kind, const void *contents, size_t count, size_t element_bytes)
{
    if (kind == KINDS)
        kind = random_below(3) == 0 ? DEVICE : (enum kind)random_below(KINDS);
    return array_create(kind, contents, count, element_bytes);
}

static void *room_for(size_t count, size_t element_bytes)
{
    void *room = calloc(count + 1, element_bytes);
    if (!room)
        abort();
    return room;
}

/* Also disposes of both. */
static bool same(struct array array, void *expected)
{
    bool holds = array_holds(array, expected);
    array_destroy(array);
    free(expected);
    return holds;
}

static bool verdict(bool agrees, const char *what, enum elem_type type, enum values values,
                    size_t count)
{
    if (!agrees)
        printf("# %s differs: type %d, values %d, count %zu\n", what, type, values, count);
    return agrees;
}

bool copy_agrees(enum kind to, enum kind from, size_t bytes)
{
    void *contents = random_values(TYPE_UINT8, SPREAD, bytes);
    struct array source = place(from, contents, bytes, 1), dest = place(to, NULL, bytes, 1);
    ON_GPU(gpu->copy(dest.data, source.data, bytes));
    array_destroy(source);
    return same(dest, contents);
}

bool join_agrees(enum kind kind, size_t unit, size_t nslices, size_t slice_units)
{
    const size_t count = nslices * slice_units - random_below(slice_units);
    char *contents = random_values(TYPE_UINT8, SPREAD, count * unit);
    struct array *placed = room_for(nslices, sizeof *placed), dest = place(kind, NULL, count, unit);
    struct gpu_slice *slices = room_for(nslices, sizeof *slices);
    for (size_t s = 0, first = 0; s < nslices; s++, first += slice_units) {
        placed[s] = place(DEVICE, contents + first * unit,
                          s + 1 < nslices ? slice_units : count - first, unit);
        slices[s] = (struct gpu_slice){placed[s].data, placed[s].bytes};
    }
    ON_GPU(module->join(dest.data, slices, nslices));
    for (size_t s = 0; s < nslices; s++)
        array_destroy(placed[s]);
    free(placed);
    free(slices);
    return same(dest, contents);
}

bool fold_agrees(enum kind kind, enum elem_type type, enum reduce_op op, enum values values,
                 size_t nsources, size_t count)
{
    size_t size = elem_size(type);
    char *all = random_values(type, values, nsources * count);
    struct array *placed = room_for(nsources, sizeof *placed);
    const void **sources = room_for(nsources, sizeof *sources);
    void *expected = room_for(count, size);
    for (size_t s = 0; s < nsources; s++)
        sources[s] = all + s * count * size;
    host->fold(type, op, expected, sources, nsources, count);

    for (size_t s = 0; s < nsources; s++) {
        placed[s] = place(kind, sources[s], count, size);
        sources[s] = placed[s].data;
    }
    size_t in_place = random_below(2 * nsources);
    struct array dest = in_place < nsources ? placed[in_place] : place(kind, NULL, count, size);
    ON_GPU(gpu->fold(type, op, dest.data, sources, nsources, count));

    bool agrees = same(dest, expected);
    for (size_t s = 0; s < nsources; s++)
        if (s != in_place) {
            agrees &= array_holds(placed[s], all + s * count * size);
            array_destroy(placed[s]);
        }
    if (!agrees)
        printf("# operation %d on %zu sources\n", op, nsources);
    free(all);
    free(placed);
    free(sources);
    return verdict(agrees, "fold", type, values, count);
}

/* A NaN's payload is of no account until a result is stored. */
static bool same_parts(const struct tree_part *a, const struct tree_part *b)
{
    bool equal = a->start == b->start && a->count == b->count && a->nsubtrees == b->nsubtrees;
    for (size_t i = 0; equal && i < a->nsubtrees; i++)
        equal = double_bits(double_canonical(a->subtrees[i])) ==
                double_bits(double_canonical(b->subtrees[i]));
    return equal;
}

enum { MOST_ARRAYS = 3 };

static bool fast_agrees(enum reduce_op op, const struct arrays *on_host, struct arrays placed)
{
    double expected[MOST_ARRAYS] = {0}, found[MOST_ARRAYS] = {0};
    for (size_t i = 0; i < placed.count; i++)
        host->array_fast(placed.type, op, (char *)expected + i * elem_size(placed.type),
                         array_x(on_host, i), array_y(on_host, i), placed.nlocal);
    placed.op = op;
    BEHIND_STREAM(gpu->arrays_fast(&placed, found));
    bool agrees = true;
    for (size_t i = 0; i < MOST_ARRAYS; i++)
        agrees &= double_bits(found[i]) == double_bits(expected[i]);
    return agrees;
}

static bool ordered_agrees(uint64_t start, const struct arrays *on_host,
                           const struct arrays *placed)
{
    uint8_t has_terms[MOST_ARRAYS] = {0};
    bool agrees = true;
    module->enter_behind(0);
    const struct tree_part *parts = gpu->arrays_ordered(placed, start, has_terms);
    for (size_t i = 0; i < placed->count; i++) {
        struct tree_part expected;
        host->array_ordered(placed->type, &expected, start, array_x(on_host, i),
                            array_y(on_host, i), placed->nlocal);
        agrees &= same_parts(&parts[i], &expected) && has_terms[i];
    }
    module->leave();
    return agrees;
}

static bool exact_agrees(const struct arrays *on_host, const struct arrays *placed)
{
    bool agrees = true;
    module->enter_behind(0);
    const struct accum *sums = gpu->arrays_exact(placed);
    for (size_t i = 0; i < placed->count; i++) {
        struct accum expected = {0}, sum = sums[i];
        host->array_exact(placed->type, &expected, array_x(on_host, i), array_y(on_host, i),
                          placed->nlocal);
        agrees &= accum_state(&sum) == ACCUM_OK;
        accum_normalize(&expected);
        accum_normalize(&sum);
        agrees &=
            sum.flags == expected.flags && memcmp(sum.limbs, expected.limbs, sizeof sum.limbs) == 0;
    }
    module->leave();
    return agrees;
}

/* The arrays overlap: each starts an element after the last. Their pointers go into the table. */
static struct arrays staggered(struct arrays shape, const char *x, const char *y,
                               const void *table[2][MOST_ARRAYS])
{
    shape.x = x;
    shape.ld = 1;
    for (size_t i = 0; i < shape.count && y; i++) {
        table[0][i] = x + i * elem_size(shape.type);
        table[1][i] = y + i * elem_size(shape.type);
    }
    shape.xs = y ? table[0] : NULL;
    shape.ys = y ? table[1] : NULL;
    return shape;
}

bool arrays_agree(enum kind kind, enum elem_type type, enum values values, bool dot, uint64_t start,
                  size_t count)
{
    const size_t narrays = count > 200000 ? 1 : 1 + random_below(MOST_ARRAYS);
    const size_t size = elem_size(type), length = count + narrays - 1;
    void *x = random_values(type, values, length);
    void *y = dot ? random_values(type, values == MINUS_ZEROS ? FULL : values, length) : NULL;
    struct array placed_x = place(kind, x, length, size);
    struct array placed_y = place(kind, y, dot ? length : 0, size);
    const void *tables[2][2][MOST_ARRAYS] = {0};
    const struct arrays shape = {type, OP_SUM, narrays, .nlocal = count};
    const struct arrays on_host = staggered(shape, x, y, tables[0]);
    const struct arrays placed =
        staggered(shape, placed_x.data, dot ? placed_y.data : NULL, tables[1]);

    bool agrees = verdict(ordered_agrees(start, &on_host, &placed), "tree", type, values, count);
    agrees &= verdict(exact_agrees(&on_host, &placed), "exact sum", type, values, count);
    if (values == INTEGERS)
        agrees &= verdict(fast_agrees(OP_SUM, &on_host, placed), "fast sum", type, values, count);
    if (!dot)
        agrees &=
            verdict(fast_agrees(OP_MAX, &on_host, placed) && fast_agrees(OP_MIN, &on_host, placed),
                    "max or min", type, values, count);
    array_destroy(placed_y);
    free(y);
    return same(placed_x, x) && agrees;
}

/* A sum has many travelling forms. They are equal once carried, and all must leave room to add. */
static bool same_wide(struct array array, int64_t *expected, struct window window)
{
    int64_t *found = room_for(array.bytes, 1);
    CUDA(cudaMemcpy(found, array.data, array.bytes, cudaMemcpyDefault));
    bool equal = array_holds(array, found);
    for (size_t at = 0; at < array.bytes / sizeof *found; at += wide_words(window)) {
        for (int limb = 0; limb <= window_limbs(window); limb++)
            equal &= llabs(found[at + limb]) <= LIMB_MASK;
        wide_carry(window, found + at);
        wide_carry(window, expected + at);
    }
    equal &= memcmp(found, expected, array.bytes) == 0;
    array_destroy(array);
    free(found);
    free(expected);
    return equal;
}

bool wide_agrees(enum kind kind, enum elem_type type, enum values values, size_t count)
{
    size_t size = elem_size(type);
    void *x = random_values(type, values, count), *other = random_values(type, SPECIAL, count);
    struct array placed = place(kind, x, count, size);
    struct window window = host->window_of(type, x, count), found;
    ON_GPU(found = gpu->window_of(type, placed.data, count));
    bool agrees = verdict(found.low == window.low && found.high == window.high, "window_of", type,
                          values, count);

    window = window_union(window, host->window_of(type, other, count));
    size_t words = count * wide_words(window);
    int64_t *wide = room_for(words, sizeof *wide), *total = room_for(words, sizeof *total);
    struct array placed_wide = place(kind, NULL, words, sizeof *wide);
    host->widen(type, window, wide, x, count);
    ON_GPU(gpu->widen(type, window, placed_wide.data, placed.data, count));
    host->widen(type, window, total, other, count);
    for (size_t i = 0; i < words; i++)
        total[i] += wide[i];
    agrees &= verdict(same_wide(placed_wide, wide, window), "widen", type, values, count);

    placed_wide = place(kind, total, words, sizeof *total);
    host->narrow(type, window, x, total, count);
    ON_GPU(gpu->narrow(type, window, placed.data, placed_wide.data, count));
    agrees &= verdict(same(placed, x), "narrow", type, values, count);
    free(other);
    return same(placed_wide, total) && agrees;
}

static int by_value(const void *a, const void *b)
{
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static bool is_sorted(enum keys order)
{
    return order == SORTED || order == SKEWED_SORTED;
}

/* Skewed keys give runs of every length from most of the array down to none. */
static int32_t *random_keys(enum keys order, size_t nkeys, size_t count)
{
    int32_t *keys = room_for(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        size_t rank = (size_t)leading_zeros(random_bits() | 1);
        keys[i] =
            (int32_t)(order < SKEWED_SORTED ? random_below(nkeys) : (nkeys - 1 + 3 * rank) % nkeys);
    }
    if (is_sorted(order))
        qsort(keys, count, sizeof *keys, by_value);
    for (size_t i = 0; i < count && order == REVERSED; i++)
        keys[i] = (int32_t)((count - 1 - i) * nkeys / count);
    return keys;
}

static bool key_widen_agrees(enum kind kind, const struct key_groups *host_groups,
                             const struct key_groups *groups, struct window window, size_t first,
                             size_t count)
{
    size_t words = count * wide_words(window);
    int64_t *expected = room_for(words, sizeof *expected);
    struct array wide = place(kind, NULL, words, sizeof *expected);
    host->key_widen(host_groups, window, expected, first, count);
    gpu->key_widen(groups, window, wide.data, first, count);
    return same_wide(wide, expected, window);
}

/* Frees the keys. */
static bool sums_by_key_agree(enum kind kind, enum elem_type type, enum values values,
                              bool is_planned, size_t nkeys, int32_t *keys, size_t count)
{
    size_t size = elem_size(type), cut = random_below(nkeys + 1);
    void *terms = random_values(type, values, count), *expected = room_for(nkeys, size);
    if (values == INTEGERS && count > 1)
        memset(terms, 0xff, size); /* a NaN that is not the canonical one */
    uint8_t *expected_present = room_for(nkeys, 1);
    struct array placed_keys = place(kind, keys, count, sizeof *keys);
    struct array placed = place(kind, terms, count, size);
    struct array sums = place(kind, NULL, nkeys, size), present = place(kind, NULL, nkeys, 1);
    struct window window = host->window_of(type, terms, count);
    struct key_groups *host_groups = host->key_group(type, nkeys, keys, terms, count);

    module->enter(0);
    struct key_plan *plan =
        is_planned ? gpu->key_plan_create(nkeys, placed_keys.data, count) : NULL;
    struct key_groups *groups =
        plan ? gpu->key_plan_group(plan, type, placed.data)
             : gpu->key_group(type, nkeys, placed_keys.data, placed.data, count);
    if (!groups || !host_groups)
        abort();
    host->key_sums_ordered(host_groups, expected, expected_present);
    gpu->key_sums_ordered(groups, sums.data, present.data);
    bool agrees = verdict(array_holds(sums, expected) && array_holds(present, expected_present),
                          "key_sums_ordered", type, values, count);
    agrees &= verdict(key_widen_agrees(kind, host_groups, groups, window, 0, cut) &&
                          key_widen_agrees(kind, host_groups, groups, window, cut, nkeys - cut),
                      "key_widen", type, values, count);
    gpu->key_release(groups);
    host->key_release(host_groups);

    host->key_clear_absent(type, expected, expected_present, nkeys);
    gpu->key_clear_absent(type, sums.data, present.data, nkeys);
    agrees &= verdict(array_holds(sums, expected), "key_clear_absent", type, values, count);
    if (values == INTEGERS) {
        array_destroy(sums);
        sums = place(kind, NULL, nkeys, size);
        gpu->key_sums_fast(type, sums.data, nkeys, placed_keys.data, placed.data, count);
        host->key_sums_fast(type, expected, nkeys, keys, terms, count);
    }
    module->leave();
    if (plan)
        gpu->key_plan_destroy(plan);

    agrees &= verdict(same(sums, expected), "key_sums_fast", type, values, count);
    agrees &= same(present, expected_present);
    agrees &= same(placed_keys, keys);
    agrees &= same(placed, terms);
    if (!agrees)
        printf("# %zu keys, %s a plan\n", nkeys, is_planned ? "with" : "without");
    return agrees;
}

bool keys_agree(enum kind kind, enum elem_type type, enum values values, enum keys order,
                size_t nkeys, size_t count)
{
    static _Thread_local unsigned turn;
    /* A plan gathers by regions of the values, so long arrays always get one. */
    const bool is_planned = turn++ % 3 == 0 || (!is_sorted(order) && count > 1 << 17);
    return sums_by_key_agree(kind, type, values, is_planned, nkeys,
                             random_keys(order, nkeys, count), count);
}

bool spans_agree(enum elem_type type, enum values values, const size_t *lengths, size_t nlengths,
                 size_t nkeys)
{
    size_t *of_key = room_for(nkeys, sizeof *of_key), count = 0;
    for (size_t i = 0; i < nlengths; i++)
        count += of_key[i] = lengths[i];
    random_shuffle(of_key, nkeys, sizeof *of_key);
    int32_t *keys = room_for(count, sizeof *keys), *next = keys;
    for (size_t key = 0; key < nkeys; key++)
        for (size_t i = 0; i < of_key[key]; i++)
            *next++ = (int32_t)key;
    free(of_key);
    return sums_by_key_agree(DEVICE, type, values, false, nkeys, keys, count);
}

bool bad_key_agrees(enum kind kind, size_t nkeys, size_t count, int32_t bad)
{
    int32_t *keys = random_keys(SHUFFLED, nkeys < INT32_MAX ? nkeys : INT32_MAX, count);
    for (int i = 0; i < 3 && count > 0; i++)
        keys[count - 1 - random_below((count + 1) / 2)] = bad;
    struct array placed = place(kind, keys, count, sizeof *keys);
    size_t expected = host->first_bad_key(keys, count, nkeys), found;
    ON_GPU(found = gpu->first_bad_key(placed.data, count, nkeys));
    return same(placed, keys) && found == expected;
}
