/* A seeded random program of one-sided operations, from several threads of each PE.
 * Usage: random_rma [ROUNDS]
 *
 * In each round some PEs are origins, and the others sleep, compute or wait. Each thread of an
 * origin has a plot of memory on every PE, and a model of what that must hold. It fences and quiets
 * only where the specification says that it must, and now and then besides.
 * - Order: a target that sees a plot's flag must find the notice that came before it, and of two
 *   writes with a fence between them, the later must stay.
 * - Completion: after a quiet, fetched values are there and sources may be overwritten. At the end
 *   of a round, with no other quiet or barrier, each target must hold what the models say. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support/testing.h"

enum { THREADS = 3, STEPS = 150, MOST_PES = 8 };
enum { CELL = 256, CELLS = 160, FIELD_BYTES = CELL * CELLS, NOTICE_BYTES = 20000 };
enum role { ORIGIN, SLEEPS, COMPUTES, WAITS, ROLES };

struct plot {
    /* The latest notice starts with bytes equal to its number. Then the flag takes that number. */
    uint64_t flag;
    uint64_t counter;
    uint32_t bits, unused;
    unsigned char notice[NOTICE_BYTES], field[FIELD_BYTES];
};

/* A buffer that is in use until the next quiet. If it is being filled, it must then equal expected.
 */
struct loan {
    struct loan *next;
    size_t bytes;
    unsigned char *expected;
    _Alignas(8) unsigned char data[];
};

/* What a thread knows of one target. The numbers are steps of its clock. */
struct view {
    struct plot model;
    long written[CELLS], read[CELLS], quieted;
    long notified, counter_added, counter_used, bits_used;
    struct loan *loans;
    int64_t tallied, locked;
};

struct actor {
    pthread_t thread;
    struct random random;
    shmem_ctx_t ctx;
    struct plot *plot;
    long clock, fenced;
    struct view views[MOST_PES];
};

static int rounds = 12;
static struct plot *plots; /* by origin, then thread */
static long lock, finished_actors;
static int64_t tally, locked_count; /* that all origins add to: by atomics, and under the lock */

static struct loan *lend(struct view *view, size_t bytes, const void *expected)
{
    struct loan *loan = allocate(1, sizeof *loan + 2 * bytes);
    *loan = (struct loan){view->loans, bytes, NULL};
    if (expected) {
        loan->expected = memcpy(loan->data + bytes, expected, bytes);
        for (size_t i = 0; i < bytes; i++)
            loan->data[i] = (unsigned char)~loan->expected[i];
    }
    return view->loans = loan;
}

static void settle_last_loan(struct view *view)
{
    struct loan *loan = view->loans;
    view->loans = loan->next;
    EXPECT(!loan->expected || memcmp(loan->data, loan->expected, loan->bytes) == 0);
    explicit_bzero(loan->data, loan->bytes);
    free(loan);
}

static void fence(struct actor *actor)
{
    shmem_ctx_fence(actor->ctx);
    actor->fenced = actor->clock++;
}

static void quiet(struct actor *actor, int pe)
{
    bool is_for_all = random_below(&actor->random, 2);
    if (is_for_all)
        shmem_ctx_quiet(actor->ctx);
    else
        shmem_ctx_pe_quiet(actor->ctx, &pe, 1);
    for (int other = 0; other < n_pes; other++) {
        struct view *view = &actor->views[other];
        if (!is_for_all && other != pe)
            continue;
        while (view->loans)
            settle_last_loan(view);
        view->quieted = actor->clock;
    }
    actor->clock++;
}

static void order_after(struct actor *actor, int pe, long step)
{
    if (step > actor->fenced && step > actor->views[pe].quieted)
        fence(actor);
}

/* Chooses a part of the field, and makes it safe to write or read. */
static size_t claim_range(struct actor *actor, int pe, bool writes, size_t *offset)
{
    struct view *view = &actor->views[pe];
    size_t bytes = 1 + random_size(&actor->random, FIELD_BYTES - 1);
    *offset = random_below(&actor->random, FIELD_BYTES - bytes + 1);
    if (random_below(&actor->random, 4) == 0) {
        bytes = (size_t)2 << random_below(&actor->random, 3);
        *offset -= *offset % 8;
    }
    size_t first = *offset / CELL, last = (*offset + bytes - 1) / CELL;
    for (size_t cell = first; cell <= last; cell++) {
        if ((writes ? view->read[cell] : view->written[cell]) > view->quieted)
            quiet(actor, pe);
        else if (writes)
            order_after(actor, pe, view->written[cell]);
    }
    for (size_t cell = first; cell <= last; cell++)
        (writes ? view->written : view->read)[cell] = actor->clock;
    return bytes;
}

static void write_field(struct actor *actor, int pe)
{
    struct view *view = &actor->views[pe];
    size_t offset, bytes = claim_range(actor, pe, true, &offset);
    size_t way = random_below(&actor->random, 5), stride = way == 0 && bytes < 2000 ? 3 : 1;
    unsigned char *source = lend(view, bytes, NULL)->data, *dest = actor->plot->field + offset;
    size_t count = (bytes + stride - 1) / stride;
    random_bytes(&actor->random, source, count);
    for (size_t i = 0; i < count; i++)
        view->model.field[offset + i * stride] = source[i];
    if (way == 0)
        shmem_ctx_iput8(actor->ctx, dest, source, (ptrdiff_t)stride, 1, count, pe);
    else if (way <= 2)
        shmem_ctx_putmem(actor->ctx, dest, source, bytes, pe);
    else
        shmem_ctx_putmem_nbi(actor->ctx, dest, source, bytes, pe);
    if (way <= 2)
        settle_last_loan(view);
}

static void read_field(struct actor *actor, int pe)
{
    struct view *view = &actor->views[pe];
    size_t offset, bytes = claim_range(actor, pe, false, &offset);
    size_t way = random_below(&actor->random, 4);
    struct loan *loan = lend(view, bytes, view->model.field + offset);
    const unsigned char *source = actor->plot->field + offset;
    if (way == 0 && bytes < 2000)
        shmem_ctx_iget8(actor->ctx, loan->data + bytes - 1, source + bytes - 1, -1, -1, bytes, pe);
    else if (way <= 1)
        shmem_ctx_getmem(actor->ctx, loan->data, source, bytes, pe);
    else
        shmem_ctx_getmem_nbi(actor->ctx, loan->data, source, bytes, pe);
    if (way <= 1)
        settle_last_loan(view);
}

static size_t length_of_notice(const struct plot *plot, uint64_t number)
{
    struct random random = {(uint64_t)(plot - plots) << 8 | number};
    return number % 3 ? 1 + random_size(&random, NOTICE_BYTES - 1) : NOTICE_BYTES;
}

static void post_notice(struct actor *actor, int pe)
{
    struct view *view = &actor->views[pe];
    struct plot *plot = actor->plot;
    shmem_ctx_t ctx = actor->ctx;
    order_after(actor, pe, view->notified);
    uint64_t number = ++view->model.flag;
    size_t bytes = length_of_notice(plot, number), way = random_below(&actor->random, 7);
    unsigned char *source = memset(lend(view, bytes, NULL)->data, (int)number, bytes);
    memcpy(view->model.notice, source, bytes);
    if (way == 0) {
        shmem_ctx_putmem_signal(ctx, plot->notice, source, bytes, &plot->flag, number,
                                SHMEM_SIGNAL_SET, pe);
        settle_last_loan(view);
    } else if (way == 1) {
        shmem_ctx_putmem_signal_nbi(ctx, plot->notice, source, bytes, &plot->flag, 1,
                                    SHMEM_SIGNAL_ADD, pe);
    } else {
        shmem_ctx_putmem_nbi(ctx, plot->notice, source, bytes, pe);
        fence(actor);
        if (way == 2) /* so that the flag is not the first thing after the fence */
            write_field(actor, pe);
        if (way <= 4)
            shmem_ctx_uint64_p(ctx, &plot->flag, number, pe);
        else if (way == 5)
            shmem_ctx_signal_set(ctx, &plot->flag, number, pe);
        else
            shmem_ctx_uint64_atomic_inc(ctx, &plot->flag, pe);
    }
    view->notified = actor->clock;
}

static void add_to_counter(struct actor *actor, int pe)
{
    struct view *view = &actor->views[pe];
    order_after(actor, pe, view->counter_used);
    for (size_t count = 1 + random_size(&actor->random, 200); count > 0; count--) {
        uint64_t value = random_bits(&actor->random);
        shmem_ctx_uint64_atomic_add(actor->ctx, &actor->plot->counter, value, pe);
        shmem_ctx_int64_atomic_inc(actor->ctx, &tally, pe);
        view->model.counter += value;
        view->tallied++;
    }
    view->counter_added = actor->clock;
}

static void fetch_counter(struct actor *actor, int pe)
{
    struct view *view = &actor->views[pe];
    order_after(actor, pe, view->counter_added);
    order_after(actor, pe, view->counter_used);
    uint64_t *counter = &actor->plot->counter, old = view->model.counter;
    uint64_t value = random_bits(&actor->random);
    size_t way = random_below(&actor->random, 5);
    uint64_t *fetched = (uint64_t *)lend(view, sizeof old, &old)->data;
    if (way == 0)
        *fetched = shmem_ctx_uint64_atomic_swap(actor->ctx, counter, value, pe);
    else if (way == 1)
        *fetched = shmem_ctx_uint64_atomic_fetch_add(actor->ctx, counter, value - old, pe);
    else if (way == 2)
        shmem_ctx_uint64_atomic_compare_swap_nbi(actor->ctx, fetched, counter, old, value, pe);
    else if (way == 3)
        shmem_ctx_uint64_atomic_fetch_xor_nbi(actor->ctx, fetched, counter, old ^ value, pe);
    else
        shmem_ctx_uint64_atomic_swap_nbi(actor->ctx, fetched, counter, value, pe);
    view->model.counter = value;
    view->counter_used = actor->clock;
}

static void change_bits(struct actor *actor, int pe)
{
    struct view *view = &actor->views[pe];
    order_after(actor, pe, view->bits_used);
    uint32_t *bits = &actor->plot->bits, *model = &view->model.bits;
    uint32_t value = (uint32_t)random_bits(&actor->random);
    size_t way = random_below(&actor->random, 4);
    if (way == 0)
        shmem_ctx_uint32_atomic_set(actor->ctx, bits, value, pe);
    else if (way == 1)
        shmem_ctx_uint32_p(actor->ctx, bits, value, pe);
    else if (way == 2)
        shmem_ctx_uint32_atomic_and(actor->ctx, bits, value, pe);
    else
        shmem_ctx_uint32_atomic_fetch_or_nbi(
            actor->ctx, (uint32_t *)lend(view, sizeof *model, model)->data, bits, value, pe);
    *model = way <= 1 ? value : way == 2 ? *model & value : *model | value;
    view->bits_used = actor->clock;
}

/* Clearing the lock must complete the put. */
static void count_under_lock(struct actor *actor, int pe)
{
    shmem_set_lock(&lock);
    shmem_int64_p(&locked_count, shmem_int64_g(&locked_count, pe) + 1, pe);
    shmem_clear_lock(&lock);
    actor->views[pe].locked++;
}

static void fence_anyway(struct actor *actor, int pe)
{
    (void)pe;
    fence(actor);
}

/* These two read what the network may be writing, as a program with its own flags does. */
__attribute__((no_sanitize("thread"))) static void expect_notice(const struct plot *plot)
{
    uint64_t number = __atomic_load_n(&plot->flag, __ATOMIC_ACQUIRE);
    for (size_t i = number ? length_of_notice(plot, number) : 0; i-- > 0;)
        if (((const volatile unsigned char *)plot->notice)[i] < number)
            FAIL("flag %d has overtaken byte %zu of its notice", (int)number, i);
}

__attribute__((no_sanitize("thread"))) static int64_t checksum(const struct plot *plot)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof *plot; i++)
        sum = sum * 1000003 + ((const unsigned char *)plot)[i];
    return (int64_t)sum;
}

static void expect_some_notice(struct random *random)
{
    expect_notice(&plots[random_below(random, (size_t)n_pes * THREADS)]);
}

static void take_steps(struct actor *actor, int steps)
{
    static void (*const actions[])(struct actor *, int) = {
        write_field,   write_field, write_field, read_field,       post_notice,  post_notice,
        fetch_counter, change_bits, quiet,       count_under_lock, fence_anyway, add_to_counter,
    };
    for (int step = 0; step < steps; step++) {
        int pe = (int)random_below(&actor->random, (size_t)n_pes);
        actions[random_below(&actor->random, LENGTH(actions))](actor, pe);
        actor->clock++;
        expect_some_notice(&actor->random);
    }
}

/* The news that releases the targets comes before the last steps, so it cannot complete them. */
static void *act(void *argument)
{
    struct actor *actor = argument;
    take_steps(actor, STEPS - 20);
    for (int pe = 0; pe < n_pes; pe++)
        shmem_ctx_long_atomic_inc(actor->ctx, &finished_actors, pe);
    take_steps(actor, 20);
    for (int pe = 0; pe < n_pes; pe++)
        quiet(actor, pe);
    /* Now and then the last word is a burst of atomics, with no put whose completion covers it. */
    int last = (int)random_below(&actor->random, 2 * (size_t)n_pes);
    if (last < n_pes) {
        for (int burst = 0; burst < 10; burst++)
            add_to_counter(actor, last);
        quiet(actor, last);
    }
    return NULL;
}

static void be_origin(struct actor *actors)
{
    for (int i = 0; i < THREADS; i++) {
        struct actor *actor = &actors[i];
        actor->random.state = random_bits(&own);
        actor->plot = &plots[my_pe * THREADS + i];
        actor->clock = 1;
        actor->ctx = SHMEM_CTX_DEFAULT;
        if (random_below(&own, 3))
            EXPECT(shmem_ctx_create(SHMEM_CTX_SERIALIZED, &actor->ctx) == 0);
        EXPECT(pthread_create(&actor->thread, NULL, act, actor) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_join(actors[i].thread, NULL) == 0);
}

static void be_target(enum role role, long actors)
{
    while (__atomic_load_n(&finished_actors, __ATOMIC_ACQUIRE) < actors) {
        if (role == SLEEPS)
            sleep_microseconds(3000);
        else if (role == WAITS && random_below(&own, 200) == 0)
            shmem_long_wait_until(&finished_actors, SHMEM_CMP_GE, actors);
        else if (role == WAITS)
            shmem_long_test(&finished_actors, SHMEM_CMP_GE, actors);
        expect_some_notice(&own);
    }
}

static void expect_models(const struct actor *actors)
{
    struct report {
        int64_t checksums[THREADS], tallied, locked;
    } sent[MOST_PES] = {0}, received[MOST_PES], found[MOST_PES];
    for (int pe = 0; pe < n_pes; pe++) {
        for (int i = 0; i < THREADS; i++) {
            sent[pe].checksums[i] = checksum(&actors[i].views[pe].model);
            sent[pe].tallied += actors[i].views[pe].tallied;
            sent[pe].locked += actors[i].views[pe].locked;
        }
    }
    shmem_sync_all();
    int64_t tallied = __atomic_load_n(&tally, __ATOMIC_RELAXED);
    int64_t locked = __atomic_load_n(&locked_count, __ATOMIC_RELAXED);
    for (int pe = 0; pe < n_pes; pe++)
        for (int i = 0; i < THREADS; i++)
            found[pe].checksums[i] = checksum(&plots[pe * THREADS + i]);

    shmem_alltoallmem(SHMEM_TEAM_WORLD, received, sent, sizeof *sent);
    for (int pe = 0; pe < n_pes; pe++) {
        if (memcmp(found[pe].checksums, received[pe].checksums, sizeof found->checksums) != 0)
            FAIL("what PE %d has written is not as its models say", pe);
        tallied -= received[pe].tallied;
        locked -= received[pe].locked;
    }
    EXPECT(tallied == 0);
    EXPECT(locked == 0);
}

/* By the library's own means, so that a race detector sees it ordered with the network's writes. */
static void start_afresh(void)
{
    static const struct plot empty;
    for (int i = 0; i < THREADS; i++)
        for (int pe = 0; pe < n_pes; pe++)
            shmem_putmem(&plots[my_pe * THREADS + i], &empty, sizeof empty, pe);
    shmem_int64_atomic_set(&tally, 0, my_pe);
    shmem_int64_atomic_set(&locked_count, 0, my_pe);
    shmem_long_atomic_set(&finished_actors, 0, my_pe);
    shmem_barrier_all();
}

static void play_round(int round)
{
    /* Each role comes round, however few the PEs and rounds are. */
    int sure_origin = (int)random_below(&agreed, (size_t)n_pes), origins = 0;
    enum role mine = ORIGIN;
    for (int pe = 0; pe < n_pes; pe++) {
        enum role role = pe == sure_origin ? ORIGIN
                         : pe == (sure_origin + 1) % n_pes
                             ? (enum role)(round % ROLES)
                             : (enum role)random_below(&agreed, ROLES);
        origins += role == ORIGIN;
        mine = pe == my_pe ? role : mine;
    }
    struct actor *actors = allocate(THREADS, sizeof *actors);
    start_afresh();
    if (mine == ORIGIN)
        be_origin(actors);
    else
        be_target(mine, (long)origins * THREADS);
    expect_models(actors);
    for (int i = 0; i < THREADS && mine == ORIGIN; i++)
        if (actors[i].ctx != SHMEM_CTX_DEFAULT)
            shmem_ctx_destroy(actors[i].ctx);
    free(actors);
}

static void random_operations(void)
{
    _Static_assert(STEPS < 256, "a notice's number is a byte");
    EXPECT(n_pes <= MOST_PES);
    plots = shmem_malloc((size_t)n_pes * THREADS * sizeof *plots);
    EXPECT(plots);
    for (int round = 0; round < rounds; round++)
        play_round(round);
    shmem_free(plots);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(random_operations), END_OF_CASES};
    if (argc > 1)
        rounds = (int)strtol(argv[1], NULL, 10);
    return run_cases(1, argv, SHMEM_THREAD_MULTIPLE, (const struct test_case *[]){cases, NULL});
}
