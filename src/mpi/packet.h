/* What ranks exchange. MPI may cut a message between any two of its elements and merge in any
 * order. So everything travels as packets that stand alone, under one associative and commutative
 * merge.
 *
 * A packet is an estimate, and merges as one. With a top of 0 its digits are plain sums, which
 * carry the limbs of accumulators. With a top of MAXIMA they are three maxima. */
#ifndef MPI_PACKET_H
#define MPI_PACKET_H

#include "arith/elements.h"

typedef struct estimate packet;

enum { MAXIMA = -1, ACCUM_PACKETS = (ACCUM_LIMBS + ESTIMATE_DIGITS - 1) / ESTIMATE_DIGITS };

static inline packet maxima_packet(int64_t first, int64_t second, int64_t third)
{
    return (packet){.top = MAXIMA, .digits = {first, second, third}};
}

/* For OP_MAX or OP_MIN of a float or a double. */
packet shmemi_pack_extreme(enum elem_type type, enum reduce_op op, const void *value);
void shmemi_unpack_extreme(enum elem_type type, enum reduce_op op, void *value,
                           const packet *merged);

/* The accumulators of up to 2^31 ranks may be merged. Both leave the accumulator normalized. */
void shmemi_pack_accum(packet packets[ACCUM_PACKETS], struct accum *accum);
void shmemi_unpack_accum(struct accum *accum, const packet merged[ACCUM_PACKETS]);

#endif
