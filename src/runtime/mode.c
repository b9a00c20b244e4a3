#include "runtime/mode.h"

#include "config.h"

#include "base/parse.h"
#include "base/settings.h"
#include "job/job.h"
#include "runtime/state.h"
#include "team/team.h"

#define MACRO "-DSHMEM_REDUCTION_DETERMINISTIC"

static atomic_bool has_deterministic_file; /* sequentially consistent */

bool shmemi_has_deterministic_file(void)
{
    return has_deterministic_file;
}

bool shmemi_must_be_deterministic(void)
{
    return has_deterministic_file || shmemi_job.deterministic_pe >= 0;
}

void shmemi_note_deterministic_file(void)
{
    has_deterministic_file = true;
    if (shmemi_unmatched_starts && shmemi_any_team_is_fast()) {
        shmemi_routine = NULL;
        shmemi_fail("a file compiled with " MACRO " was loaded into a job that is running in fast "
                    "mode: set SHMEM_REDUCE_MODE to ordered or exact");
    }
}

enum reduce_mode shmemi_choose_mode(struct problem *problem)
{
    const struct setting *asked = &shmemi_settings[VAR_REDUCE_MODE];
    uint64_t mode = asked->number;
    if (!asked->text)
        shmemi_parse_choice(DEFAULT_REDUCE_MODE, "fast ordered exact", &mode);
    if (mode != MODE_FAST || shmemi_job.deterministic_pe < 0)
        return (enum reduce_mode)mode;
    if (asked->text)
        shmemi_problem(problem,
                       "SHMEM_REDUCE_MODE is \"%s\" on PE %d, but PE %d's program was compiled "
                       "with " MACRO ": choose ordered or exact",
                       asked->text, asked->pe, shmemi_job.deterministic_pe);
    return MODE_ORDERED;
}
