/* Succeeds if this system, as it is now, turns shared memory into huge pages on request. It shares
 * no code with the library, so that a fault there cannot turn a test into a skip. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COLLAPSE = 25, HUGE_PAGE = 2 << 20, BYTES = 4 * HUGE_PAGE };

int main(void)
{
    int fd = memfd_create("trial", 0);
    char *room = mmap(NULL, BYTES + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fd < 0 || ftruncate(fd, BYTES) != 0 || room == MAP_FAILED)
        return 1;
    char *start = room + (-(uintptr_t)room & (HUGE_PAGE - 1));
    if (mmap(start, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
        return 1;
    memset(start, 1, BYTES);
    return madvise(start, BYTES, COLLAPSE) != 0;
}
