#include "memory_kinds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arith/elements.h"

enum { FENCE_BYTES = 64, FENCE = 0xfe };

void require_cuda(cudaError_t result, const char *call)
{
    if (result == cudaSuccess)
        return;
    printf("Bail out! %s: %s\n", call, cudaGetErrorString(result));
    exit(1);
}

static uint128 random_real(struct format format, enum values values, size_t index, size_t count)
{
    int special = format_special_field(format), middle = special / 2;
    int field = middle - 10 + (int)random_below(20);
    bool negative = random_bits() & 1;
    uint64_t significand = random_bits();

    switch (values) {
    case WHOLE_RANGE:
        return format_pack(format, negative, (int)random_below((size_t)special), significand);
    case TINY:
        return format_pack(format, negative, (int)random_below(3), significand >> random_below(64));
    case DRIFTING:
        field = 1 + (int)(index / 300 * 7 % (size_t)(special - 30) + random_below(4));
        return format_pack(format, negative, field, significand);
    case WIDENING:
        field = middle - (int)random_below(1 + index / 512 % 64);
        return format_pack(format, negative, field, significand);
    case FULL:
        return format_pack(format, count & 1, middle + (index >= 512), UINT64_MAX);
    case LARGEST:
        return format_pack(format, count & 1, special - 1, UINT64_MAX);
    case INFINITIES:
        if (random_below(count < 64 ? 4 : 400) == 0)
            return format_infinity(format, negative);
        return format_pack(format, true, 0, 0);
    case MINUS_ZEROS:
        return format_pack(format, true, 0, 0);
    case SPECIAL:
        if (random_below(count < 64 ? 4 : count / 2) == 0)
            return format_pack(format, negative, special, random_below(3) ? 0 : significand);
        if (random_below(4) == 0)
            return format_pack(format, negative, 0, 0);
        return format_pack(format, negative, field, significand);
    case INTEGERS:
        return format_pack(format, negative, middle + (int)random_below(3), 0);
    default:
        return format_pack(format, negative, field, significand);
    }
}

void *random_values(enum elem_type type, enum values values, size_t count)
{
    size_t bytes = count * elem_size(type);
    unsigned char *array = malloc(bytes + 1);
    if (!array)
        abort();
    if (!is_floating(type)) {
        for (size_t i = 0; i < bytes; i++)
            array[i] = (unsigned char)random_bits();
        return array;
    }

    struct format format = format_of(type);
    size_t reals = bytes / (size_t)format.bytes;
    for (size_t i = 0; i < reals; i++) {
        uint128 bits = random_real(format, values, i, reals);
        if (values == CANCELLING && i >= reals / 2 + 1)
            bits = format_load(format, array, reals - 1 - i) ^ format_pack(format, true, 0, 0);
        format_store(format, array, i, bits);
    }
    return array;
}

size_t array_room(size_t bytes)
{
    return bytes + 3 * FENCE_BYTES;
}

struct array array_in(void *room, const void *contents, size_t count, size_t element_bytes)
{
    size_t bytes = count * element_bytes;
    size_t offset = FENCE_BYTES + random_below(4) * (element_bytes < 8 ? element_bytes : 8);
    struct array array = {(char *)room + offset, bytes, room, array_room(bytes), KINDS};
    char *image = malloc(array.fenced_bytes);
    if (!image)
        abort();
    memset(image, FENCE, array.fenced_bytes);
    if (contents)
        memcpy(image + offset, contents, bytes);
    CUDA(cudaMemcpy(room, image, array.fenced_bytes, cudaMemcpyDefault));
    CUDA(cudaStreamSynchronize(NULL)); /* cudaMemcpy may return before the bytes have arrived */
    free(image);
    return array;
}

struct array array_create(enum kind kind, const void *contents, size_t count, size_t element_bytes)
{
    size_t bytes = array_room(count * element_bytes);
    void *room = NULL;
    int own = 0, devices = 0;
    CUDA(cudaGetDevice(&own));
    CUDA(cudaGetDeviceCount(&devices));
    if (kind == OTHER_DEVICE)
        CUDA(cudaSetDevice((own + 1) % devices));

    if (kind == HOST)
        room = malloc(bytes);
    else if (kind == MANAGED)
        CUDA(cudaMallocManaged(&room, bytes, cudaMemAttachGlobal));
    else if (kind == PINNED)
        CUDA(cudaHostAlloc(&room, bytes, cudaHostAllocDefault));
    else
        CUDA(cudaMalloc(&room, bytes));
    struct array array = array_in(room, contents, count, element_bytes);
    array.kind = kind;
    CUDA(cudaSetDevice(own));
    return array;
}

bool array_holds(struct array array, const void *expected)
{
    unsigned char *image = malloc(array.fenced_bytes);
    if (!image)
        abort();
    CUDA(cudaMemcpy(image, array.fenced, array.fenced_bytes, cudaMemcpyDefault));
    size_t offset = (size_t)((char *)array.data - array.fenced), i = 0;
    for (; i < array.fenced_bytes; i++) {
        bool inside = i - offset < array.bytes;
        unsigned wanted = inside ? ((const unsigned char *)expected)[i - offset] : FENCE;
        if (image[i] != wanted) {
            printf("# byte %td of %zu is %02x, not %02x\n", (ptrdiff_t)(i - offset), array.bytes,
                   image[i], wanted);
            break;
        }
    }
    free(image);
    return i == array.fenced_bytes;
}

void array_destroy(struct array array)
{
    if (array.kind == HOST)
        free(array.fenced);
    else if (array.kind == PINNED)
        CUDA(cudaFreeHost(array.fenced));
    else
        CUDA(cudaFree(array.fenced));
}
