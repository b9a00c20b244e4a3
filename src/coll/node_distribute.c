/* Direct broadcast and scatter: the root exposes its data, and the others copy what they want.
 *
 * Cost: one round. Memory that is not symmetric takes one for each stage that it fills. */
#include "coll/node.h"

void shmemi_distribute_on_node(struct exposure *exposure, const struct distribution *distribution)
{
    const struct distribution *d = distribution;
    const bool is_root = exposure->me == d->root;
    size_t done = 0;
    do {
        struct offer offer = {.bytes = 0};
        if (is_root && d->bytes)
            offer = (struct offer){.data = d->source + done, .bytes = d->bytes - done};
        size_t end = done + min_size(shmemi_expose_and_sync(exposure, &offer), d->bytes - done);
        size_t first_copied = max_size(done, d->first_wanted);
        size_t end_copied = min_size(end, d->end_wanted);
        if (!is_root && first_copied < end_copied)
            deliver(exposure->space, d->dest + (first_copied - d->first_wanted),
                    exposed_data(exposure, d->root) + (first_copied - done),
                    end_copied - first_copied);
        done = end;
    } while (done < d->bytes);
}
