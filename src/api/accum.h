/* What the accumulators' entry points share with their reductions and with other languages. */
#ifndef API_ACCUM_H
#define API_ACCUM_H

#include "base/message.h"
#include "kernel/box.h"

/* Checks every byte of them. */
void shmemi_check_accums(struct refusal *refusal, const struct accum *accums, size_t count,
                         const char *count_argument);
/* After adding to accumulators that were sound, nothing else can be wrong with them. */
void shmemi_check_no_overflow(struct refusal *refusal, const struct accum *accums, size_t count);

/* Adds each field of a box that has been filled in. Ends the job on a misuse. */
void shmemi_add_box(struct accum *accums, struct box *box, size_t nfields);

#endif
