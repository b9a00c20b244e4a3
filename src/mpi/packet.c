#include "mpi/packet.h"

#include "reproshmem/mpi_calls.h"

#include "base/common.h"

_Static_assert(sizeof(packet) == SHMEMI_MPI_PACKET_WORDS * sizeof(int64_t), "MPI's element");

/* MPI's own buffers need not be aligned. */
struct __attribute__((packed, may_alias)) loose {
    packet at;
};

/* Ranks that disagree may send packets of different kinds. The result is then never used. */
EXPORTED void shmemi_mpi_merge(const void *packets, void *into, int count)
{
    const struct loose *from = packets;
    for (struct loose *to = into; count > 0; count--, from++, to++) {
        if (from->at.top == MAXIMA || to->at.top == MAXIMA) {
            to->at.top = MAXIMA;
            for (int i = 0; i < ESTIMATE_DIGITS; i++)
                to->at.digits[i] =
                    from->at.digits[i] > to->at.digits[i] ? from->at.digits[i] : to->at.digits[i];
        } else if (from->at.top == to->at.top) {
            /* The commonest case of estimate_merge, and the only one of limbs and unused room. */
            to->at.depth = greater_16(from->at.depth, to->at.depth);
            to->at.error = greater_16(from->at.error, to->at.error);
            to->at.seen |= from->at.seen;
            for (int i = 0; i < ESTIMATE_DIGITS; i++)
                to->at.digits[i] += from->at.digits[i];
        } else {
            const packet a = from->at, b = to->at;
            to->at = estimate_merge(&a, &b);
        }
    }
}

/* Turns a sign and magnitude into an integer of the same order, with -0 below +0, and back. */
static int64_t in_order(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

/* The first maximum is of the values, reversed for OP_MIN. The second tells of a NaN. */
packet shmemi_pack_extreme(enum elem_type type, enum reduce_op op, const void *value)
{
    const struct format format = format_of(type);
    const uint64_t bits = (uint64_t)format_load(format, value, 0);
    const int64_t key = in_order((int64_t)(bits << (64 - 8 * format.bytes)));
    const bool is_nan = (format_unpack(format, bits).seen & SEEN_NAN) == SEEN_NAN;
    return maxima_packet(op == OP_MAX ? key : ~key, is_nan, 0);
}

void shmemi_unpack_extreme(enum elem_type type, enum reduce_op op, void *value,
                           const packet *merged)
{
    const struct format format = format_of(type);
    const int64_t key = op == OP_MAX ? merged->digits[0] : ~merged->digits[0];
    const uint64_t bits = (uint64_t)in_order(key) >> (64 - 8 * format.bytes);
    format_store(format, value, 0, merged->digits[1] ? format_nan(format) : bits);
}

/* The first packet has the flags in a union, and the version in a maximum. */
void shmemi_pack_accum(packet packets[ACCUM_PACKETS], struct accum *accum)
{
    accum_normalize(accum);
    memset(packets, 0, ACCUM_PACKETS * sizeof *packets);
    packets[0].seen = (uint16_t)accum->flags;
    packets[0].depth = (int16_t)accum->version;
    for (int i = 0; i < ACCUM_LIMBS; i++)
        packets[i / ESTIMATE_DIGITS].digits[i % ESTIMATE_DIGITS] = accum->limbs[i];
}

void shmemi_unpack_accum(struct accum *accum, const packet merged[ACCUM_PACKETS])
{
    *accum = (struct accum){.version = (uint32_t)merged[0].depth, .flags = merged[0].seen};
    for (int i = 0; i < ACCUM_LIMBS; i++)
        accum->limbs[i] = merged[i / ESTIMATE_DIGITS].digits[i % ESTIMATE_DIGITS];
    accum_normalize(accum);
}
