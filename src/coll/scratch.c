#include "coll/scratch.h"

#include <pthread.h>
#include <sys/mman.h>

#include "base/message.h"

static THREAD_LOCAL char *area;
static pthread_key_t owner;

static void unmap(void *memory)
{
    munmap(memory, SCRATCH_COUNT * SCRATCH_BYTES);
    area = NULL;
}

static void make_key(void)
{
    if (pthread_key_create(&owner, unmap) != 0)
        shmemi_fail("the process has used up its thread-specific keys");
}

void *shmemi_scratch(enum scratch which)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (UNLIKELY(!area)) {
        pthread_once(&once, make_key);
        void *memory = mmap(NULL, SCRATCH_COUNT * SCRATCH_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            shmemi_fail("no room for %zu bytes of working memory: raise ulimit -v",
                        SCRATCH_COUNT * SCRATCH_BYTES);
        area = memory;
        pthread_setspecific(owner, area);
    }
    return area + which * SCRATCH_BYTES;
}

void shmemi_scratch_free(void)
{
    if (area) {
        pthread_setspecific(owner, NULL);
        unmap(area);
    }
}
