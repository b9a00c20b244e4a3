/* The exact accumulator. Only its reduction needs the library to be running. */
#include "arith/accum.h"

#include "api/arithmetic.h"
#include "runtime/tracing.h"

_Static_assert(sizeof(struct accum) == sizeof(shmemx_accum_t), "the two are one format");

static void check_state(enum accum_state state, const struct accum *accum, const char *argument)
{
    if (LIKELY(state == ACCUM_OK))
        return;
    if (state == ACCUM_OVERFLOWED)
        shmemi_fail("%s has overflowed: an accumulator holds 2^63 terms, so use several", argument);
    if (state == ACCUM_UNKNOWN_VERSION)
        shmemi_fail(
            "%s has format version %u, but this library reads up to version %d: upgrade, or "
            "if it was never initialised, call shmemx_accum_init",
            argument, accum->version, ACCUM_VERSION);
    shmemi_fail("%s is damaged or was never initialised: call shmemx_accum_init first", argument);
}

static struct accum *check_accum(routine_t routine, const shmemx_accum_t *given,
                                 const char *argument)
{
    struct accum *accum = (struct accum *)given;
    shmemi_routine = routine->name;
    shmemi_check_host_buffer(accum, sizeof *accum, argument);
    check_state(accum_state(accum), accum, argument);
    return accum;
}

void shmemi_api_accum_init(routine_t routine, shmemx_accum_t *accum)
{
    shmemi_routine = routine->name;
    shmemi_check_host_buffer(accum, sizeof *accum, "accum");
    memset(accum, 0, sizeof *accum);
}

/* Called once for each value, so it looks at the header only. The rest is checked on reading. */
void shmemi_api_accum_add(routine_t routine, shmemx_accum_t *given, const void *x)
{
    struct accum *accum = (struct accum *)given;
    shmemi_routine = routine->name;
    check_not_null(accum, "accum");
    check_state(accum_header_state(accum), accum, "accum");
    accum_add_value(routine->type, accum, x);
}

void shmemi_api_accum_add_array(routine_t routine, shmemx_accum_t *given, const void *x, size_t n,
                                ptrdiff_t stride)
{
    struct accum *accum = check_accum(routine, given, "accum");
    if (n == 0)
        return;
    size_t step = stride < 0 ? -(size_t)stride : (size_t)stride;
    size_t reach = n > 1 ? check_bytes(n - 1, check_bytes(step, routine->size, "stride"), "n") : 0;
    shmemi_check_host_buffer(x, (stride > 0 ? reach : 0) + routine->size, "x");
    shmemi_accum_add_strided(routine->type, accum, x, n, stride);
    check_state(accum_header_state(accum), accum, "accum");
}

void shmemi_api_accum_add_dot(routine_t routine, shmemx_accum_t *given, const void *x,
                              const void *y, size_t n)
{
    struct accum *accum = check_accum(routine, given, "accum");
    size_t bytes = check_bytes(n, routine->size, "n");
    if (n == 0)
        return;
    shmemi_check_host_buffer(x, bytes, "x");
    shmemi_check_host_buffer(y, bytes, "y");
    struct fp_state caller = fp_enter(routine->type);
    shmemi_host_engine.array_exact(routine->type, accum, x, y, n);
    fp_leave(caller);
    check_state(accum_header_state(accum), accum, "accum");
}

void shmemi_api_accum_merge(routine_t routine, shmemx_accum_t *given, const shmemx_accum_t *other)
{
    struct accum *accum = check_accum(routine, given, "accum");
    accum_merge(accum, check_accum(routine, other, "other"));
    check_state(accum_header_state(accum), accum, "accum");
}

/* Equal sums have equal bytes once their carries are passed on. */
static uint64_t digest_accums(const struct call *call, struct accum *accums, size_t count)
{
    for (size_t i = 0; i < count; i++)
        accum_normalize(&accums[i]);
    return shmemi_digest(call, 0, TYPE_UINT8, accums, count * sizeof *accums);
}

int shmemi_api_accum_reduce(routine_t routine, shmem_team_t handle, shmemx_accum_t *given,
                            size_t count, const void *call_site)
{
    enter(routine);
    struct call call = host_call(check_team(handle, "team"));
    struct accum *accums = (struct accum *)given;
    shmemi_check_host_buffer(accums, check_bytes(count, sizeof *accums, "count"), "accums");
    for (size_t i = 0; i < count; i++)
        check_state(accum_state(&accums[i]), &accums[i], "one of accums");
    uint64_t input = shmemi_is_tracing ? digest_accums(&call, accums, count) : 0;

    team_begin(call.team, signature_of(CALL_ACCUM, count, 0));
    allreduce_in_place(&call, accums, count, TYPE_ACCUM, OP_SUM);
    for (size_t i = 0; i < count; i++)
        check_state(accum_header_state(&accums[i]), &accums[i], "one of accums");
    if (shmemi_is_tracing)
        shmemi_record_in_mode(call.team, MODE_EXACT, count, call_site, input,
                              digest_accums(&call, accums, count));
    return 0;
}

void shmemi_api_accum_value(routine_t routine, const shmemx_accum_t *given, void *value)
{
    accum_value(routine->type, value, check_accum(routine, given, "accum"));
}
