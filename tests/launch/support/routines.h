/* Every reduction and scan of the specification, behind one signature. */
#ifndef TESTS_ROUTINES_H
#define TESTS_ROUTINES_H

#include "answer.h"
#include "testing.h"

enum form { REDUCE, TO_ALL, INSCAN, EXSCAN };

/* The caller's view of a team or, for TO_ALL, of an active set. */
struct group {
    shmem_team_t team;
    int start, log_stride;
    int rank, size;
    shmemx_reduce_mode_t mode;
};
struct group group_of_team(shmem_team_t team);
/* rank is -1 outside the set. */
struct group group_of_active_set(int start, int log_stride, int size);
/* Collective: sets the mode of SHMEM_TEAM_WORLD. The result serves every form. */
struct group world_in_mode(shmemx_reduce_mode_t mode);

struct element {
    size_t size;
    bool is_signed;
    const struct real_format *format; /* NULL for integers */
};

struct routine {
    const char *name;
    const struct element *element;
    enum operation operation;
    enum form form;
    void (*call)(const struct group *group, void *dest, const void *source, size_t count);
};
extern const struct routine routines[];
extern const size_t routine_count;

const struct routine *routine_named(const char *name);
/* Half of the time, a floating-point sum. */
const struct routine *random_routine(struct random *random, bool for_active_set);

#endif
