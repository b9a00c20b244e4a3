/* The exchanges of one call on a communicator, and what becomes of its errors.
 *
 * MPI may hang or overwrite memory if ranks differ in the length of an allreduce. So every call
 * opens with one of a fixed length, which says what the call is and whether a rank has refused it.
 * Then all ranks go on, or all fail. Up to OPENING_ROOM packets ride along, and need no second one.
 */
#ifndef MPI_EXCHANGE_H
#define MPI_EXCHANGE_H

#include "reproshmem/mpi_calls.h"

#include "base/message.h"
#include "exchange/signature.h"
#include "mpi/packet.h"

enum { OPENING_ROOM = 3 };

struct exchange {
    const struct shmemi_mpi_calls *calls;
    void *comm;
    int size;
    struct refusal refusal;
    struct signature signature; /* to be set before the first packets are merged */
    bool is_open;               /* the opening allreduce is over, or cannot be made */
    int error;                  /* from MPI, which has called the handler itself */
};

void shmemi_begin_exchange(struct exchange *exchange, const struct shmemi_mpi_calls *calls,
                           void *comm, const char *routine);

static inline bool has_failed(const struct exchange *exchange)
{
    return exchange->error || is_refused(&exchange->refusal);
}

/* Returns false if the call has failed, which it then has on all ranks. */
bool shmemi_merge_packets(struct exchange *exchange, const packet *mine, packet *merged,
                          size_t count);

/* Tells the other ranks of a refusal, and then the error handler. Returns MPI's code. */
int shmemi_end_exchange(struct exchange *exchange);

/* Room for the packets of some results, on the stack if they are few. */
struct packet_room {
    packet *mine, *merged;
    size_t accums; /* how many fit */
    packet few[2][OPENING_ROOM * ACCUM_PACKETS];
};

/* Zeroed memory, or NULL and a refusal. */
void *shmemi_allocate_or_refuse(struct exchange *exchange, size_t count, size_t size);
/* If there is no memory, the call is refused. The room must be given back either way. */
void shmemi_take_room(struct exchange *exchange, struct packet_room *room, size_t nresults);
void shmemi_give_room(struct packet_room *room);

#endif
