/* How far two reals, or two recorded results, are from each other. */
#ifndef TOOLS_OSHDIFF_DISTANCE_H
#define TOOLS_OSHDIFF_DISTANCE_H

#include "tools/oshdiff/call.h"

enum { NUMBER_SIZE = 48 }; /* holds any real or 128-bit integer as text */

struct real {
    enum real_format format;
    uint128 bits;
};

/* From the nearest to the farthest. */
enum gap_kind { SAME_BITS, OTHER_NAN, OTHER_ZERO, ULPS_APART, NOT_FINITE };

struct gap {
    enum gap_kind kind;
    uint128 ulps; /* 0 unless ULPS_APART */
};

/* What two records prove about the two reals, of equal index, that lie farthest apart. */
struct distance {
    struct gap gap;
    bool is_lower_bound; /* others than the recorded reals may be farther apart */
    enum { NO_WITNESS, SAMPLE, LEAST, GREATEST } witness;
    uint64_t index;          /* of the sample among the result's reals */
    struct real pair[2];     /* if there is a witness */
    enum real_format format; /* whose ulps are counted */
};

/* Reals of two formats are compared as binary128, which holds all. */
struct gap gap_between(const struct real pair[2]);
/* The difference of two finite reals over the larger magnitude. */
double relative_error(const struct real pair[2]);

/* For two results that differ, and have the same length if both have values. */
struct distance distance_between(const struct call *a, const struct call *b);
/* The same from the samples alone, and how many of them differ. */
unsigned farthest_sample(const struct values *a, const struct values *b, struct distance *distance);
/* A lower bound on the sum of all reals' distances in ulps, for two sampled results. */
uint64_t total_ulps(const struct values *a, const struct values *b);

/* In decimal, to the nearest whole number. */
double format_digits(enum real_format format);
/* The decimal digits that the gap spoils, from 0 to all that the format has. */
double digits_lost(struct gap gap, enum real_format format);

/* These return text. A real gets enough digits to tell it from any other. */
const char *real_text(struct real real, char text[NUMBER_SIZE]);
const char *integer_text(uint128 value, char text[NUMBER_SIZE]);
bool is_finite_real(struct real real);

#endif
