/* The handles that programs hold. One is an entry's number and a count of that entry's uses, not an
 * address, so that a destroyed object is recognised after its memory has been given back. */
#ifndef BASE_HANDLE_H
#define BASE_HANDLE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/common.h"

struct handle_entry {
    atomic_uintptr_t handle; /* released after object is set, acquired by lookups; 0 when free */
    void *object;
    uint32_t uses, next_free;
};

/* Block k holds the entries numbered [2^k, 2^(k+1)). Blocks never move, so lookups take no lock. */
struct handle_table {
    pthread_mutex_t lock;
    uint32_t count, first_free;
    _Atomic(struct handle_entry *) blocks[32]; /* released when added, acquired by lookups */
};

/* Returns a handle above 2^32, clear of the predefined ones, or 0 if memory runs out. */
uintptr_t shmemi_handle_add(struct handle_table *table, void *object);
void shmemi_handle_remove(struct handle_table *table, uintptr_t handle);
/* NULL unless the handle is a live one. */
void *shmemi_handle_find(struct handle_table *table, uintptr_t handle);

#endif
