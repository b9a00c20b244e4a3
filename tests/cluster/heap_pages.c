/* What pages the heap has, by the kernel's account. The scripts choose the cases that suit the
 * system and SHMEM_HUGE_PAGES. */
#include <errno.h>
#include <glob.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/machine.h"
#include "support/testing.h"

const char *shmemi_huge_pages_description(void);

int __real_madvise(void *start, size_t bytes, int advice);
int __wrap_madvise(void *start, size_t bytes, int advice);
int __real_mincore(void *start, size_t bytes, unsigned char *exists);
int __wrap_mincore(void *start, size_t bytes, unsigned char *exists);

#define HUGE_PAGE (2 * MIB)
#define LARGE (32 * MIB) /* a block whose pages go back when it is freed */

enum { PAGE = 4096 };

/* While another process collapses a frame, the kernel refuses to do the same, and shows pages as
 * missing. TEST_CONTENDED names a call that so fails at its first attempt on each address. Only the
 * library's thread may get here with that name. */
static bool is_contended(const char *call, void *start)
{
    static void *tried[64];
    const char *contended = getenv("TEST_CONTENDED");
    for (size_t i = 0; contended && strcmp(contended, call) == 0 && tried[i] != start; i++) {
        EXPECT(i + 1 < LENGTH(tried));
        if (!tried[i]) {
            tried[i] = start;
            return true;
        }
    }
    return false;
}

int __wrap_madvise(void *start, size_t bytes, int advice)
{
    if (advice == MADV_COLLAPSE && is_contended("madvise", start)) {
        errno = EAGAIN;
        return -1;
    }
    return __real_madvise(start, bytes, advice);
}

int __wrap_mincore(void *start, size_t bytes, unsigned char *exists)
{
    if (bytes == PAGE && is_contended("mincore", start)) {
        *exists = 0;
        return 0;
    }
    return __real_mincore(start, bytes, exists);
}

/* Of the whole heap that holds this address. The verbs library splits it into several mappings,
 * which have one inode. */
static size_t huge_bytes(const void *address)
{
    char line[512];
    size_t kib = 0;
    unsigned long long heap_inode = 0;
    bool is_found = false;
    FILE *maps = fopen("/proc/self/smaps", "r");
    EXPECT(maps);
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        const uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-') {
            const uintptr_t end = strtoull(rest + 1, &rest, 16);
            const unsigned long long inode = strtoull(strchr(strchr(rest, ':'), ' '), NULL, 10);
            if (inode != heap_inode && is_found)
                break;
            kib = inode == heap_inode ? kib : 0;
            heap_inode = inode;
            is_found |= start <= (uintptr_t)address && (uintptr_t)address < end;
        } else if (strstr(line, "ShmemPmdMapped:") || strstr(line, "_Hugetlb:")) {
            kib += strtoull(strchr(line, ':') + 1, NULL, 10);
        }
    }
    fclose(maps);
    EXPECT(is_found);
    return kib * 1024;
}

static size_t committed_bytes(void *block, size_t bytes)
{
    unsigned char *exists = allocate(bytes / PAGE, 1);
    EXPECT(mincore(block, bytes, exists) == 0);
    size_t pages = 0;
    for (size_t page = 0; page < bytes / PAGE; page++)
        pages += exists[page] & 1;
    free(exists);
    return pages * PAGE;
}

static bool has_collapsing_thread(void)
{
    glob_t threads;
    bool is_found = false;
    EXPECT(glob("/proc/self/task/*/comm", 0, NULL, &threads) == 0);
    for (size_t thread = 0; thread < threads.gl_pathc; thread++) {
        char name[32];
        FILE *file = fopen(threads.gl_pathv[thread], "r");
        if (!file)
            continue;
        is_found |= fgets(name, sizeof name, file) && strcmp(name, "shmem-huge\n") == 0;
        fclose(file);
    }
    globfree(&threads);
    return is_found;
}

static void expect_pages_to_hold(const char *block, size_t bytes, int value)
{
    for (size_t at = 0; at < bytes; at += PAGE)
        EXPECT(block[at] == value);
    EXPECT(block[bytes - 1] == value);
}

/* The same for the next PE's copy, if it is on this node. */
static void expect_huge(char *block, size_t bytes)
{
    memset(block, 1 + my_pe, bytes);
    shmem_barrier_all();
    EXPECT(huge_bytes(block) >= bytes);
    const char *neighbours = shmem_ptr(block, next_pe);
    if (neighbours) {
        expect_pages_to_hold(neighbours, bytes, 1 + next_pe);
        EXPECT(huge_bytes(neighbours) >= bytes);
    }
    char *copy = allocate(bytes, 1);
    shmem_getmem(copy, block, bytes, next_pe);
    expect_pages_to_hold(copy, bytes, 1 + next_pe);
    free(copy);
    shmem_barrier_all();
}

static void describe(void)
{
    printf("PE %d has %s\n", my_pe, shmemi_huge_pages_description());
    fflush(stdout);
}

/* Every page of the table takes a neighbour's atomics all the while. The launcher's time limit ends
 * a wait that is in vain. */
static void filled_pages_become_huge(void)
{
    const size_t bytes = 2 * HUGE_PAGE, step = PAGE / sizeof(long), words = bytes / sizeof(long);
    char *untouched = shmem_align(HUGE_PAGE, LARGE), *nearly = shmem_align(HUGE_PAGE, HUGE_PAGE);
    long *table = shmem_align(HUGE_PAGE, bytes);
    EXPECT(untouched && nearly && table && (char *)table > nearly);
    memset(nearly + PAGE, 1, HUGE_PAGE - PAGE);
    memset(table, 0, bytes);
    shmem_barrier_all();

    const long *neighbours = shmem_ptr(table, next_pe);
    long rounds = 0;
    for (int is_done = 0; !is_done; rounds++) {
        for (size_t word = 0; word < words; word += step)
            shmem_long_atomic_inc(&table[word], next_pe);
        sleep_microseconds(2000);
        is_done = huge_bytes(table) >= bytes && (!neighbours || huge_bytes(neighbours) >= bytes);
        shmem_int_min_reduce(SHMEM_TEAM_WORLD, &is_done, &is_done, 1);
    }
    shmem_barrier_all();
    for (size_t word = 0; word < words; word += step)
        EXPECT(table[word] == rounds);
    EXPECT(committed_bytes(untouched, LARGE) == 0);
    EXPECT(committed_bytes(nearly, HUGE_PAGE) == HUGE_PAGE - PAGE);
    EXPECT(has_collapsing_thread());
    shmem_free(table);
    shmem_free(nearly);
    shmem_free(untouched);
}

static void a_small_heap_needs_no_thread(void)
{
    void *block = shmem_malloc(LARGE / 2);
    EXPECT(block && !has_collapsing_thread());
    shmem_free(block);
}

static void small_blocks_are_huge(void)
{
    char *block = shmem_malloc(100);
    EXPECT(block);
    expect_huge(block, 100);
    shmem_free(block);
}

static void large_blocks_are_huge(void)
{
    char *block = shmem_malloc(LARGE);
    EXPECT(block);
    expect_huge(block, LARGE);
    shmem_free(block);
}

/* The blocks at both ends share a huge page with the one that is freed and cleared. */
static void blocks_are_huge_again(void)
{
    char *before = shmem_malloc(PAGE + 64), *block = shmem_malloc(LARGE);
    char *after = shmem_malloc(PAGE);
    EXPECT(before && block && after);
    memset(before, 7, PAGE + 64);
    memset(block, 8, LARGE);
    memset(after, 9, PAGE);
    shmem_free(block);
    EXPECT(shmem_calloc(LARGE, 1) == block);
    expect_pages_to_hold(block, LARGE, 0);
    expect_pages_to_hold(before, PAGE + 64, 7);
    expect_pages_to_hold(after, PAGE, 9);
    EXPECT(huge_bytes(block) >= LARGE + HUGE_PAGE);

    after = shmem_realloc(after, 3 * HUGE_PAGE);
    EXPECT(after);
    expect_pages_to_hold(after, PAGE, 9);
    memset(after, 9, 3 * HUGE_PAGE);
    EXPECT(huge_bytes(block) >= LARGE + 4 * HUGE_PAGE);
    shmem_free(after);
    shmem_free(block);
    shmem_free(before);
}

static void pages_stay_small(void)
{
    char *block = shmem_align(HUGE_PAGE, LARGE);
    EXPECT(block && committed_bytes(block, LARGE) == 0);
    shmem_barrier_all();
    shmem_char_p(block, 1, next_pe);
    shmem_barrier_all();
    block[HUGE_PAGE] = 1;
    EXPECT(committed_bytes(block, LARGE) == 2 * (size_t)PAGE);
    EXPECT(!has_collapsing_thread());
    shmem_free(block);
}

static long free_in_pool(void)
{
    char text[32];
    FILE *file = fopen("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages", "r");
    EXPECT(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(text, NULL, 10);
}

/* For a pool that nobody else uses. */
static void the_pool_is_left_alone(void)
{
    const long before = free_in_pool();
    large_blocks_are_huge();
    shmem_barrier_all();
    EXPECT(free_in_pool() == before);
}

static void a_child_reads_the_heap(void)
{
    char *block = shmem_calloc(LARGE, 1);
    EXPECT(block);
    block[LARGE - 1] = 5;
    const pid_t child = fork();
    if (child == 0)
        _exit(block[LARGE - 1]);
    int status;
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 5);
    shmem_free(block);
}

/* Whatever pages each PE has got. */
static void the_heaps_are_equally_large(void)
{
    size_t bytes = 2 * LARGE;
    char *block;
    while (!(block = shmem_malloc(bytes)))
        bytes -= MIB / 2;
    expect_same_on_team(SHMEM_TEAM_WORLD, &bytes, sizeof bytes);
    memset(block, 1 + my_pe, bytes);
    shmem_barrier_all();
    EXPECT(shmem_char_g(&block[bytes - 1], next_pe) == 1 + next_pe);
    shmem_free(block);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(describe),
        CASE(a_small_heap_needs_no_thread),
        CASE(filled_pages_become_huge),
        CASE(small_blocks_are_huge),
        CASE(large_blocks_are_huge),
        CASE(blocks_are_huge_again),
        CASE(pages_stay_small),
        CASE(the_pool_is_left_alone),
        CASE(a_child_reads_the_heap),
        CASE(the_heaps_are_equally_large),
        END_OF_CASES,
    };
    if (getenv("TEST_INTERLEAVE"))
        EXPECT(syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, &(unsigned long){1}, 2UL) == 0);
    if (getenv("TEST_THP_DISABLE"))
        EXPECT(prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL) == 0);
    return run_cases(argc, argv, SHMEM_THREAD_SINGLE, (const struct test_case *[]){cases, NULL});
}
