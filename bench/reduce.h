/* The parts of the reduction benchmark: a workload, the contenders that run it, and the table. */
#ifndef BENCH_REDUCE_H
#define BENCH_REDUCE_H

#include <stdbool.h>
#include <stddef.h>

/* The benchmark's own loops use the widest vectors, so that they hide as little as possible.
 * Clang 14 can clone static functions only. */
#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

enum { MAX_BYTES = 16 << 20, MAX_SIZES = 64, MAX_CONTENDERS = 5 };

enum memory { MEMORY_HEAP, MEMORY_STATIC, MEMORY_PRIVATE };

struct workload {
    bool is_float, is_max, in_place;
    enum memory memory;
    size_t bytes;
    int pe, npes;
};

struct buffers {
    void *source, *dest;
};

struct contender {
    const char *name;
    /* Collective, and called before each round. */
    struct buffers (*prepare)(const struct workload *work);
    void (*reduce)(const struct workload *work, struct buffers buffers);
};

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* reduce_data.c. The inputs differ from one call to the next, so a stale result is a wrong one. */
void data_init(const struct workload *work);
void data_write(const struct workload *work, void *source, unsigned call);
void data_read(const struct workload *work, const void *dest);
bool data_is_right(const struct workload *work, const void *dest, unsigned call);

/* reduce_bare.c */
struct buffers bare_prepare(const struct workload *work);
void bare_reduce(const struct workload *work, struct buffers buffers);
void bare_finalize(void);

/* reduce_contenders.c */
void contenders_init(void);
void contenders_finalize(void);
const struct contender *contender_named(const char *name);

/* reduce_table.c. A column is the ratio of two contenders' times or, if the numerator is STEP, of
 * one contender's time for a byte to the same at the size before. */
enum { STEP = -1, MAX_COLUMNS = 12 };

struct table {
    const struct contender *contenders[MAX_CONTENDERS];
    int ncontenders;
    struct column {
        int numerator, denominator;
    } columns[MAX_COLUMNS];
    int ncolumns;
    size_t sizes[MAX_SIZES];
    int nsizes;
    double seconds[MAX_SIZES][MAX_CONTENDERS];
};

void table_parse(struct table *table, char *sizes, char *columns);
void table_print(const struct table *table);

#endif
