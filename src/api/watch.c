/* Waiting for, and testing, variables that other PEs write. */
#include "api/check.h"
#include "arith/elements.h"

static bool is_signed(enum elem_type type)
{
    return elem_class_of(type) == CLASS_SIGNED;
}

/* Widens as C's conversion to uint64_t does. Acquires, so that data sent before the value is seen.
 */
static inline uint64_t load(routine_t routine, const void *values, size_t index)
{
    if (routine->size == 8)
        return __atomic_load_n((const uint64_t *)values + index, __ATOMIC_ACQUIRE);
    if (routine->size == 4) {
        uint32_t value = __atomic_load_n((const uint32_t *)values + index, __ATOMIC_ACQUIRE);
        return is_signed(routine->type) ? (uint64_t)(int32_t)value : value;
    }
    uint16_t value = __atomic_load_n((const uint16_t *)values + index, __ATOMIC_ACQUIRE);
    return is_signed(routine->type) ? (uint64_t)(int16_t)value : value;
}

static inline bool holds(routine_t routine, uint64_t value, int cmp, uint64_t bound)
{
    bool is_less = is_signed(routine->type) ? (int64_t)value < (int64_t)bound : value < bound;
    switch (cmp) {
    case SHMEM_CMP_EQ:
        return value == bound;
    case SHMEM_CMP_NE:
        return value != bound;
    case SHMEM_CMP_GT:
        return !is_less && value != bound;
    case SHMEM_CMP_GE:
        return !is_less;
    case SHMEM_CMP_LT:
        return is_less;
    default:
        return is_less || value == bound;
    }
}

static void check_watch(routine_t routine, const void *ivars, size_t nelems, int cmp,
                        const char *argument)
{
    enter(routine);
    if (cmp < SHMEM_CMP_EQ || cmp > SHMEM_CMP_LE)
        shmemi_fail("cmp is %d: use one of the SHMEM_CMP_ constants", cmp);
    size_t bytes = check_bytes(nelems, routine->size, "nelems");
    if (bytes) {
        check_target(ivars, bytes, shmemi_job.pe, argument);
        check_atomic_target(ivars, routine->size, shmemi_job.pe, argument);
    }
}

uint64_t shmemi_api_wait_until(routine_t routine, const void *ivar, int cmp, uint64_t cmp_value)
{
    check_watch(routine, ivar, 1, cmp, "ivar");
    for (struct waiter waiter = {0};; rma_pause(&waiter)) {
        uint64_t value = load(routine, ivar, 0);
        if (holds(routine, value, cmp, cmp_value))
            return value;
    }
}

int shmemi_api_test(routine_t routine, const void *ivar, int cmp, uint64_t cmp_value)
{
    check_watch(routine, ivar, 1, cmp, "ivar");
    if (holds(routine, load(routine, ivar, 0), cmp, cmp_value))
        return 1;
    rma_after_failed_test();
    return 0;
}

static bool is_watched(const struct watch *watch, size_t i)
{
    return !watch->status || !watch->status[i];
}

static bool is_satisfied(routine_t routine, const struct watch *watch, size_t i)
{
    return holds(routine, load(routine, watch->ivars, i), watch->cmp,
                 load(routine, watch->cmp_values, watch->is_vector ? i : 0));
}

static void check_set(routine_t routine, const struct watch *watch)
{
    check_watch(routine, watch->ivars, watch->nelems, watch->cmp, "ivars");
    if (watch->nelems)
        check_not_null(watch->cmp_values, "cmp_values");
}

/* Returns whether to look again. */
static bool persists(const struct watch *watch, struct waiter *waiter)
{
    if (watch->waits)
        rma_pause(waiter);
    else
        rma_after_failed_test();
    return watch->waits;
}

int shmemi_api_watch_all(routine_t routine, const struct watch *watch)
{
    struct waiter waiter = {0};
    check_set(routine, watch);
    for (size_t i = 0; i < watch->nelems; i++)
        while (is_watched(watch, i) && !is_satisfied(routine, watch, i))
            if (!persists(watch, &waiter))
                return 0;
    return 1;
}

/* Finds up to most satisfied variables, looking from first on and round again. */
static size_t find(routine_t routine, const struct watch *watch, size_t first, size_t *indices,
                   size_t most)
{
    for (struct waiter waiter = {0};;) {
        size_t found = 0;
        bool has_any = false;
        for (size_t turn = 0, i = first; turn < watch->nelems && found < most; turn++) {
            has_any |= is_watched(watch, i);
            if (is_watched(watch, i) && is_satisfied(routine, watch, i))
                indices[found++] = i;
            i = i + 1 < watch->nelems ? i + 1 : 0;
        }
        if (found || !has_any || !persists(watch, &waiter))
            return found;
    }
}

/* The start varies, so that every variable that stays satisfied is returned in the end. */
size_t shmemi_api_watch_any(routine_t routine, const struct watch *watch)
{
    static THREAD_LOCAL uint64_t calls;
    size_t index = SIZE_MAX;
    check_set(routine, watch);
    find(routine, watch, hash_word(0, calls++) % max_size(watch->nelems, 1), &index, 1);
    return index;
}

size_t shmemi_api_watch_some(routine_t routine, const struct watch *watch, size_t *indices)
{
    check_set(routine, watch);
    if (watch->nelems)
        check_not_null(indices, "indices");
    return find(routine, watch, 0, indices, SIZE_MAX);
}
