/* The symmetric heap's allocation routines. */
#include <stdalign.h>
#include <string.h>

#include "cases.h"

struct block {
    unsigned char *bytes;
    size_t size;
    unsigned char fill;
};

static void expect_filled(const unsigned char *bytes, size_t size, unsigned char fill)
{
    EXPECT(size == 0 || (bytes[0] == fill && memcmp(bytes, bytes + 1, size - 1) == 0));
}

static void obtain(struct block *block)
{
    size_t size = 1 + random_size(&agreed, 300000);
    size_t alignment = alignof(max_align_t);
    size_t way = random_below(&agreed, 4);
    if (block->bytes || way == 0) {
        block->bytes = shmem_realloc(block->bytes, size);
        EXPECT(block->bytes);
        expect_filled(block->bytes, size < block->size ? size : block->size, block->fill);
    } else if (way == 1) {
        block->bytes = allocate_symmetric(size, 1);
        expect_filled(block->bytes, size, 0);
    } else if (way == 2) {
        alignment = sizeof(void *) << random_below(&agreed, 19);
        block->bytes = shmem_align(alignment, size);
    } else {
        long any_hints = (long)random_bits(&agreed);
        block->bytes =
            any_hints % 2 ? shmem_malloc(size) : shmem_malloc_with_hints(size, any_hints);
    }
    EXPECT(block->bytes && (uintptr_t)block->bytes % alignment == 0);
    block->size = size;
}

/* Each block is filled by the neighbour, so it must be at the same offset there. */
static void blocks_are_symmetric_and_disjoint(void)
{
    struct block blocks[24] = {{0}};
    for (int step = 0; step < 200; step++) {
        struct block *block = &blocks[random_below(&agreed, LENGTH(blocks))];
        expect_filled(block->bytes, block->size, block->fill);
        if (block->bytes && random_below(&agreed, 2)) {
            if (step % 2)
                shmem_free(block->bytes);
            else
                EXPECT(shmem_realloc(block->bytes, 0) == NULL);
            *block = (struct block){0};
            continue;
        }
        obtain(block);
        block->fill = (unsigned char)(step + 1);
        memset(block->bytes, block->fill, block->size - 1);
        shmem_sync_all();
        shmem_uchar_p(&block->bytes[block->size - 1], block->fill, next_pe);
        shmem_barrier_all();
    }
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        expect_filled(blocks[i].bytes, blocks[i].size, blocks[i].fill);
        shmem_free(blocks[i].bytes);
    }
}

/* calloc's zeroing, and realloc's copying, must be over on every PE before any returns. */
static void new_blocks_may_be_written_at_once(void)
{
    enum { WORDS = 50000 };
    for (long round = 1; round <= 10; round++) {
        long *words = allocate_symmetric(WORDS, sizeof *words);
        shmem_long_p(&words[WORDS - 1], round, next_pe);
        void *obstacle = allocate_symmetric(1, 1);
        shmem_long_p(&words[0], round, next_pe);
        words = shmem_realloc(words, 2 * WORDS * sizeof *words);
        EXPECT(words);
        shmem_long_p(&words[WORDS - 2], round, next_pe);
        shmem_free(obstacle);
        EXPECT(words[0] == round && words[WORDS - 2] == round && words[WORDS - 1] == round);
        shmem_free(words);
    }
}

/* These do nothing, so one PE may call them alone. */
static void sizes_of_zero_give_null(void)
{
    if (my_pe != 0)
        return;
    EXPECT(!shmem_malloc(0) && !shmem_calloc(0, 8) && !shmem_calloc(8, 0));
    EXPECT(!shmem_align(64, 0) && !shmem_malloc_with_hints(0, SHMEM_MALLOC_ATOMICS_REMOTE));
    shmem_free(NULL);
}

static void an_alignment_must_be_a_power_of_two(void)
{
    EXPECT(!shmem_align(24, 100));
}

const struct test_case heap_cases[] = {
    CASE(blocks_are_symmetric_and_disjoint),
    CASE(new_blocks_may_be_written_at_once),
    CASE(sizes_of_zero_give_null),
    CASE(an_alignment_must_be_a_power_of_two),
    END_OF_CASES,
};
