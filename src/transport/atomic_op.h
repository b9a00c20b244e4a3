/* The atomic operations that a transport offers, on words of 4 or 8 bytes. */
#ifndef TRANSPORT_ATOMIC_OP_H
#define TRANSPORT_ATOMIC_OP_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum atomic_op {
    ATOMIC_READ,
    ATOMIC_SWAP, /* also a set, whose result nobody reads */
    ATOMIC_COMPARE_SWAP,
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR
};

/* Sequentially consistent, so that an atomic can hand over data as a lock or a signal does. */
#define DEFINE_LOCAL_ATOMIC(name, word_type)                                              \
    static inline uint64_t name(void *address, enum atomic_op operation, word_type value, \
                                word_type condition)                                      \
    {                                                                                     \
        _Atomic(word_type) *word = address;                                               \
        switch (operation) {                                                              \
        case ATOMIC_READ:                                                                 \
            return atomic_load(word);                                                     \
        case ATOMIC_SWAP:                                                                 \
            return atomic_exchange(word, value);                                          \
        case ATOMIC_COMPARE_SWAP:                                                         \
            atomic_compare_exchange_strong(word, &condition, value);                      \
            return condition;                                                             \
        case ATOMIC_ADD:                                                                  \
            return atomic_fetch_add(word, value);                                         \
        case ATOMIC_AND:                                                                  \
            return atomic_fetch_and(word, value);                                         \
        case ATOMIC_OR:                                                                   \
            return atomic_fetch_or(word, value);                                          \
        default:                                                                          \
            return atomic_fetch_xor(word, value);                                         \
        }                                                                                 \
    }
DEFINE_LOCAL_ATOMIC(local_atomic_32, uint32_t)
DEFINE_LOCAL_ATOMIC(local_atomic_64, uint64_t)

/* Returns the old value. */
static inline uint64_t local_atomic(void *address, enum atomic_op operation, size_t size,
                                    uint64_t value, uint64_t condition)
{
    return size == 8 ? local_atomic_64(address, operation, value, condition)
                     : local_atomic_32(address, operation, (uint32_t)value, (uint32_t)condition);
}

#endif
