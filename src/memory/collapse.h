/* Having the kernel replace small pages of this PE's heap by huge ones. Offsets are the heap's. */
#ifndef MEMORY_COLLAPSE_H
#define MEMORY_COLLAPSE_H

#include <stddef.h>

/* Commits every huge page that these bytes touch. */
void shmemi_collapse_now(size_t offset, size_t bytes);
/* From now on, a thread looks for huge pages below this offset whose small pages all exist. */
void shmemi_collapse_once_filled(size_t end);
/* These bytes have lost their pages. */
void shmemi_collapse_forget(size_t offset, size_t bytes);
void shmemi_collapse_stop(void);

#endif
