#include "base/handle.h"

#include <stdlib.h>

static struct handle_slot *slot_numbered(struct handle_table *table, uint32_t number)
{
    int shelf = top_bit(number);
    struct handle_slot *slots = atomic_load_explicit(&table->shelves[shelf], memory_order_acquire);
    return slots ? slots + (number - (UINT32_C(1) << shelf)) : NULL;
}

static uint32_t take_slot(struct handle_table *table)
{
    uint32_t number = table->first_free;
    if (number) {
        table->first_free = slot_numbered(table, number)->next_free;
        return number;
    }
    number = table->count + 1;
    if (number && !slot_numbered(table, number)) {
        struct handle_slot *slots = calloc(number, sizeof *slots);
        if (!slots)
            return 0;
        atomic_store_explicit(&table->shelves[top_bit(number)], slots, memory_order_release);
    }
    table->count += number != 0;
    return number;
}

uintptr_t shmemi_handle_add(struct handle_table *table, void *object)
{
    uintptr_t handle = 0;
    pthread_mutex_lock(&table->lock);
    uint32_t number = take_slot(table);
    if (number) {
        struct handle_slot *slot = slot_numbered(table, number);
        slot->uses = slot->uses % INT32_MAX + 1;
        slot->object = object;
        handle = (uintptr_t)slot->uses << 32 | number;
        atomic_store_explicit(&slot->handle, handle, memory_order_release);
    }
    pthread_mutex_unlock(&table->lock);
    return handle;
}

void shmemi_handle_remove(struct handle_table *table, uintptr_t handle)
{
    pthread_mutex_lock(&table->lock);
    struct handle_slot *slot = slot_numbered(table, (uint32_t)handle);
    atomic_store_explicit(&slot->handle, 0, memory_order_relaxed);
    slot->object = NULL;
    slot->next_free = table->first_free;
    table->first_free = (uint32_t)handle;
    pthread_mutex_unlock(&table->lock);
}

void *shmemi_handle_find(struct handle_table *table, uintptr_t handle)
{
    struct handle_slot *slot = (uint32_t)handle ? slot_numbered(table, (uint32_t)handle) : NULL;
    return slot && atomic_load_explicit(&slot->handle, memory_order_acquire) == handle
               ? slot->object
               : NULL;
}
