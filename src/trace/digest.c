/* Digests of a reduction's input and result. */
#include "trace/trace.h"

#include <float.h>

#include "arith/elements.h"
#include "trace/format.h"

/* The x87 format fills 10 of a long double's 16 bytes. */
enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

static uint64_t digest_long_doubles(uint64_t digest, const unsigned char *data, size_t count)
{
    unsigned char packed[TRACE_DIGEST_BLOCK * LONG_DOUBLE_BYTES];
    for (size_t i = 0; i < count; i++)
        memcpy(packed + i * LONG_DOUBLE_BYTES, data + i * sizeof(long double), LONG_DOUBLE_BYTES);
    return XXH3_64bits_withSeed(packed, count * LONG_DOUBLE_BYTES, digest);
}

uint64_t shmemi_trace_digest(uint64_t digest, enum elem_type type, const void *data, size_t count)
{
    size_t size = elem_size(type);
    for (size_t done = 0; done < count; done += TRACE_DIGEST_BLOCK) {
        const unsigned char *block = (const unsigned char *)data + done * size;
        size_t n = count - done < TRACE_DIGEST_BLOCK ? count - done : TRACE_DIGEST_BLOCK;
        if (type == TYPE_LONG_DOUBLE)
            digest = digest_long_doubles(digest, block, n);
        else
            digest = XXH3_64bits_withSeed(block, n * size, digest);
    }
    return digest;
}
