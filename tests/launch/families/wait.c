/* The wait and test routines. */
#include "cases.h"
#include "support/types.h"

enum { MAX_WATCHED = 5 };

/* A random question, with the answer that plain comparisons give. */
struct question {
    size_t count;
    int cmp;
    int mask[MAX_WATCHED];
    const int *status;
    bool holds[MAX_WATCHED]; /* watched, and satisfies the comparison */
    size_t watched, satisfied;
};

static struct question random_question(void)
{
    static const int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                                      SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};
    struct question q = {.count = random_below(&own, MAX_WATCHED + 1),
                         .cmp = comparisons[random_below(&own, LENGTH(comparisons))]};
    for (size_t i = 0; i < MAX_WATCHED; i++)
        q.mask[i] = random_below(&own, 3) ? 0 : -7;
    return q;
}

static bool compares(int cmp, bool is_less, bool is_equal)
{
    switch (cmp) {
    case SHMEM_CMP_EQ:
        return is_equal;
    case SHMEM_CMP_NE:
        return !is_equal;
    case SHMEM_CMP_GT:
        return !is_less && !is_equal;
    case SHMEM_CMP_GE:
        return !is_less;
    case SHMEM_CMP_LT:
        return is_less;
    default:
        return is_less || is_equal;
    }
}

static void note(struct question *q, size_t i, bool is_less, bool is_equal)
{
    bool is_watched = !q->status || !q->status[i];
    q->holds[i] = is_watched && compares(q->cmp, is_less, is_equal);
    q->watched += is_watched;
    q->satisfied += q->holds[i];
}

static void expect_any(const struct question *q, size_t index)
{
    EXPECT(q->satisfied ? index < q->count && q->holds[index] : index == SIZE_MAX);
}

static void expect_some(const struct question *q, size_t found, const size_t *indices)
{
    EXPECT(found == q->satisfied);
    unsigned seen = 0;
    for (size_t i = 0; i < found; i++) {
        EXPECT(indices[i] < q->count && q->holds[indices[i]] && !(seen >> indices[i] & 1));
        seen |= 1U << indices[i];
    }
}

/* Waits are made only where they must return at once. */
#define ASK(name, form, value)                                                                     \
    do {                                                                                           \
        size_t indices[MAX_WATCHED];                                                               \
        EXPECT(shmem_##name##_test_all##form(ivars, q.count, q.status, q.cmp, value) ==            \
               (q.satisfied == q.watched));                                                        \
        expect_any(&q, shmem_##name##_test_any##form(ivars, q.count, q.status, q.cmp, value));     \
        expect_some(                                                                               \
            &q, shmem_##name##_test_some##form(ivars, q.count, indices, q.status, q.cmp, value),   \
            indices);                                                                              \
        if (q.satisfied == q.watched)                                                              \
            shmem_##name##_wait_until_all##form(ivars, q.count, q.status, q.cmp, value);           \
        if (q.watched && !q.satisfied)                                                             \
            break;                                                                                 \
        expect_any(&q,                                                                             \
                   shmem_##name##_wait_until_any##form(ivars, q.count, q.status, q.cmp, value));   \
        expect_some(                                                                               \
            &q,                                                                                    \
            shmem_##name##_wait_until_some##form(ivars, q.count, indices, q.status, q.cmp, value), \
            indices);                                                                              \
    } while (0)

/* Near zero, where signed and unsigned order differ, and sometimes apart only in high bits. */
#define RANDOM_VALUE(type) \
    (type)(random_below(&own, 3) - 1 + (random_below(&own, 4) ? 0 : 1ULL << (8 * sizeof(type) - 2)))

#define ARRAY_FORMS(name, type)                                       \
    static void arrays_of_##name(void)                                \
    {                                                                 \
        static type ivars[MAX_WATCHED];                               \
        type values[MAX_WATCHED] = {RANDOM_VALUE(type)};              \
        struct question q = random_question();                        \
        bool is_vector = random_below(&own, 2);                       \
        q.status = random_below(&own, 2) ? q.mask : NULL;             \
        for (size_t i = 0; i < q.count; i++) {                        \
            ivars[i] = RANDOM_VALUE(type);                            \
            values[i] = is_vector ? RANDOM_VALUE(type) : values[0];   \
            note(&q, i, ivars[i] < values[i], ivars[i] == values[i]); \
        }                                                             \
        if (is_vector)                                                \
            ASK(name, _vector, values);                               \
        else                                                          \
            ASK(name, , values[0]);                                   \
    }

#define SINGLE_FORMS(name, type)                                         \
    static void single_##name(void)                                      \
    {                                                                    \
        static type ivars[2];                                            \
        type value = RANDOM_VALUE(type);                                 \
        ivars[0] = RANDOM_VALUE(type);                                   \
        ivars[1] = RANDOM_VALUE(type);                                   \
        int cmp = random_question().cmp;                                 \
        bool holds = compares(cmp, ivars[0] < value, ivars[0] == value); \
        EXPECT(shmem_##name##_test(ivars, cmp, value) == holds);         \
        if (holds)                                                       \
            shmem_##name##_wait_until(ivars, cmp, value);                \
    }
#define WATCHED_TYPES(X) ATOMIC_TYPES(X) X(short, short) X(ushort, unsigned short)

WATCHED_TYPES(ARRAY_FORMS)
WATCHED_TYPES(SINGLE_FORMS)

static void every_comparison_of_every_type(void)
{
#define ARRAY_ROW(name, type) arrays_of_##name,
#define SINGLE_ROW(name, type) single_##name,
    static void (*const checks[])(void) = {WATCHED_TYPES(ARRAY_ROW) WATCHED_TYPES(SINGLE_ROW)};
    for (size_t i = 0; i < LENGTH(checks); i++)
        for (int round = 0; round < 400; round++)
            checks[i]();
}

static void repeated_tests_find_each_satisfied_variable(void)
{
    static int ivars[MAX_WATCHED];
    unsigned seen = 0;
    for (int i = 0; i < 1000; i++)
        seen |= 1U << shmem_int_test_any(ivars, MAX_WATCHED, NULL, SHMEM_CMP_EQ, 0);
    EXPECT(seen == (1U << MAX_WATCHED) - 1);
}

static void wait_in_one_way(int way, long *ivars, long value)
{
    const long values[] = {value, value};
    const int skip_first[] = {1, 0};
    size_t indices[2];
    switch (way) {
    case 0:
        shmem_wait_until(&ivars[1], SHMEM_CMP_EQ, value);
        break;
    case 1:
        shmem_long_wait(&ivars[1], value - 1);
        break;
    case 2:
        shmem_wait(&ivars[1], value - 1);
        break;
    case 3:
        shmem_wait_until_all(ivars, 2, skip_first, SHMEM_CMP_GE, value);
        break;
    case 4:
        shmem_wait_until_all_vector(ivars, 2, skip_first, SHMEM_CMP_GE, values);
        break;
    case 5:
        EXPECT(shmem_wait_until_any(ivars, 2, NULL, SHMEM_CMP_GE, value) == 1);
        break;
    case 6:
        EXPECT(shmem_wait_until_any_vector(ivars, 2, NULL, SHMEM_CMP_GE, values) == 1);
        break;
    case 7:
        EXPECT(shmem_wait_until_some(ivars, 2, indices, NULL, SHMEM_CMP_GE, value) == 1);
        break;
    case 8:
        EXPECT(shmem_wait_until_some_vector(ivars, 2, indices, NULL, SHMEM_CMP_GE, values) == 1);
        break;
    default:
        while (!shmem_test(&ivars[1], SHMEM_CMP_EQ, value))
            continue;
    }
}

/* The writer is late, so that the waiter has gone to sleep if it ever does. */
static void waits_last_until_a_remote_write(void)
{
    enum { WAYS = 10 };
    long *ivars = allocate_symmetric(2, sizeof *ivars);
    for (long round = 1; round <= 2 * WAYS; round++) {
        if (my_pe == 0)
            sleep_microseconds(2000);
        for (int pe = 0; my_pe == 0 && pe < n_pes; pe++) {
            long *direct = shmem_ptr(&ivars[1], pe);
            if (round <= WAYS)
                shmem_long_atomic_inc(&ivars[1], pe);
            else if (direct && round % 2)
                __atomic_store_n(direct, round, __ATOMIC_RELEASE);
            else
                shmem_long_p(&ivars[1], round, pe);
        }
        wait_in_one_way((int)(round % WAYS), ivars, round);
        EXPECT(ivars[1] == round);
        shmem_barrier_all();
    }
    shmem_free(ivars);
}

const struct test_case wait_cases[] = {
    CASE(every_comparison_of_every_type),
    CASE(repeated_tests_find_each_satisfied_variable),
    CASE(waits_last_until_a_remote_write),
    END_OF_CASES,
};
