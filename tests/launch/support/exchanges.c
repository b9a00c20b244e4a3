#include "exchanges.h"

#include <string.h>

#include "types.h"

enum { MAX_STRIDE = 3 };

struct exchange {
    const struct exchange_family *family;
    enum pattern pattern;
    const struct group *group;
    uint64_t seed;
    void *dest, *source;
    size_t count;
    int root;
    ptrdiff_t dest_stride, source_stride;
};

static const char *const pattern_names[PATTERNS] = {"broadcast", "collect", "fcollect", "alltoall",
                                                    "alltoalls"};
static long sync_array[SHMEM_SYNC_SIZE];

#define TEAM_FAMILY(function, prefix, suffix)                                              \
    static int function(const struct exchange *e)                                          \
    {                                                                                      \
        shmem_team_t team = e->group->team;                                                \
        switch (e->pattern) {                                                              \
        case BROADCAST:                                                                    \
            return prefix##broadcast##suffix(team, e->dest, e->source, e->count, e->root); \
        case COLLECT:                                                                      \
            return prefix##collect##suffix(team, e->dest, e->source, e->count);            \
        case FCOLLECT:                                                                     \
            return prefix##fcollect##suffix(team, e->dest, e->source, e->count);           \
        case ALLTOALL:                                                                     \
            return prefix##alltoall##suffix(team, e->dest, e->source, e->count);           \
        default:                                                                           \
            return prefix##alltoalls##suffix(team, e->dest, e->source, e->dest_stride,     \
                                             e->source_stride, e->count);                  \
        }                                                                                  \
    }
#define TYPED_FAMILY(name, type) TEAM_FAMILY(exchange_##name, shmem_##name##_, )
RMA_TYPES(TYPED_FAMILY)
TEAM_FAMILY(exchange_bytes, shmem_, mem)

#define ACTIVE_SET(e) (e)->group->start, (e)->group->log_stride, (e)->group->size, sync_array
#define SET_FAMILY(bits)                                                                          \
    static int exchange_##bits(const struct exchange *e)                                          \
    {                                                                                             \
        if (e->pattern == BROADCAST)                                                              \
            shmem_broadcast##bits(e->dest, e->source, e->count, e->root, ACTIVE_SET(e));          \
        else if (e->pattern == COLLECT)                                                           \
            shmem_collect##bits(e->dest, e->source, e->count, ACTIVE_SET(e));                     \
        else if (e->pattern == FCOLLECT)                                                          \
            shmem_fcollect##bits(e->dest, e->source, e->count, ACTIVE_SET(e));                    \
        else if (e->pattern == ALLTOALL)                                                          \
            shmem_alltoall##bits(e->dest, e->source, e->count, ACTIVE_SET(e));                    \
        else                                                                                      \
            shmem_alltoalls##bits(e->dest, e->source, e->dest_stride, e->source_stride, e->count, \
                                  ACTIVE_SET(e));                                                 \
        return 0;                                                                                 \
    }
SET_FAMILY(32)
SET_FAMILY(64)

#define TYPED_ROW(name, type) {#name, sizeof(type), false, exchange_##name},
const struct exchange_family exchange_families[] = {{"mem", 1, false, exchange_bytes},
                                                    {"32", 4, true, exchange_32},
                                                    {"64", 8, true, exchange_64},
                                                    RMA_TYPES(TYPED_ROW)};
const size_t exchange_family_count = LENGTH(exchange_families);

const struct exchange_family *random_exchange_family(struct random *random, bool for_active_set)
{
    for (;;) {
        size_t index = random_below(random, exchange_family_count);
        if (exchange_families[index].for_active_set == for_active_set)
            return &exchange_families[index];
    }
}

/* Generates what member `from` has for member `to`, and writes it or compares it. */
static bool visit_block(const struct exchange *e, char *block, size_t count, ptrdiff_t stride,
                        int from, int to, bool writes)
{
    int ends[] = {from, e->pattern >= ALLTOALL ? to : 0};
    struct random random = {hash_bytes(e->seed, ends, sizeof ends)};
    size_t size = e->family->element_size;
    size_t total = count * size;
    char piece[4096];
    for (size_t done = 0; done < total; done += sizeof piece) {
        size_t bytes = total - done < sizeof piece ? total - done : sizeof piece;
        size_t run = stride == 1 ? bytes : size;
        random_bytes(&random, piece, bytes);
        for (size_t i = 0; i < bytes; i += run) {
            char *place = block + (done + i) * (size_t)stride;
            if (writes)
                memcpy(place, piece + i, run);
            else if (memcmp(place, piece + i, run) != 0 ||
                     !is_poison(place + run, (size_t)(stride - 1) * size))
                return false;
        }
    }
    return true;
}

static size_t count_of_member(const struct exchange *e, size_t count, int rank)
{
    struct random random = {hash_bytes(e->seed, &rank, sizeof rank)};
    if (e->pattern != COLLECT)
        return count;
    return random_below(&random, 4) ? random_below(&random, count + 1) : 0;
}

static void expect_received(const struct exchange *e, size_t count, size_t dest_bytes)
{
    const struct group *group = e->group;
    bool is_broadcast = e->pattern == BROADCAST;
    char *block = e->dest;
    if (is_broadcast && e->family->for_active_set && group->rank == e->root &&
        e->dest != e->source) {
        EXPECT(is_poison(e->dest, dest_bytes));
        return;
    }
    for (int from = 0; from < group->size; from++) {
        size_t elements = count_of_member(e, count, from);
        if (is_broadcast && from != e->root)
            continue;
        if (!visit_block(e, block, elements, e->dest_stride, from, group->rank, false))
            FAIL("%s (%s) of %zu: member %d of %d has a wrong block from %d",
                 pattern_names[e->pattern], e->family->name, count, group->rank, group->size, from);
        block += elements * (size_t)e->dest_stride * e->family->element_size;
    }
    EXPECT(is_poison(block, dest_bytes - (size_t)(block - (char *)e->dest)));
}

void check_exchange(const struct exchange_family *family, enum pattern pattern,
                    const struct group *group, size_t count, uint64_t seed)
{
    struct random choices = {seed};
    struct exchange e = {family, pattern, group, seed, .dest_stride = 1, .source_stride = 1};
    e.root = (int)random_below(&choices, (size_t)group->size);
    if (pattern == ALLTOALLS) {
        e.dest_stride += (ptrdiff_t)random_below(&choices, MAX_STRIDE);
        e.source_stride += (ptrdiff_t)random_below(&choices, MAX_STRIDE);
    }
    size_t size = family->element_size;
    size_t blocks_out = pattern >= ALLTOALL ? (size_t)group->size : 1;
    size_t blocks_in = pattern == BROADCAST ? 1 : (size_t)group->size;
    size_t limit = MAX_BUFFER_BYTES / size / blocks_in / (pattern == ALLTOALLS ? MAX_STRIDE : 1);
    count = count < limit ? count : limit;
    e.count = count_of_member(&e, count, group->rank);

    struct placement placement = arrange_at_random(&choices, group->rank, group->size);
    size_t block_bytes = e.count * size * (size_t)e.source_stride;
    size_t dest_bytes = blocks_in * count * size * (size_t)e.dest_stride;
    e.source = take_buffer(&placement, SOURCE, size, blocks_out * block_bytes);
    e.dest = pattern == BROADCAST && placement.in_place
                 ? e.source
                 : take_buffer(&placement, DEST, size, dest_bytes);
    for (size_t to = 0; to < blocks_out; to++)
        visit_block(&e, (char *)e.source + to * block_bytes, e.count, e.source_stride, group->rank,
                    (int)to, true);

    EXPECT(family->call(&e) == 0);

    if (e.source != e.dest)
        memset(e.source, 0, blocks_out * block_bytes); /* no peer may still be reading it */
    expect_received(&e, count, dest_bytes);
    expect_guards(e.dest, dest_bytes);
    for (size_t i = 0; i < LENGTH(sync_array); i++)
        EXPECT(sync_array[i] == SHMEM_SYNC_VALUE);
}
