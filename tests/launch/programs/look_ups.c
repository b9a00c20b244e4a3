/* Counts what the library asks of PMIx. PE 0 prints the most look-ups that any PE makes in
 * shmem_init. It needs two nodes or more, with consecutive PEs. */
#include <dlfcn.h>
#include <pmix.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/testing.h"

static _Thread_local int look_ups;

pmix_status_t PMIx_Get(const pmix_proc_t *proc, const char key[], const pmix_info_t info[],
                       size_t ninfo, pmix_value_t **val)
{
    static _Thread_local bool is_inside; /* PMIx calls itself */
    __typeof__(PMIx_Get) *get;
    *(void **)&get = dlsym(RTLD_NEXT, "PMIx_Get");
    /* Open MPI 5 may hang if the job ends during a look-up, so the heartbeat must not need one. */
    const pmix_info_t from_cache = {.key = PMIX_OPTIONAL,
                                    .value = {.type = PMIX_BOOL, .data.flag = true}};
    if (gettid() != getpid() && strstr(key, "reproshmem") && strstr(proc->nspace, "prterun")) {
        info = &from_cache;
        ninfo = 1;
    }
    const bool was_inside = is_inside;
    look_ups += !was_inside;
    is_inside = true;
    const pmix_status_t status = get(proc, key, info, ninfo, val);
    is_inside = was_inside;
    return status;
}

int main(void)
{
    static int most, word;
    shmem_init();
    learn_pe_numbers();
    const int at_start = look_ups;

    /* Nobody greets a node's first PE, so this is the first contact. */
    if (my_pe == n_pes - 1) {
        EXPECT(!shmem_ptr(&word, 0));
        shmem_int_p(&word, 1, 0);
        shmem_int_p(&word, 2, 0);
        EXPECT(look_ups == at_start + 1);
    }
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, &most, &at_start, 1);
    if (my_pe == 0)
        printf("%d look-ups\n", most);
    shmem_finalize();
    return 0;
}
