/* Cost: two more allreduces for each call, and three more for a communicator's first. In those its
 * ranks learn who they are in MPI_COMM_WORLD, where the trace goes, and what it calls them. */
#include "mpi/tracing.h"

#include <inttypes.h>

#include "mpi/known_comms.h"
#include "mpi/rank_trace.h"

/* What all members learn of each other. */
struct census {
    int first_with_directory;  /* a rank in the communicator */
    int start, stride, lowest; /* ranks in the world. The first two are of ranks 0 and 1. */
    uint64_t hash;             /* of the members, in their order */
};

static bool take_census(struct exchange *exchange, struct census *census, int world_rank,
                        bool has_directory)
{
    const int rank = exchange->refusal.rank;
    const uint64_t hash = hash_word(hash_word(0, (uint64_t)rank), (uint64_t)world_rank);
    const packet mine[] = {
        maxima_packet(rank == 0 ? world_rank : -1, rank == 1 ? world_rank : -1, -world_rank),
        maxima_packet(has_directory ? -rank : INT_MIN, 0, 0),
        {.digits = {(int64_t)(hash >> 32), (int64_t)(hash & UINT32_MAX)}}};
    packet all[3];
    if (!shmemi_merge_packets(exchange, mine, all, 3))
        return false;
    *census = (struct census){
        .first_with_directory = (int)-all[1].digits[0],
        .start = (int)all[0].digits[0],
        .stride = exchange->size > 1 ? (int)(all[0].digits[1] - all[0].digits[0]) : 1,
        .lowest = (int)-all[0].digits[2],
        .hash = ((uint64_t)all[2].digits[0] << 32) + (uint64_t)all[2].digits[1]};
    return true;
}

/* The others send the least that a maximum can be. */
static bool broadcast_text(struct exchange *exchange, char dest[TRACE_DIRECTORY_BYTES],
                           const char source[TRACE_DIRECTORY_BYTES], int root)
{
    enum {
        PACKET_BYTES = ESTIMATE_DIGITS * sizeof(int64_t),
        PACKETS = (TRACE_DIRECTORY_BYTES + PACKET_BYTES - 1) / PACKET_BYTES
    };
    packet mine[PACKETS], all[PACKETS];
    for (size_t i = 0, at = 0; i < PACKETS; i++, at += PACKET_BYTES) {
        mine[i] = maxima_packet(INT64_MIN, INT64_MIN, INT64_MIN);
        if (exchange->refusal.rank == root)
            memcpy(mine[i].digits, source + at, min_size(PACKET_BYTES, TRACE_DIRECTORY_BYTES - at));
    }
    if (!shmemi_merge_packets(exchange, mine, all, PACKETS))
        return false;
    for (size_t i = 0, at = 0; i < PACKETS; i++, at += PACKET_BYTES)
        memcpy(dest + at, all[i].digits, min_size(PACKET_BYTES, TRACE_DIRECTORY_BYTES - at));
    return true;
}

/* Returns false if MPI has failed. A refusal is still this rank's own. */
static bool open_common_trace(struct exchange *exchange, const struct shmemi_mpi_place *place,
                              struct census *census)
{
    char own[TRACE_DIRECTORY_BYTES], common[TRACE_DIRECTORY_BYTES];
    struct refusal *refusal = &exchange->refusal;
    shmemi_rank_trace_directory(own);
    if (!take_census(exchange, census, place->world_rank, own[0]) ||
        !broadcast_text(exchange, common, own, census->first_with_directory))
        return false;
    if (own[0] && strcmp(own, common) != 0)
        shmemi_refuse(refusal, FAULT_OTHER,
                      "SHMEM_REDUCE_TRACE is \"%.500s\" on rank %d but \"%.500s\" on rank %d: give "
                      "the whole job one value",
                      common, census->first_with_directory, own, refusal->rank);
    else if (place->world_size == 0)
        shmemi_refuse(refusal, FAULT_OTHER,
                      "SHMEM_REDUCE_TRACE: cannot find MPI_COMM_WORLD, by whose ranks traces are "
                      "named: call MPI_Init, and from Fortran use Open MPI or a relative of MPICH, "
                      "in a job that was not spawned");
    else
        shmemi_rank_trace_open(refusal, exchange->calls, place, common);
    return true;
}

static void write_name(struct known_comm *comm, const struct shmemi_mpi_place *place, uint64_t hash,
                       int64_t number)
{
    const struct trace_members *members = &comm->members;
    if (place->is_world || place->is_self)
        snprintf(comm->name, sizeof comm->name, place->is_world ? "world" : "self");
    else if (members->size == place->world_size)
        snprintf(comm->name, sizeof comm->name, "world.%" PRId64, number);
    else if (members->is_irregular)
        snprintf(comm->name, sizeof comm->name, "ranks:%016" PRIx64 ".%" PRId64, hash, number);
    else
        snprintf(comm->name, sizeof comm->name, "ranks:%d:%d:%d.%" PRId64, members->start,
                 members->stride, members->size, number);
}

/* One member counts a group's communicators, since threads may bring them to the members in
 * different orders. All ranks are one group in whatever order, so that neither their number nor a
 * reordering changes a name. comm may be NULL. Returns NULL if the call has failed. */
static struct known_comm *introduce(struct exchange *exchange, const struct shmemi_mpi_place *place,
                                    struct known_comm *comm)
{
    struct census census;
    if (!open_common_trace(exchange, place, &census))
        return NULL;
    int64_t number = 0;
    if ((!comm || comm->name[0]) && !has_failed(exchange))
        comm = shmemi_add_comm(exchange, place);
    if (place->world_rank == census.lowest && !place->is_world && !place->is_self)
        number = shmemi_next_comm_number(exchange,
                                         exchange->size == place->world_size ? 0 : census.hash);
    const bool is_irregular =
        place->world_rank != census.start + (int64_t)census.stride * exchange->refusal.rank;
    int64_t maxima[] = {number, is_irregular};
    if (!shmemi_share_refusal(exchange, maxima) || !comm)
        return NULL;
    comm->members = (struct trace_members){census.start, census.stride, exchange->size, maxima[1]};
    comm->rank = exchange->refusal.rank;
    write_name(comm, place, census.hash, maxima[0]);
    return comm;
}

/* No rank can tell this alone. If the program reduces while MPI frees a communicator, some ranks
 * may have forgotten it already. They are not told again, so its handle may now be another's. */
static bool is_known_to_all(struct exchange *exchange, const struct known_comm *comm)
{
    const bool fits =
        comm && comm->members.size == exchange->size && comm->rank == exchange->refusal.rank;
    const int64_t name = fits ? (int64_t)(XXH3_64bits(comm->name, strlen(comm->name)) >> 2) + 1 : 0;
    int64_t maxima[] = {name, -name};
    return shmemi_share_refusal(exchange, maxima) && name && maxima[0] == -maxima[1];
}

void shmemi_record_exchange(struct exchange *exchange, const struct trace_data *data)
{
    struct shmemi_mpi_place place = {0};
    exchange->calls->locate(exchange->comm, &place);
    struct known_comm *comm = shmemi_find_comm(place.handle);
    if (!is_known_to_all(exchange, comm))
        comm = has_failed(exchange) ? NULL : introduce(exchange, &place, comm);
    if (!comm)
        return;
    const struct trace_record record = {
        .team = comm->name,
        .members = comm->members,
        .sequence = comm->traced_calls++,
        .routine = shmemi_routine,
        .mode = MODE_EXACT,
        .call_site = exchange->call_site,
        .binding = exchange->calls->binding,
        .data = data,
    };
    shmemi_rank_trace_write(&exchange->refusal, &record);
    shmemi_share_refusal(exchange, (int64_t[2]){0});
}
