/* The total of accumulators over a communicator. Cost: the opening allreduce, and one of 1440 bytes
 * for each accumulator. */
#include "api/accum.h"
#include "mpi/entry.h"
#include "mpi/exchange.h"

int shmemi_comm_accum_reduce(routine_t routine, calls_t calls, void *comm, shmemx_accum_t *given,
                             size_t count)
{
    struct accum *accums = (struct accum *)given;
    struct exchange exchange;
    struct packet_room room;
    shmemi_begin_exchange(&exchange, calls, comm, routine->name);
    shmemi_check_accums(&exchange.refusal, accums, count, "count");
    exchange.signature = signature_of(CALL_ACCUM, count, 0);
    shmemi_take_room(&exchange, &room, count);
    for (size_t first = 0; first < count && !has_failed(&exchange); first += room.accums) {
        const size_t some = min_size(room.accums, count - first);
        for (size_t i = 0; i < some; i++)
            shmemi_pack_accum(room.mine + i * ACCUM_PACKETS, &accums[first + i]);
        if (!shmemi_merge_packets(&exchange, room.mine, room.merged, some * ACCUM_PACKETS))
            break;
        for (size_t i = 0; i < some; i++)
            shmemi_unpack_accum(&accums[first + i], room.merged + i * ACCUM_PACKETS);
    }
    shmemi_give_room(&room);
    if (!has_failed(&exchange))
        shmemi_check_no_overflow(&exchange.refusal, accums, count);
    return shmemi_end_exchange(&exchange);
}
