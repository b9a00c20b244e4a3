/* When a waiting PE may call MPI. This program is its own MPI, of MPICH's family, and counts. */
#include <pthread.h>
#include <string.h>

#include "base/mpi_progress.h"
#include "cunit_tap.h"

enum { SINGLE, FUNNELED, SERIALIZED, MULTIPLE, COMM_SELF = 0x44000001 };

static int is_initialized, is_finalized, is_thread_main = 1, level, queries, probes;
static int (*on_finalize)(void);

/* The library finds these by their names. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int PMPI_Get_library_version(char *text, int *length)
{
    *length = sprintf(text, "MPICH Version: 4");
    return 0;
}

int PMPI_Initialized(int *flag)
{
    *flag = is_initialized;
    return 0;
}

int PMPI_Finalized(int *flag)
{
    *flag = is_finalized;
    return 0;
}

int PMPI_Query_thread(int *provided)
{
    CU_ASSERT(is_initialized && !is_finalized);
    queries++;
    *provided = level;
    return 0;
}

int PMPI_Is_thread_main(int *flag)
{
    *flag = is_thread_main;
    return 0;
}

int PMPI_Comm_create_keyval(void *copy, int (*on_delete)(void), int *key, void *state)
{
    (void)copy, (void)state;
    on_finalize = on_delete;
    *key = 1;
    return 0;
}

int PMPI_Comm_set_attr(int comm, int key, void *value)
{
    (void)value;
    return comm != COMM_SELF || key != 1;
}

int PMPI_Iprobe(int source, int tag, int comm, int *flag, void *status)
{
    (void)status;
    CU_ASSERT(source == 0 && tag >= 0 && tag <= 32767 && comm == COMM_SELF);
    *flag = 0;
    probes++;
    return 0;
}

static bool probes_here(void)
{
    const int before = probes;
    const bool has_driven = shmemi_drive_mpi();
    CU_ASSERT_EQUAL(probes - before, has_driven);
    return has_driven;
}

static void *probe_and_tell(void *has_probed)
{
    *(bool *)has_probed = probes_here();
    /* A thread that is kept out must not even ask again. */
    const int asked = queries;
    CU_ASSERT_EQUAL(probes_here(), *(bool *)has_probed);
    CU_ASSERT_EQUAL(queries, asked);
    CU_ASSERT(!shmemi_is_kept_from_mpi() || !*(bool *)has_probed);
    return NULL;
}

static bool probes_in_new_thread(bool is_main)
{
    is_thread_main = is_main;
    pthread_t thread;
    bool has_probed = false;
    CU_ASSERT_EQUAL_FATAL(pthread_create(&thread, NULL, probe_and_tell, &has_probed), 0);
    pthread_join(thread, NULL);
    return has_probed;
}

static void only_while_running(void)
{
    shmemi_look_for_mpi();
    CU_ASSERT_FATAL(program_has_mpi());
    CU_ASSERT(!probes_here());
    is_initialized = is_finalized = 1;
    CU_ASSERT(!probes_here());
    is_finalized = 0;
    CU_ASSERT(probes_here());
}

/* A thread asks for the level only once, so each case has a new one. */
static void within_the_level(void)
{
    for (level = SINGLE; level <= MULTIPLE; level++) {
        CU_ASSERT_EQUAL(probes_in_new_thread(true), level != SERIALIZED);
        CU_ASSERT_EQUAL(probes_in_new_thread(false), level == MULTIPLE);
    }
}

static void once_finalize_has_begun(void)
{
    level = MULTIPLE;
    CU_ASSERT_FATAL(on_finalize != NULL);
    on_finalize();
    CU_ASSERT(probes_here() && !probes_in_new_thread(false));
    is_finalized = 1;
    CU_ASSERT(!probes_here());
}

int main(void)
{
    const CU_TestInfo tests[] = {
        {"MPI is driven only between its start and its end", only_while_running},
        {"only by the threads that its level allows", within_the_level},
        {"and once MPI_Finalize has begun, only by its thread", once_finalize_has_begun},
        CU_TEST_INFO_NULL};
    return run_suite("MPI's progress", tests);
}
