#include "memory/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/memfd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job/job.h"
#include "job/machine.h"
#include "memory/descriptors.h"
#include "memory/huge_pages.h"
#include "memory/statics.h"

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t shmemi_heap_alignment(void)
{
    size_t heap = max_size(shmemi_job.heap_bytes, HUGE_PAGE);
    return min_size((size_t)1 << top_bit(heap), GIB);
}

/* The mapping is reserved, not committed. Returns NULL with errno set on failure. */
static char *map_aligned(int fd, size_t size, size_t alignment)
{
    int unbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *room = mmap(NULL, size + alignment, PROT_NONE, unbacked, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)room & (alignment - 1);
    char *base = mmap(room + lead, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
    if (base == MAP_FAILED) {
        munmap(room, size + alignment);
        return NULL;
    }
    if (lead)
        munmap(room, lead);
    munmap(base + size, alignment - lead);
    /* A core dump would commit every page. */
    madvise(base, size, MADV_DONTDUMP);
    return base;
}

static bool map_segment(struct extent *extent, enum segment segment, int fd, size_t alignment,
                        struct problem *problem)
{
    struct stat status = {0};
    if (fstat(fd, &status) == 0)
        extent->base = map_aligned(fd, (size_t)status.st_size, alignment);
    if (!extent->base)
        return shmemi_problem(problem,
                              "cannot map %zu bytes for each of this node's %d PEs (%s): raise "
                              "ulimit -v, or lower SHMEM_SYMMETRIC_SIZE (%zu bytes)",
                              (size_t)status.st_size, shmemi_job.local_size, strerror(errno),
                              shmemi_job.heap_bytes);
    extent->size = (size_t)status.st_size;
    if (segment == SEGMENT_HEAP)
        madvise(extent->base, extent->size,
                huge_page_choice() == HUGE_PAGES_NEVER ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    return true;
}

/* A memfd leaves no file behind, and is not bound by the size of /dev/shm. */
static int create_segment(enum segment segment, size_t size, size_t alignment,
                          struct problem *problem)
{
    if (size > shmemi_machine_file_size()) {
        shmemi_problem(problem, "cannot make %zu bytes of shared memory: raise ulimit -f%s", size,
                       segment == SEGMENT_HEAP ? ", or lower SHMEM_SYMMETRIC_SIZE" : "");
        return -1;
    }
    int fd =
        memfd_create(segment == SEGMENT_HEAP ? "reproshmem-heap" : "reproshmem-own", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0)
        shmemi_problem(problem, "cannot make %zu bytes of shared memory (%s)%s", size,
                       strerror(errno), shmemi_machine_remedy(errno));
    else
        map_segment(&shmemi_memory.segments[segment], segment, fd, alignment, problem);
    return fd;
}

/* Takes every page now. A reservation is not enough: a control group or a NUMA policy can still
 * refuse the page when it is first touched, with SIGBUS. */
static bool take_pages(int fd, size_t size)
{
    while (fallocate(fd, 0, 0, (off_t)size) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

/* Returns -1 unless the pool holds it all. Mapping comes first because it reserves all or nothing,
 * so a heap that cannot fit takes no pages from one that can. */
static int create_heap_in_pool(size_t size)
{
    if (size > shmemi_machine_file_size())
        return -1;
    int fd = memfd_create("reproshmem-heap", MFD_CLOEXEC | MFD_HUGETLB | MFD_HUGE_2MB);
    if (fd < 0)
        return -1;
    char *base =
        ftruncate(fd, (off_t)size) == 0 ? map_aligned(fd, size, shmemi_heap_alignment()) : NULL;
    if (base && take_pages(fd, size)) {
        shmemi_memory.segments[SEGMENT_HEAP] = (struct extent){base, size};
        return fd;
    }
    if (base)
        munmap(base, size);
    close(fd);
    return -1;
}

/* The size does not depend on what the pool has, since all PEs must agree on it. */
static int create_heap(struct problem *problem)
{
    bool wants_pool = huge_page_choice() == HUGE_PAGES_POOL;
    size_t size =
        round_up(max_size(shmemi_job.heap_bytes, 1), wants_pool ? HUGE_PAGE : page_size());
    int fd = wants_pool ? create_heap_in_pool(size) : -1;
    shmemi_huge_pages_start(fd >= 0);
    return fd >= 0 ? fd : create_segment(SEGMENT_HEAP, size, shmemi_heap_alignment(), problem);
}

static void map_neighbour(int local_rank, const struct descriptors *received,
                          struct problem *problem)
{
    for (enum segment segment = 0; segment < HOST_SEGMENTS; segment++)
        if (received->fds[segment] >= 0)
            map_segment(&shmemi_local_memory[local_rank].segments[segment], segment,
                        received->fds[segment], HUGE_PAGE, problem);
}

bool shmemi_segments_map(int listener, struct problem *problem)
{
    struct descriptors mine;
    shmemi_local_memory =
        shmemi_allocate((size_t)shmemi_job.local_size, sizeof(struct address_map));
    mine.fds[SEGMENT_HEAP] = create_heap(problem);
    mine.fds[SEGMENT_OWN] = create_segment(SEGMENT_OWN, shmemi_job.own_bytes, HUGE_PAGE, problem);
    shmemi_statics_describe(&shmemi_memory.segments[SEGMENT_STATIC], &mine.fds[SEGMENT_STATIC],
                            shmemi_job.local_size > 1, problem);
    shmemi_local_memory[shmemi_job.local_rank] = shmemi_memory;

    /* Even after a failure, since the neighbours wait for this. */
    shmemi_descriptors_exchange(listener, &mine, map_neighbour, problem);
    if (mine.fds[SEGMENT_HEAP] >= 0)
        close(mine.fds[SEGMENT_HEAP]);
    if (mine.fds[SEGMENT_OWN] >= 0)
        close(mine.fds[SEGMENT_OWN]);
    return !has_problem(problem);
}

void shmemi_segments_unmap(void)
{
    shmemi_huge_pages_stop();
    for (int local_rank = 0; local_rank < shmemi_job.local_size && shmemi_local_memory;
         local_rank++) {
        for (enum segment segment = 0; segment < HOST_SEGMENTS; segment++) {
            const struct extent *extent = &shmemi_local_memory[local_rank].segments[segment];
            if (extent->base &&
                !(local_rank == shmemi_job.local_rank && is_static_segment(segment)))
                munmap(extent->base, extent->size);
        }
    }
    free(shmemi_local_memory);
    shmemi_local_memory = NULL;
    shmemi_memory = (struct address_map){0};
}
