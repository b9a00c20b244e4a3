#include "tools/oshdiff/marks.h"

#include <limits.h>
#include <stdlib.h>

#include "tools/oshdiff/text.h"

enum { CALLS_PER_BLOCK = 384, SLOTS = 1 << 14, MAX_BLOCKS = SLOTS / 4 * 3 };

/* Consecutive calls of one team */
struct block {
    uint64_t key; /* 0 if the slot is free */
    int lowest_pe;
    uint64_t other_inputs[CALLS_PER_BLOCK / 64];
};

struct marks {
    int blocks;
    bool has_lost_some;
    struct block slots[SLOTS];
};

struct marks *marks_create(void)
{
    return allocated(calloc(1, sizeof(struct marks)));
}

/* Returns NULL if there is no such block, and none is to be added or can be. */
static struct block *block_of(struct marks *marks, const struct call_id *id, bool add)
{
    /* Rows, columns and nodes share a name, but not their first member. */
    uint64_t key = hash_word(hash_word(team_hash(id), id->start), id->sequence / CALLS_PER_BLOCK);
    size_t slot = key % SLOTS;
    key |= 1;
    while (marks->slots[slot].key != 0 && marks->slots[slot].key != key)
        slot = (slot + 1) % SLOTS;

    struct block *block = &marks->slots[slot];
    if (block->key == key)
        return block;
    if (!add || marks->blocks == MAX_BLOCKS)
        return NULL;
    marks->blocks++;
    *block = (struct block){.key = key, .lowest_pe = INT_MAX};
    return block;
}

void mark_other_input(struct marks *marks, const struct call_id *id)
{
    struct block *block = block_of(marks, id, true);
    unsigned bit = id->sequence % CALLS_PER_BLOCK;
    if (block)
        block->other_inputs[bit / 64] |= UINT64_C(1) << bit % 64;
    else
        marks->has_lost_some = true;
}

enum inputs marked_inputs(struct marks *marks, const struct call_id *id)
{
    const struct block *block = block_of(marks, id, false);
    unsigned bit = id->sequence % CALLS_PER_BLOCK;
    if (!block)
        return marks->has_lost_some && id->size > 1 ? UNKNOWN_INPUTS : SAME_INPUTS;
    return block->other_inputs[bit / 64] >> bit % 64 & 1 ? OTHER_INPUTS : SAME_INPUTS;
}

bool is_lowest_member(struct marks *marks, const struct call_id *id, int pe)
{
    if (has_known_members(id))
        return pe == min_int(id->start, call_member(id, id->size - 1));
    struct block *block = block_of(marks, id, true);
    if (!block) /* to count a call twice is better than to miss it */
        return true;
    block->lowest_pe = min_int(block->lowest_pe, pe);
    return block->lowest_pe == pe;
}
