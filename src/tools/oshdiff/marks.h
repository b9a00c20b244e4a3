/* What the members of a call leave for the one that surveys it, since their traces are read one
 * after another. The table has a fixed size, enough for millions of calls on thousands of teams. */
#ifndef TOOLS_OSHDIFF_MARKS_H
#define TOOLS_OSHDIFF_MARKS_H

#include "tools/oshdiff/call.h"

struct marks;

/* The result is to be freed. */
struct marks *marks_create(void);

void mark_other_input(struct marks *marks, const struct call_id *id);

/* Inputs are unknown if a mark found no room, or if the runs have different PEs. */
enum inputs { SAME_INPUTS, OTHER_INPUTS, UNKNOWN_INPUTS };
enum inputs marked_inputs(struct marks *marks, const struct call_id *id);

/* Whether the PE is the call's lowest member. Where a record does not name the members, that is the
 * lowest which has asked so far. */
bool is_lowest_member(struct marks *marks, const struct call_id *id, int pe);

#endif
