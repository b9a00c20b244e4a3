/* The exact accumulator's local routines. None needs the library to be running. */
#include "api/accum.h"

#include "api/global_call.h"
#include "kernel/fpenv.h"
#include "kernel/kernel.h"
#include "kernel/select.h"
#include "runtime/isa.h"
#include "summary/exact.h"

_Static_assert(sizeof(struct accum) == sizeof(shmemx_accum_t), "the two are one format");

/* In this file, so that a static link for the accumulators alone takes it too. */
__attribute__((constructor)) static void prepare_without_init(void)
{
    shmemi_choose_isa_early();
}

__attribute__((cold)) static void refuse_state(struct refusal *refusal, enum accum_state state,
                                               const struct accum *accum, const char *argument)
{
    if (state == ACCUM_OVERFLOWED)
        REFUSE(refusal, FAULT_BUFFER,
               "%s has overflowed: an accumulator holds 2^63 terms, so use several", argument);
    else if (state == ACCUM_UNKNOWN_VERSION)
        REFUSE(refusal, FAULT_BUFFER,
               "%s has format version %u, but this library reads up to version %d: upgrade, or if "
               "it was never initialised, call shmemx_accum_init",
               argument, accum->version, ACCUM_VERSION);
    else
        REFUSE(refusal, FAULT_BUFFER,
               "%s is damaged or was never initialised: call shmemx_accum_init first", argument);
}

__attribute__((cold)) static _Noreturn void
fail_in_state(enum accum_state state, const struct accum *accum, const char *argument)
{
    refuse_state(NULL, state, accum, argument);
    __builtin_unreachable();
}

void shmemi_check_accums(struct refusal *refusal, const struct accum *accums, size_t count,
                         const char *count_argument)
{
    require_host(refusal, accums, checked_size(refusal, count, sizeof *accums, count_argument),
                 "accums");
    for (size_t i = 0; i < count && !is_refused(refusal); i++)
        if (shmemi_variant->accum_survey(&accums[i]).end < 0)
            refuse_state(refusal, accum_state(&accums[i]), &accums[i], "one of accums");
}

void shmemi_check_no_overflow(struct refusal *refusal, const struct accum *accums, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (accums[i].flags & ACCUM_FLAG_OVERFLOW)
            refuse_state(refusal, ACCUM_OVERFLOWED, &accums[i], "one of accums");
}

ALWAYS_INLINE void check_state(enum accum_state state, const struct accum *accum,
                               const char *argument)
{
    if (UNLIKELY(state != ACCUM_OK))
        fail_in_state(state, accum, argument);
}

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
        shmemi_require_host(NULL, x, check_bytes(n, routine->size, "n"), "x");
        add_contiguous(routine, accum, x, NULL, n);
    } else {
        size_t step = stride_magnitude(stride);
        size_t reach =
            n > 1 ? check_bytes(n - 1, check_bytes(step, routine->size, "stride"), "n") : 0;
        shmemi_require_host(NULL, x, (stride > 0 ? reach : 0) + routine->size, "x");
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
    shmemi_require_host(NULL, x, bytes, "x");
    shmemi_require_host(NULL, y, bytes, "y");
    add_contiguous(routine, accum, x, y, n);
    check_no_overflow(accum);
}

void shmemi_add_box(struct accum *accums, struct box *box, size_t nfields)
{
    shmemi_check_accums(NULL, accums, nfields, "nfields");
    const struct arrays arrays = shmemi_box_arrays(NULL, box, OP_SUM, nfields, false, NULL);
    struct fp_state caller = fp_enter(TYPE_DOUBLE);
    for (size_t field = 0; field < nfields && arrays.nlocal; field++)
        shmemi_accumulate(&accums[field], &arrays, field);
    fp_leave(caller);
    shmemi_check_no_overflow(NULL, accums, nfields);
}

void shmemi_api_accum_add_box(routine_t routine, shmemx_accum_t *accums, const void *given,
                              size_t nfields)
{
    shmemi_routine = routine->name;
    struct box box;
    shmemi_read_box(NULL, &box, routine, given, nfields);
    shmemi_add_box((struct accum *)accums, &box, nfields);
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

void shmemi_api_accum_subtract(routine_t routine, shmemx_accum_t *given,
                               const shmemx_accum_t *given_other)
{
    struct accum *accum = (struct accum *)given;
    const struct accum *other = (const struct accum *)given_other;
    struct limb_range used = check_accum(routine, accum, "accum");
    accum_subtract_used(accum, used, other, check_accum(routine, other, "other"));
    check_no_overflow(accum);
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
