/* A Fortran array or section, as the modules describe it. Compilers differ in the layout of their
 * own descriptors, so the modules take addresses of elements instead, and work with any compiler.
 */
#ifndef FORTRAN_SECTION_H
#define FORTRAN_SECTION_H

#include "api/entry.h"
#include "base/message.h"
#include "kernel/box.h"

enum { SECTION_ABSENT = -1, SECTION_MOST_RANK = BOX_DIMS };

/* The type section_t of reproshmem_sections. Programs hold copies of it, so it must not change. */
struct section {
    int64_t rank, element_bytes;
    int64_t extents[SECTION_MOST_RANK]; /* -1 for an empty dimension, or an assumed size */
    void *first;                        /* NULL if it is empty */
    char *second[SECTION_MOST_RANK];    /* the next element in each dimension, or the first */
};

/* The routines that take values, weights and a mask, numbered as in reproshmem_sections. */
enum global_routine { GLOBAL_SUM, GLOBAL_MAX, GLOBAL_MIN, GLOBAL_DOT, GLOBAL_ROUTINES };

/* Their operation and type. The caller adds the name. */
struct routine shmemi_routine_for(enum global_routine which, const struct section *values);

struct sections {
    const struct section *results, *values, *weights, *mask;
};

/* Checks the shapes, and describes them as a box. Returns its fields: 1 for a scalar result, or
 * else the extent of the values' last dimension. is_dot says that the weights are a second vector.
 */
size_t shmemi_box_of_sections(struct refusal *refusal, struct box *box, struct sections sections,
                              const char *result_name, bool is_dot);

/* These two end the job on a misuse. Neither of these shapes is known to have a size. */
void shmemi_check_same_shape(const int64_t *dest, int64_t dest_rank, const int64_t *source,
                             int64_t source_rank);
/* Describes dest as a box's values, and source as its weights. Returns false if they are empty. */
bool shmemi_box_of_transfer(struct box *box, const struct section *dest,
                            const struct section *source);

#endif
