/* Team routines. */
#include "api/check.h"
#include "coll/coll.h"
#include "runtime/mode.h"

int shmemi_api_team_my_pe(routine_t routine, shmem_team_t handle)
{
    enter(routine);
    const struct team *team = check_optional_team(handle, "team");
    return team ? team->me : -1;
}

int shmemi_api_team_n_pes(routine_t routine, shmem_team_t handle)
{
    enter(routine);
    const struct team *team = check_optional_team(handle, "team");
    return team ? team->members.size : -1;
}

static bool is_valid_config(const shmem_team_config_t *config, long mask)
{
    return mask == 0 || (mask == SHMEM_TEAM_NUM_CONTEXTS && config);
}

int shmemi_api_team_get_config(routine_t routine, shmem_team_t handle, long config_mask,
                               shmem_team_config_t *config)
{
    enter(routine);
    const struct team *team = check_optional_team(handle, "team");
    if (!team || !is_valid_config(config, config_mask))
        return 1;
    if (config_mask)
        config->num_contexts = team->configured_contexts;
    return 0;
}

int shmemi_api_team_translate_pe(routine_t routine, shmem_team_t src_team, int src_pe,
                                 shmem_team_t dest_team)
{
    enter(routine);
    const struct team *from = check_optional_team(src_team, "src_team");
    const struct team *to = check_optional_team(dest_team, "dest_team");
    if (!from || !to || src_pe < 0 || src_pe >= from->members.size)
        return -1;
    return shmemi_rank_of(&to->members, pe_at(&from->members, src_pe));
}

/* One of the teams that a split gives this PE. */
struct offspring {
    struct membership ranks; /* in the parent */
    const char *suffix;
    const shmem_team_config_t *config;
    long mask;
    shmem_team_t *handle;
    struct team *team;
};

static bool make_offspring(struct team *parent, uint64_t number, struct offspring *child)
{
    if (shmemi_rank_of(&child->ranks, parent->me) < 0)
        return true;
    if (is_valid_config(child->config, child->mask))
        child->team = shmemi_team_create(parent, &child->ranks, number, child->suffix);
    if (child->team && child->mask)
        child->team->configured_contexts = child->config->num_contexts;
    return child->team != NULL;
}

/* Succeeds on all members of the parent or on none. */
static int split(struct team *parent, uint64_t arguments, bool is_valid, struct offspring *children,
                 int count)
{
    int64_t has_failed = !is_valid;
    uint64_t number = parent->splits++;
    for (int i = 0; i < count && !has_failed; i++)
        has_failed = !make_offspring(parent, number, &children[i]);
    team_begin(parent, signature_of(CALL_SPLIT, 0, (uint32_t)arguments));
    shmemi_agree_on_max(parent, &has_failed, 1);
    for (int i = 0; i < count; i++) {
        if (!has_failed)
            *children[i].handle = handle_of(children[i].team);
        else if (children[i].team)
            shmemi_team_destroy(children[i].team);
    }
    return (int)has_failed;
}

int shmemi_api_team_split_strided(routine_t routine, shmem_team_t parent_team, int start,
                                  int stride, int size, const shmem_team_config_t *config,
                                  long config_mask, shmem_team_t *new_team)
{
    enter(routine);
    struct team *parent = check_optional_team(parent_team, "parent_team");
    check_not_null(new_team, "new_team");
    *new_team = SHMEM_TEAM_INVALID;
    if (!parent)
        return 1;
    stride = size == 1 ? 1 : stride;
    int64_t last = start + ((int64_t)size - 1) * stride;
    bool is_valid = size > 0 && stride != 0 && start >= 0 && start < parent->members.size &&
                    last >= 0 && last < parent->members.size;
    struct offspring child = {{NULL, start, stride, size}, "", config, config_mask, new_team, NULL};
    return split(parent, hash_bytes(0, (int[]){start, stride, size}, 3 * sizeof(int)), is_valid,
                 &child, 1);
}

int shmemi_api_team_split_2d(routine_t routine, shmem_team_t parent_team, int xrange,
                             const shmem_team_config_t *xaxis_config, long xaxis_mask,
                             shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                             long yaxis_mask, shmem_team_t *yaxis_team)
{
    enter(routine);
    struct team *parent = check_optional_team(parent_team, "parent_team");
    check_not_null(xaxis_team, "xaxis_team");
    check_not_null(yaxis_team, "yaxis_team");
    *xaxis_team = *yaxis_team = SHMEM_TEAM_INVALID;
    if (!parent)
        return 1;
    int size = parent->members.size, width = xrange < 1 ? 1 : min_int(xrange, size);
    int x = parent->me % width, row = parent->me - x;
    struct offspring children[] = {
        {{NULL, row, 1, min_int(width, size - row)},
         "x",
         xaxis_config,
         xaxis_mask,
         xaxis_team,
         NULL},
        {{NULL, x, width, (size - x - 1) / width + 1},
         "y",
         yaxis_config,
         yaxis_mask,
         yaxis_team,
         NULL},
    };
    return split(parent, hash_word(0, (uint64_t)width), xrange >= 1, children, 2);
}

void shmemi_api_team_destroy(routine_t routine, shmem_team_t handle)
{
    enter(routine);
    struct team *team = check_optional_team(handle, "team");
    if (!team)
        return;
    if (team->handle < PREDEFINED_TEAMS)
        shmemi_fail("team is predefined: destroy only teams that a split made");
    rma_quiet(DEFAULT_CONTEXT);
    shmemi_team_destroy(team);
}

int shmemi_api_team_set_reduce_mode(routine_t routine, shmem_team_t handle,
                                    shmemx_reduce_mode_t mode)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    if ((unsigned)mode > SHMEMX_REDUCE_EXACT)
        shmemi_fail("mode is %d: use SHMEMX_REDUCE_FAST, _ORDERED or _EXACT", (int)mode);
    if (mode == SHMEMX_REDUCE_FAST && shmemi_must_be_deterministic())
        shmemi_fail("mode is SHMEMX_REDUCE_FAST, but the program was compiled with "
                    "-DSHMEM_REDUCTION_DETERMINISTIC: choose ordered or exact");
    team_begin(team, arithmetic_signature(CALL_SET_MODE, 0, 0, 0, (enum reduce_mode)mode));
    shmemi_barrier(team);
    team->mode = (enum reduce_mode)mode;
    return 0;
}

shmemx_reduce_mode_t shmemi_api_team_get_reduce_mode(routine_t routine, shmem_team_t handle)
{
    enter(routine);
    return (shmemx_reduce_mode_t)check_team(handle, "team")->mode;
}
