/* Times the local arithmetic in one process, against plain loops.
 * Usage: kernels [folds] [arrays] [keys] [travel]
 *
 * The contenders of a row take turns, and each figure is the median of its turns.
 */
#include <shmem.h>
#include <shmemx.h>
#include <stdio.h>
#include <string.h>

#include "arith/wide.h"
#include "kernel/kernel.h"
#include "kernels.h"
#include "measure.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define PAGE (4 * KIB)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { MAX_TURNS = 101, MIN_TURNS = 9, MAX_SOURCES = 64, USUAL_SPREAD = 20, FULL_RANGE = 0 };

/* The library's contenders have the values of their modes. */
enum { PLAIN = 3, CONTENDERS };

struct work {
    enum elem_type type;
    size_t count, nsources, nkeys;
    void *x, *y, *dest;
    const void *sources[MAX_SOURCES];
    int32_t *keys;
    shmemx_key_plan_t plan;
    int64_t *wide;
};

typedef void run_fn(const struct work *work, int contender);

static const struct yardsticks *plain;

/* All arrays start a page, so they compete for cache sets as one symmetric array's copies do. */
static void *allocate(size_t bytes)
{
    void *memory = aligned_alloc(PAGE, (bytes + PAGE - 1) / PAGE * PAGE);
    if (!memory) {
        fprintf(stderr, "kernels: no memory for %zu bytes\n", bytes);
        exit(1);
    }
    return memset(memory, 0, bytes);
}

static uint64_t random_bits(void)
{
    static uint64_t state = 1;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

/* Random signs and significands, with exponents spread evenly over so many values. */
static void *random_values(enum elem_type type, size_t count, int spread)
{
    struct format format = format_of(type);
    int fields = format_special_field(format);
    int lowest = spread == FULL_RANGE ? 0 : (fields - spread) / 2;
    uint64_t choices = (uint64_t)(spread == FULL_RANGE ? fields : spread);
    void *values = allocate(count * elem_size(type));
    for (size_t i = 0; i < count; i++) {
        uint64_t choice = random_bits();
        int field = lowest + (int)((choice >> 32) * choices >> 32);
        format_store(format, values, i, format_pack(format, choice & 1, field, random_bits()));
    }
    return values;
}

static double time_calls(run_fn *run, const struct work *work, int contender, size_t calls)
{
    if (contender != PLAIN)
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, (shmemx_reduce_mode_t)contender);
    if (calls > 1)
        run(work, contender); /* so that no one inherits another's cache */
    double start = seconds_now();
    for (size_t call = 0; call < calls; call++)
        run(work, contender);
    return (seconds_now() - start) / (double)calls;
}

/* Finds the seconds per call of contenders [first, CONTENDERS). */
static void race(run_fn *run, const struct work *work, int first, double seconds[CONTENDERS])
{
    double turns[CONTENDERS][MAX_TURNS], start = seconds_now();
    size_t calls[CONTENDERS], nturns = 0;
    for (int c = first; c < CONTENDERS; c++)
        calls[c] = 1 + (size_t)(300e-6 / time_calls(run, work, c, 1));
    for (; nturns < MIN_TURNS || (nturns < MAX_TURNS && seconds_now() < start + 0.5); nturns++) {
        for (int c = first; c < CONTENDERS; c++)
            turns[c][nturns] = time_calls(run, work, c, calls[c]);
    }
    for (int c = first; c < CONTENDERS; c++)
        seconds[c] = median(turns[c], nturns);
}

static const char *type_name(enum elem_type type)
{
    return type == TYPE_FLOAT ? "float" : "double";
}

static const char *spread_name(int spread)
{
    static char name[16];
    snprintf(name, sizeof name, "2^%d", spread);
    return spread == FULL_RANGE ? "all" : name;
}

static void run_fold(const struct work *w, int contender)
{
    if (contender != PLAIN)
        shmemi_host_engine.fold(w->type, contender == MODE_EXACT ? OP_EXACT_SUM : OP_SUM, w->dest,
                                w->sources, w->nsources, w->count);
    else if (w->type == TYPE_FLOAT)
        plain->fold_floats(w->dest, w->sources, w->nsources, w->count);
    else
        plain->fold_doubles(w->dest, w->sources, w->nsources, w->count);
}

static void fold_row(enum elem_type type, size_t nsources, int spread)
{
    struct work w = {.type = type, .nsources = nsources, .count = 64 * KIB / elem_size(type)};
    w.dest = allocate(64 * KIB);
    for (size_t s = 0; s < nsources; s++)
        w.sources[s] = random_values(type, w.count, spread);
    double t[CONTENDERS];
    race(run_fold, &w, MODE_ORDERED, t);
    printf("%-7s %7zu %7s %10.2f %10.2f %10.2f %13.2f %14.2f\n", type_name(type), nsources,
           spread_name(spread), 1e6 * t[PLAIN], 1e6 * t[MODE_ORDERED], 1e6 * t[MODE_EXACT],
           t[MODE_ORDERED] / t[PLAIN], t[MODE_EXACT] / t[MODE_ORDERED]);
    for (size_t s = 0; s < nsources; s++)
        free((void *)w.sources[s]);
    free(w.dest);
}

static void fold_table(void)
{
    static const size_t source_counts[] = {3, 4, 8, 64};
    printf("\nElementwise sums of 64 KiB, in microseconds. Fast mode uses the ordered fold; plain\n"
           "adds left to right and leaves NaNs as they come.\n");
    printf("%-7s %7s %7s %10s %10s %10s %13s %14s\n", "type", "sources", "spread", "plain",
           "ordered", "exact", "ordered/plain", "exact/ordered");
    for (enum elem_type type = TYPE_DOUBLE; type >= TYPE_FLOAT; type--) {
        for (size_t n = 0; n < LENGTH(source_counts); n++)
            fold_row(type, source_counts[n], USUAL_SPREAD);
        fold_row(type, 8, FULL_RANGE);
    }
}

static void run_array(const struct work *w, int contender)
{
    float *f = w->dest;
    double *d = w->dest;
    if (contender == PLAIN && w->type == TYPE_FLOAT)
        *f = plain->sum_floats(w->x, w->y, w->count);
    else if (contender == PLAIN)
        *d = plain->sum_doubles(w->x, w->y, w->count);
    else if (w->type == TYPE_FLOAT && w->y)
        shmemx_float_global_dot(SHMEM_TEAM_WORLD, f, w->x, w->y, w->count);
    else if (w->type == TYPE_FLOAT)
        shmemx_float_global_sum(SHMEM_TEAM_WORLD, f, w->x, w->count);
    else if (w->y)
        shmemx_double_global_dot(SHMEM_TEAM_WORLD, d, w->x, w->y, w->count);
    else
        shmemx_double_global_sum(SHMEM_TEAM_WORLD, d, w->x, w->count);
}

static void print_mode_header(const char *what)
{
    printf("%-7s %-11s %7s %8s | %7s %7s %7s %7s | %7s %7s %7s\n", "type", what, "spread", "KiB",
           "plain", "fast", "ordered", "exact", "fast", "ordered", "exact");
}

static void mode_row(run_fn *run, const struct work *w, const char *what, int spread, size_t bytes)
{
    double t[CONTENDERS], ns = 1e9 / (double)w->count;
    race(run, w, MODE_FAST, t);
    printf("%-7s %-11s %7s %8zu | %7.3f %7.3f %7.3f %7.3f | %7.2f %7.2f %7.2f\n",
           type_name(w->type), what, spread_name(spread), bytes / KIB, ns * t[PLAIN],
           ns * t[MODE_FAST], ns * t[MODE_ORDERED], ns * t[MODE_EXACT], t[MODE_FAST] / t[PLAIN],
           t[MODE_ORDERED] / t[PLAIN], t[MODE_EXACT] / t[PLAIN]);
}

/* A dot product's two arrays together have the size of the row. */
static void array_rows(enum elem_type type, int spread)
{
    static const size_t sizes[] = {128 * KIB, 512 * MIB / 10 / PAGE * PAGE, 512 * MIB};
    char *values = random_values(type, 512 * MIB / elem_size(type), spread);
    struct work w = {.type = type, .x = values, .dest = allocate(sizeof(double))};
    for (size_t operands = 1; operands <= (spread == USUAL_SPREAD ? 2 : 1); operands++) {
        for (size_t s = 0; s < LENGTH(sizes); s++) {
            w.count = sizes[s] / operands / elem_size(type);
            w.y = operands == 2 ? values + sizes[s] / 2 : NULL;
            mode_row(run_array, &w, w.y ? "dot" : "sum", spread, sizes[s]);
        }
    }
    free(w.dest);
    free(values);
}

static void array_table(void)
{
    printf(
        "\nglobal_sum and global_dot on one PE: nanoseconds per term, then the ratio to a plain\n"
        "vector loop with 8 accumulators. The last size is ten times the one before.\n");
    print_mode_header("routine");
    array_rows(TYPE_DOUBLE, USUAL_SPREAD);
    array_rows(TYPE_DOUBLE, 100);
    array_rows(TYPE_DOUBLE, FULL_RANGE);
    array_rows(TYPE_FLOAT, USUAL_SPREAD);
    array_rows(TYPE_FLOAT, FULL_RANGE);
}

static void run_keys(const struct work *w, int contender)
{
    if (contender != PLAIN && w->plan && w->type == TYPE_FLOAT) {
        shmemx_float_sum_by_plan(SHMEM_TEAM_WORLD, w->dest, w->plan, w->x);
    } else if (contender != PLAIN && w->plan) {
        shmemx_double_sum_by_plan(SHMEM_TEAM_WORLD, w->dest, w->plan, w->x);
    } else if (contender != PLAIN && w->type == TYPE_FLOAT) {
        shmemx_float_sum_by_key(SHMEM_TEAM_WORLD, w->dest, w->nkeys, w->keys, w->x, w->count);
    } else if (contender != PLAIN) {
        shmemx_double_sum_by_key(SHMEM_TEAM_WORLD, w->dest, w->nkeys, w->keys, w->x, w->count);
    } else {
        memset(w->dest, 0, w->nkeys * elem_size(w->type));
        for (size_t i = 0; w->type == TYPE_FLOAT && i < w->count; i++)
            ((float *)w->dest)[w->keys[i]] += ((const float *)w->x)[i];
        for (size_t i = 0; w->type == TYPE_DOUBLE && i < w->count; i++)
            ((double *)w->dest)[w->keys[i]] += ((const double *)w->x)[i];
    }
}

static void sort_keys(int32_t *keys, size_t count, size_t nkeys)
{
    size_t *counts = allocate(nkeys * sizeof *counts);
    for (size_t i = 0; i < count; i++)
        counts[keys[i]]++;
    for (size_t key = 0; key < nkeys; key++) {
        while (counts[key]-- > 0)
            *keys++ = (int32_t)key;
    }
    free(counts);
}

/* A row by key, and one by plan. */
static void key_rows(enum elem_type type, size_t nkeys, size_t count, bool sorted)
{
    struct work w = {.type = type, .count = count, .nkeys = nkeys};
    w.x = random_values(type, count, USUAL_SPREAD);
    w.dest = allocate(nkeys * elem_size(type));
    w.keys = allocate(count * sizeof *w.keys);
    for (size_t i = 0; i < count; i++)
        w.keys[i] = (int32_t)(random_bits() % nkeys);
    if (sorted)
        sort_keys(w.keys, count, nkeys);

    char label[32];
    snprintf(label, sizeof label, "%zu key", nkeys);
    mode_row(run_keys, &w, label, USUAL_SPREAD, count * elem_size(type));
    if (shmemx_key_plan_create(&w.plan, nkeys, w.keys, count) != 0) {
        fprintf(stderr, "kernels: no memory for a plan\n");
        exit(1);
    }
    snprintf(label, sizeof label, "%zu plan", nkeys);
    mode_row(run_keys, &w, label, USUAL_SPREAD, count * elem_size(type));
    shmemx_key_plan_destroy(w.plan);
    free(w.keys);
    free(w.dest);
    free(w.x);
}

static void key_table(void)
{
    static const size_t key_counts[] = {16, 1000, 100000};
    for (int sorted = 0; sorted <= 1; sorted++) {
        printf("\nsum_by_key and sum_by_plan on one PE, with %s keys: nanoseconds per value,\n"
               "then the ratio to a plain scatter loop.\n",
               sorted ? "sorted" : "shuffled");
        print_mode_header("keys, by");
        for (enum elem_type type = TYPE_DOUBLE; type >= TYPE_FLOAT; type--) {
            for (size_t k = 0; k < LENGTH(key_counts); k++) {
                key_rows(type, key_counts[k], MIB / 2, sorted);
                key_rows(type, key_counts[k], 5 * MIB, sorted);
            }
        }
    }
}

/* Here the three contenders are the three steps. */
static void run_travel(const struct work *w, int step)
{
    static struct window window;
    if (step == 1)
        window = shmemi_host_engine.window_of(w->type, w->x, w->count);
    else if (step == 2)
        shmemi_host_engine.widen(w->type, window, w->wide, w->x, w->count);
    else
        shmemi_host_engine.narrow(w->type, window, w->dest, w->wide, w->count);
}

static void travel_row(enum elem_type type, int spread)
{
    struct work w = {.type = type, .count = 4096};
    w.x = random_values(type, w.count, spread);
    w.dest = allocate(w.count * elem_size(type));
    size_t words = wide_words(shmemi_host_engine.window_of(type, w.x, w.count));
    w.wide = allocate(w.count * words * sizeof *w.wide);
    double t[CONTENDERS], ns = 1e9 / (double)w.count;
    race(run_travel, &w, 1, t);
    printf("%-7s %7s %7zu %9.2f %9.2f %9.2f\n", type_name(type), spread_name(spread), words,
           ns * t[1], ns * t[2], ns * t[3]);
    free(w.wide);
    free(w.dest);
    free(w.x);
}

static void travel_table(void)
{
    printf("\nThe fixed-point form in which exact sums cross nodes: nanoseconds per element.\n");
    printf("%-7s %7s %7s %9s %9s %9s\n", "type", "spread", "words", "window", "widen", "narrow");
    for (enum elem_type type = TYPE_DOUBLE; type >= TYPE_FLOAT; type--) {
        travel_row(type, USUAL_SPREAD);
        travel_row(type, FULL_RANGE);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } tables[] = {{"folds", fold_table},
                  {"arrays", array_table},
                  {"keys", key_table},
                  {"travel", travel_table}};
    bool wanted[LENGTH(tables)] = {false};
    for (int arg = 1; arg < argc; arg++) {
        size_t t = 0;
        while (t < LENGTH(tables) && strcmp(argv[arg], tables[t].name) != 0)
            t++;
        if (t == LENGTH(tables)) {
            fprintf(stderr, "usage: %s [folds] [arrays] [keys] [travel]\n", argv[0]);
            return 2;
        }
        wanted[t] = true;
    }

    shmem_init();
    /* The library hides its kernels, so this program has a copy of its own for the folds. */
    const char *isa = getenv("SHMEM_ISA");
    if (!isa || shmemi_kernel_select(isa))
        shmemi_kernel_select("auto");
    plain = best_yardsticks();
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("Kernels: %s. Plain loops: %s.\n", shmemi_kernel_name(), plain->isa);
    for (size_t t = 0; t < LENGTH(tables); t++) {
        if (argc == 1 || wanted[t])
            tables[t].print();
    }
    shmem_finalize();
    return 0;
}
