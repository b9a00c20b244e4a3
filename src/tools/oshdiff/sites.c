#include "tools/oshdiff/sites.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tools/oshdiff/text.h"

enum { CHAIN_SLOTS = 1 << 13, MAX_CHAINS = CHAIN_SLOTS / 2, MAX_BYTES = 2 * MIB };

/* Spares a chain of addresses the trip to addr2line. */
struct known_chain {
    uint64_t hash;
    struct site *site; /* NULL if the slot is free */
};

static uint64_t chain_hash(const struct pe_trace *trace, const struct call *call)
{
    uint64_t words[2 * TRACE_MAX_CALLERS] = {0};
    for (int i = 0; i < call->ncallers; i++) {
        int object = call->callers[i].object;
        words[2 * i] = object < 0 ? 0 : trace->reader.objects[object].identity;
        words[2 * i + 1] = call->callers[i].address;
    }
    return XXH3_64bits_withSeed(words, 2 * call->ncallers * sizeof *words,
                                XXH3_64bits(call->routine, strlen(call->routine)));
}

/* Takes over callers. */
static struct site *add_site(struct sites *sites, const char *routine, char *callers)
{
    struct site *site = allocated(malloc(sizeof *site));
    *site = (struct site){.routine = allocated(strdup(routine)), .callers = callers, .pe = -1};
    sites->bytes += sizeof *site + strlen(routine) + strlen(callers);
    return sites->all[sites->count++] = site;
}

static struct site *site_in_source(struct sites *sites, const struct pe_trace *trace,
                                   const struct call *call)
{
    struct chain chain = pe_trace_chain(trace, call);
    char *callers = describe_chain(&chain);
    uint64_t hash =
        hash_bytes(XXH3_64bits(callers, strlen(callers)), call->routine, strlen(call->routine));
    for (int i = 0; i < sites->count; i++)
        if (sites->all[i]->hash == hash) {
            free(callers);
            return sites->all[i];
        }
    struct site *site = add_site(sites, call->routine, callers);
    site->number = sites->count;
    site->hash = hash;
    return site;
}

struct site *site_of(struct sites *sites, const struct pe_trace *trace, const struct call *call)
{
    if (!sites->chains) {
        sites->chains = allocated(calloc(CHAIN_SLOTS, sizeof *sites->chains));
        sites->all = allocated(calloc(MAX_CHAINS + 1, sizeof *sites->all));
    }
    uint64_t hash = chain_hash(trace, call);
    size_t slot = hash % CHAIN_SLOTS;
    while (sites->chains[slot].site && sites->chains[slot].hash != hash)
        slot = (slot + 1) % CHAIN_SLOTS;
    if (sites->chains[slot].site)
        return sites->chains[slot].site;

    if (sites->nchains < MAX_CHAINS && sites->bytes < MAX_BYTES) {
        sites->nchains++;
        sites->chains[slot] = (struct known_chain){hash, site_in_source(sites, trace, call)};
        return sites->chains[slot].site;
    }
    if (!sites->overflow)
        sites->overflow = add_site(sites, "any routine", printable("all further sites"));
    return sites->overflow;
}

struct loss loss_of(const struct distance *distance)
{
    double error = 0;
    if (distance->gap.kind == ULPS_APART && distance->witness != NO_WITNESS)
        error = relative_error(distance->pair);
    /* Extremes of opposite sign prove no more than that some real changed its sign. */
    if (distance->witness != SAMPLE)
        error = fmin(error, 1);
    return (struct loss){
        .ulps = (double)distance->gap.ulps,
        .relative_error = (float)error,
        .digits = (float)digits_lost(distance->gap, distance->format),
        .differs = true,
        .is_lower_bound = distance->is_lower_bound,
        .is_not_finite = distance->gap.kind == NOT_FINITE,
    };
}

static struct loss greater(struct loss a, struct loss b)
{
    struct loss loss = a.is_not_finite || (!b.is_not_finite && a.ulps >= b.ulps) ? a : b;
    loss.digits = fmaxf(a.digits, b.digits);
    loss.differs = a.differs || b.differs;
    loss.is_lower_bound = a.is_lower_bound || b.is_lower_bound;
    return loss;
}

static void double_stretches(struct site *site)
{
    for (int i = 0; i < MAX_STRETCHES; i++)
        site->stretches[i] = i < MAX_STRETCHES / 2
                                 ? greater(site->stretches[2 * i], site->stretches[2 * i + 1])
                                 : (struct loss){0};
    site->stretch_length *= 2;
}

uint64_t site_add_call(struct site *site, int pe, enum inputs inputs, struct loss loss)
{
    if (site->pe != pe) {
        site->pe = pe;
        site->next_call = 0;
    }
    uint64_t call = site->next_call++;
    site->most_calls = max_size(site->most_calls, site->next_call);
    site->calls++;
    site->with_same_inputs += inputs == SAME_INPUTS;

    if (loss.differs && site->differing++ == 0) {
        site->origin = site->first_differing = call;
        site->stretch_length = 1;
    }
    while (site->differing > 0 &&
           site->most_calls - site->origin > MAX_STRETCHES * site->stretch_length)
        double_stretches(site);
    if (!loss.differs)
        return call + 1;

    site->first_differing = min_size(site->first_differing, call);
    struct loss *stretch =
        &site->stretches[call > site->origin ? (call - site->origin) / site->stretch_length : 0];
    *stretch = greater(*stretch, loss);
    site->worst = greater(site->worst, loss);
    if (inputs == SAME_INPUTS)
        site->worst_from_same_inputs = greater(site->worst_from_same_inputs, loss);
    return call + 1;
}

static int worst_first(const void *left, const void *right)
{
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
    if (a->worst.differs != b->worst.differs)
        return a->worst.differs ? -1 : 1;
    if (a->worst.digits != b->worst.digits)
        return a->worst.digits > b->worst.digits ? -1 : 1;
    return a->number - b->number;
}

int sites_sort(struct sites *sites)
{
    if (sites->count > 0)
        qsort(sites->all, sites->count, sizeof *sites->all, worst_first);
    int differing = 0;
    while (differing < sites->count && sites->all[differing]->differing > 0)
        differing++;
    return differing;
}

void sites_free(struct sites *sites)
{
    for (int i = 0; i < sites->count; i++) {
        free(sites->all[i]->routine);
        free(sites->all[i]->callers);
        free(sites->all[i]);
    }
    free(sites->all);
    free(sites->chains);
}

void print_site(const struct site *site)
{
    printf("Site %d: %s, %" PRIu64 " of %" PRIu64 " result%s differ%s\n", site->number,
           site->routine, site->differing, site->calls, plural(site->calls),
           site->differing == 1 ? "s" : "");
    print_chain("called", site->callers);
}
