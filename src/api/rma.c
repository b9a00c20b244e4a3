/* Puts, gets, atomics and signals. */
#include "api/check.h"
#include "memory/statics.h"

static inline void put(routine_t routine, void *dest, const void *source, size_t nelems, int pe,
                       bool waits)
{
    size_t bytes = check_bytes(nelems, routine->size, "nelems");
    if (UNLIKELY(bytes == 0))
        return;
    check_not_null(source, "source");
    rma_put(check_target(dest, bytes, pe, "dest"), source, bytes, waits);
}

void shmemi_api_put(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                    size_t nelems, int pe)
{
    enter(routine);
    put(routine, dest, source, nelems, check_pe(ctx, pe), !routine->nonblocking);
}

/* The executable's constants are not shared, but this PE's copy is as good as any. */
OUT_OF_LINE static void check_is_constant(const void *source, size_t bytes, int pe)
{
    if (!shmemi_is_program_constant(source, bytes) ||
        !is_reachable((struct place){SEGMENT_STATIC, 0}, pe))
        shmemi_fail_not_symmetric(source, bytes, pe, "source");
}

static inline void get(void *dest, const void *source, size_t bytes, int pe, bool waits)
{
    struct place place = place_of(source, bytes);
    if (LIKELY(is_reachable(place, pe))) {
        rma_get((struct target){pe, place}, dest, bytes, waits);
    } else {
        check_is_constant(source, bytes, pe);
        memmove(dest, source, bytes);
    }
}

void shmemi_api_get(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                    size_t nelems, int pe)
{
    enter(routine);
    pe = check_pe(ctx, pe);
    size_t bytes = check_bytes(nelems, routine->size, "nelems");
    if (UNLIKELY(bytes == 0))
        return;
    check_not_null(dest, "dest");
    get(dest, source, bytes, pe, !routine->nonblocking);
}

/* Returns the stride in bytes. */
static ptrdiff_t check_stride(ptrdiff_t stride, size_t size, size_t nblocks, const char *argument)
{
    size_t magnitude = stride < 0 ? -(size_t)stride : (size_t)stride;
    if (nblocks == 1)
        return 0;
    check_bytes(check_bytes(magnitude, size, argument), nblocks - 1, argument);
    return stride * (ptrdiff_t)size;
}

/* The blocks all travel at once, and are then waited for together. */
static void move_blocks(routine_t routine, char *dest, const char *source, ptrdiff_t dst,
                        ptrdiff_t sst, size_t bsize, size_t nblocks, int pe, bool is_put)
{
    size_t bytes = check_bytes(bsize, routine->size, "bsize");
    if (bytes == 0 || check_bytes(nblocks, bytes, bsize == 1 ? "nelems" : "nblocks") == 0)
        return;
    check_not_null(is_put ? source : dest, is_put ? "source" : "dest");
    dst = check_stride(dst, routine->size, nblocks, "dst");
    sst = check_stride(sst, routine->size, nblocks, "sst");
    if (dst == (ptrdiff_t)bytes && sst == dst) {
        bytes *= nblocks;
        nblocks = 1;
    }
    const char *remote = is_put ? dest : source;
    ptrdiff_t reach = (is_put ? dst : sst) * (ptrdiff_t)(nblocks - 1);
    size_t span = (size_t)(reach < 0 ? -reach : reach) + bytes;
    if (is_put || !shmemi_is_program_constant(remote, bytes))
        check_target(reach < 0 ? remote + reach : remote, span, pe, is_put ? "dest" : "source");
    for (ptrdiff_t i = 0; i < (ptrdiff_t)nblocks; i++) {
        if (is_put)
            rma_put((struct target){pe, place_of(dest + i * dst, bytes)}, source + i * sst, bytes,
                    false);
        else
            get(dest + i * dst, source + i * sst, bytes, pe, false);
    }
    if (shmemi_job.pes[pe].slot < 0)
        shmemi_flush_network();
}

void shmemi_api_ibput(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                      ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe)
{
    enter(routine);
    move_blocks(routine, dest, source, dst, sst, bsize, nblocks, check_pe(ctx, pe), true);
}

void shmemi_api_ibget(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                      ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe)
{
    enter(routine);
    move_blocks(routine, dest, source, dst, sst, bsize, nblocks, check_pe(ctx, pe), false);
}

uint64_t shmemi_api_atomic_fetch(routine_t routine, shmem_ctx_t ctx, const void *dest,
                                 uint64_t value, uint64_t cond, int pe)
{
    enter(routine);
    pe = check_pe(ctx, pe);
    if (UNLIKELY(routine->atomic == ATOMIC_READ) &&
        place_of(dest, routine->size).segment == NO_SEGMENT) {
        uint64_t constant = 0;
        get(&constant, dest, routine->size, pe, true);
        return constant;
    }
    struct target target = check_atomic_target(dest, routine->size, pe,
                                               routine->atomic == ATOMIC_READ ? "source" : "dest");
    return rma_atomic(target, routine->atomic, routine->size, value, cond, true);
}

void shmemi_api_atomic_post(routine_t routine, shmem_ctx_t ctx, void *dest, uint64_t value, int pe)
{
    enter(routine);
    struct target target = check_atomic_target(dest, routine->size, check_pe(ctx, pe), "dest");
    rma_atomic(target, routine->atomic, routine->size, value, 0, false);
}

void shmemi_api_put_signal(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                           size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    enter(routine);
    pe = check_pe(ctx, pe);
    struct target flag = check_atomic_target(sig_addr, sizeof *sig_addr, pe, "sig_addr");
    if (sig_op != SHMEM_SIGNAL_SET && sig_op != SHMEM_SIGNAL_ADD)
        shmemi_fail("sig_op is %d: use SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD", sig_op);
    put(routine, dest, source, nelems, pe, false);
    if (shmemi_job.pes[pe].slot < 0)
        shmemi_flush_network();
    rma_atomic(flag, sig_op == SHMEM_SIGNAL_SET ? ATOMIC_SWAP : ATOMIC_ADD, sizeof signal, signal,
               0, false);
}

uint64_t shmemi_api_signal_fetch(routine_t routine, const uint64_t *sig_addr)
{
    enter(routine);
    struct target flag = check_atomic_target(sig_addr, sizeof *sig_addr, shmemi_job.pe, "sig_addr");
    return rma_atomic(flag, ATOMIC_READ, sizeof *sig_addr, 0, 0, true);
}
