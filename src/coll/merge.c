#include "coll/merge.h"

/* One slice of each of some rows, packed one after the other. */
struct rows {
    char *data;
    int count;
    struct slice slice;
};

struct merger {
    const struct merge_plan *plan;
    const struct reduction *piece;
    struct merge_outputs outputs;
    struct rows sum; /* the schedule's SOURCE and RESULT */
    struct rows incoming;
    enum scratch spare;  /* the area of sums that the sum is not in */
    size_t packed_bytes; /* of SCRATCH_OUTGOING, that sends still use */
    struct messages messages;
};

size_t shmemi_merge_piece_count(const struct merge_plan *plan, enum algorithm between_nodes,
                                size_t element_size)
{
    /* In recursive halving, slices shrink as fast as rows multiply. */
    int rows = between_nodes == RECURSIVE_HALVING ? plan->most_first_rows : plan->most_rows;
    return max_size(SCRATCH_BYTES / element_size / (size_t)rows, 1);
}

char *shmemi_form_rows(const struct merge_plan *plan, enum algorithm on_node,
                       struct exposure *exposure, const struct reduction *piece)
{
    struct reduction to_rows = *piece;
    to_rows.dest = shmemi_scratch(SCRATCH_SUMS, (size_t)node_rows(plan) * bytes_of(piece));
    if (exposure->size == 1)
        deliver(exposure->space, to_rows.dest, piece->source, bytes_of(piece));
    else
        reduce_on_node(on_node, exposure, &to_rows,
                       (struct node_sums){.ranges = plan->row_members,
                                          .rows = node_rows(plan),
                                          .is_for_leader = true});
    return to_rows.dest;
}

static size_t slice_bytes(const struct merger *merger, struct slice slice)
{
    return slice_length(slice, merger->piece->count) * merger->piece->size;
}

/* The slice lies within the one that the rows hold. */
static char *slice_of_row(const struct merger *merger, struct rows rows, int row,
                          struct slice slice)
{
    const size_t count = merger->piece->count;
    return rows.data + (size_t)row * slice_bytes(merger, rows.slice) +
           (slice_start(slice, count) - slice_start(rows.slice, count)) * merger->piece->size;
}

/* Parts of several rows are packed, to make one message. */
static void send_rows(struct merger *merger, struct rows rows, struct slice slice, int pe)
{
    const size_t bytes = slice_bytes(merger, slice), count = (size_t)rows.count;
    char *data = slice_of_row(merger, rows, 0, slice);
    if (count > 1 && slice.depth != rows.slice.depth) {
        /* The sends between two waits are different parts of the same rows. */
        data = (char *)shmemi_scratch(SCRATCH_OUTGOING, count * slice_bytes(merger, rows.slice)) +
               merger->packed_bytes;
        for (int row = 0; row < rows.count; row++)
            memcpy(data + (size_t)row * bytes, slice_of_row(merger, rows, row, slice), bytes);
        merger->packed_bytes += count * bytes;
    }
    shmemi_p2p_send(&merger->messages, pe, data, count * bytes);
}

static struct rows the_total(const struct merger *merger)
{
    return (struct rows){merger->outputs.total, 1, WHOLE_VECTOR};
}

static void receive_rows(struct merger *merger, const struct step *step, int pe)
{
    struct rows *rows = step->buffer == INCOMING ? &merger->incoming : &merger->sum;
    const size_t bytes = slice_bytes(merger, step->slice);
    if (step->buffer == INCOMING) {
        int count = merger->plan->merges[step->level].other_rows;
        *rows = (struct rows){shmemi_scratch(SCRATCH_INCOMING, (size_t)count * bytes), count,
                              step->slice};
    } else {
        *rows = the_total(merger); /* only finished slices are received into RESULT */
    }
    shmemi_p2p_receive(&merger->messages, pe, slice_of_row(merger, *rows, 0, step->slice),
                       (size_t)rows->count * bytes);
}

/* Runs a merge's program. A row that is added to moves to its place in merged. Returns how many
 * rows are left on the plan's stack. */
static int run_program(struct merger *merger, const struct merge *merge, struct slice slice,
                       char *merged)
{
    const void **stack = merger->plan->stack;
    const size_t bytes = slice_bytes(merger, slice);
    int depth = 0, own = 0, other = 0;
    for (const uint8_t *op = merge->ops; op < merge->ops + merge->length; op++) {
        if (*op == PUSH_OWN) {
            stack[depth++] = slice_of_row(merger, merger->sum, own++, slice);
        } else if (*op == PUSH_OTHER) {
            stack[depth++] = slice_of_row(merger, merger->incoming, other++, slice);
        } else if (*op == ADD_TOP_TWO) {
            char *sum = merged + (size_t)(--depth - 1) * bytes;
            fold_sources(&shmemi_host_engine, merger->piece, sum, &stack[depth - 1], 2,
                         bytes / merger->piece->size);
            stack[depth - 1] = sum;
        } else if (merger->outputs.prefixes) {
            memcpy(merger->outputs.prefixes, stack[depth - 2], bytes);
            merger->outputs.prefixes += bytes;
        }
    }
    return depth;
}

static void merge_level(struct merger *merger, int level, struct slice slice)
{
    const struct merge *merge = &merger->plan->merges[level];
    const void **stack = merger->plan->stack;
    const size_t bytes = slice_bytes(merger, slice);
    char *merged =
        shmemi_scratch(merger->spare, (size_t)(merge->own_rows + merge->other_rows) * bytes);
    int depth = run_program(merger, merge, slice, merged);

    if (level < merger->plan->levels - 1) {
        for (int row = 0; row < depth; row++)
            deliver(host_space(), merged + (size_t)row * bytes, stack[row], bytes);
        merger->sum = (struct rows){merged, depth, slice};
        merger->spare = merger->spare == SCRATCH_SUMS ? SCRATCH_NEXT_SUMS : SCRATCH_SUMS;
    } else if (merger->outputs.total) {
        merger->sum = the_total(merger);
        fold_sources(&shmemi_host_engine, merger->piece,
                     slice_of_row(merger, merger->sum, 0, slice), stack, depth,
                     bytes / merger->piece->size);
    }
}

void shmemi_merge_rows(const struct network *network, const struct schedule *schedule,
                       const struct merge_plan *plan, const struct reduction *piece, char *rows,
                       struct merge_outputs outputs)
{
    struct merger merger = {.plan = plan,
                            .piece = piece,
                            .outputs = outputs,
                            .sum = {rows, node_rows(plan), WHOLE_VECTOR},
                            .spare = SCRATCH_NEXT_SUMS};
    start_messages(&merger.messages, network, 0);
    for (const struct step *step = schedule->steps; step < schedule->steps + schedule->length;
         step++) {
        if (step->action == STEP_SEND) {
            send_rows(&merger, step->buffer == INCOMING ? merger.incoming : merger.sum, step->slice,
                      leader_pe(network, step->peer));
        } else if (step->action == STEP_RECEIVE) {
            receive_rows(&merger, step, leader_pe(network, step->peer));
        } else {
            shmemi_p2p_wait(&merger.messages);
            merger.packed_bytes = 0;
            if (step->action == STEP_FOLD)
                merge_level(&merger, step->level, step->slice);
        }
    }
}
