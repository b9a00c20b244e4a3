/* Where the kernels of the global routines find their terms. A source holds several arrays, and
 * gives a lane a reader that goes down its column of a tile.
 *
 * Reader::read takes the next N rows, with all their loads in flight together. It is given a bit
 * for each row that exists, and returns those that the mask leaves. */
#ifndef GPU_SOURCES_CUH
#define GPU_SOURCES_CUH

#include "box_layout.h"
#include "tile.cuh"

namespace gpu
{

/* A value and, if the source is weighted, the factor that goes with it. */
template <class T> struct Element {
    T x, y;
};

/* Bit i says whether this lane has an element in row i, when the warp has length of them left. */
template <unsigned N> DEVICE_INLINE unsigned rows_within(unsigned length)
{
    const unsigned rows = (length + WARP - 1 - warp_lane()) / WARP;
    return (1U << (rows < N ? rows : N)) - 1;
}

/* Array i starts at x + i * ld, or else has its x and y in entries 2 i and 2 i + 1 of the table. */
template <class T, bool WEIGHTED> struct Plain {
    using Real = T;
    static constexpr bool IS_WEIGHTED = WEIGHTED, IS_BOX = false;

    const T *x, *y;
    size_t ld;
    const T *const *table;

    struct Reader {
        const T *x, *y;
        unsigned at = 0;

        template <unsigned N>
        DEVICE_INLINE unsigned read(const Plain &, Element<T> (&rows)[N], unsigned wanted)
        {
            UNROLL
            for (unsigned row = 0; row < N; row++, at += WARP)
                if (wanted >> row & 1)
                    rows[row] = {x[at], WEIGHTED ? y[at] : T{}};
            return wanted;
        }
    };

    DEVICE_INLINE Reader reader(size_t array, size_t position) const
    {
        if constexpr (!WEIGHTED)
            return {x + array * ld + position, nullptr};
        else if (table)
            return {table[2 * array] + position, table[2 * array + 1] + position};
        else
            return {x + position, y + position};
    }
};

template <class T, bool WEIGHTED> struct Boxed {
    using Real = T;
    static constexpr bool IS_WEIGHTED = WEIGHTED, IS_BOX = true;

    BoxLayout layout;

    struct Reader {
        size_t index[INNER_DIMS];
        const char *next[BOX_ROLES];

        /* Values are loaded whatever the mask says, so that no load waits for another. They are the
         * first to leave the cache, because weights and masks often repeat. */
        template <unsigned N>
        DEVICE_INLINE unsigned read(const Boxed &source, Element<T> (&rows)[N], unsigned wanted)
        {
            const char *places[BOX_ROLES][N];
            advance(source.layout, places);
            UNROLL
            for (unsigned row = 0; row < N; row++)
                if (wanted >> row & 1)
                    rows[row] = {__ldcs(reinterpret_cast<const T *>(places[BOX_VALUES][row])),
                                 WEIGHTED ? load<T>(places[BOX_WEIGHTS][row]) : T{}};
            switch (source.layout.mask_size) {
            case 0:
                return wanted;
            case 1:
                return unmasked<uint8_t>(places[BOX_MASK], wanted);
            case 2:
                return unmasked<uint16_t>(places[BOX_MASK], wanted);
            case 4:
                return unmasked<uint32_t>(places[BOX_MASK], wanted);
            default:
                return unmasked<uint64_t>(places[BOX_MASK], wanted);
            }
        }

      private:
        template <class Item> static DEVICE_INLINE Item load(const char *place)
        {
            return *reinterpret_cast<const Item *>(place);
        }

        template <class Mask, unsigned N>
        static DEVICE_INLINE unsigned unmasked(const char *const (&places)[N], unsigned wanted)
        {
            Mask masks[N];
            UNROLL
            for (unsigned row = 0; row < N; row++)
                masks[row] = wanted >> row & 1 ? load<Mask>(places[row]) : Mask{0};
            unsigned left = 0;
            UNROLL
            for (unsigned row = 0; row < N; row++)
                left |= masks[row] ? 1U << row : 0;
            return left;
        }

        template <unsigned N>
        DEVICE_INLINE void advance(const BoxLayout &layout, const char *(&places)[BOX_ROLES][N])
        {
            auto step = [&](unsigned row) {
                UNROLL
                for (int role = 0; role < BOX_ROLES; role++) {
                    places[role][row] = next[role];
                    next[role] += layout.arrays[role].step;
                }
            };
            if (index[0] + N * WARP < layout.extents[0]) {
                index[0] += N * WARP;
                UNROLL
                for (unsigned row = 0; row < N; row++)
                    step(row);
                return;
            }
            UNROLL
            for (unsigned row = 0; row < N; row++) {
                step(row);
                wrap_round(layout);
            }
        }

        DEVICE_INLINE void wrap_round(const BoxLayout &layout)
        {
            bool wraps = false;
            UNROLL
            for (int dim = 0; dim < INNER_DIMS; dim++) {
                index[dim] += layout.steps[dim] + wraps;
                wraps = index[dim] >= layout.extents[dim];
                if (!wraps)
                    continue;
                index[dim] -= layout.extents[dim];
                UNROLL
                for (int role = 0; role < BOX_ROLES; role++)
                    next[role] += layout.arrays[role].wraps[dim];
            }
        }
    };

    DEVICE_INLINE Reader reader(size_t field, size_t position) const
    {
        Reader made;
        UNROLL
        for (int dim = 0; dim < INNER_DIMS; dim++) {
            made.index[dim] = position % layout.extents[dim];
            position /= layout.extents[dim];
        }
        UNROLL
        for (int role = 0; role < BOX_ROLES; role++) {
            const BoxLayout::Array &array = layout.arrays[role];
            ptrdiff_t offset = static_cast<ptrdiff_t>(field) * array.field_stride +
                               static_cast<ptrdiff_t>(position) * array.strides[INNER_DIMS];
            UNROLL
            for (int dim = 0; dim < INNER_DIMS; dim++)
                offset += static_cast<ptrdiff_t>(made.index[dim]) * array.strides[dim];
            made.next[role] = array.first + offset;
        }
        return made;
    }
};

/* Reads this lane's next N rows, of which the warp has length elements left, and makes items of
 * them. An element that is missing or masked out becomes the filler. Returns whether any is not. */
template <unsigned N, class Item, class Source, class Make>
DEVICE_INLINE bool read_rows(Item (&column)[N], const Source &source,
                             typename Source::Reader &reader, unsigned length, Item filler,
                             Make make)
{
    using T = typename Source::Real;
    if (!Source::IS_BOX && length >= N * WARP) {
        Element<T> rows[N];
        reader.read(source, rows, ~0U);
        UNROLL
        for (unsigned row = 0; row < N; row++)
            column[row] = make(rows[row]);
        return true;
    }
    constexpr unsigned GROUP = N < 8 ? N : 8; /* more rows at once would cost registers */
    static_assert(N % GROUP == 0);
    const unsigned within = rows_within<N>(length);
    bool has_terms = false;
    UNROLL
    for (unsigned first = 0; first < N; first += GROUP) {
        Element<T> rows[GROUP] = {};
        const unsigned terms = reader.read(source, rows, within >> first & ((1U << GROUP) - 1));
        UNROLL
        for (unsigned row = 0; row < GROUP; row++)
            column[first + row] = terms >> row & 1 ? make(rows[row]) : filler;
        has_terms |= terms != 0;
    }
    return has_terms;
}

} // namespace gpu

#endif
