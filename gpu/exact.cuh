/* Exact sums of many terms by a warp, in integer arithmetic.
 *
 * The warp follows two bands of exponents, just below the largest that it has lately met. A term in
 * a band is cut into digits, and one multiply-add scales each and adds it to a register. The other
 * terms, and now and then the registers, go to limbs in memory by integer atomics, whose order
 * cannot matter. */
#ifndef GPU_EXACT_CUH
#define GPU_EXACT_CUH

#include "sources.cuh"

namespace gpu
{

DEVICE_INLINE unsigned long long *as_atomic(int64_t *word)
{
    return reinterpret_cast<unsigned long long *>(word);
}

/* Bounds what a limb takes before its carry is passed on. */
constexpr size_t MOST_TILES = MAX_CHUNK / TILE;

/* Limbs that other threads add to as well. limbs[0] is limb number low, and the next is STRIDE
 * words on. */
template <int STRIDE = 1> struct SharedLimbs {
    int64_t *limbs;
    int low;

    /* Touches no limb that the bits of the magnitude do not reach. */
    __device__ void add(int place, uint64_t magnitude, bool negative) const
    {
        int64_t digits[3] = {};
        limbs_add(digits, place & (LIMB_BITS - 1), magnitude, negative);
        UNROLL
        for (int i = 0; i < 3; i++)
            if (digits[i] != 0)
                atomicAdd(as_atomic(limbs + (limb_of(place) - low + i) * STRIDE),
                          static_cast<unsigned long long>(digits[i]));
    }
    __device__ void add(term value) const
    {
        add(value.exponent, static_cast<uint64_t>(value.significand), value.negative);
        add(value.exponent + 64, static_cast<uint64_t>(value.significand >> 64), value.negative);
    }
};

constexpr int DIGIT_BITS = 27;

template <class Significand> DEVICE_INLINE int32_t digit_of(Significand significand, int which)
{
    return static_cast<int32_t>(significand >> (which * DIGIT_BITS) & ((1 << DIGIT_BITS) - 1));
}

/* The compiler makes four instructions of this, if it knows that one factor is not negative. */
DEVICE_INLINE void add_product(int64_t &sum, int32_t a, int32_t b)
{
#ifdef __CUDA_ARCH__
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
#else
    sum += static_cast<int64_t>(a) * b;
#endif
}

/* A term that is a float or a double. If its rank is in [1, TOP_RANK], its magnitude is
 * significand() * 2^place_of(rank). */
template <class T> struct Value {
    using Bits = decltype(bits_of(T{}));
    static constexpr int STORED_BITS = FLOAT_ELSE_DOUBLE<T> ? 23 : 52;
    static constexpr Bits LEADING = Bits{1} << STORED_BITS, SIGN = ~(~Bits{0} >> 1);
    static constexpr int DIGITS = STORED_BITS / DIGIT_BITS + 1;
    static constexpr int TOP_RANK = static_cast<int>(~SIGN / LEADING) - 1;
    /* Every finite term is a multiple of 2^LOWEST_PLACE, and less than 2^END_PLACE. */
    static constexpr int END_PLACE = TOP_RANK / 2 + 1, LOWEST_PLACE = 2 - END_PLACE - STORED_BITS;

    T value = -0.0F;

    static DEVICE_INLINE int place_of(int rank)
    {
        return format_ulp(format_of(REAL_TYPE<T>), rank);
    }
    DEVICE_INLINE int rank() const
    {
        return static_cast<int>((bits_of(value) & ~SIGN) / LEADING);
    }
    DEVICE_INLINE Bits significand() const
    {
        return (bits_of(value) & (LEADING - 1)) | LEADING;
    }
    DEVICE_INLINE bool is_negative() const
    {
        return bits_of(value) & SIGN;
    }
    DEVICE_INLINE bool is_zero() const
    {
        return (bits_of(value) & ~SIGN) == 0;
    }
    DEVICE_INLINE term as_term() const
    {
        return term_of(value);
    }
};

/* A term that is the product of two doubles. */
struct DoubleProduct {
    using Factor = Value<double>;
    static constexpr int DIGITS = 2 * Factor::DIGITS, TOP_RANK = 2 * Factor::TOP_RANK;
    static constexpr int END_PLACE = 2 * Factor::END_PLACE,
                         LOWEST_PLACE = 2 * Factor::LOWEST_PLACE - 1;

    Factor x, y = {1};

    static DEVICE_INLINE int place_of(int rank)
    {
        return 2 * Factor::place_of(1) + rank - 2;
    }
    DEVICE_INLINE bool is_finite() const
    {
        return Max::of(x.rank(), y.rank()) <= Factor::TOP_RANK;
    }
    DEVICE_INLINE int rank() const
    {
        return is_finite() && Min::of(x.rank(), y.rank()) > 0 ? x.rank() + y.rank() : 0;
    }
    DEVICE_INLINE uint128 significand() const
    {
        return static_cast<uint128>(x.significand()) * y.significand();
    }
    DEVICE_INLINE bool is_negative() const
    {
        return x.is_negative() != y.is_negative();
    }
    DEVICE_INLINE bool is_zero() const
    {
        return is_finite() && (x.is_zero() || y.is_zero());
    }
    DEVICE_INLINE term as_term() const
    {
        return term_product(x.as_term(), y.as_term());
    }
};

/* A Term that is given no value is -0. A double holds the product of two floats exactly. */
template <class Source, class T = typename Source::Real>
using TermOf =
    std::conditional_t<!Source::IS_WEIGHTED, Value<T>,
                       std::conditional_t<FLOAT_ELSE_DOUBLE<T>, Value<double>, DoubleProduct>>;

/* A warp's registers hold the sum of at most 2^this terms. */
constexpr int WARP_SUM_CARRY_BITS = 13;

/* All the lanes of a warp call each method together. STRIDE is that of the limbs. */
template <class Source, int STRIDE = 1> class WarpSum
{
    using T = typename Source::Real;
    using Term = TermOf<Source>;
    using Reader = typename Source::Reader;

    /* A register holds a digit, scaled within its band, 2^8 times over, and a sign. */
    static constexpr int BANDS = 2, BAND = 63 - 8 - DIGIT_BITS + 1;
    static constexpr unsigned MOST_ROWS = 1 << 8;
    static_assert(MOST_ROWS * WARP == 1 << WARP_SUM_CARRY_BITS);
    /* Rows that are loaded together. More would cost registers, and so warps. */
    static constexpr unsigned BATCH =
        ROWS / (Source::IS_WEIGHTED ? 2 : 1) / (Source::IS_BOX ? 2 : 1);
    /* The bands move to end HEADROOM above a batch's largest rank, unless they end at most SLACK
     * above that already. */
    static constexpr int HEADROOM = 1, SLACK = 4;
    static constexpr int NO_RANK = 1 << 20;

  public:
    DEVICE_INLINE explicit WarpSum(SharedLimbs<STRIDE> destination) : limbs(destination)
    {
    }

    DEVICE_INLINE void add_tile(const Source &source, size_t array, size_t position,
                                unsigned length)
    {
        Reader reader = source.reader(array, position + warp_lane());
        DO_NOT_UNROLL
        for (unsigned done = 0; done < length; done += BATCH * WARP)
            add_batch(source, reader, length - done < BATCH * WARP ? length - done : BATCH * WARP);
    }

    /* Returns the SEEN flags of the warp's terms. */
    DEVICE_INLINE unsigned finish()
    {
        flush();
        return across_lanes<Or>(seen);
    }

  private:
    static DEVICE_INLINE Term term_from(Element<T> element)
    {
        if constexpr (!Source::IS_WEIGHTED)
            return {element.x};
        else if constexpr (FLOAT_ELSE_DOUBLE<T>)
            return {double_multiply(element.x, element.y)};
        else
            return {{element.x}, {element.y}};
    }

    DEVICE_INLINE void add_batch(const Source &source, Reader &reader, unsigned length)
    {
        const Reader at_start = reader;
        Term column[BATCH];
        const bool has_terms = read_rows(column, source, reader, length, Term{},
                                         [](Element<T> element) { return term_from(element); });

        int largest = 0, least = NO_RANK; /* zeros aside */
        UNROLL
        for (const Term &next : column) {
            largest = Max::of(largest, next.rank());
            least = Min::of(least, next.is_zero() ? NO_RANK : next.rank());
        }
        make_room(across_lanes<Max>(largest));

        if (__ballot_sync(ALL_LANES, least < lowest_rank(0)))
            add_in_bands<BANDS>(column);
        else
            add_in_bands<1>(column);

        bool all_minus_zero = least == NO_RANK;
        if (all_minus_zero) {
            UNROLL
            for (const Term &next : column)
                all_minus_zero &= next.is_negative();
        }
        if (has_terms)
            seen |= all_minus_zero ? SEEN_TERM : SEEN_ORDINARY;
        if (least < lowest_rank(BANDS - 1) || largest > top_rank)
            add_strays(source, at_start, length);
    }

    DEVICE_INLINE int lowest_rank(int band) const
    {
        return top_rank - (band + 1) * BAND + 1;
    }

    DEVICE_INLINE void make_room(int largest)
    {
        int wanted = Min::of(Max::of(largest + HEADROOM, BANDS * BAND), Term::TOP_RANK);
        bool moves =
            largest > top_rank ? wanted > top_rank : largest > 0 && wanted < top_rank - SLACK;
        if (moves || rows == MOST_ROWS)
            flush();
        if (moves)
            top_rank = wanted;
        rows += BATCH;
    }

    DEVICE_INLINE void add_if_in_band(const Term &next, int band)
    {
        auto shift = static_cast<unsigned>(next.rank() - lowest_rank(band));
        uint32_t sign = next.is_negative() ? UINT32_MAX : 1;
        auto scale = static_cast<int32_t>(shift < BAND ? sign << shift : 0);
        UNROLL
        for (int d = 0; d < Term::DIGITS; d++)
            add_product(registers[band][d], digit_of(next.significand(), d), scale);
    }

    template <int COUNT> DEVICE_INLINE void add_in_bands(const Term (&column)[BATCH])
    {
        UNROLL
        for (const Term &next : column) {
            UNROLL
            for (int band = 0; band < COUNT; band++)
                add_if_in_band(next, band);
        }
    }

    /* Loads the terms again, from the cache: keeping them would cost registers, and so warps. */
    DEVICE_INLINE void add_strays(const Source &source, Reader reader, unsigned length)
    {
        DO_NOT_UNROLL
        for (unsigned i = warp_lane(); i < length; i += WARP) {
            Element<T> row[1];
            if (!reader.read(source, row, 1))
                continue;
            const Term next = term_from(row[0]);
            if (next.rank() < lowest_rank(BANDS - 1) || next.rank() > top_rank) {
                term stray = next.as_term();
                limbs.add(stray);
                seen |= stray.seen;
            }
        }
    }

    /* Each half of each register is added up over the warp, and one lane takes it to the limbs. The
     * halves are of the magnitude: those of a negative number would reach limbs far above the sum,
     * which a window may not have. */
    DEVICE_INLINE void flush()
    {
        if (rows == 0)
            return;
        int64_t own = 0;
        int own_place = 0;
        UNROLL
        for (unsigned half = 0; half < 2 * BANDS * Term::DIGITS; half++) {
            int band = half / 2 / Term::DIGITS, d = half / 2 % Term::DIGITS,
                shift = half % 2 * LIMB_BITS;
            int64_t sum = registers[band][d];
            int64_t bits = (sum < 0 ? -sum : sum) >> shift & LIMB_MASK;
            int64_t total = across_lanes<Sum>(sum < 0 ? -bits : bits);
            if (warp_lane() == half) {
                own = total;
                own_place = Term::place_of(lowest_rank(band)) + d * DIGIT_BITS + shift;
            }
            if (shift > 0)
                registers[band][d] = 0;
        }
        limbs.add(own_place, static_cast<uint64_t>(own < 0 ? -own : own), own < 0);
        rows = 0;
    }

    SharedLimbs<STRIDE> limbs;
    int64_t registers[BANDS][Term::DIGITS] = {};
    int top_rank = BANDS * BAND;
    unsigned rows = 0, seen = 0;
};

} // namespace gpu

#endif
