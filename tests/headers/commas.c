/* Arguments that the preprocessor cuts at a comma, and others that start like them. Each comment
 * names the routine that its line must call. It is compiled, not run. */
#include <shmemx.h>

#define max(a, b) ((a) > (b) ? (a) : (b))

struct fields {
    long values[4];
};

void literals(shmem_ctx_t ctx, long *pair, uint64_t *flag, int i);
void literals(shmem_ctx_t ctx, long *pair, uint64_t *flag, int i)
{
    shmem_put(pair, (long[]){1, 2}, 2, 0);                   /* shmem_long_put */
    shmem_put(ctx, pair, (long[]){1, 2}, 2, 0);              /* shmem_ctx_long_put */
    shmem_put(pair, (const long[2]){-1, i} + 1, 1, 0);       /* shmem_long_put */
    shmem_put(pair, (long[]){[1] = 1, [0] = 2}, 2, 0);       /* shmem_long_put */
    shmem_put(pair, ((struct fields){{1, 2}}.values), 2, 0); /* shmem_long_put */
    shmem_p(pair, (long[]){1, 2}[i], 0);                     /* shmem_long_p */
    shmem_signal_add(flag, (uint64_t[]){1, 2}[i], 0);        /* shmem_signal_add */
    shmem_signal_set(ctx, flag, (uint64_t[]){1, 2}[i], 0);   /* shmem_ctx_signal_set */
    shmem_sync(0, 0, (int[]){1, 2}[i], pair);                /* shmem_sync */
}

void accumulators(shmemx_accum_t *a, const float *x);
void accumulators(shmemx_accum_t *a, const float *x)
{
    typedef shmemx_float_box_t box;
    shmemx_accum_add(a, (float[]){1, 2}[1]);              /* shmemx_float_accum_add */
    shmemx_accum_add_array(a, (double[]){1e30, 1}, 2, 1); /* shmemx_double_accum_add_array */
    shmemx_accum_add_dot(a, (float[]){1, 2}, x, 2);       /* shmemx_float_accum_add_dot */
    shmemx_accum_add_box(a, &(box){.ndims = 1, .extents = {1}}, 1); /* shmemx_float_accum_add_box */
}

void lookalikes(shmem_ctx_t ctx, struct fields *s, void *bytes, size_t n);
void lookalikes(shmem_ctx_t ctx, struct fields *s, void *bytes, size_t n)
{
    static long array[4];
    int max = max(0, 1);
    shmem_atomic_inc(ctx, array, ((void)n, max));             /* shmem_ctx_long_atomic_inc */
    shmem_atomic_inc(ctx, array, max);                        /* shmem_ctx_long_atomic_inc */
    shmem_put(ctx, (long *)bytes, array, n * 2, 0);           /* shmem_ctx_long_put */
    shmem_put(ctx, (s)->values, bytes, n << 1, n ? 2 : 3);    /* shmem_ctx_long_put */
    shmem_get(ctx, (n) ? array : s->values, &array[1], 1, 0); /* shmem_ctx_long_get */
    shmem_put(array, (void *)s, (size_t[]){1, 2}[n], 0);      /* shmem_long_put */
    shmem_put(array, NULL, (size_t[]){0, 0}[n], 0);           /* shmem_long_put */
    shmem_p(SHMEM_CTX_DEFAULT, (double *)bytes, 1.5, 0);      /* shmem_ctx_double_p */
}
