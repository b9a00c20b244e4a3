/* The choice of algorithms. It depends only on what all members know, so they choose
 * alike without a word. It is inline because a short reduction takes a tenth of a microsecond. */
#ifndef COLL_CHOOSE_H
#define COLL_CHOOSE_H

#include "arith/wide.h"
#include "coll/algorithm.h"
#include "coll/thresholds.h"
#include "exchange/stage.h"

#define ONE_OF(algorithm) (1U << (algorithm))

/* valid is a set of ONE_OF. */
static inline enum algorithm unless_forced(enum algorithm best, unsigned valid,
                                           enum algorithm forced)
{
    return UNLIKELY(ONE_OF(forced) & valid) ? forced : best;
}

/* Each level of a butterfly would round an exact sum. So among more members than one level has, it
 * takes another way wherever that costs less than converting it. */
static inline enum algorithm choose_crowded_exact_sum(int members, size_t bytes)
{
    if (members <= DIRECT_EXACT_MEMBERS)
        return bytes <= DIRECT_EXACT_BYTES ? DIRECT : REDUCE_SCATTER;
    return bytes < SLICED_EXACT_BYTES ? BUTTERFLY : REDUCE_SCATTER;
}

/* The node's members are summed to one vector. */
static inline enum algorithm choose_node_sum(int members, struct request request,
                                             enum algorithm forced)
{
    const size_t bytes = request.bytes;
    const int vectors_read = members <= RADIX ? members - 1 : 2 * (RADIX - 1);
    enum algorithm best = bytes * (size_t)vectors_read > WHOLE_VECTOR_BYTES ? REDUCE_SCATTER
                          : bytes <= MAILBOX_BYTES                          ? BUTTERFLY
                                                                            : DIRECT;
    if (UNLIKELY(members > RADIX) && request.is_exact)
        best = choose_crowded_exact_sum(members, bytes);
    return unless_forced(best, ONE_OF(BUTTERFLY) | ONE_OF(DIRECT) | ONE_OF(REDUCE_SCATTER), forced);
}

/* The node's members are summed to up to this many rows, on their leader. */
static inline enum algorithm choose_node_rows(int members, int rows, struct request request,
                                              enum algorithm forced)
{
    /* A slice of every row must fit a stage. */
    if ((size_t)rows * elem_size(request.type) > HOST_STAGE_BYTES)
        return DIRECT;
    /* Slices would spare the leader little if it has to fetch half as many rows as there are
     * members. */
    bool is_direct =
        members <= 2 * rows || request.bytes * (size_t)(members - 1) <= WHOLE_VECTOR_BYTES;
    return unless_forced(is_direct ? DIRECT : REDUCE_SCATTER,
                         ONE_OF(DIRECT) | ONE_OF(REDUCE_SCATTER), forced);
}

static inline enum algorithm choose_among_leaders(int nodes, size_t bytes, enum algorithm forced)
{
    bool is_long = bytes >= (nodes > 2 ? HALVING_BYTES : PAIR_HALVING_BYTES);
    return unless_forced(is_long ? RECURSIVE_HALVING : RECURSIVE_DOUBLING,
                         ONE_OF(RECURSIVE_DOUBLING) | ONE_OF(RECURSIVE_HALVING), forced);
}

/* The exact sum of two values is their ordinary sum. */
static inline bool must_round_once(const struct shape *shape, struct request request)
{
    return request.is_exact && shape->size > 2;
}

static inline bool has_estimates(struct request request)
{
    return request.pattern == ALLREDUCE && request.type != TYPE_LONG_DOUBLE;
}

/* Whether an exact sum is converted, because no PE should or could see all of its terms. */
ALWAYS_INLINE bool needs_conversion(const struct shape *shape, struct request request,
                                    enum algorithm forced)
{
    if (!request.is_exact || forced == FIXED_POINT ||
        (forced == ESTIMATES && has_estimates(request)))
        return request.is_exact;
    if (!must_round_once(shape, request))
        return false;
    if (shape->nodes == 1)
        return shape->size > RADIX && (request.pattern == SCAN ||
                                       choose_node_sum(shape->size, request, forced) == BUTTERFLY);
    if (request.pattern == SCAN || forced == HIERARCHICAL || forced == SUBTREES)
        return true;
    int levels = ceil_log2(shape->nodes);
    bool can_be_halved = request.bytes / CACHE_LINE >= (size_t)shape->nodes;
    bool suits_gather = request.bytes <= GATHER_BYTES / (size_t)shape->size ||
                        (can_be_halved && shape->most_members <= GATHER_MOST_MEMBERS &&
                         shape->most_members * levels <= GATHER_MEMBER_LEVELS);
    return !suits_gather && forced != GATHER;
}

static inline enum algorithm choose_structure(const struct shape *shape, struct request request,
                                              enum algorithm forced)
{
    if (must_round_once(shape, request))
        return GATHER;
    bool has_node_sums = request.order == ANY_ORDER || shape->nodes_are_subtrees ||
                         (request.order == RANK_ORDER && shape->nodes_are_runs);
    return unless_forced(has_node_sums ? HIERARCHICAL : SUBTREES, ONE_OF(SUBTREES) | ONE_OF(GATHER),
                         forced);
}

ALWAYS_INLINE void choose_allreduce(struct choice *choice, const struct shape *shape,
                                    struct request request, enum algorithm forced)
{
    const int members = shape->most_members;
    if (LIKELY(shape->nodes == 1)) {
        choice->on_node = choose_node_sum(members, request, forced);
        return;
    }
    choice->structure = choose_structure(shape, request, forced);
    int rows = choice->structure == GATHER     ? members
               : choice->structure == SUBTREES ? shape->most_subtrees
                                               : 1;
    if (members > 1)
        choice->on_node = choice->structure == HIERARCHICAL
                              ? choose_node_sum(members, request, forced)
                              : choose_node_rows(members, rows, request, forced);
    /* Gathered rows double at each level, up to half of the team's. */
    size_t sent_rows = (size_t)(choice->structure == GATHER ? (shape->size + 1) / 2 : rows);
    choice->between_nodes = choose_among_leaders(
        shape->nodes, min_size(request.bytes, PAIR_HALVING_BYTES) * sent_rows, forced);
}

static inline void choose_scan(struct choice *choice, const struct shape *shape,
                               struct request request, enum algorithm forced)
{
    const int members = shape->most_members;
    if (shape->nodes == 1) {
        choice->on_node = BUTTERFLY;
        return;
    }
    choice->structure = unless_forced(members > 1 ? SUBTREES : FLAT, ONE_OF(SUBTREES), forced);
    if (members > 1)
        choice->on_node = choose_node_rows(members, shape->most_subtrees, request, forced);
    choice->between_nodes = RECURSIVE_DOUBLING;
}

static inline void choose_alltoall(struct choice *choice, const struct shape *shape, size_t block,
                                   enum algorithm forced)
{
    const size_t members = (size_t)shape->most_members, size = (size_t)shape->size;
    bool suits_bruck =
        shape->nodes >= BRUCK_LEAST_NODES && block <= SHORT_BLOCK_BYTES / (members * members);
    enum algorithm method =
        unless_forced(suits_bruck ? BRUCK : PAIRWISE, ONE_OF(BRUCK) | ONE_OF(PAIRWISE), forced);
    /* Each pass sends all the leaders' messages again. */
    size_t passes = size * min_size(block, SHORT_BLOCK_BYTES) / HOST_STAGE_BYTES + 1;
    bool saves_messages =
        method == BRUCK ||
        (members > passes && block <= min_size(SHORT_BLOCK_BYTES, LEADER_BLOCK_BYTES / members));
    choice->structure = unless_forced(saves_messages ? HIERARCHICAL : FLAT,
                                      ONE_OF(HIERARCHICAL) | ONE_OF(FLAT), forced);
    if (size > HOST_STAGE_BYTES) /* a byte of every block must fit a stage */
        choice->structure = FLAT;
    choice->between_nodes = choice->structure == FLAT ? PAIRWISE : method;
}

static inline bool suits_full_window(enum elem_type type, size_t count)
{
    return count <= FULL_WINDOW_BYTES / sizeof(int64_t) / wide_words(full_window(type));
}

/* Returns what an exact sum asks of the other algorithms once it is converted. */
static inline struct request choose_conversion(struct choice *choice, struct request request,
                                               enum algorithm forced)
{
    const size_t count = request.bytes / elem_size(request.type);
    struct request converted = {.pattern = request.pattern, .order = ANY_ORDER};
    if (has_estimates(request) && forced != FIXED_POINT) {
        choice->conversion = ESTIMATES;
        converted.type = TYPE_ESTIMATE;
        converted.bytes = count * sizeof(struct estimate);
        return converted;
    }
    choice->conversion = FIXED_POINT;
    size_t words = suits_full_window(request.type, count) ? wide_words(full_window(request.type))
                                                          : TYPICAL_FIXED_POINT_WORDS;
    converted.type = TYPE_INT64;
    converted.bytes = count * words * sizeof(int64_t);
    return converted;
}

/* Pure. The team has at least two members. The forced algorithm is used wherever it is valid. */
ALWAYS_INLINE struct choice choose_algorithms(const struct shape *shape, struct request request,
                                              enum algorithm forced)
{
    struct choice choice = {0};
    if (UNLIKELY(needs_conversion(shape, request, forced)))
        request = choose_conversion(&choice, request, forced);
    if (request.pattern == ALLREDUCE) {
        choose_allreduce(&choice, shape, request, forced);
        return choice;
    }
    if (request.pattern == SCAN) {
        choose_scan(&choice, shape, request, forced);
        return choice;
    }

    if (shape->most_members > 1)
        choice.on_node = request.pattern == BARRIER ? BUTTERFLY : DIRECT;
    if (shape->nodes == 1)
        return choice;
    choice.structure = HIERARCHICAL;
    if (request.pattern == BARRIER)
        choice.between_nodes = RECURSIVE_DOUBLING;
    else if (request.pattern == COLLECT)
        choice.between_nodes = BRUCK;
    else if (request.pattern == BROADCAST)
        choice.between_nodes =
            unless_forced(request.bytes <= SHALLOW_TREE_BYTES ? FOUR_ARY_TREE : BINARY_TREE,
                          ONE_OF(FOUR_ARY_TREE) | ONE_OF(BINARY_TREE), forced);
    else
        choose_alltoall(&choice, shape, request.bytes, forced);
    return choice;
}

static inline struct request request_for(enum pattern pattern, const struct reduction *reduction)
{
    return (struct request){.pattern = pattern,
                            .bytes = bytes_of(reduction),
                            .type = reduction->type,
                            .order = order_of(reduction),
                            .is_exact = reduction->op == OP_EXACT_SUM};
}

#endif
