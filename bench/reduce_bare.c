/* The yardstick for two PEs on one node: flags and direct loads, with no checks, no care for NaN
 * and no way but spinning to wait. It always works out of place, from shared memory. */
#include "reduce.h"

#include <mpi.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, INLINE_BYTES = 56 };

/* The owner stores step with release, and its peer loads it with acquire. Steps use the two
 * mailboxes in turn, since a PE can be one step ahead of its peer but not two. */
struct mailbox {
    _Alignas(128) _Atomic uint64_t step;
    char data[INLINE_BYTES];
};

struct segment {
    struct mailbox mailboxes[2];
    _Alignas(PAGE) char source[MAX_BYTES];
};

static MPI_Win window = MPI_WIN_NULL;
static struct segment *mine, *theirs;
static void *dest;
static uint64_t step;

static struct segment *segment_of(int pe)
{
    MPI_Aint size;
    int unit;
    char *base;
    MPI_Win_shared_query(window, pe, &size, &unit, &base);
    return (struct segment *)(base + -(uintptr_t)base % PAGE);
}

struct buffers bare_prepare(const struct workload *work)
{
    if (window == MPI_WIN_NULL) {
        MPI_Comm node;
        int npes_here;
        void *base;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
        MPI_Comm_size(node, &npes_here);
        if (work->npes != 2 || npes_here != 2)
            fail("reduce: the bare loop needs exactly two PEs, on one node");
        MPI_Win_allocate_shared(sizeof *mine + PAGE, 1, MPI_INFO_NULL, node, &base, &window);
        MPI_Comm_free(&node);
        mine = segment_of(work->pe);
        theirs = segment_of(1 - work->pe);
        memset(mine, 0, sizeof *mine);
        dest = aligned_alloc(PAGE, MAX_BYTES);
        if (!dest)
            fail("reduce: out of memory");
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return (struct buffers){mine->source, dest};
}

void bare_finalize(void)
{
    if (window != MPI_WIN_NULL)
        MPI_Win_free(&window);
    free(dest);
}

/* Meets the peer, and returns the data that it sent along. */
static inline const void *exchange(const void *data, size_t bytes)
{
    step++;
    struct mailbox *out = &mine->mailboxes[step % 2], *in = &theirs->mailboxes[step % 2];
    memcpy(out->data, data, bytes);
    atomic_store_explicit(&out->step, step, memory_order_release);
    while (atomic_load_explicit(&in->step, memory_order_acquire) != step)
        continue;
    return in->data;
}

#define FOLD(type, expression)                                          \
    for (size_t i = 0; i < work->bytes / sizeof(type); i++) {           \
        type a = ((const type *)left)[i], b = ((const type *)right)[i]; \
        ((type *)result)[i] = (expression);                             \
    }

VECTORISED static void fold(const struct workload *work, void *restrict result,
                            const void *restrict left, const void *restrict right)
{
    if (work->is_float && work->is_max) {
        FOLD(float, a > b ? a : b)
    } else if (work->is_float) {
        FOLD(float, a + b)
    } else if (work->is_max) {
        FOLD(double, a > b ? a : b)
    } else {
        FOLD(double, a + b)
    }
}

void bare_reduce(const struct workload *work, struct buffers buffers)
{
    if (work->bytes <= INLINE_BYTES) {
        fold(work, buffers.dest, buffers.source, exchange(buffers.source, work->bytes));
        return;
    }
    exchange(buffers.source, 0);
    fold(work, buffers.dest, buffers.source, theirs->source);
    exchange(buffers.source, 0);
}
