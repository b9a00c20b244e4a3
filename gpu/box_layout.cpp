#include "box_layout.h"

#include <cstring>
#include <exception>

#include "staging.h"

namespace gpu
{
namespace
{

/* An array's elements without the gaps between them. Those that repeat are kept once. */
std::vector<char> pack(box_array &array, const size_t (&box_extents)[BOX_DIMS], size_t nfields)
{
    size_t extents[BOX_DIMS + 1], index[BOX_DIMS + 1] = {}, bytes = array.size;
    ptrdiff_t strides[BOX_DIMS + 1];
    for (int dim = 0; dim <= BOX_DIMS; dim++) {
        ptrdiff_t &stride = dim < BOX_DIMS ? array.strides[dim] : array.field_stride;
        strides[dim] = stride;
        extents[dim] = stride == 0 ? 1 : dim < BOX_DIMS ? box_extents[dim] : nfields;
        stride = stride == 0 ? 0 : static_cast<ptrdiff_t>(bytes);
        bytes *= extents[dim];
    }

    std::vector<char> packed;
    try {
        packed.resize(bytes);
    } catch (const std::exception &) {
        fail("no room to pack %zu bytes of a box's array in host memory: put it on the GPU", bytes);
    }
    const size_t run = strides[0] == static_cast<ptrdiff_t>(array.size) ? extents[0] : 1;
    for (size_t at = 0; at < bytes; at += run * array.size) {
        ptrdiff_t offset = 0;
        for (int dim = 0; dim <= BOX_DIMS; dim++)
            offset += static_cast<ptrdiff_t>(index[dim]) * strides[dim];
        memcpy(&packed[at], static_cast<const char *>(array.first) + offset, run * array.size);
        index[0] += run;
        for (int dim = 0; dim < BOX_DIMS && index[dim] == extents[dim]; index[++dim]++)
            index[dim] = 0;
    }
    return packed;
}

/* The host's arrays are packed, because their gaps may be wide. Another device's come whole. */
void bring_to_device(box &own, size_t nfields)
{
    std::vector<char> packed[BOX_ROLES];
    box_reach sources[BOX_ROLES] = {};
    size_t offsets[BOX_ROLES + 1] = {};
    for (int role = 0; role < BOX_ROLES; role++) {
        box_array &array = own.arrays[role];
        const Operand::Place place = array.first ? place_of(array.first) : Operand::OWN_DEVICE;
        if (place == Operand::HOST) {
            wait_for_caller();
            packed[role] = pack(array, own.extents, nfields);
            sources[role] = {packed[role].data(), packed[role].size(), 0};
        } else if (place == Operand::OTHER_DEVICE) {
            sources[role] = box_reach_of(&own, role, nfields);
        }
        offsets[role + 1] = offsets[role] + (sources[role].bytes + 7) / 8 * 8;
    }

    char *room = workspace().box_arrays.reserve<char>(offsets[BOX_ROLES]);
    for (int role = 0; role < BOX_ROLES; role++)
        if (const box_reach &source = sources[role]; source.bytes) {
            copy(room + offsets[role], source.lowest, source.bytes);
            own.arrays[role].first = room + offsets[role] + source.before_first;
        }
}

} // namespace

BoxLayout lay_out_box(const arrays &fields)
{
    box own = *fields.box;
    for (box_array &array : own.arrays)
        if (array.first)
            array.first = static_cast<const char *>(array.first) +
                          static_cast<ptrdiff_t>(fields.first_field) * array.field_stride;
    bring_to_device(own, fields.count);

    BoxLayout layout{};
    layout.mask_size = own.arrays[BOX_MASK].size;
    size_t digits[BOX_DIMS], rest = WARP;
    for (int dim = 0; dim < INNER_DIMS; dim++) {
        layout.extents[dim] = own.extents[dim];
        layout.steps[dim] = digits[dim] = rest % own.extents[dim];
        rest /= own.extents[dim];
    }
    digits[INNER_DIMS] = rest;

    for (int role = 0; role < BOX_ROLES; role++) {
        const box_array &array = own.arrays[role];
        BoxLayout::Array &laid = layout.arrays[role];
        laid.first = static_cast<const char *>(array.first);
        laid.field_stride = array.field_stride;
        for (int dim = 0; dim < BOX_DIMS; dim++) {
            laid.strides[dim] = array.strides[dim];
            laid.step += static_cast<ptrdiff_t>(digits[dim]) * array.strides[dim];
        }
        for (int dim = 0; dim < INNER_DIMS; dim++)
            laid.wraps[dim] = array.strides[dim + 1] -
                              static_cast<ptrdiff_t>(own.extents[dim]) * array.strides[dim];
    }
    return layout;
}

} // namespace gpu
