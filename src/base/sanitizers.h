/* Keeping the libraries that we stand on from failing a correct program's sanitizer build. */
#ifndef BASE_SANITIZERS_H
#define BASE_SANITIZERS_H

#include <stdbool.h>

bool shmemi_has_thread_sanitizer(void);

/* LeakSanitizer overlooks what this thread allocates between the two. */
void shmemi_begin_ignoring_leaks(void);
void shmemi_end_ignoring_leaks(void);

#endif
