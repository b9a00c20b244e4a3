/* Running a reduction's schedule between leaders, where each sum is the several rows of a merge
 * plan. All is in host memory. */
#ifndef COLL_MERGE_H
#define COLL_MERGE_H

#include "coll/node.h"
#include "coll/run.h"

/* How many elements to merge at a time. The same on all members. */
size_t shmemi_merge_piece_count(const struct merge_plan *plan, enum algorithm between_nodes,
                                size_t element_size);

/* Collective over the node. Forms its rows of the piece, and on the leader returns them. */
char *shmemi_form_rows(const struct merge_plan *plan, enum algorithm on_node,
                       struct exposure *exposure, const struct reduction *piece);

/* Either output may be NULL. Prefixes need the whole vector at every step, as in recursive
 * doubling.
 */
struct NAMED_FIELDS merge_outputs {
    char *total;
    char *prefixes; /* the plan's, one after the other */
};

/* For the leader, with the rows from shmemi_form_rows. */
void shmemi_merge_rows(const struct network *network, const struct schedule *schedule,
                       const struct merge_plan *plan, const struct reduction *piece, char *rows,
                       struct merge_outputs outputs);

#endif
