/* The setting of a collective's arithmetic: its device, and the floating-point controls. */
#ifndef API_ARITHMETIC_H
#define API_ARITHMETIC_H

#include "api/check.h"
#include "coll/coll.h"
#include "kernel/fpenv.h"

struct arithmetic {
    struct call call;
    bool sets_controls;
    struct fp_state caller;
};

/* A device has been entered already. end_arithmetic leaves it. */
static inline struct arithmetic begin_arithmetic_on(struct team *team, struct signature signature,
                                                    enum elem_type type, int device)
{
    struct arithmetic arithmetic = {.call = host_call(team),
                                    .sets_controls = team->mode != MODE_FAST};
    team_begin(team, signature);
    if (UNLIKELY(device != NO_DEVICE))
        arithmetic.call = (struct call){team, {&loaded_gpu()->engine, device}};
    if (arithmetic.sets_controls)
        arithmetic.caller = fp_enter(type);
    return arithmetic;
}

static inline struct arithmetic begin_arithmetic(struct team *team, struct signature signature,
                                                 enum elem_type type, int device)
{
    if (UNLIKELY(device != NO_DEVICE))
        loaded_gpu()->enter(device);
    return begin_arithmetic_on(team, signature, type, device);
}

static inline void end_arithmetic(const struct arithmetic *arithmetic)
{
    if (arithmetic->sets_controls)
        fp_leave(arithmetic->caller);
    if (UNLIKELY(!is_host_space(arithmetic->call.space)))
        loaded_gpu()->leave();
}

#endif
