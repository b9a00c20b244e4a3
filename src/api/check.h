/* Checking the arguments of public routines. Whatever is wrong ends the job with a message. */
#ifndef API_CHECK_H
#define API_CHECK_H

#include "api/buffers.h"
#include "api/entry.h"
#include "team/team.h"
#include "transport/rma.h"

_Noreturn void shmemi_fail_not_running(void);

/* Starts every routine that needs the library to be running. */
static inline void enter(routine_t routine)
{
    shmemi_routine = routine->name;
    if (UNLIKELY(!shmemi_job.npes))
        shmemi_fail_not_running();
}

struct team *shmemi_check_team(shmem_team_t handle, const char *argument);

static inline struct team *check_team(shmem_team_t handle, const char *argument)
{
    uintptr_t number = (uintptr_t)handle;
    if (LIKELY(number >= TEAM_WORLD && number <= TEAM_SELF))
        return shmemi_predefined_teams[number];
    return shmemi_check_team(handle, argument);
}

/* For the routines that accept SHMEM_TEAM_INVALID, which gives NULL. */
static inline struct team *check_optional_team(shmem_team_t handle, const char *argument)
{
    return handle == SHMEM_TEAM_INVALID ? NULL : check_team(handle, argument);
}

static inline shmem_team_t handle_of(const struct team *team)
{
    return team ? (shmem_team_t)team->handle : SHMEM_TEAM_INVALID; // NOLINT(*-no-int-to-ptr)
}

struct team *shmemi_check_active_set(const struct members *members);

static inline struct team *check_members(const struct members *members)
{
    return members->has_active_set ? shmemi_check_active_set(members)
                                   : check_team(members->team, "team");
}

struct context *shmemi_check_context(shmem_ctx_t handle);
int shmemi_check_pe(shmem_ctx_t ctx, int pe);

/* Returns the PE's number in the world. */
static inline int check_pe(shmem_ctx_t ctx, int pe)
{
    if (LIKELY(ctx == SHMEM_CTX_DEFAULT && (unsigned)pe < (unsigned)shmemi_job.npes))
        return pe;
    return shmemi_check_pe(ctx, pe);
}

/* What the network knows a checked context by. */
static inline uintptr_t number_of(shmem_ctx_t ctx)
{
    return ctx == SHMEM_CTX_DEFAULT ? DEFAULT_CONTEXT : (uintptr_t)ctx;
}

/* Whether this PE's address of that place has a counterpart on the other PE. */
static inline bool is_reachable(struct place place, int pe)
{
    return is_static_segment(place.segment)
               ? shmemi_job.pes[pe].program == shmemi_job.pes[shmemi_job.pe].program
               : place.segment != NO_SEGMENT;
}

_Noreturn void shmemi_fail_not_symmetric(const void *address, size_t bytes, int pe,
                                         const char *argument);

static inline struct target check_target(const void *address, size_t bytes, int pe,
                                         const char *argument)
{
    struct place place = place_of(address, bytes);
    if (UNLIKELY(!is_reachable(place, pe)))
        shmemi_fail_not_symmetric(address, bytes, pe, argument);
    return (struct target){pe, place, DEFAULT_CONTEXT};
}

_Noreturn void shmemi_fail_not_atomic(const void *address, size_t size, const char *argument);

static inline struct target check_atomic_target(const void *address, size_t size, int pe,
                                                const char *argument)
{
    struct target target = check_target(address, size, pe, argument);
    if (UNLIKELY((uintptr_t)address & (size - 1) || !is_host_segment(target.place.segment)))
        shmemi_fail_not_atomic(address, size, argument);
    return target;
}

#endif
