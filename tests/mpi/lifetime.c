/* Threads that make their first calls at once, a plug-in that is unloaded before MPI ends, and a
 * sum during MPI_Finalize. Usage: lifetime PLUG-IN */
#include <dlfcn.h>
#include <pthread.h>
#include <shmemx_mpi.h>

#include "../box/expect.h"

enum { THREADS = 3, CALLS = 30, FIELDS = 9 };

static int size, sums_in_finalize;
static MPI_Comm comms[THREADS];
static pthread_barrier_t start;

static void *sum_on(void *own)
{
    const MPI_Comm *comm = own;
    const double mark = (double)(comm - comms) + 1;
    pthread_barrier_wait(&start);
    for (int call = 0; call < CALLS; call++) {
        const double x[] = {call % 2 ? 1e300 : 1, mark * call, call % 2 ? -1e300 : -1};
        const shmemx_double_box_t box = {1, {3}, .values = {x, {1}, 0}};
        const size_t nfields = 1 + (size_t)call % FIELDS;
        double sums[FIELDS];
        EXPECT(shmemx_mpi_global_sum_box(*comm, sums, &box, nfields) == MPI_SUCCESS);
        EXPECT(sums[0] == mark * call * size && sums[nfields - 1] == sums[0]);
    }
    return NULL;
}

static void sum_in_threads(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, sum_on, &comms[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

static void sum_in_plug_in(const char *path)
{
    void *plug_in = dlopen(path, RTLD_NOW);
    double (*count_ranks)(void);
    EXPECT(plug_in);
    *(void **)&count_ranks = dlsym(plug_in, "count_ranks");
    EXPECT(count_ranks() == size);
    dlclose(plug_in);
}

/* It is registered first, so it runs after the header's own hook. */
static int sum_in_finalize(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    double one = 1, sum = 0;
    EXPECT(shmemx_mpi_global_sum(MPI_COMM_WORLD, &sum, &one, 1) == MPI_SUCCESS && sum == size);
    sums_in_finalize++;
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int rank, level, key;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    EXPECT(argc == 2 && level == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_in_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    sum_in_threads();
    sum_in_plug_in(argv[1]);
    MPI_Finalize();
    EXPECT(sums_in_finalize == 1);
    printf("PE %d done\n", rank);
    return 0;
}
