/* An elementwise reduction or scan, and the one way in which algorithms fold it. */
#ifndef COLL_REDUCTION_H
#define COLL_REDUCTION_H

#include "arith/elements.h"
#include "base/message.h"
#include "exchange/space.h"
#include "team/begin.h"

/* How the members' values must be combined. */
enum order {
    ANY_ORDER,
    RANK_ORDER, /* from left to right, but grouped in any way */
    TREE_ORDER,
};

/* reduction_on makes these. dest and source are equal or apart. */
struct NAMED_FIELDS reduction {
    char *dest;
    const char *source;
    size_t count, size;
    enum elem_type type;
    enum reduce_op op;
    enum reduce_mode mode;
    int terms; /* how many members' values make up this member's result */
};

/* The team's mode decides whether a sum is exact. */
static inline struct reduction reduction_on(const struct team *team, void *dest, const void *source,
                                            size_t count, enum elem_type type, enum reduce_op op)
{
    if (team->mode == MODE_EXACT && op == OP_SUM && is_floating(type)) {
        /* A complex sum is two real ones. */
        count *= elem_class_of(type) == CLASS_COMPLEX ? 2 : 1;
        type = elem_real_type(type);
        op = OP_EXACT_SUM;
    }
    return (struct reduction){.dest = dest,
                              .source = source,
                              .count = count,
                              .size = elem_size(type),
                              .type = type,
                              .op = op,
                              .mode = team->mode,
                              .terms = team->members.size};
}

static inline enum order order_of(const struct reduction *reduction)
{
    if (reduction->mode != MODE_FAST && op_rounds(reduction->op) && is_floating(reduction->type))
        return TREE_ORDER;
    return reduction->type == TYPE_BUNDLE ? RANK_ORDER : ANY_ORDER;
}

static inline size_t bytes_of(const struct reduction *reduction)
{
    return reduction->count * reduction->size;
}

/* Elements [first, first + count) of a reduction, or as many of them as it has. */
static inline struct reduction part_of(const struct reduction *whole, size_t first, size_t count)
{
    struct reduction part = *whole;
    part.count = min_size(count, whole->count - first);
    if (first) {
        part.dest += first * part.size;
        part.source += first * part.size;
    }
    return part;
}

/* dest = the tree over the sources, for count elements. An exact sum is rounded by a fold, so one
 * that is given only some of its terms is refused here instead of being rounded twice. */
static inline void fold_sources(const struct engine *engine, const struct reduction *reduction,
                                void *dest, const void *const *sources, int nsources, size_t count)
{
    if (UNLIKELY(reduction->op == OP_EXACT_SUM && nsources != reduction->terms && nsources != 1))
        shmemi_fail("internal error: an exact sum of %d terms would be rounded after %d",
                    reduction->terms, nsources);
    if (LIKELY(count))
        engine->fold(reduction->type, reduction->op, dest, sources, (size_t)nsources, count);
}

#endif
