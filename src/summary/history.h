/* What a group of processes has learnt from its earlier sums, so that the next needs one exchange.
 * It changes only how long a sum takes. All zeros is a history of nothing.
 *
 * A failed short cut costs about twice a sum without it, so the next LEAST_PAUSE calls or more take
 * the long way. Among calls of equal cost, that adds about a fifth at worst. Nothing that chooses a
 * path may depend on a part's length, which the other processes do not know. */
#ifndef SUMMARY_HISTORY_H
#define SUMMARY_HISTORY_H

#include "arith/tree.h"
#include "base/common.h"

enum { LEAST_PAUSE = 4, MOST_PAUSE = 64 };

/* A program's dot products and its sums of many fields behave differently, so calls are told apart
 * by the binary logarithm of their number of results. */
enum { CALL_CLASSES = 12 };

static inline size_t call_class(size_t nresults)
{
    return min_size((size_t)top_bit(nresults), CALL_CLASSES - 1);
}

/* Whether to try estimates. It follows from verdicts alone, so it is the same in all processes. */
struct backoff {
    uint8_t pause, calls_to_skip;
};

static inline bool takes_turn_to_estimate(struct backoff *backoff)
{
    if (LIKELY(backoff->calls_to_skip == 0))
        return true;
    backoff->calls_to_skip--;
    return false;
}

/* If some sums are undecided, the estimates have cost an exchange. That was worth it if they spared
 * most sums the long way, and enough of them to outweigh a message's latency. */
static inline void record_verdict(struct backoff *backoff, size_t count, size_t undecided)
{
    enum { LEAST_SPARED = 24 };
    if (LIKELY(undecided == 0) || count - undecided >= max_size(3 * undecided, LEAST_SPARED)) {
        backoff->pause = 0;
        return;
    }
    backoff->pause = (uint8_t)max_int(min_int(2 * backoff->pause, MOST_PAUSE), LEAST_PAUSE);
    backoff->calls_to_skip = backoff->pause;
}

/* Enough for the levels of a multigrid cycle. */
enum { REMEMBERED_PARTS = 16 };

#define UNKNOWN_START UINT64_MAX

/* Bundles get the most rows that calls have needed in this period and the one before. */
enum { ROW_PERIOD = 64 };

struct row_history {
    uint8_t most, most_in_period; /* 0 before the first call */
    uint8_t calls_in_period;
};

/* Where this process's parts of ordered sums have started. */
struct part_history {
    struct {
        uint64_t start, count;
    } parts[REMEMBERED_PARTS];
    uint8_t successors[REMEMBERED_PARTS]; /* the part that came next, last time */
    uint8_t nparts, latest, oldest;       /* a new part replaces the oldest */

    /* These are the same in all processes. */
    uint8_t calls_to_skip; /* how many more must be guessed rightly before a guess is relied on */
    struct row_history rows[CALL_CLASSES];
};

struct sum_history {
    struct part_history ordered;
    struct backoff exact[CALL_CLASSES], elementwise[CALL_CLASSES];
};

static inline bool relies_on_guess(const struct part_history *history)
{
    return history->nparts > 0 && history->calls_to_skip == 0;
}

/* Where a part of this length probably starts, or UNKNOWN_START. */
uint64_t shmemi_guess_start(const struct part_history *history, uint64_t count);
/* was_misguessed is the verdict: whether any process's guess was wrong. */
void shmemi_record_part(struct part_history *history, uint64_t start, uint64_t count,
                        bool was_misguessed);

static inline size_t rows_to_send(const struct row_history *history)
{
    return history->most ? history->most : TREE_MAX_SUBTREES;
}

static inline void record_rows(struct row_history *history, size_t needed)
{
    history->most_in_period = (uint8_t)max_size(max_size(needed, 1), history->most_in_period);
    history->most = (uint8_t)max_size(history->most, history->most_in_period);
    if (++history->calls_in_period == ROW_PERIOD)
        *history = (struct row_history){.most = history->most_in_period};
}

#endif
