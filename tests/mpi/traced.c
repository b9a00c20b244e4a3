/* What tracing.test runs under SHMEM_REDUCE_TRACE. Usage: traced SCENARIO [ARGUMENT] */
#include <shmemx_mpi.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>

#include "../box/expect.h"

static int rank, size;

static void count_ranks(MPI_Comm comm)
{
    const double one = 1;
    double sum;
    int members;
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_size(comm, &members);
    EXPECT(shmemx_mpi_global_sum(comm, &sum, &one, 1) == MPI_SUCCESS && sum == members);
}

/* The next communicator gets the same handle. */
static void split_and_count(bool is_member, int key)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, is_member ? 0 : MPI_UNDEFINED, key, &comm);
    count_ranks(comm);
    if (is_member)
        MPI_Comm_free(&comm);
}

static void use_communicators(void)
{
    MPI_Comm grid, copy;
    split_and_count(rank % 2 == 1, rank);
    split_and_count(rank % 2 == 1, rank);
    split_and_count(rank != 2, rank);
    count_ranks(MPI_COMM_SELF);
    count_ranks(MPI_COMM_WORLD);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &(int){0}, 1, &grid);
    count_ranks(grid);
    MPI_Comm_dup(grid, &copy);
    count_ranks(copy);
    MPI_Comm_free(&copy);
    count_ranks(grid);
    split_and_count(true, -rank);
    split_and_count(true, rank % 2);
    MPI_Comm_free(&grid);

    double x[] = {rank, 0.5};
    shmemx_accum_t accums[2] = {0};
    shmemx_accum_add(&accums[1], 0.25);
    shmemx_mpi_global_sum_fields(MPI_COMM_WORLD, x, x, 1, 0, 1);
    shmemx_mpi_global_sum_fields(MPI_COMM_WORLD, x, x, 1, 2, 1);
    shmemx_mpi_accum_reduce(MPI_COMM_WORLD, accums, 2);
}

static int count_at_free(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key, (void)value, (void)state;
    count_ranks(comm);
    return MPI_SUCCESS;
}

/* As a library does that prints its totals then. The callback runs before or after the trace has
 * heard of the end, by the order of the attributes, and the handle goes to another communicator. */
static void count_while_freeing(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_at_free, &key, NULL);
    for (int early_ranks = 0; early_ranks <= 2; early_ranks++) {
        MPI_Comm pair;
        MPI_Comm_split(MPI_COMM_WORLD, rank < 2 ? 0 : MPI_UNDEFINED, rank, &pair);
        if (rank < early_ranks)
            MPI_Comm_set_attr(pair, key, NULL);
        count_ranks(pair);
        if (rank >= early_ranks && rank < 2)
            MPI_Comm_set_attr(pair, key, NULL);
        if (rank < 2)
            MPI_Comm_free(&pair);
        split_and_count(true, rank);
    }
    MPI_Comm_free_keyval(&key);
}

/* As when mpirun leaves it behind on the first node. */
static void have_variable_on_one_rank(void)
{
    if (rank != 1)
        unsetenv("SHMEM_REDUCE_TRACE");
    if (rank == 2)
        count_ranks(MPI_COMM_SELF);
    count_ranks(MPI_COMM_WORLD);
    count_ranks(MPI_COMM_SELF);
}

static void expect_failures(void)
{
    const double one = 1;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int call = 0, class; call < 2; call++) {
        double sum = -1;
        MPI_Error_class(shmemx_mpi_global_sum(MPI_COMM_WORLD, &sum, &one, 1), &class);
        EXPECT(class == MPI_ERR_OTHER && sum == -1);
    }
}

static void fill_last_ranks_file(void)
{
    struct rlimit usual;
    count_ranks(MPI_COMM_WORLD);
    getrlimit(RLIMIT_FSIZE, &usual);
    if (rank == size - 1)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max});
    expect_failures();
    setrlimit(RLIMIT_FSIZE, &usual);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    EXPECT(argc > 1);
    if (argc > 2 && rank == size - 1)
        setenv("SHMEM_REDUCE_TRACE", argv[2], 1);
    if (strcmp(argv[1], "communicators") == 0)
        use_communicators();
    else if (strcmp(argv[1], "freeing") == 0)
        count_while_freeing();
    else if (strcmp(argv[1], "one-rank") == 0)
        have_variable_on_one_rank();
    else if (strcmp(argv[1], "fails") == 0)
        expect_failures();
    else if (strcmp(argv[1], "fills") == 0)
        fill_last_ranks_file();
    else
        count_ranks(MPI_COMM_WORLD);
    MPI_Finalize();
    printf("PE %d done\n", rank);
    return 0;
}
