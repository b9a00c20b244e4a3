/* Puts and gets in all their forms. */
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "support/buffers.h"
#include "support/types.h"

enum form {
    PUT,
    PUT_NBI,
    PUT_SIGNAL,
    PUT_SIGNAL_NBI,
    IPUT,
    IBPUT,
    GET,
    GET_NBI,
    IGET,
    IBGET,
    FORMS
};

struct transfer {
    enum form form;
    shmem_ctx_t ctx;
    void *dest, *source;
    size_t block, blocks;
    ptrdiff_t dest_stride, source_stride;
    int pe;
};

static uint64_t arrivals;

#define CONTIGUOUS(t) (t)->dest, (t)->source, (t)->block
#define STRIDED(t) (t)->dest, (t)->source, (t)->dest_stride, (t)->source_stride
#define SIGNAL &arrivals, 1, SHMEM_SIGNAL_ADD

#define CONTIGUOUS_FORMS(function, put, get)                            \
    static void function(const struct transfer *t)                      \
    {                                                                   \
        if (t->form == PUT)                                             \
            ON(t->ctx, put, CONTIGUOUS(t), t->pe);                      \
        else if (t->form == PUT_NBI)                                    \
            ON(t->ctx, put##_nbi, CONTIGUOUS(t), t->pe);                \
        else if (t->form == PUT_SIGNAL)                                 \
            ON(t->ctx, put##_signal, CONTIGUOUS(t), SIGNAL, t->pe);     \
        else if (t->form == PUT_SIGNAL_NBI)                             \
            ON(t->ctx, put##_signal_nbi, CONTIGUOUS(t), SIGNAL, t->pe); \
        else if (t->form == GET)                                        \
            ON(t->ctx, get, CONTIGUOUS(t), t->pe);                      \
        else                                                            \
            ON(t->ctx, get##_nbi, CONTIGUOUS(t), t->pe);                \
    }
#define STRIDED_FORMS(function, iput, ibput, iget, ibget)              \
    static void function(const struct transfer *t)                     \
    {                                                                  \
        if (t->form == IPUT)                                           \
            ON(t->ctx, iput, STRIDED(t), t->blocks, t->pe);            \
        else if (t->form == IBPUT)                                     \
            ON(t->ctx, ibput, STRIDED(t), t->block, t->blocks, t->pe); \
        else if (t->form == IGET)                                      \
            ON(t->ctx, iget, STRIDED(t), t->blocks, t->pe);            \
        else                                                           \
            ON(t->ctx, ibget, STRIDED(t), t->block, t->blocks, t->pe); \
    }
#define TYPED_FORMS(name, type)                                 \
    CONTIGUOUS_FORMS(contiguous_##name, name##_put, name##_get) \
    STRIDED_FORMS(strided_##name, name##_iput, name##_ibput, name##_iget, name##_ibget)
#define SIZED_FORMS(bits)                                     \
    CONTIGUOUS_FORMS(contiguous_##bits, put##bits, get##bits) \
    STRIDED_FORMS(strided_##bits, iput##bits, ibput##bits, iget##bits, ibget##bits)
#define SIZES(X) X(8) X(16) X(32) X(64) X(128)

RMA_TYPES(TYPED_FORMS)
SIZES(SIZED_FORMS)
CONTIGUOUS_FORMS(contiguous_bytes, putmem, getmem)

#define TYPED_ROW(name, type) {#name, sizeof(type), contiguous_##name, strided_##name},
#define SIZED_ROW(bits) {#bits, (bits) / 8, contiguous_##bits, strided_##bits},
static const struct family {
    const char *name;
    size_t size;
    void (*contiguous)(const struct transfer *);
    void (*strided)(const struct transfer *);
} families[] = {{"mem", 1, contiguous_bytes, strided_8}, RMA_TYPES(TYPED_ROW) SIZES(SIZED_ROW)};

static bool is_strided(enum form form)
{
    return form == IPUT || form == IBPUT || form == IGET || form == IBGET;
}

static void choose_shape(struct transfer *t, size_t count)
{
    t->block = count;
    t->blocks = 1;
    t->dest_stride = t->source_stride = (ptrdiff_t)count;
    if (!is_strided(t->form))
        return;
    t->block = t->form == IPUT || t->form == IGET ? 1 : 1 + random_size(&agreed, count / 2);
    t->blocks = count / t->block;
    t->dest_stride = (ptrdiff_t)(t->block + random_below(&agreed, 3));
    t->source_stride = (ptrdiff_t)(t->block + random_below(&agreed, 3));
}

static void fill_as(int pe, uint64_t seed, void *bytes, size_t count)
{
    random_bytes(&(struct random){seed + (uint64_t)pe}, bytes, count);
}

static void expect_copy(const struct transfer *t, const struct family *family, const char *source)
{
    size_t block_bytes = t->block * family->size;
    size_t dest_step = (size_t)t->dest_stride * family->size;
    for (size_t i = 0; i < t->blocks; i++) {
        const char *block = (char *)t->dest + i * dest_step;
        if (memcmp(block, source + i * (size_t)t->source_stride * family->size, block_bytes) != 0 ||
            !is_poison(block + block_bytes, dest_step - block_bytes))
            FAIL("%s, form %d: block %zu of %zu, with %zu elements, is wrong", family->name,
                 (int)t->form, i, t->blocks, t->block);
    }
    expect_guards(t->dest, t->blocks * dest_step);
}

/* Every PE transfers to or from the one at the same distance, which may be itself. */
static void check_transfer(const struct family *family, enum form form, shmem_ctx_t ctx,
                           size_t count)
{
    int distance = (int)random_below(&agreed, (size_t)n_pes);
    struct transfer t = {.form = form, .ctx = ctx, .pe = (my_pe + distance) % n_pes};
    choose_shape(&t, count);
    bool is_get = form >= GET;
    struct placement remote = arrange(ALL_ALIKE, &agreed, my_pe, n_pes);
    struct placement local = arrange(ALL_UNLIKE, &agreed, my_pe, n_pes);
    remote.memory[SOURCE] = remote.memory[DEST] = random_below(&agreed, 2) ? HEAP : STATIC;
    size_t size = family->size;
    size_t source_bytes = t.blocks * (size_t)t.source_stride * size;
    t.source = take_buffer(is_get ? &remote : &local, SOURCE, size, source_bytes);
    t.dest =
        take_buffer(is_get ? &local : &remote, DEST, size, t.blocks * (size_t)t.dest_stride * size);

    uint64_t seed = random_bits(&agreed);
    char *expected = allocate(source_bytes, 1);
    fill_as(my_pe, seed, t.source, source_bytes);
    fill_as(is_get ? t.pe : (my_pe + n_pes - distance) % n_pes, seed, expected, source_bytes);
    uint64_t arrived = shmem_signal_fetch(&arrivals);
    shmem_sync_all();

    (is_strided(form) ? family->strided : family->contiguous)(&t);
    if (form == PUT_NBI || form == PUT_SIGNAL_NBI || form == GET_NBI)
        quiet_on(ctx);
    if (!is_get)
        memset(t.source, 0, source_bytes);
    if (form == PUT_SIGNAL || form == PUT_SIGNAL_NBI) {
        EXPECT(shmem_signal_wait_until(&arrivals, SHMEM_CMP_NE, arrived) == arrived + 1);
    } else if (!is_get) {
        quiet_on(ctx);
        shmem_sync_all();
    }
    expect_copy(&t, family, expected);
    free(expected);
    shmem_barrier_all();
}

static void every_form_of_put_and_get(void)
{
    shmem_ctx_t ctx;
    EXPECT(shmem_ctx_create(0, &ctx) == 0);
    for (size_t i = 0; i < LENGTH(families); i++)
        for (enum form form = 0; form < FORMS; form++) {
            check_transfer(&families[i], form, SHMEM_CTX_INVALID, 2 + random_size(&agreed, 60));
            check_transfer(&families[i], form, ctx, 2 + random_size(&agreed, 60));
        }
    shmem_ctx_destroy(ctx);
}

static void puts_and_gets_of_every_size(void)
{
    for (enum form form = 0; form < FORMS; form++) {
        check_transfer(&families[0], form, SHMEM_CTX_DEFAULT, 0);
        size_t limit = form == IPUT || form == IGET ? 2 << 10 : thorough ? 2 << 20 : 256 << 10;
        if (form == IBPUT || form == IBGET)
            limit = 16 << 10;
        for (size_t bytes = 1; bytes <= limit; bytes *= 2)
            check_transfer(&families[0], form, SHMEM_CTX_DEFAULT,
                           bytes + random_size(&agreed, bytes));
    }
    check_transfer(&families[0], PUT, SHMEM_CTX_DEFAULT, (3 << 20) + 1);
    check_transfer(&families[0], GET, SHMEM_CTX_DEFAULT, (3 << 20) + 1);
}

#define SINGLE_ELEMENTS(name, type)                                      \
    static void single_##name(shmem_ctx_t ctx)                           \
    {                                                                    \
        static type cells[3];                                            \
        cells[0] = cells[1] = cells[2] = 7;                              \
        shmem_sync_all();                                                \
        ON(ctx, name##_p, &cells[1], (type)(-100 + my_pe) / 3, next_pe); \
        quiet_on(ctx);                                                   \
        shmem_sync_all();                                                \
        EXPECT(cells[1] == (type)((type)(-100 + previous_pe) / 3));      \
        EXPECT(cells[0] == 7 && cells[2] == 7);                          \
        type fetched = ON(ctx, name##_g, &cells[1], next_pe);            \
        EXPECT(fetched == (type)((type)(-100 + my_pe) / 3));             \
        shmem_sync_all();                                                \
    }
RMA_TYPES(SINGLE_ELEMENTS)

static void single_elements(void)
{
#define SINGLE_ROW(name, type) single_##name,
    static void (*const checks[])(shmem_ctx_t) = {RMA_TYPES(SINGLE_ROW)};
    for (size_t i = 0; i < LENGTH(checks); i++) {
        checks[i](SHMEM_CTX_INVALID);
        checks[i](SHMEM_CTX_DEFAULT);
    }
}

static void zero_elements_with_null_pointers(void)
{
    static long sentinel = 5;
    shmem_putmem(NULL, NULL, 0, next_pe);
    shmem_getmem(NULL, NULL, 0, next_pe);
    shmem_long_put_nbi(NULL, NULL, 0, next_pe);
    shmem_long_iget(NULL, NULL, 1, 1, 0, next_pe);
    shmem_long_ibput(&sentinel, (long[]){6}, 1, 1, 0, 1, next_pe);
    shmem_barrier_all();
    EXPECT(sentinel == 5);
}

static void initialised_static_data_is_symmetric(void)
{
    static int primes[] = {2, 3, 5, 7};
    int copy[4];
    shmem_get(copy, primes, 4, next_pe);
    EXPECT(copy[0] == 2 && copy[3] == 7);
}

static void constants_can_be_read_from_any_pe(void)
{
    static const long primes[] = {2, 3, 5, 7};
    long got[4] = {0};
    EXPECT(shmem_addr_accessible(primes, next_pe));
    shmem_long_get(got, primes, 4, next_pe);
    EXPECT(memcmp(got, primes, sizeof got) == 0);
    shmem_long_iget(got, primes + 1, 1, 2, 2, next_pe);
    EXPECT(got[0] == 3 && got[1] == 7);
    EXPECT(shmem_long_atomic_fetch(&primes[2], next_pe) == 5);
    shmem_long_atomic_fetch_nbi(got, &primes[0], next_pe);
    shmem_quiet();
    EXPECT(got[0] == 2);
}

const struct test_case rma_cases[] = {
    CASE(every_form_of_put_and_get),
    CASE(puts_and_gets_of_every_size),
    CASE(single_elements),
    CASE(zero_elements_with_null_pointers),
    CASE(initialised_static_data_is_symmetric),
    CASE(constants_can_be_read_from_any_pe),
    END_OF_CASES,
};
