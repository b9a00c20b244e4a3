/* CUB's radix sort, which is stable. It is apart because it is slow to compile. */
#include <cub/device/device_radix_sort.cuh>

#include "arith/inline.h"
#include "key_groups.h"

namespace gpu
{
namespace
{

/* Values move as integers, so no bit of them can change. */
template <class Bits> bool sort_pairs(key_groups &groups, const Stream &stream)
{
    const auto *keys = reinterpret_cast<const uint32_t *>(groups.keys);
    const auto *values = static_cast<const Bits *>(groups.values);
    int key_bits = groups.nkeys > INT32_MAX ? 31 : floor_log2((groups.nkeys - 1) | 1) + 1;
    size_t scratch_bytes = 0;
    auto sort = [&](void *scratch, uint32_t *sorted_keys, Bits *sorted_values) {
        check(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, sorted_keys, values,
                                              sorted_values, groups.count, 0, key_bits,
                                              stream.handle),
              "cub::DeviceRadixSort::SortPairs");
    };

    sort(nullptr, nullptr, nullptr); /* asks for scratch_bytes */
    size_t value_bytes = groups.count * sizeof *values, key_bytes = groups.count * sizeof *keys;
    size_t scratch_offset = (value_bytes + key_bytes + 255) / 256 * 256;
    if (!groups.sorted.try_reserve(scratch_offset + scratch_bytes))
        return false;
    char *room = groups.sorted.as<char>();
    sort(room + scratch_offset, reinterpret_cast<uint32_t *>(room + value_bytes),
         reinterpret_cast<Bits *>(room));
    groups.values = room;
    groups.keys = reinterpret_cast<int32_t *>(room + value_bytes);
    return true;
}

} // namespace

bool sort_by_key(key_groups &groups, const Stream &stream)
{
    return float_else_double(groups.type) ? sort_pairs<uint32_t>(groups, stream)
                                          : sort_pairs<uint64_t>(groups, stream);
}

} // namespace gpu
