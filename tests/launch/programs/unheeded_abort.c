/* Every PE makes a mistake before shmem_init, and PE 0's abort ends nobody. Open MPI 5 overlooks
 * the PEs that it is still starting in the same way, but only now and then. */
#include <dlfcn.h>
#include <pmix.h>
#include <shmem.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

pmix_status_t PMIx_Abort(int status, const char msg[], pmix_proc_t procs[], size_t nprocs)
{
    const char *rank = getenv("PMIX_RANK");
    while (rank && strcmp(rank, "0") == 0)
        pause();
    __typeof__(PMIx_Abort) *abort_job;
    *(void **)&abort_job = dlsym(RTLD_NEXT, "PMIx_Abort");
    return abort_job(status, msg, procs, nprocs);
}

int main(void)
{
    shmem_barrier_all();
    return 0;
}
