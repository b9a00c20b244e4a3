#include "routines.h"

#include <string.h>

#include "types.h"

struct group group_of_team(shmem_team_t team)
{
    return (struct group){.team = team,
                          .rank = shmem_team_my_pe(team),
                          .size = shmem_team_n_pes(team),
                          .mode = shmemx_team_get_reduce_mode(team)};
}

struct group group_of_active_set(int start, int log_stride, int size)
{
    struct group group = {SHMEM_TEAM_INVALID,
                          start,
                          log_stride,
                          -1,
                          size,
                          shmemx_team_get_reduce_mode(SHMEM_TEAM_WORLD)};
    for (int rank = 0; rank < size; rank++)
        if (start + (rank << log_stride) == my_pe)
            group.rank = rank;
    return group;
}

struct group world_in_mode(shmemx_reduce_mode_t mode)
{
    EXPECT(shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode) == 0);
    struct group world = group_of_team(SHMEM_TEAM_WORLD);
    EXPECT(world.mode == mode);
    return world;
}

#define INTEGER_ELEMENT(name, type) \
    static const struct element name##_element = {sizeof(type), (type)-1 < 1, NULL};
INTEGER_TYPES(INTEGER_ELEMENT)
static const struct element float_element = {sizeof(float), true, &float_format};
static const struct element double_element = {sizeof(double), true, &double_format};
static const struct element longdouble_element = {sizeof(long double), true, &long_double_format};
static const struct element complexf_element = {2 * sizeof(float), true, &float_format};
static const struct element complexd_element = {2 * sizeof(double), true, &double_format};

/* One pSync for every call, with no barrier between, and a pWrk that is far too small. */
static long sync_array[SHMEM_REDUCE_SYNC_SIZE];
static long double work_array[1];

static void expect_work_arrays_untouched(void)
{
    static const unsigned char zeros[sizeof work_array];
    EXPECT(memcmp((const unsigned char *)work_array, zeros, sizeof zeros) == 0);
    for (size_t i = 0; i < LENGTH(sync_array); i++)
        EXPECT(sync_array[i] == SHMEM_SYNC_VALUE);
}

// clang-format off
#define BITWISE(name, form, FORM) \
    ROUTINE(name, and_##form, AND, FORM) \
    ROUTINE(name, or_##form, OR, FORM) \
    ROUTINE(name, xor_##form, XOR, FORM)
#define ORDERING(name, form, FORM) \
    ROUTINE(name, max_##form, MAX, FORM) ROUTINE(name, min_##form, MIN, FORM)
#define ARITHMETIC(name, form, FORM) \
    ROUTINE(name, sum_##form, SUM, FORM) ROUTINE(name, prod_##form, PROD, FORM)

#define TEAM_BITWISE(name, type) BITWISE(name, reduce, REDUCE)
#define TEAM_ORDERING(name, type) ORDERING(name, reduce, REDUCE)
#define TEAM_ARITHMETIC(name, type) \
    ARITHMETIC(name, reduce, REDUCE) \
    ROUTINE(name, sum_inscan, SUM, INSCAN) ROUTINE(name, sum_exscan, SUM, EXSCAN)
#define SET_BITWISE(name, type) BITWISE(name, to_all, TO_ALL)
#define SET_ORDERING(name, type) ORDERING(name, to_all, TO_ALL)
#define SET_ARITHMETIC(name, type) ARITHMETIC(name, to_all, TO_ALL)

#define TEAM_ROUTINES \
    BITWISE_TYPES(TEAM_BITWISE) RMA_TYPES(TEAM_ORDERING) \
    RMA_TYPES(TEAM_ARITHMETIC) COMPLEX_TYPES(TEAM_ARITHMETIC)
#define SET_ROUTINES \
    ACTIVE_SET_INTEGER_TYPES(SET_BITWISE) ACTIVE_SET_INTEGER_TYPES(SET_ORDERING) \
    ACTIVE_SET_INTEGER_TYPES(SET_ARITHMETIC) REAL_TYPES(SET_ORDERING) \
    REAL_TYPES(SET_ARITHMETIC) COMPLEX_TYPES(SET_ARITHMETIC)

#define ROUTINE(name, suffix, operation, form) \
    static void name##_##suffix(const struct group *group, void *dest, const void *source, \
                                size_t count) \
    { \
        EXPECT(shmem_##name##_##suffix(group->team, dest, source, count) == 0); \
    }
TEAM_ROUTINES
#undef ROUTINE

#define ROUTINE(name, suffix, operation, form) \
    static void name##_##suffix(const struct group *group, void *dest, const void *source, \
                                size_t count) \
    { \
        shmem_##name##_##suffix(dest, source, (int)count, group->start, group->log_stride, \
                                group->size, (void *)work_array, sync_array); \
        expect_work_arrays_untouched(); \
    }
SET_ROUTINES
#undef ROUTINE

#define ROUTINE(name, suffix, operation, form) \
    {"shmem_" #name "_" #suffix, &name##_element, operation, form, name##_##suffix},
const struct routine routines[] = {TEAM_ROUTINES SET_ROUTINES};
// clang-format on
const size_t routine_count = LENGTH(routines);

const struct routine *routine_named(const char *name)
{
    for (size_t i = 0; i < routine_count; i++)
        if (strcmp(routines[i].name, name) == 0)
            return &routines[i];
    FAIL("there is no %s", name);
}

const struct routine *random_routine(struct random *random, bool for_active_set)
{
    bool any_kind = random_bits(random) & 1;
    for (;;) {
        const struct routine *routine = &routines[random_below(random, routine_count)];
        if ((routine->form == TO_ALL) == for_active_set &&
            (any_kind || (routine->element->format && routine->operation == SUM)))
            return routine;
    }
}
