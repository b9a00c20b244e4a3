/* The atomic operations that a transport offers, on words of 4 or 8 bytes. */
#ifndef TRANSPORT_ATOMIC_OP_H
#define TRANSPORT_ATOMIC_OP_H

enum atomic_op {
    ATOMIC_READ,
    ATOMIC_SWAP, /* also a set, whose result nobody reads */
    ATOMIC_COMPARE_SWAP,
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR
};

#endif
