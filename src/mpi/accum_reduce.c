/* The total of accumulators over a communicator. Cost: the opening allreduce, and one of 1440 bytes
 * for each accumulator. */
#include "api/accum.h"
#include "mpi/entry.h"
#include "mpi/exchange.h"
#include "mpi/tracing.h"

static void merge_accums(struct exchange *exchange, const struct packet_room *room,
                         struct accum *accums, size_t count)
{
    for (size_t first = 0; first < count && !has_failed(exchange); first += room->accums) {
        const size_t some = min_size(room->accums, count - first);
        for (size_t i = 0; i < some; i++)
            shmemi_pack_accum(room->mine + i * ACCUM_PACKETS, &accums[first + i]);
        if (!shmemi_merge_packets(exchange, room->mine, room->merged, some * ACCUM_PACKETS))
            return;
        for (size_t i = 0; i < some; i++)
            shmemi_unpack_accum(&accums[first + i], room->merged + i * ACCUM_PACKETS);
    }
    if (!has_failed(exchange))
        shmemi_check_no_overflow(&exchange->refusal, accums, count);
}

OUT_OF_LINE static void merge_and_record(struct exchange *exchange, const struct packet_room *room,
                                         struct accum *accums, size_t count)
{
    struct trace_data data = {0};
    shmemi_trace_input_accums(&data, accums, count);
    merge_accums(exchange, room, accums, count);
    if (has_failed(exchange))
        return;
    shmemi_trace_result_accums(&data, accums, count);
    shmemi_record_exchange(exchange, &data);
}

int shmemi_comm_accum_reduce(routine_t routine, calls_t calls, void *comm, shmemx_accum_t *given,
                             size_t count, const void *call_site)
{
    struct accum *accums = (struct accum *)given;
    struct exchange exchange;
    struct packet_room room;
    shmemi_begin_exchange(&exchange, calls, comm, routine->name, call_site);
    shmemi_check_accums(&exchange.refusal, accums, count, "count");
    exchange.signature = signature_of(CALL_ACCUM, count, 0);
    shmemi_take_room(&exchange, &room, count);
    shmemi_open_exchange(&exchange);
    if (UNLIKELY(exchange.is_traced) && !has_failed(&exchange))
        merge_and_record(&exchange, &room, accums, count);
    else
        merge_accums(&exchange, &room, accums, count);
    shmemi_give_room(&room);
    return shmemi_end_exchange(&exchange);
}
