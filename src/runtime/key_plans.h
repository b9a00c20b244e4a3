/* The key plans that the program holds. */
#ifndef RUNTIME_KEY_PLANS_H
#define RUNTIME_KEY_PLANS_H

#include <sys/queue.h>

#include "exchange/space.h"

/* Only link changes after creation, under a lock. */
struct held_plan {
    uintptr_t handle;
    struct memory_space space;
    struct key_plan *plan;
    LIST_ENTRY(held_plan) link;
};

/* The thread has entered the space's device, and the keys are in range. Returns the handle, or 0
 * if memory runs out. */
uintptr_t shmemi_plan_add(struct memory_space space, size_t nkeys, const int32_t *keys,
                          size_t count);
/* NULL unless the handle is a live one. */
struct held_plan *shmemi_plan_find(uintptr_t handle);
/* These enter the device themselves. The second removes the plans that the program has left. */
void shmemi_plan_remove(struct held_plan *held);
void shmemi_plans_stop(void);

#endif
