/* The input of the global routines, which may lie in several arrays or in a box. */
#ifndef TRACE_INPUT_H
#define TRACE_INPUT_H

#include "arith/arrays.h"
#include "trace/data.h"

/* Extends the input's digest by each array's values, and then its weights or second vector. */
void shmemi_trace_input_arrays(struct trace_data *data, const struct arrays *arrays);

#endif
