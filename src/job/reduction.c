/* The PEs form a tree in preorder: a PE heads a range of PEs, and divides those after it among its
 * children. With 16 PEs, PE 0's children are 1, 4, 7, 10 and 13, and PE 4's are 5 and 6. So values
 * merge in the order of the PEs, and where hosts have consecutive PEs, few leave their host. */
#include "job/reduction.h"

#include <stdlib.h>

#include "job/launcher.h"

enum { MOST_CHILDREN = 7 };

struct position {
    int parent, depth;
    int end; /* of the range that the PE heads */
};

static int child_range_size(int range_size)
{
    return (range_size - 1 + MOST_CHILDREN - 1) / MOST_CHILDREN;
}

static struct position position_of(int pe, int npes)
{
    struct position position = {ANY_PE, 0, npes};
    for (int head = 0; head != pe;) {
        const int size = child_range_size(position.end - head);
        const int child = head + 1 + (pe - head - 1) / size * size;
        position = (struct position){head, position.depth + 1, min_int(child + size, position.end)};
        head = child;
    }
    return position;
}

static int height_of(int npes)
{
    int height = 0;
    for (int size = npes; size > 1; size = child_range_size(size))
        height++;
    return height;
}

static struct blob read_blob(int topic, int pe)
{
    struct blob blob;
    blob.data = shmemi_launcher_read(topic, pe, &blob.bytes);
    return blob;
}

void shmemi_launcher_reduce(int pe, int npes, struct blob *value, blob_merger *merge)
{
    if (npes == 1)
        return;
    const int topic = shmemi_launcher_new_topic();
    const struct position position = position_of(pe, npes);
    for (int depth = height_of(npes); depth >= 0; depth--) {
        if (depth == position.depth) {
            for (int child = pe + 1; child < position.end;
                 child += child_range_size(position.end - pe)) {
                const struct blob following = read_blob(topic, child);
                merge(value, following);
                free(following.data);
            }
            shmemi_launcher_publish(topic, position.parent, value->data, value->bytes);
        }
        shmemi_launcher_exchange();
    }
    free(value->data);
    *value = read_blob(topic, 0);
}
