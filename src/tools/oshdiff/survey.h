/* Measures the distance between the results of every call that two runs share, by call site. */
#ifndef TOOLS_OSHDIFF_SURVEY_H
#define TOOLS_OSHDIFF_SURVEY_H

#include "tools/oshdiff/pairing.h"
#include "tools/oshdiff/sites.h"

/* One call of both runs */
struct measurement {
    const struct model *model;
    const struct site *site;
    int pe;
    uint64_t number; /* among the PE's calls at the site, from 1 */
    const struct call *calls;
    enum inputs inputs;
    struct distance distance;
    struct loss loss;
};

struct survey {
    struct sites sites;
    struct coverage coverage;
    uint64_t differing;    /* results */
    uint64_t other_inputs; /* calls */
    uint64_t unpaired[2];  /* calls of this run alone */
    uint64_t modes[3][3];  /* calls, by their modes in the two runs */
    bool has_parted;       /* a PE's calls stopped being the same ones, and its survey with them */
    struct call_id parting;
};

/* observe may be NULL. Free the survey's sites afterwards. */
struct survey survey_runs(const struct comparison *comparison,
                          void (*observe)(const struct measurement *));

static inline bool took_other_paths(const struct survey *survey)
{
    return survey->has_parted || survey->unpaired[0] > 0 || survey->unpaired[1] > 0;
}

#endif
