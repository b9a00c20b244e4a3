/* Fortran's shmemx_accum_add. */
#include "api/accum.h"
#include "fortran/entry.h"

EXPORTED void shmemi_fortran_accum_add(const struct section *accums, const struct section *x,
                                       const struct section *weights, const struct section *mask)
{
    static const struct routine for_float = {.name = "shmemx_accum_add", .type = TYPE_FLOAT};
    static const struct routine for_double = {.name = "shmemx_accum_add", .type = TYPE_DOUBLE};
    /* A loop may add its terms one at a time. */
    if (accums->rank == 0 && x->rank == 0 && weights->rank == SECTION_ABSENT &&
        mask->rank == SECTION_ABSENT) {
        if (x->element_bytes == sizeof(float))
            shmemi_api_float_accum_add(accums->first, *(const float *)x->first, &for_float);
        else
            shmemi_api_double_accum_add(accums->first, *(const double *)x->first, &for_double);
        return;
    }
    struct box box;
    shmemi_routine = for_double.name;
    const size_t nfields = shmemi_box_of_sections(
        NULL, &box, (struct sections){accums, x, weights, mask}, "accum", false);
    shmemi_add_box(accums->first, &box, nfields);
}
