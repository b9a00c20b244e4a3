/* The reductions of one field of a box, in host memory. Each is as the engine's operation on an
 * array that has the same name. The box must not be empty. */
#ifndef KERNEL_BOX_FIELDS_H
#define KERNEL_BOX_FIELDS_H

#include "kernel/box.h"

void shmemi_box_fast(const struct box *box, size_t field, enum reduce_op op, void *result);
/* An element that is masked out keeps its position, and counts as -0. */
void shmemi_box_ordered(const struct box *box, size_t field, struct tree_part *part,
                        uint64_t start);
void shmemi_box_exact(const struct box *box, size_t field, struct accum *accum);

/* Whether the mask leaves any element. */
bool shmemi_box_has_terms(const struct box *box, size_t field);

/* Some consecutive elements of a field, in arrays that stay in the first cache. */
enum { PIECE_COUNT = 1024 };

struct piece {
    _Alignas(64) char values[PIECE_COUNT * sizeof(double)], weights[PIECE_COUNT * sizeof(double)];
    size_t count;
    bool has_terms;
};

/* Takes the next PIECE_COUNT elements or fewer, or returns false after the last. Those that are
 * masked out have the value -0 and the weight +0. */
bool shmemi_next_piece(struct box_walk *walk, struct piece *piece);

#endif
