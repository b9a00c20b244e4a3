#include "memory/own.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/wait.h"
#include "job/job.h"
#include "memory/allocator.h"

struct bell *shmemi_bells;

static pthread_mutex_t allocator_lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocator allocator;
static size_t page;

static char *own_base(void)
{
    return shmemi_memory.segments[SEGMENT_OWN].base;
}

void shmemi_own_start(void)
{
    page = (size_t)sysconf(_SC_PAGESIZE);
    shmemi_allocator_start(&allocator, shmemi_job.own_bytes);
    shmemi_own_take(sizeof(struct own_header) +
                    (size_t)shmemi_job.local_size * sizeof(struct bell));
    shmemi_bells = own_header(0)->bells;
}

void shmemi_own_stop(void)
{
    shmemi_bells = NULL;
    shmemi_allocator_stop(&allocator);
}

void *shmemi_own_take(size_t bytes)
{
    pthread_mutex_lock(&allocator_lock);
    size_t offset = shmemi_allocator_take(&allocator, round_up(bytes, page), page);
    pthread_mutex_unlock(&allocator_lock);
    if (offset == NO_OFFSET)
        shmemi_fail("the %zu bytes of shared memory for teams are used up: destroy some teams, or "
                    "raise ulimit -v or -f if one is set",
                    shmemi_job.own_bytes);
    return own_base() + offset;
}

struct place shmemi_own_place(const void *memory)
{
    return (struct place){SEGMENT_OWN, (size_t)((const char *)memory - own_base())};
}

void shmemi_own_give(void *memory)
{
    size_t offset = shmemi_own_place(memory).offset;
    pthread_mutex_lock(&allocator_lock);
    size_t bytes = shmemi_allocator_size(&allocator, offset);
    if (madvise(memory, bytes, MADV_REMOVE) != 0)
        memset(memory, 0, bytes);
    shmemi_allocator_give(&allocator, offset);
    pthread_mutex_unlock(&allocator_lock);
}

static struct own_header *lock_directory(int local_rank)
{
    struct own_header *header = own_header(local_rank);
    struct waiter waiter = {0};
    while (atomic_exchange_explicit(&header->directory_is_locked, true, memory_order_acquire))
        wait_pause(&waiter, NULL);
    return header;
}

static void unlock_directory(struct own_header *header)
{
    atomic_store_explicit(&header->directory_is_locked, false, memory_order_release);
}

static struct own_entry *entry_at(struct own_header *header, size_t offset)
{
    return (struct own_entry *)((char *)header + offset);
}

/* Where the directory holds the offset of the entry with this label, or the 0 that ends it. */
static size_t *reference_to(struct own_header *header, uint64_t label)
{
    size_t *reference = &header->newest_entry;
    while (*reference && entry_at(header, *reference)->label != label)
        reference = &entry_at(header, *reference)->older;
    return reference;
}

void shmemi_own_publish(struct own_entry *entry, uint64_t label)
{
    struct own_header *header = lock_directory(shmemi_job.local_rank);
    *entry = (struct own_entry){.label = label, .older = header->newest_entry};
    header->newest_entry = shmemi_own_place(entry).offset;
    unlock_directory(header);
}

void shmemi_own_withdraw(const struct own_entry *entry)
{
    struct own_header *header = lock_directory(shmemi_job.local_rank);
    *reference_to(header, entry->label) = entry->older;
    unlock_directory(header);
}

struct own_entry *shmemi_own_find(int local_rank, uint64_t label)
{
    struct own_header *header = lock_directory(local_rank);
    size_t offset = *reference_to(header, label);
    unlock_directory(header);
    return offset ? entry_at(header, offset) : NULL;
}
