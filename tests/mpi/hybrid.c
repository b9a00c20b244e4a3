/* MPI and OpenSHMEM in one program. Rank 1 takes a message before it joins a SHMEM call, and rank 0
 * must send it from inside that call. Usage: hybrid single|multiple */
#include <pthread.h>
#include <shmemx.h>
#include <shmemx_mpi.h>
#include <string.h>

#include "../box/expect.h"

/* A message with gaps cannot be fetched by its receiver. */
enum { ROWS = 100000 };
static double halo[2 * ROWS];
static MPI_Datatype column;

static int rank, size;
static long flag, lock;

static void with_message_pending(void (*call)(void))
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Isend(halo, 1, column, 1, 0, MPI_COMM_WORLD, &request);
    else if (rank == 1)
        MPI_Recv(halo, ROWS, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    call();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Both libraries have the accumulators, and the same bits. */
static void sum(void)
{
    const double x[] = {1e30, 0.1 * (rank + 1), -1e30};
    double over_team, over_comm;
    shmemx_accum_t accum = {0};
    shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, SHMEMX_REDUCE_EXACT);
    shmemx_global_sum(SHMEM_TEAM_WORLD, &over_team, x, 3);
    shmemx_mpi_global_sum(MPI_COMM_WORLD, &over_comm, x, 3);
    shmemx_accum_add(&accum, x[1]);
    shmemx_accum_reduce(SHMEM_TEAM_WORLD, &accum, 1);
    EXPECT(over_team == over_comm && over_team == shmemx_double_accum_value(&accum));
}

static void wait_for_flag(void)
{
    if (rank == 0)
        shmem_wait_until(&flag, SHMEM_CMP_GE, 1);
    else if (rank == 1)
        shmem_atomic_inc(&flag, 0);
    shmem_quiet();
}

static void test_for_flag(void)
{
    while (rank == 0 && !shmem_test(&flag, SHMEM_CMP_GE, 2))
        continue;
    if (rank == 1)
        shmem_atomic_inc(&flag, 0);
    shmem_quiet();
}

static void fetch_until_signalled(void)
{
    static uint64_t signal;
    while (rank == 0 && !shmem_signal_fetch(&signal))
        continue;
    if (rank == 1)
        shmem_signal_set(&signal, 1, 0);
    shmem_quiet();
}

static void fetch_from_the_other(void)
{
    while (rank == 0 && !shmem_atomic_fetch(&flag, 1))
        continue;
    if (rank == 1)
        shmem_atomic_inc(&flag, 1);
}

static void take_lock(void)
{
    if (rank == 0)
        shmem_set_lock(&lock);
    if (rank <= 1)
        shmem_clear_lock(&lock);
}

static void *meet(void *unused)
{
    shmem_barrier_all();
    return unused;
}

static void meet_in_another_thread(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, meet, NULL) == 0);
    pthread_join(thread, NULL);
}

/* Libraries often end themselves in such a hook. */
static int end_shmem(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    with_message_pending(shmem_finalize);
    return MPI_Type_free(&column);
}

int main(int argc, char **argv)
{
    int level, key;
    EXPECT(argc == 2);
    MPI_Init_thread(&argc, &argv,
                    strcmp(argv[1], "single") == 0 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                    &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Type_vector(ROWS, 1, 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_shmem, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);

    with_message_pending(shmem_init);
    with_message_pending(sum);
    with_message_pending(shmem_barrier_all);
    with_message_pending(wait_for_flag);
    with_message_pending(test_for_flag);
    with_message_pending(fetch_until_signalled);
    with_message_pending(fetch_from_the_other);
    if (rank == 1)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    with_message_pending(take_lock);
    if (level == MPI_THREAD_MULTIPLE)
        with_message_pending(meet_in_another_thread);
    MPI_Finalize();
    printf("PE %d done\n", rank);
    return 0;
}
