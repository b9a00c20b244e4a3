/* The call sites of a run, and how far the results at each differ. A site is a routine with its
 * whole chain of callers in the source, so a wrapper merges no sites and unrolling splits none. */
#ifndef TOOLS_OSHDIFF_SITES_H
#define TOOLS_OSHDIFF_SITES_H

#include "tools/oshdiff/distance.h"
#include "tools/oshdiff/marks.h"
#include "tools/oshdiff/run.h"

enum { MAX_STRETCHES = 12 };

/* The greatest distance among some calls */
struct loss {
    double ulps;
    float relative_error, digits; /* the error is 0 if it is unknown */
    bool differs, is_lower_bound, is_not_finite;
};

struct site {
    int number; /* from 1, in the order of the first calls; 0 for all sites that found no room */
    char *routine, *callers; /* printable */
    uint64_t hash;           /* of those two */
    enum real_format format;
    uint64_t calls, differing;
    uint64_t with_same_inputs; /* of all calls */
    struct loss worst, worst_from_same_inputs;

    /* Each PE counts its calls here from 0. From the first that differs, they fall into stretches,
     * which double in length when they run out. */
    int pe;
    uint64_t next_call, most_calls;
    uint64_t origin, first_differing, stretch_length;
    struct loss stretches[MAX_STRETCHES];
};

struct sites {
    int count;
    struct site **all;
    struct site *overflow;
    size_t bytes;
    int nchains;
    struct known_chain *chains;
};

struct site *site_of(struct sites *sites, const struct pe_trace *trace, const struct call *call);

/* Counts a call, and returns its number on its PE, from 1. loss is all zero if the results agree.
 */
uint64_t site_add_call(struct site *site, int pe, enum inputs inputs, struct loss loss);
struct loss loss_of(const struct distance *distance);

/* Puts the sites that lose most digits first, and returns how many differ at all. */
int sites_sort(struct sites *sites);
void sites_free(struct sites *sites);

/* Prints a heading with the routine and the callers. */
void print_site(const struct site *site);

#endif
