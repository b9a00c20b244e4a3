/* Shares the static data on a stack that is full of ones, as the loader may leave it. The script
 * compiles this together with memory/statics.c. */
#include <unistd.h>

#include "job/launcher.h"
#include "memory/statics.h"

static volatile int word = 5;

/* Otherwise the data would be shared before main. */
bool shmemi_launcher_is_present(void)
{
    return false;
}

OUT_OF_LINE static void fill_stack(void)
{
    volatile char bytes[32 * KIB];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 1;
}

int main(void)
{
    struct extent extents[MOST_STATIC_SEGMENTS];
    int fds[MOST_STATIC_SEGMENTS], seen = 0;
    struct problem problem = {0};
    (void)shmemi_program_identity(); /* finds the segments, which would use the stack too */
    fill_stack();
    shmemi_statics_describe(extents, fds, true, &problem);
    word++;
    for (int i = 0; i < MOST_STATIC_SEGMENTS; i++)
        if (extent_holds(&extents[i], (char *)&word, sizeof word) &&
            pread(fds[i], &seen, sizeof seen, (char *)&word - extents[i].base) < 0)
            return 1;
    return seen != 6;
}
