/* Every size at which the collectives change their ways. The first group chooses among algorithms,
 * in coll/choose.h; the second cuts long vectors into pieces. None changes a result. */
#ifndef COLL_THRESHOLDS_H
#define COLL_THRESHOLDS_H

#include "base/common.h"

/* Reading this much of other members' memory takes about as long as a round. Up to here, a member
 * reads whole vectors; beyond, members take a slice each and pay a second round. */
#define WHOLE_VECTOR_BYTES (32 * KIB)

/* Up to this many members, reading all their mailboxes costs less than making estimates of even one
 * element, and up to this length less than a second round. */
enum { DIRECT_EXACT_MEMBERS = 16, DIRECT_EXACT_BYTES = 1024 };
/* Among more members, a second round costs less than estimates from this length on. */
enum { SLICED_EXACT_BYTES = 256 };

/* From here on, bandwidth matters more than latency, so leaders use recursive halving. */
#define HALVING_BYTES (32 * KIB)
/* Two leaders send as much either way, and halving only saves them half of the folding. */
#define PAIR_HALVING_BYTES MIB

/* Up to this, all members' values together cost a leader less than converting them. */
#define GATHER_BYTES (32 * KIB)
/* For long vectors, gathering sends half a vector for each of a node's members at each level, and
 * estimates of doubles make about 8 vectors in all. */
enum { GATHER_MEMBER_LEVELS = 16 };
/* A leader that gathers folds for its whole node, where estimates spread the work. */
enum { GATHER_MOST_MEMBERS = 8 };

/* Up to this, sending every limb of the format is quicker than a round to agree on fewer. */
#define FULL_WINDOW_BYTES (2 * KIB)
/* The algorithms are chosen before the window is known. Doubles spread over 2^20 take this many. */
enum { TYPICAL_FIXED_POINT_WORDS = 6 };

/* A short broadcast wants a shallow tree. A long one wants no leader to send it more than twice. */
#define SHALLOW_TREE_BYTES (8 * KIB)

/* A message up to this long costs its overhead more than its bytes, so it is worth copying it to
 * save the message: through the leaders, or through other nodes by Bruck's algorithm. */
enum { SHORT_BLOCK_BYTES = 256 };
/* A leader copies a block for each of its members in the time that they would each send one, so the
 * blocks together must be worth less than a message's overhead. */
#define LEADER_BLOCK_BYTES KIB
/* Among fewer nodes, Bruck's algorithm saves at most one message. */
enum { BRUCK_LEAST_NODES = 5 };

/* A slice is worth a visit to its owner, and stays in the owner's cache until it has been fetched.
 */
#define LEAST_SLICE_BYTES (2 * KIB)
/* Beyond 8 members slices may be shorter, so that no member reads more than 8 would. */
enum { LEAST_CROWDED_SLICE_BYTES = 256 };

/* Nodes reduce, exchange and broadcast this much at a time, so that it stays in their caches. */
#define HIERARCHY_PIECE_BYTES (4 * MIB)
/* Leaders keep two messages of this length in flight, so that folding overlaps the network. */
#define NETWORK_PIECE_BYTES MIB

/* The partial results of this many fields or dot products travel together: at most 1.1 MiB. */
enum { FIELDS_AT_ONCE = 1024 };

/* A member that only sends may run this many calls ahead, which bounds what its receivers queue. */
enum { CALLS_AHEAD = 64 };

#endif
