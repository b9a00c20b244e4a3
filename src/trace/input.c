#include "trace/input.h"

#include <stdlib.h>

#include "kernel/box_fields.h"
#include "memory/gpu.h"

_Static_assert(PIECE_COUNT % TRACE_DIGEST_BLOCK == 0, "a field has the digest of a packed array");

OUT_OF_LINE static void add_field(struct trace_data *data, const struct box *box, size_t field,
                                  enum box_role role)
{
    struct box_walk walk;
    struct piece piece;
    shmemi_start_walk(&walk, box, field);
    while (box->arrays[role].first && shmemi_next_piece(&walk, &piece))
        data->input_digest =
            shmemi_trace_digest(data->input_digest, box->type,
                                role == BOX_VALUES ? piece.values : piece.weights, piece.count);
}

/* Points the box at a copy of one array, and returns that. */
static char *copy_to_host(struct trace_data *data, struct box *box, enum box_role role,
                          size_t nfields)
{
    const struct box_reach reach = box_reach_of(box, role, nfields);
    char *copy = malloc(reach.bytes);
    data->lacks_memory |= !copy;
    if (copy) {
        data->gpu->copy(copy, reach.lowest, reach.bytes);
        box->arrays[role].first = copy + reach.before_first;
    }
    return copy;
}

static void add_box(struct trace_data *data, const struct arrays *arrays)
{
    struct box box = *arrays->box;
    char *copies[BOX_ROLES] = {0};
    for (int role = 0; role < BOX_ROLES && arrays->is_on_gpu; role++) {
        const void *first = box.arrays[role].first;
        if (first && loaded_gpu()->device_of(first) != NO_DEVICE)
            copies[role] = copy_to_host(data, &box, role, arrays->count);
    }
    for (size_t field = 0; field < arrays->count && !data->lacks_memory; field++) {
        add_field(data, &box, field, BOX_VALUES);
        add_field(data, &box, field, BOX_WEIGHTS);
    }
    for (int role = 0; role < BOX_ROLES; role++)
        free(copies[role]);
}

void shmemi_trace_input_arrays(struct trace_data *data, const struct arrays *arrays)
{
    if (arrays->box) {
        add_box(data, arrays);
        return;
    }
    for (size_t i = 0; i < arrays->count && arrays->nlocal; i++) {
        shmemi_trace_input(data, arrays->type, array_x(arrays, i), arrays->nlocal);
        if (arrays->ys)
            shmemi_trace_input(data, arrays->type, arrays->ys[i], arrays->nlocal);
    }
}
