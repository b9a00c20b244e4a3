/* The routines of the modules shmem and shmemx that take sections or check shapes. */
#include "api/check.h"
#include "api/global.h"
#include "fortran/entry.h"
#include "runtime/tracing.h"

EXPORTED void shmemi_fortran_global(binding_t binding, shmem_team_t team, int which,
                                    const struct section *results, const struct section *x,
                                    const struct section *weights, const struct section *mask)
{
    static const char *const names[GLOBAL_ROUTINES] = {"shmemx_global_sum", "shmemx_global_max",
                                                       "shmemx_global_min", "shmemx_global_dot"};
    struct routine routine = shmemi_routine_for(which, x);
    struct global_call call;
    routine.name = names[which];
    enter(&routine);
    shmemi_fortran_binding = binding;
    const size_t nfields =
        shmemi_box_of_sections(NULL, &call.box, (struct sections){results, x, weights, mask},
                               "result", which == GLOBAL_DOT);
    shmemi_reduce_box(&routine, team, &call, results->first, nfields, CALL_SITE);
}

typedef void block_mover(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                         ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe);

struct transfer {
    routine_t routine;
    block_mover *move;
    int pe;
    struct box box;
    int block_dim; /* one call moves the blocks along this dimension */
    size_t block_bytes;
};

static void move_dimensions_up_to(const struct transfer *transfer, int dim, char *dest,
                                  const char *source)
{
    const ptrdiff_t dst = transfer->box.arrays[BOX_VALUES].strides[dim];
    const ptrdiff_t sst = transfer->box.arrays[BOX_WEIGHTS].strides[dim];
    const size_t extent = transfer->box.extents[dim];
    if (dim == transfer->block_dim) {
        transfer->move(transfer->routine, SHMEM_CTX_DEFAULT, dest, source, dst, sst,
                       transfer->block_bytes, extent, transfer->pe);
        return;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)extent; i++)
        move_dimensions_up_to(transfer, dim - 1, dest + i * dst, source + i * sst);
}

static void move_section(routine_t routine, block_mover *move, const struct section *dest,
                         const struct section *source, int pe)
{
    struct transfer transfer = {.routine = routine, .move = move, .pe = pe};
    const struct box_array *arrays = transfer.box.arrays;
    enter(routine);
    check_pe(SHMEM_CTX_DEFAULT, pe);
    if (!shmemi_box_of_transfer(&transfer.box, dest, source))
        return;
    shmemi_simplify_box(&transfer.box, true);
    const bool has_rows = arrays[BOX_VALUES].strides[0] == dest->element_bytes &&
                          arrays[BOX_WEIGHTS].strides[0] == dest->element_bytes;
    transfer.block_dim = has_rows ? 1 : 0;
    transfer.block_bytes = (size_t)dest->element_bytes * (has_rows ? transfer.box.extents[0] : 1);
    move_dimensions_up_to(&transfer, BOX_DIMS - 1, dest->first, source->first);
}

EXPORTED void shmemi_fortran_put(const struct section *dest, const struct section *source, int pe)
{
    static const struct routine routine = {.name = "shmem_put", .size = 1};
    move_section(&routine, shmemi_api_ibput, dest, source, pe);
}

EXPORTED void shmemi_fortran_get(const struct section *dest, const struct section *source, int pe)
{
    static const struct routine routine = {.name = "shmem_get", .size = 1};
    move_section(&routine, shmemi_api_ibget, dest, source, pe);
}

EXPORTED void shmemi_fortran_check_shapes(binding_t binding, const char *routine,
                                          const int64_t *dest, int dest_rank, const int64_t *source,
                                          int source_rank)
{
    shmemi_fortran_binding = binding;
    shmemi_routine = routine;
    shmemi_check_same_shape(dest, dest_rank, source, source_rank);
    shmemi_routine = NULL; /* the name is the caller's temporary */
}

/* As in Fortran's own allocation, an array may be empty. It still gets an address of its own. */
EXPORTED void *shmemi_fortran_allocate(int rank, const int64_t *extents, int nextents,
                                       size_t element_bytes, bool must_succeed)
{
    static const struct routine routine = {.name = "shmem_allocate"};
    enter(&routine);
    if (rank != nextents)
        shmemi_fail("the array has rank %d, but %d extents were given: give one for each dimension",
                    rank, nextents);
    size_t bytes = element_bytes;
    for (int dim = 0; dim < rank; dim++)
        if (__builtin_mul_overflow(bytes, extents[dim] > 0 ? (size_t)extents[dim] : 0, &bytes))
            bytes = SIZE_MAX;
    void *memory = shmemi_api_malloc(&routine, max_size(bytes, 1));
    if (!memory && must_succeed)
        shmemi_fail("the symmetric heap has no room for %zu bytes: raise SHMEM_SYMMETRIC_SIZE, or "
                    "pass stat to go on without them",
                    bytes);
    return memory;
}
