/* The extensions that sum values by key. */
#include "coll/by_key.h"

#include "api/arithmetic.h"
#include "runtime/key_plans.h"
#include "runtime/tracing.h"

static void check_keys(const struct engine *engine, size_t nkeys, const int32_t *keys,
                       size_t nlocal)
{
    size_t index = nlocal ? engine->first_bad_key(keys, nlocal, nkeys) : 0;
    if (index == nlocal)
        return;
    int32_t key;
    engine->copy(&key, &keys[index], sizeof key);
    shmemi_fail("keys[%zu] is %d, which is out of range: use keys from 0 to below nkeys, %zu",
                index, key, nkeys);
}

static struct held_plan *check_plan(shmemx_key_plan_t handle)
{
    if (handle == SHMEMX_KEY_PLAN_INVALID)
        shmemi_fail("plan is SHMEMX_KEY_PLAN_INVALID: check the result of shmemx_key_plan_create");
    struct held_plan *held = shmemi_plan_find((uintptr_t)handle);
    if (!held)
        shmemi_fail("plan has been destroyed, or was never a plan: pass one that was made since "
                    "shmem_init and is still live");
    return held;
}

/* A sum by plan is the same collective as a sum by key, and is traced with the same digests. */
static struct arithmetic begin_sum(struct team *team, const struct keyed_values *keyed, int device)
{
    struct signature signature =
        arithmetic_signature(CALL_BY_KEY, keyed->nkeys, keyed->type, OP_SUM, team->mode);
    return begin_arithmetic(team, signature, keyed->type, device);
}

OUT_OF_LINE static void record_sum(const struct call *call, const void *dest,
                                   const struct keyed_values *keyed, const void *call_site)
{
    struct trace_data data = trace_data_in(call->space);
    shmemi_trace_input(&data, TYPE_INT32, keyed->keys, keyed->nlocal);
    shmemi_trace_input(&data, keyed->type, keyed->values, keyed->nlocal);
    shmemi_trace_result(&data, keyed->type, dest, keyed->nkeys);
    shmemi_record(call->team, call->team->mode, call_site, &data);
}

static void finish_sum(const struct arithmetic *arithmetic, void *dest,
                       const struct keyed_values *keyed, const void *call_site)
{
    shmemi_sum_by_key(&arithmetic->call, dest, keyed);
    if (UNLIKELY(shmemi_is_tracing))
        record_sum(&arithmetic->call, dest, keyed, call_site);
    end_arithmetic(arithmetic);
}

int shmemi_api_sum_by_key(routine_t routine, shmem_team_t handle, void *dest, size_t nkeys,
                          const int32_t *keys, const void *values, size_t nlocal,
                          const void *call_site)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    size_t dest_bytes = check_bytes(nkeys, routine->size, "nkeys");
    size_t value_bytes = check_bytes(nlocal, routine->size, "nlocal");
    int device = check_buffer(values, value_bytes, "values");
    device = first_device(device, check_buffer(keys, nlocal * sizeof *keys, "keys"));
    device = first_device(device, check_buffer(dest, dest_bytes, "dest"));
    if (overlap(dest, dest_bytes, values, value_bytes) ||
        overlap(dest, dest_bytes, keys, nlocal * sizeof *keys))
        shmemi_fail("dest (%p) overlaps keys or values: pass buffers that are apart", dest);

    struct keyed_values keyed = {routine->type, nkeys, nlocal, keys, values, NULL};
    struct arithmetic arithmetic = begin_sum(team, &keyed, device);
    check_keys(arithmetic.call.space.engine, nkeys, keys, nlocal);
    finish_sum(&arithmetic, dest, &keyed, call_site);
    return 0;
}

int shmemi_api_key_plan_create(routine_t routine, shmemx_key_plan_t *plan, size_t nkeys,
                               const int32_t *keys, size_t nlocal)
{
    enter(routine);
    check_not_null(plan, "plan");
    check_bytes(nkeys, sizeof(float), "nkeys");
    int device = check_buffer(keys, check_bytes(nlocal, sizeof *keys, "nlocal"), "keys");

    struct memory_space space = host_space();
    if (device != NO_DEVICE) {
        loaded_gpu()->enter(device);
        space = (struct memory_space){&loaded_gpu()->engine, device};
    }
    check_keys(space.engine, nkeys, keys, nlocal);
    uintptr_t handle = shmemi_plan_add(space, nkeys, keys, nlocal);
    if (device != NO_DEVICE)
        loaded_gpu()->leave();
    *plan = (shmemx_key_plan_t)handle; // NOLINT(*-no-int-to-ptr)
    return handle == 0;
}

void shmemi_api_key_plan_destroy(routine_t routine, shmemx_key_plan_t plan)
{
    enter(routine);
    if (plan != SHMEMX_KEY_PLAN_INVALID)
        shmemi_plan_remove(check_plan(plan));
}

int shmemi_api_sum_by_plan(routine_t routine, shmem_team_t handle, void *dest,
                           shmemx_key_plan_t plan_handle, const void *values, const void *call_site)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    const struct held_plan *held = check_plan(plan_handle);
    struct key_plan *plan = held->plan;
    size_t dest_bytes = check_bytes(plan->nkeys, routine->size, "the plan's nkeys");
    size_t value_bytes = plan->count * routine->size;
    int device = first_device(check_buffer(values, value_bytes, "values"), held->space.device);
    device = first_device(device, check_buffer(dest, dest_bytes, "dest"));
    if (overlap(dest, dest_bytes, values, value_bytes))
        shmemi_fail("dest (%p) overlaps values: pass buffers that are apart", dest);

    /* Away from where the plan lives, only its keys are of use. */
    struct keyed_values keyed = {routine->type, plan->nkeys,
                                 plan->count,   plan->keys,
                                 values,        device == held->space.device ? plan : NULL};
    struct arithmetic arithmetic = begin_sum(team, &keyed, device);
    finish_sum(&arithmetic, dest, &keyed, call_site);
    return 0;
}
