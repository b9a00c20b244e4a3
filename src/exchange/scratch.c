#include "exchange/scratch.h"

#include <pthread.h>
#include <sys/mman.h>

#include "memory/segment.h"

static THREAD_LOCAL struct extent areas[SCRATCH_COUNT];
static pthread_key_t exit_key;

static void unmap(struct extent *area)
{
    if (area->base)
        munmap(area->base, area->size);
    *area = (struct extent){0};
}

void shmemi_scratch_free(void)
{
    for (int which = 0; which < SCRATCH_COUNT; which++)
        unmap(&areas[which]);
}

static void at_thread_exit(void *unused)
{
    (void)unused;
    shmemi_scratch_free();
}

static void make_key(void)
{
    if (pthread_key_create(&exit_key, at_thread_exit) != 0)
        shmemi_fail("the process has used up its thread-specific keys");
}

/* Pages cost nothing until they are touched, so it takes enough that it seldom moves. */
OUT_OF_LINE static void grow(struct extent *area, size_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    pthread_setspecific(exit_key, areas);
    unmap(area);
    bytes = round_up(max_size(bytes, 1), SCRATCH_BYTES);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        shmemi_fail("no room for %zu bytes of working memory: raise ulimit -v", bytes);
    *area = (struct extent){memory, bytes};
}

void *shmemi_scratch(enum scratch which, size_t bytes)
{
    struct extent *area = &areas[which];
    if (UNLIKELY(!area->base || bytes > area->size))
        grow(area, bytes);
    return area->base;
}
