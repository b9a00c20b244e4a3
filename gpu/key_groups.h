/* The steps of grouping values by key, which single calls and plans share. */
#ifndef GPU_KEY_GROUPS_H
#define GPU_KEY_GROUPS_H

#include "workspace.h"

namespace gpu
{

/* Groups on the device, as yet without spans and not in use. Null if memory runs out. */
key_groups *prepare_groups(elem_type type, size_t nkeys, const int32_t *keys, const void *values,
                           size_t count);

/* More than any allocation gets, if the spans are too many to count. */
size_t span_bytes(size_t nkeys);

/* Waits for the stream, and returns whether the keys are sorted. If not, the spans mean nothing. */
bool mark_spans(const key_groups &groups, Span *spans, Stream &stream);

/* Queues a stable sort that points the groups at sorted copies. False if memory runs out. */
bool sort_by_key(key_groups &groups, const Stream &stream);

} // namespace gpu

#endif
