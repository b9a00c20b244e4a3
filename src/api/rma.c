/* Puts, gets, atomics and signals. */
#include "api/check.h"
#include "arith/box.h"
#include "base/mpi_progress.h"
#include "memory/statics.h"

static inline struct target in_context(shmem_ctx_t ctx, struct target target)
{
    target.context = number_of(ctx);
    return target;
}

static inline struct target check_put(shmem_ctx_t ctx, void *dest, const void *source, size_t bytes,
                                      int pe)
{
    check_not_null(source, "source");
    return in_context(ctx, check_target(dest, bytes, pe, "dest"));
}

void shmemi_api_put(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                    size_t nelems, int pe)
{
    enter(routine);
    pe = check_pe(ctx, pe);
    size_t bytes = check_bytes(nelems, routine->size, "nelems");
    if (LIKELY(bytes))
        rma_put(check_put(ctx, dest, source, bytes, pe), source, bytes, !routine->nonblocking);
}

/* The executable's constants are not shared, but this PE's copy is as good as any. */
OUT_OF_LINE static void get_constant(void *dest, const void *source, size_t bytes, int pe)
{
    if (!shmemi_is_program_constant(source, bytes) ||
        !is_reachable((struct place){SEGMENT_STATIC, 0}, pe))
        shmemi_fail_not_symmetric(source, bytes, pe, "source");
    const int device = device_of_local(dest, "dest");
    if (device == NO_DEVICE)
        memmove(dest, source, bytes);
    else
        shmemi_gpu_copy(device, dest, source, bytes);
}

static inline void get(shmem_ctx_t ctx, void *dest, const void *source, size_t bytes, int pe,
                       bool waits)
{
    struct place place = place_of(source, bytes);
    if (LIKELY(is_reachable(place, pe)))
        rma_get((struct target){pe, place, number_of(ctx)}, dest, bytes, waits);
    else
        get_constant(dest, source, bytes, pe);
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
    get(ctx, dest, source, bytes, pe, !routine->nonblocking);
}

/* Returns the stride in bytes. */
static ptrdiff_t check_stride(ptrdiff_t stride, size_t size, size_t nblocks, const char *argument)
{
    if (nblocks == 1)
        return 0;
    check_bytes(check_bytes(stride_magnitude(stride), size, argument), nblocks - 1, argument);
    return stride * (ptrdiff_t)size;
}

static void move_blocks(routine_t routine, shmem_ctx_t ctx, char *dest, const char *source,
                        ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe,
                        bool is_put)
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
    size_t span = stride_magnitude(reach) + bytes;
    if (!is_put && shmemi_is_program_constant(remote, bytes)) {
        for (ptrdiff_t i = 0; i < (ptrdiff_t)nblocks; i++)
            get(ctx, dest + i * dst, source + i * sst, bytes, pe, true);
        return;
    }
    check_target(reach < 0 ? remote + reach : remote, span, pe, is_put ? "dest" : "source");
    struct target first = {pe, place_of(remote, bytes), number_of(ctx)};
    if (is_put)
        shmemi_move_blocks(NET_PUT, first, (char *)source,
                           (struct blocks){nblocks, bytes, sst, dst});
    else
        shmemi_move_blocks(NET_GET, first, dest, (struct blocks){nblocks, bytes, dst, sst});
}

void shmemi_api_ibput(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                      ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe)
{
    enter(routine);
    move_blocks(routine, ctx, dest, source, dst, sst, bsize, nblocks, check_pe(ctx, pe), true);
}

void shmemi_api_ibget(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                      ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe)
{
    enter(routine);
    move_blocks(routine, ctx, dest, source, dst, sst, bsize, nblocks, check_pe(ctx, pe), false);
}

static inline bool reads_constant(routine_t routine, const void *source)
{
    return UNLIKELY(routine->atomic == ATOMIC_READ) &&
           place_of(source, routine->size).segment == NO_SEGMENT;
}

static inline struct target check_atomic(routine_t routine, shmem_ctx_t ctx, const void *address,
                                         int pe)
{
    const char *argument = routine->atomic == ATOMIC_READ ? "source" : "dest";
    return in_context(ctx, check_atomic_target(address, routine->size, pe, argument));
}

uint64_t shmemi_api_atomic_fetch(routine_t routine, shmem_ctx_t ctx, const void *dest,
                                 uint64_t value, uint64_t cond, int pe)
{
    enter(routine);
    pe = check_pe(ctx, pe);
    if (reads_constant(routine, dest)) {
        uint64_t constant = 0;
        get(ctx, &constant, dest, routine->size, pe, true);
        return constant;
    }
    /* A PE that reads a word this way may be polling it, and is if the word is its own. */
    if (UNLIKELY(routine->atomic == ATOMIC_READ)) {
        drive_mpi_while_polling();
        if (pe == shmemi_job.pe)
            serve_other_nodes();
    }
    return rma_fetch(check_atomic(routine, ctx, dest, pe),
                     (struct update){routine->atomic, routine->size, value, cond});
}

void shmemi_api_atomic_fetch_nbi(routine_t routine, shmem_ctx_t ctx, void *fetch, const void *dest,
                                 uint64_t value, uint64_t cond, int pe)
{
    enter(routine);
    pe = check_pe(ctx, pe);
    check_not_null(fetch, "fetch");
    if (UNLIKELY(may_meet_gpu_memory()))
        check_host_buffer(fetch, routine->size, "fetch");
    if (reads_constant(routine, dest))
        get(ctx, fetch, dest, routine->size, pe, true);
    else
        rma_atomic(check_atomic(routine, ctx, dest, pe),
                   (struct update){routine->atomic, routine->size, value, cond}, fetch, false);
}

void shmemi_api_atomic_post(routine_t routine, shmem_ctx_t ctx, void *dest, uint64_t value, int pe)
{
    enter(routine);
    rma_atomic(check_atomic(routine, ctx, dest, check_pe(ctx, pe)),
               (struct update){routine->atomic, routine->size, value, 0}, NULL, false);
}

void shmemi_api_put_signal(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                           size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    enter(routine);
    pe = check_pe(ctx, pe);
    struct target flag =
        in_context(ctx, check_atomic_target(sig_addr, sizeof *sig_addr, pe, "sig_addr"));
    if (sig_op != SHMEM_SIGNAL_SET && sig_op != SHMEM_SIGNAL_ADD)
        shmemi_fail("sig_op is %d: use SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD", sig_op);
    size_t bytes = check_bytes(nelems, routine->size, "nelems");
    struct target target = bytes ? check_put(ctx, dest, source, bytes, pe) : flag;
    enum atomic_op operation = sig_op == SHMEM_SIGNAL_SET ? ATOMIC_SWAP : ATOMIC_ADD;
    rma_put_signal(target, source, bytes, flag,
                   (struct update){operation, sizeof signal, signal, 0}, !routine->nonblocking);
}

uint64_t shmemi_api_signal_fetch(routine_t routine, const uint64_t *sig_addr)
{
    enter(routine);
    struct target flag = check_atomic_target(sig_addr, sizeof *sig_addr, shmemi_job.pe, "sig_addr");
    serve_other_nodes();
    drive_mpi_while_polling();
    return rma_fetch(flag, (struct update){ATOMIC_READ, sizeof *sig_addr, 0, 0});
}
