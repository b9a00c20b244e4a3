#include "base/handle.h"

#include <stdlib.h>

static struct handle_entry *entry_numbered(struct handle_table *table, uint32_t number)
{
    int block = top_bit(number);
    struct handle_entry *entries =
        atomic_load_explicit(&table->blocks[block], memory_order_acquire);
    return entries ? entries + (number - (UINT32_C(1) << block)) : NULL;
}

static uint32_t take_entry(struct handle_table *table)
{
    uint32_t number = table->first_free;
    if (number) {
        table->first_free = entry_numbered(table, number)->next_free;
        return number;
    }
    number = table->count + 1;
    if (number && !entry_numbered(table, number)) {
        struct handle_entry *entries = calloc(number, sizeof *entries);
        if (!entries)
            return 0;
        atomic_store_explicit(&table->blocks[top_bit(number)], entries, memory_order_release);
    }
    table->count += number != 0;
    return number;
}

uintptr_t shmemi_handle_add(struct handle_table *table, void *object)
{
    uintptr_t handle = 0;
    pthread_mutex_lock(&table->lock);
    uint32_t number = take_entry(table);
    if (number) {
        struct handle_entry *entry = entry_numbered(table, number);
        entry->uses = entry->uses % INT32_MAX + 1;
        entry->object = object;
        handle = (uintptr_t)entry->uses << 32 | number;
        atomic_store_explicit(&entry->handle, handle, memory_order_release);
    }
    pthread_mutex_unlock(&table->lock);
    return handle;
}

void shmemi_handle_remove(struct handle_table *table, uintptr_t handle)
{
    pthread_mutex_lock(&table->lock);
    struct handle_entry *entry = entry_numbered(table, (uint32_t)handle);
    atomic_store_explicit(&entry->handle, 0, memory_order_relaxed);
    entry->object = NULL;
    entry->next_free = table->first_free;
    table->first_free = (uint32_t)handle;
    pthread_mutex_unlock(&table->lock);
}

void *shmemi_handle_find(struct handle_table *table, uintptr_t handle)
{
    struct handle_entry *entry = (uint32_t)handle ? entry_numbered(table, (uint32_t)handle) : NULL;
    return entry && atomic_load_explicit(&entry->handle, memory_order_acquire) == handle
               ? entry->object
               : NULL;
}
