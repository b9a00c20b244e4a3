#include "memory/statics.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "job/launcher.h"
#include "job/machine.h"

static struct static_segment {
    struct extent extent;
    size_t file_bytes; /* the part that comes from the executable; zeros follow */
    int fd;
} segments[MOST_STATIC_SEGMENTS];
static int segment_count;
static struct dl_phdr_info program;
static bool is_shared;

static int note_program(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    program.dlpi_addr = info->dlpi_addr;
    program.dlpi_phdr = info->dlpi_phdr;
    program.dlpi_phnum = info->dlpi_phnum;
    return 1; /* the executable comes first */
}

static char *start_of(const ElfW(Phdr) * header)
{
    return (char *)(program.dlpi_addr + header->p_vaddr); // NOLINT(performance-no-int-to-ptr)
}

static char *page_start(char *address)
{
    return address - (uintptr_t)address % getauxval(AT_PAGESZ);
}

/* The pages that the loader has made read-only again are left out. */
static char *after_relro(char *start, const char *end)
{
    for (int i = 0; i < program.dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &program.dlpi_phdr[i];
        char *relro_end = page_start(start_of(header) + header->p_memsz);
        if (header->p_type == PT_GNU_RELRO && start_of(header) < end && relro_end > start)
            start = relro_end;
    }
    return start;
}

static void find_segments(void)
{
    if (program.dlpi_phdr)
        return;
    dl_iterate_phdr(note_program, NULL);
    for (int i = 0; i < program.dlpi_phnum && segment_count < MOST_STATIC_SEGMENTS; i++) {
        const ElfW(Phdr) *header = &program.dlpi_phdr[i];
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): note_program has set dlpi_phdr
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_W))
            continue;
        char *end = page_start(start_of(header) + header->p_memsz + getauxval(AT_PAGESZ) - 1);
        char *start = after_relro(page_start(start_of(header)), end);
        char *file_end = start_of(header) + header->p_filesz;
        if (start < end)
            segments[segment_count++] =
                (struct static_segment){{start, (size_t)(end - start)},
                                        file_end > start ? (size_t)(file_end - start) : 0,
                                        -1};
    }
}

/* The raw call, because a sanitizer would object to reading its own guard zones. */
static bool write_out(int fd, const char *base, size_t offset, size_t end)
{
    while (offset < end) {
        long written = syscall(SYS_pwrite64, fd, base + offset, end - offset, offset);
        if (written <= 0)
            return false;
        offset += (size_t)written;
    }
    return true;
}

/* Skips the zeros that were never touched, which may be gigabytes, if the kernel tells which. */
static bool copy_used_pages(const struct static_segment *segment, int fd)
{
    enum { BATCH = 512 };
    const uint64_t present_or_swapped = UINT64_C(3) << 62;
    const char *base = segment->extent.base;
    size_t page = getauxval(AT_PAGESZ), size = segment->extent.size;
    size_t offset = round_up(segment->file_bytes, page);
    bool is_copied = write_out(fd, base, 0, offset);
    int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    while (offset < size && is_copied) {
        uint64_t entries[BATCH];
        size_t count = min_size(BATCH, (size - offset) / page), bytes = count * sizeof *entries;
        off_t position = (off_t)((uintptr_t)(base + offset) / page * sizeof *entries);
        bool is_known =
            page_map >= 0 && pread(page_map, entries, bytes, position) == (ssize_t)bytes;
        for (size_t i = 0; i < count && is_copied; i++, offset += page)
            if (!is_known || entries[i] & present_or_swapped)
                is_copied = write_out(fd, base, offset, offset + page);
    }
    if (page_map >= 0)
        close(page_map);
    return is_copied;
}

/* Whatever is written to the segment between the copy and the mapping is lost. */
static bool share_segment(struct static_segment *segment)
{
    if (segment->extent.size > shmemi_machine_file_size()) {
        errno = EFBIG;
        return false;
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int fd = memfd_create("reproshmem-static", MFD_CLOEXEC);
    /* syscall takes a whole word from the stack for the offset, which an int would half fill. */
    bool is_moved = fd >= 0 && ftruncate(fd, (off_t)segment->extent.size) == 0 &&
                    copy_used_pages(segment, fd) &&
                    syscall(SYS_mmap, segment->extent.base, segment->extent.size,
                            PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)0) != -1;
    int error = errno;
    if (is_moved)
        segment->fd = fd;
    else if (fd >= 0)
        close(fd);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return is_moved;
}

/* A forked child needs its own copy, taken before the parent can run on. */
static THREAD_LOCAL char *snapshots[MOST_STATIC_SEGMENTS];

static bool read_in(int fd, char *copy, off_t offset, off_t end)
{
    while (offset < end) {
        ssize_t length = pread(fd, copy + offset, (size_t)(end - offset), offset);
        if (length <= 0)
            return false;
        offset += length;
    }
    return true;
}

static char *take_snapshot(const struct static_segment *segment)
{
    char *copy = mmap(NULL, segment->extent.size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    bool is_copied = true;
    for (off_t start, end = 0; is_copied && (start = lseek(segment->fd, end, SEEK_DATA)) >= 0;) {
        end = lseek(segment->fd, start, SEEK_HOLE);
        is_copied = end > start && read_in(segment->fd, copy, start, end);
    }
    if (is_copied && errno == ENXIO) /* how the search for data ends */
        return copy;
    munmap(copy, segment->extent.size);
    return NULL;
}

static void before_fork(void)
{
    for (int i = 0; i < segment_count; i++)
        snapshots[i] = segments[i].fd >= 0 ? take_snapshot(&segments[i]) : NULL;
}

static void after_fork_in_parent(void)
{
    for (int i = 0; i < segment_count; i++)
        if (snapshots[i])
            munmap(snapshots[i], segments[i].extent.size);
}

/* The raw call, because UCX 1.13 patches mremap with a version that drops the last argument. */
static void after_fork_in_child(void)
{
    for (int i = 0; i < segment_count; i++) {
        const struct extent *extent = &segments[i].extent;
        if (segments[i].fd >= 0 &&
            (!snapshots[i] || syscall(SYS_mremap, snapshots[i], extent->size, extent->size,
                                      MREMAP_MAYMOVE | MREMAP_FIXED, extent->base) == -1)) {
            shmemi_inform("fork: cannot copy the static data for the child: raise ulimit -v");
            _exit(1);
        }
    }
    /* Only now, since with static linking these records are in the segments themselves. */
    for (int i = 0; i < segment_count; i++) {
        if (segments[i].fd >= 0)
            close(segments[i].fd);
        segments[i].fd = -1;
    }
    is_shared = false;
}

static bool share_segments(void)
{
    static bool handles_fork;
    find_segments();
    if (!handles_fork)
        handles_fork = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
    for (int i = 0; i < segment_count; i++)
        if (segments[i].fd < 0 && !share_segment(&segments[i]))
            return false;
    is_shared = handles_fork;
    return is_shared;
}

/* Before the program has threads whose writes could be lost. A failure shows at start-up. */
__attribute__((constructor(101))) static void share_early(void)
{
    if (shmemi_launcher_is_present())
        share_segments();
}

void shmemi_statics_describe(struct extent extents[MOST_STATIC_SEGMENTS],
                             int fds[MOST_STATIC_SEGMENTS], bool must_be_shared,
                             struct problem *problem)
{
    find_segments();
    if (must_be_shared && !is_shared && !share_segments())
        shmemi_problem(problem, "cannot share the program's static data (%s)%s", strerror(errno),
                       shmemi_machine_remedy(errno));
    for (int i = 0; i < MOST_STATIC_SEGMENTS; i++) {
        extents[i] = segments[i].extent;
        fds[i] = i < segment_count ? segments[i].fd : -1;
    }
}

/* The layout, and the notes, among which linkers put a digest of the contents. */
__attribute__((no_sanitize_address)) uint64_t shmemi_program_identity(void)
{
    find_segments();
    uint64_t identity = 0;
    for (int i = 0; i < program.dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &program.dlpi_phdr[i];
        identity = hash_bytes(identity, header, sizeof *header);
        if (header->p_type == PT_NOTE)
            identity = hash_bytes(identity, start_of(header), header->p_memsz);
    }
    return identity;
}

bool shmemi_is_program_constant(const void *address, size_t bytes)
{
    for (int i = 0; i < program.dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &program.dlpi_phdr[i];
        bool is_constant = header->p_type == PT_GNU_RELRO ||
                           (header->p_type == PT_LOAD && !(header->p_flags & PF_W));
        if (is_constant &&
            extent_holds(&(struct extent){start_of(header), header->p_memsz}, address, bytes))
            return true;
    }
    return false;
}
