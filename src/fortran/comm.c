/* The global routines of the module shmemx_mpi. */
#include "fortran/entry.h"
#include "mpi/global.h"

EXPORTED int shmemi_fortran_mpi_global(const struct shmemi_mpi_calls *calls, void *comm, int which,
                                       const struct section *results, const struct section *x,
                                       const struct section *weights, const struct section *mask)
{
    static const char *const names[GLOBAL_ROUTINES] = {
        "shmemx_mpi_global_sum", "shmemx_mpi_global_max", "shmemx_mpi_global_min",
        "shmemx_mpi_global_dot"};
    struct exchange exchange;
    struct global_call call;
    shmemi_begin_exchange(&exchange, calls, comm, names[which], CALL_SITE);
    const size_t nfields = shmemi_box_of_sections(&exchange.refusal, &call.box,
                                                  (struct sections){results, x, weights, mask},
                                                  "result", which == GLOBAL_DOT);
    shmemi_box_call(&exchange.refusal, &call, shmemi_routine_for(which, x).op, results->first,
                    nfields, false);
    return shmemi_reduce_over_comm(&exchange, &call);
}
