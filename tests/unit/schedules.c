/* Every schedule, for every size, gives each PE exactly the ordered tree,
 * within the costs that the manual states. */
#include <stdlib.h>

#include "base/message.h"
#include "cunit_tap.h"
#include "exchange/butterfly.h"
#include "random.h"
#include "simulator.h"

enum { EVERY_SIZE_UP_TO = 300, FEW_CELLS = 4 };
static const int large_sizes[] = {511, 513, 1000, 4097, 5461, 12345, 32769, 65535, 65536};
enum { SIZES = EVERY_SIZE_UP_TO - 1 + sizeof large_sizes / sizeof *large_sizes };

static int size_numbered(int i)
{
    return i + 2 <= EVERY_SIZE_UP_TO ? i + 2 : large_sizes[i + 1 - EVERY_SIZE_UP_TO];
}

static symbol *symbols_of_pes(int n)
{
    symbol *values = shmemi_allocate((size_t)n, sizeof *values);
    for (int pe = 0; pe < n; pe++)
        values[pe] = symbol_of_pe(pe);
    return values;
}

/* A channel's round, on values in place. Returns the most foreign mailboxes that a member reads. */
static int run_butterfly(symbol *values, int size)
{
    symbol *posted = shmemi_allocate((size_t)size, sizeof *posted);
    int reads = 0;
    for (int shift = 0; size > 1 << shift; shift += RADIX_BITS) {
        int most_groups = 0;
        for (int me = 0; me < size; me++)
            posted[me] = values[me];
        for (int me = 0; me < size; me++) {
            struct level level = level_of(me, size, shift);
            symbol groups[RADIX] = {0};
            for (int group = 0; group < level.groups; group++)
                groups[group] = posted[partner_in(&level, me, size, group)];
            values[me] = tree(groups, level.groups);
            most_groups = level.groups > most_groups ? level.groups : most_groups;
        }
        reads += most_groups - 1;
    }
    free(posted);
    return reads;
}

static void node_rounds_give_the_tree_and_read_few_mailboxes(void)
{
    for (int i = 0; i < SIZES; i++) {
        int size = size_numbered(i), wrong = 0;
        symbol *values = symbols_of_pes(size), expected = tree(values, size);
        int reads = run_butterfly(values, size);
        for (int me = 0; me < size; me++)
            wrong += values[me] != expected;
        CU_ASSERT_EQUAL(wrong, 0);
        CU_ASSERT(reads <= 7 * ((ceil_log2(size) + 2) / 3));
        free(values);
    }
}

static bool passes(struct experiment experiment, struct costs *costs)
{
    const char *fault = simulate(&experiment, costs);
    if (fault)
        printf("# %d participants: %s\n", experiment.participants, fault);
    return !fault;
}

static void check_reductions(const symbol *inputs, int n, symbol total, int cells, bool in_place)
{
    symbol *expected = shmemi_allocate((size_t)n, sizeof *expected);
    for (int me = 0; me < n; me++)
        expected[me] = total;
    const int log = ceil_log2(n);
    const bool is_power = n == 1 << log;
    struct costs costs;

    CU_ASSERT(passes(
        (struct experiment){n, shmemi_schedule_doubling, inputs, expected, 1, in_place}, &costs));
    CU_ASSERT(costs.rounds <= (is_power ? log : 2 * log));
    CU_ASSERT(costs.messages <= (is_power ? log : 2 * log));
    CU_ASSERT(costs.peers <= (is_power ? log : 2 * log));

    CU_ASSERT(
        passes((struct experiment){n, shmemi_schedule_halving, inputs, expected, cells, in_place},
               &costs));
    CU_ASSERT(costs.rounds <= (is_power ? 2 * log : 4 * log));
    CU_ASSERT(costs.messages <= (is_power ? 2 * log : 3 * log + 8));
    CU_ASSERT(costs.peers <= (is_power ? log : log + 8));
    CU_ASSERT(costs.vectors_sent <= (is_power ? 2 : 2.25));
    free(expected);
}

static void reductions_give_the_tree_on_every_element(void)
{
    for (int i = 0; i < SIZES; i++) {
        int n = size_numbered(i),
            cells = n <= EVERY_SIZE_UP_TO ? 1 << top_bit((uint64_t)n) : FEW_CELLS;
        symbol *inputs = symbols_of_pes(n);
        check_reductions(inputs, n, tree(inputs, n), cells, i % 2);
        if (n <= EVERY_SIZE_UP_TO)
            check_reductions(inputs, n, tree(inputs, n), FEW_CELLS, i % 2 == 0);
        free(inputs);
    }
}

static void plan_inclusive_scan(struct schedule *schedule, int me, int n)
{
    shmemi_schedule_scan(schedule, me, n, true);
}

static void plan_exclusive_scan(struct schedule *schedule, int me, int n)
{
    shmemi_schedule_scan(schedule, me, n, false);
}

static void scans_give_the_tree_of_each_prefix(void)
{
    for (int i = 0; size_numbered(i) < 5000; i++) {
        int n = size_numbered(i);
        symbol *inputs = symbols_of_pes(n),
               *prefixes = shmemi_allocate((size_t)n + 1, sizeof(symbol));
        for (int length = 1; length <= n; length++)
            prefixes[length] = tree(inputs, length);
        for (int variant = 0; variant < 4; variant++) {
            int inclusive = variant % 2;
            struct costs costs;
            CU_ASSERT(
                passes((struct experiment){n, inclusive ? plan_inclusive_scan : plan_exclusive_scan,
                                           inputs, prefixes + inclusive, 1, variant / 2},
                       &costs));
            CU_ASSERT(costs.rounds <= ceil_log2(n) && costs.messages <= ceil_log2(n));
        }
        free(prefixes);
        free(inputs);
    }
}

static void plan_broadcast(struct schedule *schedule, int me, int n)
{
    shmemi_schedule_broadcast(schedule, me, n, n / 3, 2);
}

static void broadcasts_reach_everybody(void)
{
    for (int i = 0; i < SIZES; i++) {
        int n = size_numbered(i);
        symbol *inputs = symbols_of_pes(n), *expected = shmemi_allocate((size_t)n, sizeof(symbol));
        for (int me = 0; me < n; me++)
            expected[me] = inputs[n / 3];
        struct costs costs;
        CU_ASSERT(
            passes((struct experiment){n, plan_broadcast, inputs, expected, 1, true}, &costs));
        CU_ASSERT(costs.rounds <= ceil_log2(n) && costs.vectors_sent <= 2);
        free(expected);
        free(inputs);
    }
}

static void the_largest_job_fits_a_schedule(void)
{
    uint64_t seed = 0;
    for (int trial = 0; trial < 20000; trial++) {
        int n = (1 << 18) + 1 + (int)(random_below(&seed, 1 << 18) >> random_below(&seed, 18));
        int me = (int)(random_below(&seed, (uint64_t)n) >> random_below(&seed, 24));
        struct {
            struct schedule schedule;
            struct step overflow[MOST_STEPS];
        } room;
        shmemi_schedule_halving(&room.schedule, me, n);
        CU_ASSERT(room.schedule.length <= MOST_STEPS);
        shmemi_schedule_doubling(&room.schedule, me, n);
        CU_ASSERT(room.schedule.length <= MOST_STEPS);
    }
}

static void plan_with_operands_swapped(struct schedule *schedule, int me, int n)
{
    shmemi_schedule_doubling(schedule, me, n);
    struct step *last = &schedule->steps[schedule->length - 1];
    *last = (struct step){STEP_FOLD, last->buffer, last->right, last->left, .slice = last->slice};
}

static void plan_with_a_lost_send(struct schedule *schedule, int me, int n)
{
    shmemi_schedule_doubling(schedule, me, n);
    if (me == 1)
        schedule->steps[1] = (struct step){.action = STEP_WAIT};
}

static void the_simulator_sees_wrong_schedules(void)
{
    symbol *inputs = symbols_of_pes(4), total = tree(inputs, 4);
    const symbol expected[] = {total, total, total, total};
    struct costs costs;
    struct experiment experiment = {4, plan_with_operands_swapped, inputs, expected, 1, false};
    CU_ASSERT_PTR_NOT_NULL(simulate(&experiment, &costs));
    experiment.plan = plan_with_a_lost_send;
    CU_ASSERT_PTR_NOT_NULL(simulate(&experiment, &costs));
    free(inputs);
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"the_simulator_sees_wrong_schedules", the_simulator_sees_wrong_schedules},
        {"node_rounds_give_the_tree_and_read_few_mailboxes",
         node_rounds_give_the_tree_and_read_few_mailboxes},
        {"reductions_give_the_tree_on_every_element", reductions_give_the_tree_on_every_element},
        {"scans_give_the_tree_of_each_prefix", scans_give_the_tree_of_each_prefix},
        {"broadcasts_reach_everybody", broadcasts_reach_everybody},
        {"the_largest_job_fits_a_schedule", the_largest_job_fits_a_schedule},
        CU_TEST_INFO_NULL,
    };
    return run_suite("schedules", tests);
}
