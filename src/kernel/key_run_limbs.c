/* The exact sum of each of many runs, in the travelling form of arith/wide.h.
 *
 * Each value is cut at the borders of the window's limbs, and each limb's pieces are added as
 * doubles. Nothing is rounded. With w = 2^(32 l) for limb l, whose pivot is 1.5 * 2^52 w:
 *
 *   - If |x| < 2^51 w, then x + pivot lies where doubles are w apart. So (x + pivot) - pivot is x
 *     rounded to a multiple of w. That is the piece. The rest is at most w / 2 and at most |x|, and
 *     a multiple of x's last place, so it is a double too.
 *   - A value is below 2^32 w of the top limb, and a rest at most 2^31 w of the next. The last rest
 *     is a multiple of the lowest limb's w, as every value in the window is, and is its piece.
 *   - So any sum of fewer than LONG_RUN pieces is a multiple of w below 2^32 LONG_RUN w. A carry
 *     from the limb below adds at most LONG_RUN w. That is under 2^51 w, so such a sum is exact in
 *     any order, and may itself be cut.
 *
 * The lowest limb also tells the special cases. The rest of an infinity or a NaN is a NaN. A piece
 * above that limb is never -0, so a rest is -0 only if its value is, and their sum only if all are.
 */
#include "arith/accum.h"
#include "arith/wide.h"
#include "kernel/deposit.h"
#include "kernel/key_lanes.h"
#include "kernel/variant.h"

enum {
    BLOCK_VECTORS = 4,
    LONG_RUN = 2048,      /* from this length on, the kernel for one array is quicker */
    LONG_PLAIN_RUN = 128, /* the same, against adding one value at a time */
    MAX_LIMBS = 16,       /* with more, adding one value at a time is as quick */
    /* Between these limbs, pivots are normal numbers: -1022 <= 52 + 32 l <= 1023. */
    LOWEST_LIMB = -33,
    HIGHEST_LIMB = 30,
};
static_assert(LONG_RUN <= 1 << 18, "sums of pieces must stay below 2^51 w");

static void widen_long(enum elem_type type, struct window window, int64_t *wide, const void *x,
                       size_t count)
{
    struct accum accum = {0};
    PER_ISA(array_exact)(type, &accum, x, NULL, count);
    wide_clear(window, wide);
    wide_set_seen(window, wide, accum.flags);
    int limbs = window_limbs(window);
    if (limbs == 0)
        return;

    /* The sum is less than 2^63 times the window's top, so two more limbs hold all the rest. */
    accum_normalize(&accum);
    const int64_t *from = accum.limbs + (window.low - ACCUM_LOW);
    memcpy(wide, from, (size_t)limbs * sizeof *wide);
    wide[limbs] = (int64_t)((uint64_t)from[limbs] + ((uint64_t)from[limbs + 1] << LIMB_BITS));
}

TEMPLATE unsigned add_terms(struct format format, struct window window, int64_t *wide,
                            const void *x, size_t count)
{
    unsigned seen = 0;
    for (size_t i = 0; i < count; i++) {
        struct term term = format_unpack(format, format_load(format, x, i));
        wide_add_term(window, wide, term);
        seen |= term.seen;
    }
    return seen;
}

/* For any run in any window. */
__attribute__((noinline)) static void widen_run(const struct key_runs *runs, size_t key,
                                                struct window window, int64_t *wide)
{
    const char *x = runs->values + (runs->starts[key] - runs->starts[0]) * elem_size(runs->type);
    size_t count = runs->starts[key + 1] - runs->starts[key];
    if (count >= LONG_PLAIN_RUN) {
        widen_long(runs->type, window, wide, x, count);
        return;
    }
    wide_clear(window, wide);
    unsigned seen = float_else_double(runs->type)
                        ? add_terms(format_of(TYPE_FLOAT), window, wide, x, count)
                        : add_terms(format_of(TYPE_DOUBLE), window, wide, x, count);
    wide_carry(window, wide);
    wide_set_seen(window, wide, seen);
}

/* The sums of the pieces of F64_LANES runs, a vector for each limb and run. */
struct pieces {
    int limbs;
    vec_f64 pivots[MAX_LIMBS + 1];
    vec sums[MAX_LIMBS][F64_LANES];
};

TEMPLATE vec_f64 piece_of(vec_f64 x, vec_f64 pivot)
{
    return (x + pivot) - pivot;
}

TEMPLATE void add_to(vec *sum, const vec_f64 *x, size_t nvectors)
{
    static_assert(BLOCK_VECTORS == 4, "a block is added here in one expression");
    *sum = (vec)((vec_f64)*sum + (nvectors == 1 ? x[0] : (x[0] + x[1]) + (x[2] + x[3])));
}

/* Takes up to nvectors of the count values that are left of a run. */
TEMPLATE void add_block(enum elem_type type, const struct key_runs *runs, struct pieces *pieces,
                        size_t run, const char *x, size_t nvectors, size_t count)
{
    vec spare[BLOCK_VECTORS];
    vec_f64 rests[BLOCK_VECTORS];
    x = loadable(runs, x, count * elem_size(type), spare, nvectors * F64_LANES * elem_size(type));
    UNROLL
    for (size_t v = 0; v < nvectors; v++)
        rests[v] = (vec_f64)pad_run(TYPE_DOUBLE,
                                    (vec)load_as_f64(type, x, v * F64_LANES, F64_LANES), v, count);
    for (int limb = pieces->limbs - 1; limb > 0; limb--) {
        vec_f64 cut[BLOCK_VECTORS];
        UNROLL
        for (size_t v = 0; v < nvectors; v++) {
            cut[v] = piece_of(rests[v], pieces->pivots[limb]);
            rests[v] -= cut[v];
        }
        add_to(&pieces->sums[limb][run], cut, nvectors);
    }
    add_to(&pieces->sums[0][run], rests, nvectors);
}

/* Leaves out a long run. */
TEMPLATE void cut_runs(enum elem_type type, const struct key_runs *runs, struct pieces *pieces,
                       size_t first, size_t nkeys)
{
    const size_t size = elem_size(type), *starts = runs->starts + first;
    for (size_t k = 0; k < nkeys; k++) {
        const char *x = runs->values + (starts[k] - runs->starts[0]) * size;
        size_t count = starts[k + 1] - starts[k], done = 0;
        if (count >= LONG_RUN)
            continue;
        for (; done + F64_LANES < count; done += (size_t)BLOCK_VECTORS * F64_LANES)
            add_block(type, runs, pieces, k, x + done * size, BLOCK_VECTORS, count - done);
        if (done < count)
            add_block(type, runs, pieces, k, x + done * size, 1, count - done);
    }
}

/* Stores the limbs of nkeys runs, after carrying. Returns the sums of their last rests. */
TEMPLATE vec_f64 store_limbs(struct pieces *pieces, int64_t *wide, size_t words, size_t nkeys)
{
    vec_f64 lowest = {0}, carry = splat_f64(-0.0);
    for (int limb = 0; limb <= pieces->limbs; limb++) {
        vec_f64 sum = carry, pivot = pieces->pivots[limb];
        if (limb < pieces->limbs) {
            sum += (vec_f64)add_vectors(TYPE_DOUBLE, pieces->sums[limb], F64_LANES);
            lowest = limb == 0 ? sum : lowest;
            carry = piece_of(sum, pieces->pivots[limb + 1]);
            sum -= carry;
        }
        /* Adding a multiple of w to the pivot adds the multiple to its bits. */
        vec digits = (vec)(sum + pivot) - (vec)pivot;
        UNROLL
        for (size_t k = 0; k < F64_LANES; k++) {
            if (k < nkeys)
                wide[k * words + (size_t)limb] = (int64_t)digits[k];
        }
    }
    return lowest;
}

static void widen_by_vectors(const struct key_runs *runs, struct window window, int64_t *wide)
{
    const size_t words = wide_words(window);
    struct pieces pieces;
    pieces.limbs = window_limbs(window);
    for (int limb = 0; limb <= pieces.limbs; limb++)
        pieces.pivots[limb] = pivot_for((window.low + limb) * LIMB_BITS);

    for (size_t first = 0; first < runs->nkeys; first += F64_LANES) {
        size_t nkeys = runs->nkeys - first < F64_LANES ? runs->nkeys - first : F64_LANES;
        for (int limb = 0; limb < pieces.limbs; limb++) {
            UNROLL
            for (size_t k = 0; k < F64_LANES; k++)
                pieces.sums[limb][k] = minus_zeros(TYPE_DOUBLE);
        }
        if (float_else_double(runs->type))
            cut_runs(TYPE_FLOAT, runs, &pieces, first, nkeys);
        else
            cut_runs(TYPE_DOUBLE, runs, &pieces, first, nkeys);

        vec lowest = (vec)store_limbs(&pieces, wide, words, nkeys);
        for (size_t k = 0; k < nkeys; k++, wide += words) {
            size_t count = runs->starts[first + k + 1] - runs->starts[first + k];
            unsigned seen = lowest[k] == DOUBLE_SIGN ? SEEN_TERM : SEEN_ORDINARY;
            if (count >= LONG_RUN || (lowest[k] & DOUBLE_INFINITY) == DOUBLE_INFINITY)
                widen_run(runs, first + k, window, wide);
            else
                wide_set_seen(window, wide, count > 0 ? seen : 0);
        }
    }
}

/* shmemi_widen_runs_sse2, shmemi_widen_runs_avx2,
 * shmemi_widen_runs_avx512, shmemi_widen_runs_neon */
void PER_ISA(widen_runs)(const struct key_runs *runs, struct window window, int64_t *wide)
{
    if (window_limbs(window) > 0 && window_limbs(window) <= MAX_LIMBS &&
        window.low >= LOWEST_LIMB && window.high <= HIGHEST_LIMB) {
        widen_by_vectors(runs, window, wide);
        return;
    }
    for (size_t key = 0; key < runs->nkeys; key++)
        widen_run(runs, key, window, wide + key * wide_words(window));
}
