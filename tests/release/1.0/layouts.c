/* Prints what a program of release 1.0 has compiled into it: its types' layouts and its
 * constants. The test defines MACROS, with a CONSTANT or TEXT for each macro of that release. */
#include <shmemx.h>
#include <stdio.h>

#define CONSTANT(name) printf("%s is %jd, of %zu bytes\n", #name, (intmax_t)(name), sizeof(name));
#define TEXT(name) printf("%s is %s\n", #name, name);
#define TYPE(name) printf("%s has %zu bytes, aligned to %zu\n", #name, sizeof(name), _Alignof(name))
#define MEMBER(type, name)                                                       \
    printf("%s.%s has %zu bytes at %zu\n", #type, #name, sizeof((type){0}.name), \
           offsetof(type, name))

int main(void)
{
    TYPE(shmem_team_t);
    TYPE(shmem_ctx_t);
    TYPE(shmemx_complexf_t);
    TYPE(shmemx_complexd_t);
    TYPE(shmemx_reduce_mode_t);
    TYPE(shmem_team_config_t);
    MEMBER(shmem_team_config_t, num_contexts);
    TYPE(shmem_ctx_session_config_t);
    MEMBER(shmem_ctx_session_config_t, total_ops);
    TYPE(shmemx_accum_t);
    MEMBER(shmemx_accum_t, words);
    CONSTANT(SHMEMX_REDUCE_FAST)
    CONSTANT(SHMEMX_REDUCE_ORDERED)
    CONSTANT(SHMEMX_REDUCE_EXACT)
#ifdef MACROS
    MACROS
#endif
    return 0;
}
