/* The heap's allocator against a map of which units are in use, and the table of handles. */
#include "memory/allocator.h"

#include <string.h>

#include "base/handle.h"
#include "cunit_tap.h"
#include "random.h"

enum { UNITS = 2048, CAPACITY = UNITS * ALLOCATION_UNIT, SLOTS = 96 };

struct model {
    bool is_used[UNITS];
    struct {
        size_t offset, bytes; /* bytes is 0 for an empty slot */
    } blocks[SLOTS];
};

static bool is_clear(const struct model *model, size_t offset, size_t bytes)
{
    if (offset + bytes > CAPACITY)
        return false;
    for (size_t at = offset; at < offset + bytes; at += ALLOCATION_UNIT)
        if (model->is_used[at / ALLOCATION_UNIT])
            return false;
    return true;
}

static void mark(struct model *model, int slot, bool is_used)
{
    size_t units = round_up(model->blocks[slot].bytes, ALLOCATION_UNIT) / ALLOCATION_UNIT;
    memset(&model->is_used[model->blocks[slot].offset / ALLOCATION_UNIT], is_used, units);
}

static bool has_room(const struct model *model, size_t bytes, size_t alignment)
{
    for (size_t offset = 0; offset < CAPACITY; offset += max_size(alignment, ALLOCATION_UNIT))
        if (is_clear(model, offset, bytes))
            return true;
    return false;
}

static void take(struct allocator *allocator, struct model *model, int slot, size_t bytes,
                 size_t alignment)
{
    size_t offset = shmemi_allocator_take(allocator, bytes, alignment);
    if (offset == NO_OFFSET) {
        CU_ASSERT_FALSE(has_room(model, bytes, alignment));
        return;
    }
    CU_ASSERT_FATAL(offset % alignment == 0 && is_clear(model, offset, bytes));
    model->blocks[slot].offset = offset;
    model->blocks[slot].bytes = bytes;
    mark(model, slot, true);
}

static void change(struct allocator *allocator, struct model *model, int slot, size_t bytes)
{
    size_t offset = model->blocks[slot].offset;
    CU_ASSERT_EQUAL(shmemi_allocator_size(allocator, offset),
                    round_up(model->blocks[slot].bytes, ALLOCATION_UNIT));
    mark(model, slot, false);
    if (bytes == 0) {
        shmemi_allocator_give(allocator, offset);
        CU_ASSERT_EQUAL(shmemi_allocator_size(allocator, offset), 0);
        model->blocks[slot].bytes = 0;
    } else {
        bool fits = is_clear(model, offset, bytes);
        CU_ASSERT_EQUAL(shmemi_allocator_resize(allocator, offset, bytes), fits);
        model->blocks[slot].bytes = fits ? bytes : model->blocks[slot].bytes;
    }
    mark(model, slot, true);
}

static void blocks_never_overlap_and_fail_only_without_room(void)
{
    static struct model model;
    struct allocator allocator;
    uint64_t seed = 0;
    shmemi_allocator_start(&allocator, CAPACITY);
    for (int step = 0; step < 30000; step++) {
        int slot = (int)random_below(&seed, SLOTS);
        size_t bytes = 1 + random_below(&seed, (size_t)1 << random_below(&seed, 17));
        if (model.blocks[slot].bytes)
            change(&allocator, &model, slot, random_below(&seed, 3) ? 0 : bytes);
        else
            take(&allocator, &model, slot, bytes, (size_t)1 << random_below(&seed, 14));
    }
    for (int slot = 0; slot < SLOTS; slot++)
        if (model.blocks[slot].bytes)
            change(&allocator, &model, slot, 0);
    CU_ASSERT_EQUAL(shmemi_allocator_take(&allocator, CAPACITY, 1), 0);
    shmemi_allocator_stop(&allocator);
}

static void absurd_requests_fail(void)
{
    struct allocator allocator;
    shmemi_allocator_start(&allocator, CAPACITY);
    CU_ASSERT_EQUAL(shmemi_allocator_take(&allocator, SIZE_MAX, 1), NO_OFFSET);
    CU_ASSERT_EQUAL(shmemi_allocator_take(&allocator, CAPACITY + 1, 1), NO_OFFSET);
    CU_ASSERT_EQUAL(shmemi_allocator_take(&allocator, 200, 1), 0);
    CU_ASSERT_EQUAL(shmemi_allocator_take(&allocator, 1, (size_t)1 << 63), NO_OFFSET);
    CU_ASSERT_FALSE(shmemi_allocator_resize(&allocator, 0, SIZE_MAX));
    CU_ASSERT_EQUAL(shmemi_allocator_size(&allocator, ALLOCATION_UNIT), 0);
    shmemi_allocator_stop(&allocator);
    shmemi_allocator_start(&allocator, 0);
    CU_ASSERT_EQUAL(shmemi_allocator_take(&allocator, 1, 1), NO_OFFSET);
    shmemi_allocator_stop(&allocator);
}

static void a_removed_handle_stays_dead_when_its_slot_is_reused(void)
{
    enum { OBJECTS = 1000 };
    static struct handle_table table = {.lock = PTHREAD_MUTEX_INITIALIZER};
    static uintptr_t old[OBJECTS], new[OBJECTS];
    for (int i = 0; i < OBJECTS; i++)
        old[i] = shmemi_handle_add(&table, &old[i]);
    for (int i = 0; i < OBJECTS; i += 2) {
        shmemi_handle_remove(&table, old[i]);
        new[i] = shmemi_handle_add(&table, &new[i]);
    }
    for (int i = 0; i < OBJECTS; i++) {
        CU_ASSERT_PTR_EQUAL(shmemi_handle_find(&table, old[i]), i % 2 ? &old[i] : NULL);
        CU_ASSERT_PTR_EQUAL(shmemi_handle_find(&table, new[i]), i % 2 ? NULL : &new[i]);
    }
    CU_ASSERT_EQUAL(table.count, OBJECTS);
    CU_ASSERT_PTR_NULL(shmemi_handle_find(&table, 5));
    CU_ASSERT_PTR_NULL(shmemi_handle_find(&table, UINTPTR_MAX));
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"blocks_never_overlap_and_fail_only_without_room",
         blocks_never_overlap_and_fail_only_without_room},
        {"absurd_requests_fail", absurd_requests_fail},
        {"a_removed_handle_stays_dead_when_its_slot_is_reused",
         a_removed_handle_stays_dead_when_its_slot_is_reused},
        CU_TEST_INFO_NULL,
    };
    return run_suite("allocator", tests);
}
