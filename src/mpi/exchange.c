#include "mpi/exchange.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "mpi/rank_trace.h"
#include "runtime/isa.h"

_Static_assert(FAULT_OTHER == SHMEMI_MPI_FAULT_OTHER, "the table's raise must know it");

/* 360 KiB of accumulators travel together, or 11,520 estimates. */
enum { ACCUMS_AT_ONCE = 256 };

/* In this file, so that a static link takes it with any routine. */
__attribute__((constructor)) static void choose_kernels(void)
{
    shmemi_choose_isa_early();
}

/* MPI_Finalize calls back into the file that prepared, so a dlclose must not unload that. */
static void keep_loaded(const void *address)
{
    Dl_info file;
    if (dladdr(address, &file) && file.dli_fname)
        (void)dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

OUT_OF_LINE static int prepare(const struct shmemi_mpi_calls *calls)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int error = 0;
    keep_loaded(calls->is_prepared);
    shmemi_rank_trace_configure();
    pthread_mutex_lock(&lock);
    if (!__atomic_load_n(calls->is_prepared, __ATOMIC_RELAXED)) {
        error = calls->prepare();
        __atomic_store_n(calls->is_prepared, !error, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
    return error;
}

void shmemi_begin_exchange(struct exchange *exchange, const struct shmemi_mpi_calls *calls,
                           void *comm, const char *routine, const void *call_site)
{
    int is_intercommunicator = 0;
    shmemi_routine = routine;
    *exchange =
        (struct exchange){.calls = calls, .comm = comm, .call_site = call_site, .refusal.rank = -1};
    exchange->error =
        calls->inspect(comm, &exchange->refusal.rank, &exchange->size, &is_intercommunicator);
    if (UNLIKELY(exchange->error || exchange->size == 0))
        shmemi_refuse(&exchange->refusal, FAULT_COMM,
                      "comm is MPI_COMM_NULL or not valid: only its ranks may make this call");
    else if (UNLIKELY(is_intercommunicator))
        shmemi_refuse(&exchange->refusal, FAULT_COMM,
                      "comm is an intercommunicator: join its groups with MPI_Intercomm_merge");
    else if (UNLIKELY(!__atomic_load_n(calls->is_prepared, __ATOMIC_ACQUIRE)))
        exchange->error = prepare(calls);
    exchange->is_open = has_failed(exchange);
}

static bool allreduce(struct exchange *exchange, const packet *mine, packet *merged, size_t count)
{
    if (exchange->size == 1)
        memcpy(merged, mine, count * sizeof *mine);
    else
        exchange->error = exchange->calls->allreduce(exchange->comm, mine, merged, (int)count);
    return !exchange->error;
}

/* Finds the lowest rank at each end of the signatures, for rank 0 to name. The last allreduce keeps
 * the others' error handlers from ending the job before it has. */
__attribute__((cold)) static void refuse_mismatch(struct exchange *exchange, struct signature least,
                                                  struct signature most)
{
    const int64_t reversed_rank = -exchange->refusal.rank;
    const packet mine =
        maxima_packet(same_signature(exchange->signature, least) ? reversed_rank : INT64_MIN,
                      same_signature(exchange->signature, most) ? reversed_rank : INT64_MIN, 0);
    packet ranks;
    if (!allreduce(exchange, &mine, &ranks, 1))
        return;
    char texts[2][SIGNATURE_TEXT_BYTES];
    if (exchange->refusal.rank == 0)
        shmemi_refuse(&exchange->refusal, FAULT_COUNT,
                      "rank %d is in %s, but rank %d is in %s: all ranks of a communicator must "
                      "make the same calls, for as many results",
                      (int)-ranks.digits[0], shmemi_describe_call(texts[0], least),
                      (int)-ranks.digits[1], shmemi_describe_call(texts[1], most));
    exchange->refusal.fault = FAULT_COUNT;
    allreduce(exchange, &mine, &ranks, 1);
}

/* One maximum carries both the wish for a trace and a fault, which outranks it. */
enum { UNTRACED, TRACED };

static int64_t own_status(const struct exchange *exchange)
{
    if (UNLIKELY(is_refused(&exchange->refusal)))
        return TRACED + exchange->refusal.fault;
    return atomic_load_explicit(&shmemi_rank_wants_trace, memory_order_relaxed);
}

static void adopt_status(struct exchange *exchange, int64_t status)
{
    if (UNLIKELY(status != UNTRACED)) {
        exchange->is_traced = status == TRACED;
        exchange->refusal.fault = (enum fault)(status - TRACED);
    } else if (UNLIKELY(
                   !atomic_load_explicit(&shmemi_rank_has_missed_calls, memory_order_relaxed))) {
        atomic_store_explicit(&shmemi_rank_has_missed_calls, true, memory_order_relaxed);
    }
}

/* A signature's count is below 2^47, so it is a positive int64. */
static void open_exchange(struct exchange *exchange, const packet *mine, packet *merged,
                          size_t count)
{
    const int64_t call = is_refused(&exchange->refusal) ? 0 : (int64_t)exchange->signature.call;
    packet sent[1 + OPENING_ROOM] = {maxima_packet(-call, call, own_status(exchange))};
    packet received[1 + OPENING_ROOM];
    for (size_t i = 0; i < count; i++)
        sent[1 + i] = mine[i];
    exchange->is_open = true;
    if (!allreduce(exchange, sent, received, 1 + OPENING_ROOM))
        return;
    for (size_t i = 0; i < count; i++)
        merged[i] = received[1 + i];

    const int64_t least = -received[0].digits[0], most = received[0].digits[1];
    adopt_status(exchange, received[0].digits[2]);
    if (UNLIKELY(least != most) && !is_refused(&exchange->refusal))
        refuse_mismatch(exchange, (struct signature){(uint64_t)least, 0},
                        (struct signature){(uint64_t)most, 0});
}

void shmemi_open_exchange(struct exchange *exchange)
{
    if (!exchange->is_open)
        open_exchange(exchange, NULL, NULL, 0);
}

bool shmemi_merge_packets(struct exchange *exchange, const packet *mine, packet *merged,
                          size_t count)
{
    if (!exchange->is_open) {
        const bool fits = count <= OPENING_ROOM;
        open_exchange(exchange, mine, merged, fits ? count : 0);
        if (fits)
            return !has_failed(exchange);
    }
    return !has_failed(exchange) && allreduce(exchange, mine, merged, count);
}

bool shmemi_share_refusal(struct exchange *exchange, int64_t maxima[2])
{
    const packet mine = maxima_packet(maxima[0], maxima[1], exchange->refusal.fault);
    packet all;
    if (exchange->error || !allreduce(exchange, &mine, &all, 1))
        return false;
    maxima[0] = all.digits[0];
    maxima[1] = all.digits[1];
    exchange->refusal.fault = (enum fault)all.digits[2];
    return !has_failed(exchange);
}

int shmemi_end_exchange(struct exchange *exchange)
{
    shmemi_open_exchange(exchange);
    if (LIKELY(!is_refused(&exchange->refusal)) || exchange->error)
        return exchange->error;
    return exchange->calls->raise(exchange->comm, (int)exchange->refusal.fault);
}

static void *refuse_if_null(struct exchange *exchange, void *memory, size_t count, size_t size)
{
    if (!memory)
        shmemi_refuse(&exchange->refusal, FAULT_BUFFER,
                      "no memory for %zu items of %zu bytes: free some, or raise ulimit -v", count,
                      size);
    return memory;
}

void *shmemi_allocate_or_refuse(struct exchange *exchange, size_t count, size_t size)
{
    return refuse_if_null(exchange, calloc(count, size), count, size);
}

void shmemi_take_room(struct exchange *exchange, struct packet_room *room, size_t nresults)
{
    room->accums = min_size(max_size(nresults, OPENING_ROOM), ACCUMS_AT_ONCE);
    const size_t count = room->accums * ACCUM_PACKETS;
    room->mine = room->few[0];
    room->merged = room->few[1];
    if (nresults <= OPENING_ROOM)
        return;
    /* Most of it is never touched, so it is not cleared. */
    packet *memory =
        refuse_if_null(exchange, malloc(2 * count * sizeof *memory), 2 * count, sizeof *memory);
    if (memory) {
        room->mine = memory;
        room->merged = memory + count;
    }
}

void shmemi_give_room(struct packet_room *room)
{
    if (room->mine != room->few[0])
        free(room->mine);
}
