/* Strided arrays into an accumulator. */
#include "arith/elements.h"
#include "kernel/fpenv.h"
#include "kernel/kernel.h"

enum { BATCH = 1024 };

static inline void gather(char *batch, const char *x, size_t first, size_t count, ptrdiff_t stride,
                          size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(batch + i * size, x + (ptrdiff_t)(first + i) * stride * (ptrdiff_t)size, size);
}

void shmemi_accum_add_strided(enum elem_type type, struct accum *accum, const void *x, size_t n,
                              ptrdiff_t stride)
{
    struct fp_state caller = fp_enter(type);
    if (stride == 1) {
        shmemi_host_engine.array_exact(type, accum, x, NULL, n);
    } else {
        _Alignas(64) char batch[BATCH * sizeof(double)];
        for (size_t first = 0; first < n; first += BATCH) {
            size_t count = n - first < BATCH ? n - first : BATCH;
            if (float_else_double(type))
                gather(batch, x, first, count, stride, sizeof(float));
            else
                gather(batch, x, first, count, stride, sizeof(double));
            shmemi_host_engine.array_exact(type, accum, batch, NULL, count);
        }
    }
    fp_leave(caller);
}
