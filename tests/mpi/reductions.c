/* The routines of shmemx_mpi.h against MPFR, on irregular communicators. There is no shmem_init.
 * Usage: reductions ROUNDS */
#include <shmemx_mpi.h>

#include "../box/expect.h"
#include "../box/trial.h"
#include "../common/controls.h"

enum { MOST_FIELDS = 1100 };
enum routine { SUM_BOX, MAX_BOX, MIN_BOX, SUM, MAX, MIN, DOT, FIELDS, DOTS, ACCUMS, ROUTINES };

static double results[MOST_FIELDS + 1];
static shmemx_accum_t accums[MOST_FIELDS];

/* Some of the ranks in any order. The others get MPI_COMM_NULL, and take no part. */
static MPI_Comm random_communicator(size_t *size)
{
    int world_rank, world_size, order[TRIAL_MOST_PARTS];
    MPI_Comm comm;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    EXPECT(world_size <= TRIAL_MOST_PARTS);
    for (int rank = 0; rank < world_size; rank++)
        order[rank] = rank;
    random_shuffle(order, (size_t)world_size, sizeof *order);
    *size = random_below(2) ? (size_t)world_size : 1 + random_below((size_t)world_size);
    MPI_Comm_split(MPI_COMM_WORLD, order[world_rank] < (int)*size ? 0 : MPI_UNDEFINED,
                   order[world_rank], &comm);
    return comm;
}

/* A mask makes parts of the fields differ in length, which only a box can say. */
static struct recipe recipe_for(enum routine routine, int round)
{
    struct recipe recipe = recipe_for_round(round);
    recipe.has_mask &= routine <= MIN_BOX || routine == ACCUMS;
    recipe.has_weights &= routine == SUM_BOX || routine == DOT || routine >= DOTS;
    if (routine >= SUM && routine <= DOT)
        recipe.nfields = 1;
    return recipe;
}

#define DEFINE_CALL(real, member)                                                                \
    static int call_with_##member(enum routine routine, MPI_Comm comm, const struct sample *own) \
    {                                                                                            \
        static const real *xs[MOST_FIELDS], *ys[MOST_FIELDS];                                    \
        const real *x = (void *)own->values, *y = (void *)own->weights;                          \
        const size_t n = own->count, nfields = own->recipe.nfields;                              \
        real *to = (void *)results;                                                              \
        for (size_t field = 0; field < nfields; field++) {                                       \
            xs[field] = x + field * n;                                                           \
            ys[field] = y + field * n;                                                           \
        }                                                                                        \
        switch (routine) {                                                                       \
        case SUM_BOX:                                                                            \
            return shmemx_mpi_global_sum_box(comm, to, &own->box.member, nfields);               \
        case MAX_BOX:                                                                            \
            return shmemx_mpi_global_max_box(comm, to, &own->box.member, nfields);               \
        case MIN_BOX:                                                                            \
            return shmemx_mpi_global_min_box(comm, to, &own->box.member, nfields);               \
        case SUM:                                                                                \
            return shmemx_mpi_global_sum(comm, to, n ? x : NULL, n);                             \
        case MAX:                                                                                \
            return shmemx_mpi_global_max(comm, to, x, n);                                        \
        case MIN:                                                                                \
            return shmemx_mpi_global_min(comm, to, x, n);                                        \
        case DOT:                                                                                \
            return shmemx_mpi_global_dot(comm, to, x, y, n);                                     \
        case FIELDS:                                                                             \
            return shmemx_mpi_global_sum_fields(comm, to, x, n, nfields, n);                     \
        case DOTS:                                                                               \
            return shmemx_mpi_global_dots(comm, to, xs, ys, n, nfields);                         \
        default:                                                                                 \
            break;                                                                               \
        }                                                                                        \
        memset(accums, 0, nfields * sizeof *accums);                                             \
        shmemx_accum_add_box(accums, &own->box.member, nfields);                                 \
        const int error = shmemx_mpi_accum_reduce(comm, accums, nfields);                        \
        for (size_t field = 0; field < nfields; field++)                                         \
            to[field] = shmemx_##real##_accum_value(&accums[field]);                             \
        return error;                                                                            \
    }

DEFINE_CALL(float, floats)
DEFINE_CALL(double, doubles)

/* The bytes are those that merging gives, whatever order MPI merged in. */
static void expect_normal_form(const struct trial *trial)
{
    static shmemx_accum_t wanted[MOST_FIELDS];
    const shmemx_accum_t empty = {0};
    memset(wanted, 0, trial->nfields * sizeof *wanted);
    for (size_t p = 0; p < trial->nparts; p++) {
        if (trial->type == TYPE_FLOAT)
            shmemx_accum_add_box(wanted, &trial->parts[p].box.floats, trial->nfields);
        else
            shmemx_accum_add_box(wanted, &trial->parts[p].box.doubles, trial->nfields);
    }
    for (size_t field = 0; field < trial->nfields; field++)
        shmemx_accum_merge(&wanted[field], &empty);
    EXPECT(memcmp(accums, wanted, trial->nfields * sizeof *wanted) == 0);
}

static void check(enum routine routine, MPI_Comm comm, const struct trial *trial)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    memset(results, 0x55, sizeof results);
    set_hostile_controls();
    const uint64_t controls = read_controls();
    const int error = trial->type == TYPE_FLOAT
                          ? call_with_floats(routine, comm, &trial->parts[rank])
                          : call_with_doubles(routine, comm, &trial->parts[rank]);
    EXPECT(error == MPI_SUCCESS && read_controls() == controls);
    set_default_controls();

    const enum reduce_op op = routine == MAX || routine == MAX_BOX   ? OP_MAX
                              : routine == MIN || routine == MIN_BOX ? OP_MIN
                                                                     : OP_EXACT_SUM;
    EXPECT(trial_agrees(trial, op, results));
    EXPECT(((const char *)results)[trial->nfields * elem_size(trial->type)] == 0x55);
    if (routine == ACCUMS)
        expect_normal_form(trial);
}

/* More fields than one batch, which all take the long way, and whose results replace the values. */
static void check_results_over_values(void)
{
    static double values[MOST_FIELDS][3];
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int field = 0; field < MOST_FIELDS; field++)
        memcpy(values[field], (double[]){1e300, field, -1e300}, sizeof *values);
    double *sums = &values[MOST_FIELDS / 2][0];
    shmemx_mpi_global_sum_fields(MPI_COMM_WORLD, sums, *values, 3, MOST_FIELDS, 3);
    for (int field = 0; field < MOST_FIELDS; field++)
        EXPECT(sums[field] == field * size);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    seed_random(test_seed());
    const long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    EXPECT(rounds > 0);
    for (int round = 0; round < rounds; round++) {
        size_t size;
        MPI_Comm comm = random_communicator(&size);
        for (enum routine routine = 0; routine < ROUTINES; routine++) {
            const struct trial trial = trial_create(recipe_for(routine, round), size);
            if (comm != MPI_COMM_NULL)
                check(routine, comm, &trial);
            trial_destroy(&trial);
        }
        if (comm != MPI_COMM_NULL)
            MPI_Comm_free(&comm);
    }
    check_results_over_values();
    MPI_Finalize();
    printf("PE %d done\n", rank);
    return 0;
}
