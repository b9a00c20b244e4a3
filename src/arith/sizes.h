/* How much room elements take. wide_words and full_window come with arith/wide.h. */
#ifndef ARITH_SIZES_H
#define ARITH_SIZES_H

#include "arith/accum.h"
#include "arith/tree.h"
#include "arith/wide.h"

ARITH_INLINE size_t elem_size(enum elem_type type)
{
    switch (type) {
    case TYPE_INT8:
    case TYPE_UINT8:
        return 1;
    case TYPE_INT16:
    case TYPE_UINT16:
        return 2;
    case TYPE_INT32:
    case TYPE_UINT32:
    case TYPE_FLOAT:
        return 4;
    case TYPE_LONG_DOUBLE:
    case TYPE_COMPLEX_DOUBLE:
        return 16;
    case TYPE_ACCUM:
        return sizeof(struct accum);
    case TYPE_TREE_FLOAT:
    case TYPE_TREE_DOUBLE:
        return sizeof(struct tree_part);
    default:
        return 8;
    }
}

#endif
