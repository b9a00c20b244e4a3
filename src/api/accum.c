/* The exact accumulator. Only its reduction needs the library to be running. */
#include "arith/accum.h"

#include "api/arithmetic.h"
#include "kernel/select.h"
#include "runtime/isa.h"
#include "runtime/tracing.h"

_Static_assert(sizeof(struct accum) == sizeof(shmemx_accum_t), "the two are one format");

/* In this file, so that a static link for the accumulators alone takes it too. */
__attribute__((constructor)) static void prepare_without_init(void)
{
    shmemi_choose_isa_early();
}

__attribute__((cold)) static _Noreturn void
fail_in_state(enum accum_state state, const struct accum *accum, const char *argument)
{
    if (state == ACCUM_OVERFLOWED)
        shmemi_fail("%s has overflowed: an accumulator holds 2^63 terms, so use several", argument);
    if (state == ACCUM_UNKNOWN_VERSION)
        shmemi_fail(
            "%s has format version %u, but this library reads up to version %d: upgrade, or "
            "if it was never initialised, call shmemx_accum_init",
            argument, accum->version, ACCUM_VERSION);
    shmemi_fail("%s is damaged or was never initialised: call shmemx_accum_init first", argument);
}

ALWAYS_INLINE void check_state(enum accum_state state, const struct accum *accum,
                               const char *argument)
{
    if (UNLIKELY(state != ACCUM_OK))
        fail_in_state(state, accum, argument);
}

/* After adding to an accumulator that was sound, nothing else can be wrong with it. */
ALWAYS_INLINE void check_no_overflow(const struct accum *accum)
{
    check_state(accum->flags & ACCUM_FLAG_OVERFLOW ? ACCUM_OVERFLOWED : ACCUM_OK, accum, "accum");
}

/* Returns the limbs in use. Adding an array must check all of them too: it raises their bound,
 * which could hide damage from a later check. */
ALWAYS_INLINE struct limb_range check_accum(routine_t routine, const struct accum *accum,
                                            const char *argument)
{
    shmemi_routine = routine->name;
    check_host_buffer(accum, sizeof *accum, argument);
    struct limb_range used = shmemi_variant->accum_survey(accum);
    if (UNLIKELY(used.end < 0))
        fail_in_state(accum_state(accum), accum, argument);
    return used;
}

void shmemi_api_accum_init(routine_t routine, shmemx_accum_t *accum)
{
    shmemi_routine = routine->name;
    check_host_buffer(accum, sizeof *accum, "accum");
    shmemi_variant->accum_clear((struct accum *)accum);
}

/* Called once for each value, so it looks at the header only. The rest is checked on reading. */
OUT_OF_LINE static void check_and_add(struct accum *accum, routine_t routine, uint64_t bits)
{
    shmemi_routine = routine->name;
    check_not_null(accum, "accum");
    check_state(accum_header_state(accum), accum, "accum");
    accum_add_term(accum, float_else_double(routine->type)
                              ? format_unpack(format_of(TYPE_FLOAT), bits)
                              : format_unpack(format_of(TYPE_DOUBLE), bits));
}

ALWAYS_INLINE void add_one(shmemx_accum_t *given, enum elem_type type, uint64_t bits,
                           routine_t routine)
{
    struct accum *accum = (struct accum *)given;
    if (UNLIKELY(!accum || !accum_try_add(format_of(type), accum, bits)))
        check_and_add(accum, routine, bits);
}

/* Their speed varies by a quarter with where their branches fall in a cache line. */
#define LINE_ALIGNED __attribute__((aligned(CACHE_LINE)))

LINE_ALIGNED void shmemi_api_float_accum_add(shmemx_accum_t *accum, float x, routine_t routine)
{
    add_one(accum, TYPE_FLOAT, float_bits(x), routine);
}

LINE_ALIGNED void shmemi_api_double_accum_add(shmemx_accum_t *accum, double x, routine_t routine)
{
    add_one(accum, TYPE_DOUBLE, double_bits(x), routine);
}

ALWAYS_INLINE void add_contiguous(routine_t routine, struct accum *accum, const void *x,
                                  const void *y, size_t n)
{
    struct fp_state caller = fp_enter(TYPE_DOUBLE); /* floats have the same controls */
    shmemi_host_engine.array_exact(routine->type, accum, x, y, n);
    fp_leave(caller);
}

void shmemi_api_accum_add_array(routine_t routine, shmemx_accum_t *given, const void *x, size_t n,
                                ptrdiff_t stride)
{
    struct accum *accum = (struct accum *)given;
    check_accum(routine, accum, "accum");
    if (n == 0)
        return;
    if (LIKELY(stride == 1)) {
        shmemi_check_host_buffer(x, check_bytes(n, routine->size, "n"), "x");
        add_contiguous(routine, accum, x, NULL, n);
    } else {
        size_t step = stride < 0 ? -(size_t)stride : (size_t)stride;
        size_t reach =
            n > 1 ? check_bytes(n - 1, check_bytes(step, routine->size, "stride"), "n") : 0;
        shmemi_check_host_buffer(x, (stride > 0 ? reach : 0) + routine->size, "x");
        shmemi_accum_add_strided(routine->type, accum, x, n, stride);
    }
    check_no_overflow(accum);
}

void shmemi_api_accum_add_dot(routine_t routine, shmemx_accum_t *given, const void *x,
                              const void *y, size_t n)
{
    struct accum *accum = (struct accum *)given;
    check_accum(routine, accum, "accum");
    size_t bytes = check_bytes(n, routine->size, "n");
    if (n == 0)
        return;
    shmemi_check_host_buffer(x, bytes, "x");
    shmemi_check_host_buffer(y, bytes, "y");
    add_contiguous(routine, accum, x, y, n);
    check_no_overflow(accum);
}

void shmemi_api_accum_merge(routine_t routine, shmemx_accum_t *given,
                            const shmemx_accum_t *given_other)
{
    struct accum *accum = (struct accum *)given;
    const struct accum *other = (const struct accum *)given_other;
    struct limb_range used = check_accum(routine, accum, "accum");
    accum_merge_used(accum, used, other, check_accum(routine, other, "other"));
    check_no_overflow(accum);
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
    const struct accum *accum = (const struct accum *)given;
    struct limb_range used = check_accum(routine, accum, "accum");
    if (float_else_double(routine->type))
        format_store(format_of(TYPE_FLOAT), value, 0,
                     accum_round_used(format_of(TYPE_FLOAT), accum, used));
    else
        format_store(format_of(TYPE_DOUBLE), value, 0,
                     accum_round_used(format_of(TYPE_DOUBLE), accum, used));
}
