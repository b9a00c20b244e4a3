/* Estimates one at a time: what the vector code falls back on. */
#include "arith/elements.h"
#include "arith/estimate.h"
#include "kernel/plain.h"

bool shmemi_round_estimate_plain(enum elem_type type, void *result, const struct estimate *estimate,
                                 int parts_log)
{
    uint128 bits;
    if (!estimate_round(format_of(type), estimate, parts_log, &bits))
        return false;
    format_store(format_of(type), result, 0, bits);
    return true;
}

void shmemi_estimate_accum(struct estimate *estimate, struct accum *accum)
{
    *estimate = estimate_of_accum(accum);
}
