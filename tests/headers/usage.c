/* What programs do with the headers, in the common subset of C and C++. It is compiled, not run. */
#include <mpp/pshmem.h>
#include <mpp/shmem.h>
#include <mpp/shmemx.h>
#include <pshmem.h>
#include <shmem.h>
#include <shmemx.h>

#if SHMEM_MAJOR_VERSION != 1 || _SHMEM_MINOR_VERSION != 6 || \
    SHMEM_THREAD_SINGLE >= SHMEM_THREAD_MULTIPLE
#error the constants must work in the preprocessor
#endif

static shmem_team_t teams[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEMX_TEAM_SELF,
                               SHMEM_TEAM_INVALID};
static shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, SHMEM_CTX_INVALID};
static long sync_array[_SHMEM_REDUCE_SYNC_SIZE] = {_SHMEM_SYNC_VALUE};
static char name[SHMEM_MAX_NAME_LEN] = SHMEM_VENDOR_STRING;
static shmemx_accum_t accum;
static shmemx_key_plan_t plan = SHMEMX_KEY_PLAN_INVALID;

typedef char accumulator_has_its_documented_size[sizeof accum == 1088 ? 1 : -1];

int main(void)
{
    static long value;
    static shmemx_complexd_t number;
    void *handles_are_pointers[] = {teams[0], contexts[0]};

    start_pes(0);
    pshmem_info_get_name(name);
    shmem_complexd_sum_reduce(teams[1], &number, &number, 1);
    shmemx_double_accum_add(&accum, 1.0);
    shmemx_key_plan_destroy(plan);
    shmem_sync(0, 0, _num_pes(), sync_array);
    shmem_wait_until(&value, SHMEM_CMP_EQ, 0);
#if defined(__cplusplus) || __STDC_VERSION__ >= 201112L
    shmem_sync(teams[0]);
    shmem_p(&value, shmem_g(contexts[0], &value, 0), 0);
    shmem_sum_reduce(teams[0], &number, &number, 1);
    shmemx_accum_add(&accum, 1.0f);
#endif
    shmem_global_exit(handles_are_pointers[0] == handles_are_pointers[1]);
}
