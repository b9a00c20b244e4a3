/* Direct alltoall: each member exposes its blocks, and copies its own from each of the others.
 *
 * Cost: one round, or one for each stage filled by memory that is not symmetric or is also the
 * dest. coll/node.h says when a last round follows. */
#include "coll/alltoall_algorithms.h"
#include "exchange/exposure.h"

/* Packs count elements of each of the node's blocks, from element done on. */
static struct offer pack(struct exposure *exposure, const struct transposition *t, size_t done,
                         size_t count)
{
    char *stage = shmemi_next_stage(exposure);
    for (int member = 0; member < exposure->size; member++) {
        size_t first = (size_t)exposure->channel->members[member].rank * t->count + done;
        copy_strided(stage + (size_t)member * count * t->size, (ptrdiff_t)t->size,
                     t->source + (ptrdiff_t)first * t->source_stride, t->source_stride, t->size,
                     count);
    }
    return (struct offer){.data = stage, .bytes = (size_t)exposure->size * count * t->size};
}

static void unpack(const struct exposure *exposure, const struct transposition *t, size_t done,
                   size_t count, ptrdiff_t zero_copy_stride)
{
    const struct member *members = exposure->channel->members;
    const size_t my_rank = (size_t)members[exposure->me].rank;
    for (int turn = 0; turn < exposure->size; turn++) {
        const int member = (exposure->me + turn) % exposure->size;
        const bool is_packed = !was_zero_copy(exposure, member);
        ptrdiff_t stride = is_packed ? (ptrdiff_t)t->size : zero_copy_stride;
        size_t from = is_packed ? (size_t)exposure->me * count : my_rank * t->count + done;
        size_t to = (size_t)members[member].rank * t->count + done;
        copy_strided(t->dest + (ptrdiff_t)to * t->dest_stride, t->dest_stride,
                     exposed_data(exposure, member) + (ptrdiff_t)from * stride, stride, t->size,
                     count);
    }
}

/* A pass packs its elements before anything is written, so it works in place. */
void shmemi_alltoall_on_node(struct team *team, const struct transposition *t,
                             ptrdiff_t zero_copy_stride, bool may_zero_copy)
{
    struct exposure exposure = exposure_begin(team->channel, host_space());
    const struct offer whole = {.data = t->source,
                                .bytes = span_of(t, t->source_stride, team->members.size)};
    const bool is_zero_copy = may_zero_copy && whole.bytes > MAILBOX_BYTES &&
                              shmemi_can_zero_copy(&exposure, whole.data, whole.bytes);
    for (size_t done = 0, count; done < t->count; done += count) {
        count = min_size(t->count - done, HOST_STAGE_BYTES / t->size / (size_t)exposure.size);
        const struct offer offer = is_zero_copy ? whole : pack(&exposure, t, done, count);
        if (shmemi_expose_and_sync(&exposure, &offer) == SIZE_MAX)
            count = t->count - done;
        unpack(&exposure, t, done, count, zero_copy_stride);
    }
    exposure_end(&exposure);
}
