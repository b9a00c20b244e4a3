#include "tools/oshdiff/report_values.h"

#include <inttypes.h>

#include "tools/oshdiff/distance.h"
#include "tools/oshdiff/text.h"

static void print_gap(const struct real pair[2])
{
    char text[NUMBER_SIZE];
    struct gap gap = gap_between(pair);
    if (gap.kind == ULPS_APART)
        printf("%s ulp%s%s, relative error %.2g\n", integer_text(gap.ulps, text),
               gap.ulps == 1 ? "" : "s", pair[0].format == pair[1].format ? "" : " of binary128",
               relative_error(pair));
    else if (gap.kind == OTHER_ZERO)
        puts("0 ulps: only the sign of zero differs");
    else if (gap.kind == OTHER_NAN)
        puts("none: both are NaN, with different bits");
    else
        puts("not finite");
}

static void print_pair(const struct run runs[2], const struct real pair[2])
{
    char text[NUMBER_SIZE];
    const char *labels[] = {runs[0].name, runs[1].name, "distance"};
    int width = 0;
    for (int i = 0; i < 3; i++)
        width = max_int(width, (int)strlen(labels[i]));
    for (int i = 0; i < 3; i++) {
        printf("    %-*s  ", width, labels[i]);
        if (i < 2)
            puts(real_text(pair[i], text));
    }
    print_gap(pair);
}

static void print_samples(const struct run runs[2], const struct call *a, const struct call *b)
{
    const struct values *values = &a->values;
    struct distance farthest;
    unsigned differing = farthest_sample(values, &b->values, &farthest);
    if (is_sampled(values))
        printf("  the trace holds %d of the result's %" PRIu64
               " values, and %u of those differ%s\n",
               TRACE_MAX_VALUES, values->reals, differing, differing == 1 ? "s" : "");
    else if (differing == 0)
        puts(strstr(a->routine, "accum") ? "  the exact sums differ, but round to the same doubles"
                                         : "  the values are equal, but their bits are not");
    else if (values->reals > 1)
        printf("  %u of the result's %" PRIu64 " values differ%s\n", differing, values->reals,
               differing == 1 ? "s" : "");
    if (differing == 0)
        return;

    bool is_complex = values->reals != a->count;
    if (a->count > 1)
        printf("  element %" PRIu64, farthest.index / (is_complex ? 2 : 1));
    else
        printf("  result");
    if (is_complex)
        printf(", %s part", farthest.index % 2 ? "imaginary" : "real");
    puts(differing > 1 ? ", the farthest apart of them:" : ":");
    print_pair(runs, farthest.pair);
}

static void print_extreme(const struct run runs[2], const char *which, const struct real pair[2])
{
    if (gap_between(pair).kind == SAME_BITS)
        return;
    printf("  the %s of all values:\n", which);
    print_pair(runs, pair);
}

static void print_summaries(const struct run runs[2], const struct values *a,
                            const struct values *b)
{
    print_extreme(runs, "least", (struct real[]){{a->format, a->least}, {b->format, b->least}});
    print_extreme(runs, "greatest",
                  (struct real[]){{a->format, a->greatest}, {b->format, b->greatest}});
    if (a->nans > 0 || b->nans > 0)
        printf("  NaNs among all values: %" PRIu64 " in %s, %" PRIu64 " in %s\n", a->nans,
               runs[0].name, b->nans, runs[1].name);
    uint64_t total = total_ulps(a, b);
    if (total > 0)
        printf("  the distances of all values add up to at least %" PRIu64 " ulp%s\n", total,
               plural(total));
}

void report_values(const struct run runs[2], const struct call *a, const struct call *b)
{
    if (!a->has_values || !b->has_values) {
        printf("  how far the results differ is unknown: %s has format version 1, without values\n",
               runs[a->has_values].name);
        return;
    }
    if (a->values.format != b->values.format)
        printf("  the machines differ: the values are %s in %s, and %s in %s\n",
               real_row_of(a->values.format)->name, runs[0].name,
               real_row_of(b->values.format)->name, runs[1].name);
    print_samples(runs, a, b);
    if (!is_sampled(&a->values))
        return;
    print_summaries(runs, &a->values, &b->values);
    if (distance_between(a, b).gap.kind == SAME_BITS)
        puts("  only the digests of the results differ, so the distance is unknown");
}
