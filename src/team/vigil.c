#include "team/vigil.h"

#include "base/settings.h"
#include "memory/own.h"

void shmemi_absentees_add(struct absentees *absentees, int pe)
{
    if (absentees->count < NAMED_ABSENTEES)
        absentees->pes[absentees->count] = pe;
    absentees->count++;
}

void shmemi_vigil_warn(struct vigil *vigil, const char *team, const struct absentees *absentees)
{
    if (vigil->has_warned || absentees->count == 0 ||
        vigil->waited < setting_or(VAR_WAIT_WARN, UINT64_MAX))
        return;
    vigil->has_warned = true;
    char list[NAMED_ABSENTEES * 12 + 32];
    size_t length = 0;
    for (int i = 0; i < min_int(absentees->count, NAMED_ABSENTEES); i++)
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%d", i ? ", " : "",
                                   absentees->pes[i]);
    if (absentees->count > NAMED_ABSENTEES)
        (void)snprintf(list + length, sizeof list - length, " and %d more",
                       absentees->count - NAMED_ABSENTEES);
    shmemi_warn("has waited %s seconds on team %s for PE%s %s", shmemi_settings[VAR_WAIT_WARN].text,
                team, absentees->count > 1 ? "s" : "", list);
}

const char *shmemi_departure_of(int local_rank, struct signature call)
{
    return kind_of(call) != CALL_FINALIZE &&
                   atomic_load_explicit(&own_header(local_rank)->is_finalizing,
                                        memory_order_acquire)
               ? GONE_TO_FINALIZE
               : NULL;
}
