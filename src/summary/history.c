#include "summary/history.h"

/* Two cuts may give this process the same length at different places. The order in which they came
 * before then tells which is due. */
uint64_t shmemi_guess_start(const struct part_history *history, uint64_t count)
{
    const size_t expected = history->successors[history->latest];
    if (LIKELY(history->parts[expected].count == count))
        return history->parts[expected].start;
    if (history->parts[history->latest].count == count)
        return history->parts[history->latest].start;
    for (size_t i = 0; i < history->nparts; i++)
        if (history->parts[i].count == count)
            return history->parts[i].start;
    return count == 0 ? 0 : UNKNOWN_START;
}

static bool is_part(const struct part_history *history, size_t index, uint64_t start,
                    uint64_t count)
{
    return history->parts[index].start == start && history->parts[index].count == count;
}

static uint8_t find_or_add(struct part_history *history, uint64_t start, uint64_t count)
{
    for (uint8_t i = 0; i < history->nparts; i++)
        if (is_part(history, i, start, count))
            return i;
    const uint8_t index = history->oldest;
    history->oldest = (index + 1) % REMEMBERED_PARTS;
    history->nparts = (uint8_t)max_int(history->nparts, index + 1);
    history->parts[index].start = start;
    history->parts[index].count = count;
    history->successors[index] = index;
    return index;
}

void shmemi_record_part(struct part_history *history, uint64_t start, uint64_t count,
                        bool was_misguessed)
{
    const bool is_first = history->nparts == 0;
    if (was_misguessed && !is_first)
        history->calls_to_skip = LEAST_PAUSE;
    else if (history->calls_to_skip > 0)
        history->calls_to_skip--;

    uint8_t index = history->successors[history->latest];
    if (UNLIKELY(is_first || !is_part(history, index, start, count))) {
        index = find_or_add(history, start, count);
        history->successors[history->latest] = index;
    }
    history->latest = index;
}
