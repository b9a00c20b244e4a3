#include "coll/tuning.h"

#include <stdio.h>
#include <strings.h>

#include "base/settings.h"

bool shmemi_is_tuning;
static enum algorithm forced_algorithm;

static const char *const names[ALGORITHM_COUNT] = {
    [NO_ALGORITHM] = "auto",
    [HIERARCHICAL] = "hierarchical",
    [SUBTREES] = "subtrees",
    [GATHER] = "gather",
    [FLAT] = "flat",
    [BUTTERFLY] = "butterfly",
    [DIRECT] = "direct",
    [REDUCE_SCATTER] = "reduce-scatter",
    [RECURSIVE_DOUBLING] = "recursive-doubling",
    [RECURSIVE_HALVING] = "recursive-halving",
    [BINARY_TREE] = "binary-tree",
    [FOUR_ARY_TREE] = "4-ary-tree",
    [PAIRWISE] = "pairwise",
    [BRUCK] = "bruck",
    [ESTIMATES] = "estimates",
    [FIXED_POINT] = "fixed-point",
};

static const char *const pattern_names[] = {
    [BARRIER] = "barrier",     [ALLREDUCE] = "allreduce", [SCAN] = "scan",
    [BROADCAST] = "broadcast", [COLLECT] = "allgather",   [ALLTOALL] = "alltoall",
};

const char *shmemi_algorithm_name(enum algorithm algorithm)
{
    return names[algorithm];
}

void shmemi_tuning_start(void)
{
    const char *forced = shmemi_settings[VAR_ALGORITHM].text;
    forced_algorithm = NO_ALGORITHM;
    for (int algorithm = 0; forced && algorithm < ALGORITHM_COUNT; algorithm++)
        if (strcasecmp(forced, names[algorithm]) == 0)
            forced_algorithm = (enum algorithm)algorithm;
    shmemi_is_tuning = forced_algorithm != NO_ALGORITHM || setting_or(VAR_DEBUG, 0);
}

/* There are a few hundred keys at most. If the table did fill, lines would only be repeated. */
static bool is_first_sight(uint64_t key)
{
    enum { CAPACITY = 512 };
    static _Atomic uint64_t seen[CAPACITY]; /* sequentially consistent */
    for (int i = 0; i < CAPACITY; i++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&seen[i], &held, key) || held == key)
            return held != key;
    }
    return true;
}

/* Says what was chosen, the first time that this kind of call gets it. */
static void report(const struct team *team, struct request request, struct choice choice)
{
    const enum collective kind = kind_of(team->log.current);
    const uint8_t parts[] = {choice.conversion, choice.structure, choice.on_node,
                             choice.between_nodes};
    uint64_t key = (uint64_t)kind << 8 | request.pattern;
    char list[128];
    size_t length = 0;
    for (size_t i = 0; i < sizeof parts; i++) {
        key = key << 8 | parts[i];
        if (parts[i] != NO_ALGORITHM)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%s",
                                       length ? ", " : "", names[parts[i]]);
    }
    if (is_first_sight(key))
        shmemi_inform("debug: %s of %zu bytes for %s on team %s: %s",
                      pattern_names[request.pattern], request.bytes, shmemi_collective_name(kind),
                      team->log.team_name, list);
}

struct choice shmemi_choose_while_tuning(const struct team *team, struct request request)
{
    struct choice choice = choose_algorithms(&team->placement.shape, request, forced_algorithm);
    if (setting_or(VAR_DEBUG, 0))
        report(team, request, choice);
    return choice;
}
