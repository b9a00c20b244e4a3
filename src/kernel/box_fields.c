#include "kernel/box_fields.h"

#include <math.h>

#include "kernel/kernel.h"
#include "kernel/select.h"

enum weighting { MULTIPLIED, KEPT_APART };

static bool fill_piece(struct box_walk *walk, struct piece *piece, size_t most,
                       enum weighting weighting, double filler)
{
    const enum elem_type type = walk->box->type;
    const bool keeps_weights = weighting == KEPT_APART && walk->box->arrays[BOX_WEIGHTS].first;
    struct sheet sheet;
    piece->count = 0;
    piece->has_terms = false;
    while (piece->count < most && shmemi_next_sheet(walk, &sheet, most - piece->count, 1)) {
        const size_t at = piece->count * elem_size(type);
        piece->has_terms |= shmemi_variant->pack_sheet(
            type, piece->values + at, keeps_weights ? piece->weights + at : NULL, &sheet, filler);
        piece->count += sheet.length * sheet.nrows;
    }
    return piece->count > 0;
}

bool shmemi_next_piece(struct box_walk *walk, struct piece *piece)
{
    return fill_piece(walk, piece, PIECE_COUNT, KEPT_APART, -0.0);
}

static void find_extreme(const struct box *box, size_t field, enum reduce_op op, void *result)
{
    const double identity = op == OP_MAX ? -INFINITY : INFINITY;
    const size_t size = elem_size(box->type);
    struct box_walk walk;
    struct piece piece;
    shmemi_host_engine.array_fast(box->type, op, result, NULL, NULL, 0);
    shmemi_start_walk(&walk, box, field);
    while (fill_piece(&walk, &piece, PIECE_COUNT - SHEET_MOST_LANES, MULTIPLIED, identity)) {
        if (!piece.has_terms)
            continue;
        /* The result so far joins the piece. */
        memcpy(piece.values + piece.count * size, result, size);
        shmemi_host_engine.array_fast(box->type, op, result, piece.values, NULL, piece.count + 1);
    }
}

void shmemi_box_fast(const struct box *box, size_t field, enum reduce_op op, void *result)
{
    if (op == OP_SUM)
        shmemi_variant->sum_box(result, box, field);
    else
        find_extreme(box, field, op, result);
}

/* Pieces end at round positions, so that most of them are one subtree. */
void shmemi_box_ordered(const struct box *box, size_t field, struct tree_part *part, uint64_t start)
{
    struct box_walk walk;
    struct piece piece;
    struct tree_part of_piece;
    tree_part_init(part, start);
    shmemi_start_walk(&walk, box, field);
    while (fill_piece(&walk, &piece, PIECE_COUNT - start % PIECE_COUNT, MULTIPLIED, -0.0)) {
        const uint64_t end = start + piece.count;
        shmemi_host_engine.array_ordered(box->type, &of_piece, start, piece.values, NULL,
                                         piece.count);
        for (size_t i = 0; i < of_piece.nsubtrees; i++) {
            const int level = tree_level_at(start, end - start);
            tree_part_push(box->type, part, level, of_piece.subtrees[i]);
            start += UINT64_C(1) << level;
        }
    }
}

/* Beside a real term, a filler of -0 changes nothing. Alone, it would make the sum -0. */
void shmemi_box_exact(const struct box *box, size_t field, struct accum *accum)
{
    struct box_walk walk;
    struct piece piece;
    const char *weights = box->arrays[BOX_WEIGHTS].first ? piece.weights : NULL;
    shmemi_start_walk(&walk, box, field);
    while (shmemi_next_piece(&walk, &piece))
        if (piece.has_terms)
            shmemi_host_engine.array_exact(box->type, accum, piece.values, weights, piece.count);
}

bool shmemi_box_has_terms(const struct box *box, size_t field)
{
    struct box_walk walk;
    struct piece piece;
    shmemi_start_walk(&walk, box, field);
    while (shmemi_next_piece(&walk, &piece))
        if (piece.has_terms)
            return true;
    return false;
}
