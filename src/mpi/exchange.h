/* The exchanges of one call on a communicator, and what becomes of its errors.
 *
 * MPI may hang or overwrite memory if ranks differ in the length of an allreduce. So every call
 * opens with one of a fixed length, which says what the call is, whether a rank has refused it, and
 * whether one wants it traced. Then all ranks go on, or all fail. Up to OPENING_ROOM packets ride
 * along, and need no second one. */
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
    const void *call_site;
    int size;
    struct refusal refusal;
    struct signature signature; /* to be set before the first packets are merged */
    bool is_open;               /* the opening allreduce is over, or cannot be made */
    bool is_traced;             /* known once it is open, and the same on all ranks */
    int error;                  /* from MPI, which has called the handler itself */
};

void shmemi_begin_exchange(struct exchange *exchange, const struct shmemi_mpi_calls *calls,
                           void *comm, const char *routine, const void *call_site);

static inline bool has_failed(const struct exchange *exchange)
{
    return exchange->error || is_refused(&exchange->refusal);
}

/* Makes the opening allreduce now, if no merge has made it. */
void shmemi_open_exchange(struct exchange *exchange);

/* Returns false if the call has failed, which it then has on all ranks. */
bool shmemi_merge_packets(struct exchange *exchange, const packet *mine, packet *merged,
                          size_t count);

/* After the opening, tells all ranks of a refusal that only some have made since. Two maxima ride
 * along. Returns false if the call has failed. */
bool shmemi_share_refusal(struct exchange *exchange, int64_t maxima[2]);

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
