/* The extensions that sum values by key. */
#include "coll/by_key.h"

#include "api/arithmetic.h"
#include "runtime/tracing.h"

static void check_keys(const struct call *call, const struct keyed_values *keyed)
{
    size_t index = keyed->nlocal
                       ? call->space.engine->first_bad_key(keyed->keys, keyed->nlocal, keyed->nkeys)
                       : 0;
    if (index == keyed->nlocal)
        return;
    int32_t key;
    call->space.engine->copy(&key, &keyed->keys[index], sizeof key);
    shmemi_fail("keys[%zu] is %d, which is out of range: use keys from 0 to below nkeys, %zu",
                index, key, keyed->nkeys);
}

int shmemi_api_sum_by_key(routine_t routine, shmem_team_t handle, void *dest, size_t nkeys,
                          const int32_t *keys, const void *values, size_t nlocal,
                          const void *call_site)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    const enum elem_type type = routine->type;
    size_t dest_bytes = check_bytes(nkeys, routine->size, "nkeys");
    size_t value_bytes = check_bytes(nlocal, routine->size, "nlocal");
    int device = check_buffer(values, value_bytes, "values");
    device = first_device(device, check_buffer(keys, nlocal * sizeof *keys, "keys"));
    device = first_device(device, check_buffer(dest, dest_bytes, "dest"));
    if (overlap(dest, dest_bytes, values, value_bytes) ||
        overlap(dest, dest_bytes, keys, nlocal * sizeof *keys))
        shmemi_fail("dest (%p) overlaps keys or values: pass buffers that are apart", dest);

    struct keyed_values keyed = {type, nkeys, nlocal, keys, values};
    struct arithmetic arithmetic = begin_arithmetic(
        team, arithmetic_signature(CALL_BY_KEY, nkeys, type, OP_SUM, team->mode), type, device);
    const struct call *call = &arithmetic.call;
    check_keys(call, &keyed);
    shmemi_sum_by_key(call, dest, &keyed);
    if (shmemi_is_tracing) {
        uint64_t input = shmemi_digest(call, 0, TYPE_INT32, keys, nlocal);
        shmemi_record(team, nkeys, call_site, shmemi_digest(call, input, type, values, nlocal),
                      shmemi_digest(call, 0, type, dest, nkeys));
    }
    end_arithmetic(&arithmetic);
    return 0;
}
