/* Buffers of every kind of memory, between guard bytes. For one thread at a time. */
#ifndef TESTS_BUFFERS_H
#define TESTS_BUFFERS_H

#include "testing.h"

enum { MAX_BUFFER_BYTES = 13 << 19, POISON = 0xa5 };

enum memory { HEAP, STATIC, STACK, MALLOC, MEMORY_KINDS };
enum role { SOURCE, DEST, ROLES };
extern const char *const memory_names[MEMORY_KINDS];

/* Where one PE keeps the data of one call. Offsets count units of the data's alignment. */
struct placement {
    enum memory memory[ROLES];
    size_t offset[ROLES];
    bool in_place;
};

enum arrangement {
    ALL_HEAP,
    ALL_HEAP_IN_PLACE,
    ALL_ALIKE,  /* one random placement for all PEs */
    ONE_UNLIKE, /* one PE has a random placement, and the others use the heap */
    ALL_UNLIKE,
    ARRANGEMENTS
};

/* `choices` must be in the same state on all `size` members, and stays so. */
struct placement arrange(enum arrangement arrangement, struct random *choices, int rank, int size);
struct placement arrange_at_random(struct random *choices, int rank, int size);

/* Like run_cases, for cases that use buffers. */
int run_cases_with_buffers(int argc, char **argv, const struct test_case *const *tables);

/* Filled with POISON. It lasts until the next call for the same role. */
void *take_buffer(const struct placement *placement, enum role role, size_t alignment,
                  size_t bytes);
void expect_guards(const void *buffer, size_t bytes);
bool is_poison(const void *bytes, size_t count);

#endif
