/* Contexts, and ordering. Any context's fence orders all of the PE's operations, and the default
 * context's quiet completes them all. */
#include "api/check.h"

int shmemi_api_team_create_ctx(routine_t routine, shmem_team_t handle, long options,
                               shmem_ctx_t *ctx)
{
    const long known = SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE;
    enter(routine);
    struct team *team = check_optional_team(handle, "team");
    check_not_null(ctx, "ctx");
    const struct context *context =
        team && !(options & ~known) ? shmemi_context_create(team, &team->contexts) : NULL;
    *ctx = context ? (shmem_ctx_t)context->handle : SHMEM_CTX_INVALID; // NOLINT(*-no-int-to-ptr)
    return !context;
}

void shmemi_api_ctx_destroy(routine_t routine, shmem_ctx_t ctx)
{
    enter(routine);
    if (ctx == SHMEM_CTX_INVALID)
        return;
    if (ctx == SHMEM_CTX_DEFAULT)
        shmemi_fail("ctx is SHMEM_CTX_DEFAULT: destroy only contexts that the program made");
    struct context *context = shmemi_check_context(ctx);
    rma_quiet(number_of(ctx));
    shmemi_context_destroy(context);
}

int shmemi_api_ctx_get_team(routine_t routine, shmem_ctx_t ctx, shmem_team_t *team)
{
    enter(routine);
    check_not_null(team, "team");
    *team = ctx == SHMEM_CTX_INVALID   ? SHMEM_TEAM_INVALID
            : ctx == SHMEM_CTX_DEFAULT ? SHMEM_TEAM_WORLD
                                       : handle_of(shmemi_check_context(ctx)->team);
    return ctx == SHMEM_CTX_INVALID;
}

/* These routines do nothing on SHMEM_CTX_INVALID. Returns whether there is work to do. */
static inline bool enter_context(routine_t routine, shmem_ctx_t ctx)
{
    enter(routine);
    return LIKELY(ctx == SHMEM_CTX_DEFAULT) ||
           (ctx != SHMEM_CTX_INVALID && shmemi_check_context(ctx));
}

void shmemi_api_ctx_session(routine_t routine, shmem_ctx_t ctx)
{
    enter_context(routine, ctx);
}

void shmemi_api_fence(routine_t routine, shmem_ctx_t ctx)
{
    if (enter_context(routine, ctx))
        rma_fence();
}

void shmemi_api_quiet(routine_t routine, shmem_ctx_t ctx)
{
    if (enter_context(routine, ctx))
        rma_quiet(number_of(ctx));
}

void shmemi_api_pe_quiet(routine_t routine, shmem_ctx_t ctx, const int *target_pes, size_t npes)
{
    if (!enter_context(routine, ctx) || npes == 0)
        return;
    check_not_null(target_pes, "target_pes");
    struct net_op op = {0};
    for (size_t i = 0; i < npes; i++) {
        int pe = check_pe(ctx, target_pes[i]);
        if (shmemi_job.pes[pe].local_rank < 0)
            shmemi_begin_quiet(pe, number_of(ctx), &op);
    }
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
    order_all_accesses();
}
