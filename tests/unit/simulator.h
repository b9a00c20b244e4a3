/* Runs every participant's schedule on symbols instead of numbers. A send completes only once it
 * has been received, so a schedule that finishes here cannot deadlock on any network. */
#ifndef TESTS_UNIT_SIMULATOR_H
#define TESTS_UNIT_SIMULATOR_H

#include "coll/schedule.h"
#include "symbols.h"

struct experiment {
    int participants;
    void (*plan)(struct schedule *schedule, int me, int n);
    const symbol *inputs, *expected; /* for each participant; an expected 0 is not compared */
    int cells;                       /* how many evenly spread elements are followed */
    bool in_place;
};

/* The worst over all participants. */
struct costs {
    int rounds, messages, peers, steps;
    double vectors_sent;
};

/* Returns NULL, or what went wrong. */
const char *simulate(const struct experiment *experiment, struct costs *costs);

#endif
