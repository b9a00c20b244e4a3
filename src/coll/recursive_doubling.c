/* Recursive doubling: leaders at distances 1, 2, 4... swap their sums and add them.
 *
 * For short vectors between leaders. The usual cure for other numbers than powers of two, folding
 * the odd ones in first, would leave the tree. Here a short right subtree joins when its turn
 * comes.
 *
 * Cost for n leaders, with L = log2 n rounded up: L rounds, and each sends L vectors. Unless n is a
 * power of two, up to twice that. */
#include "coll/schedule.h"

/* Those who have the right subtree's sum pass it on, which doubles their number each time. */
static void spread_right_sum(struct schedule *schedule, int me, int position, int served, int half)
{
    for (bool has_arrived = false; served < half; served *= 2) {
        if (position >= served && position < 2 * served) {
            plan_receive(schedule, me - served, INCOMING, WHOLE_VECTOR);
        } else if (position < served && position + served < half) {
            if (!has_arrived)
                plan_wait(schedule);
            has_arrived = true;
            plan_send(schedule, me + served, INCOMING, WHOLE_VECTOR);
        }
    }
}

/* Joins a full left subtree of half leaders with a right one of right <= half. Each on the right
 * serves at most two on the left. */
static void join_subtrees(struct schedule *schedule, int me, int first, int half, int right,
                          enum buffer value)
{
    int position = me - first, served = min_int(2 * right, half);
    if (position >= half) {
        plan_receive(schedule, me - half, INCOMING, WHOLE_VECTOR);
        for (int left = position - half; left < served; left += right)
            plan_send(schedule, first + left, value, WHOLE_VECTOR);
        plan_fold(schedule, RESULT, INCOMING, value, WHOLE_VECTOR);
        return;
    }
    if (position < served)
        plan_receive(schedule, first + half + position % right, INCOMING, WHOLE_VECTOR);
    if (position < right)
        plan_send(schedule, me + half, value, WHOLE_VECTOR);
    spread_right_sum(schedule, me, position, served, half);
    plan_fold(schedule, RESULT, value, INCOMING, WHOLE_VECTOR);
}

void shmemi_schedule_doubling(struct schedule *schedule, int me, int n)
{
    enum buffer value = SOURCE;
    schedule->length = 0;
    for (schedule->level = 0; 1 << schedule->level < n; schedule->level++) {
        int half = 1 << schedule->level;
        int first = me & -(2 * half), right = min_int(half, n - first - half);
        if (right > 0) {
            join_subtrees(schedule, me, first, half, right, value);
            value = RESULT;
        }
    }
}
