/* Elementwise reductions of several arrays. A thread takes one element of each. */
#include "launch.cuh"
#include "operations.h"
#include "steps.cuh"

namespace gpu
{
namespace
{

/* This many sources are loaded together and combined in registers. */
constexpr unsigned GROUP = 8;

template <class Op, class T>
DEVICE_INLINE T group_tree(const void *const *sources, unsigned nsources, size_t i)
{
    T values[GROUP] = {};
    UNROLL
    for (unsigned s = 0; s < GROUP; s++)
        if (s < nsources)
            values[s] = static_cast<const T *>(sources[s])[i];
    UNROLL
    for (unsigned distance = 1; distance < GROUP; distance *= 2) {
        UNROLL
        for (unsigned s = 0; s < GROUP; s++)
            if (s % (2 * distance) == 0 && s + distance < nsources)
                values[s] = Op::of(values[s], values[s + distance]);
    }
    return values[0];
}

template <class Op, class T>
__global__ void fold_tree(T *dest, const void *const *sources, unsigned nsources, size_t count)
{
    for (size_t i = grid_thread(); i < count; i += grid_threads()) {
        T waiting[32]; /* subtrees that lack a right neighbour: one for each bit set in done */
        unsigned depth = 0;
        T value;
        for (unsigned done = 0;; done++) {
            unsigned left = nsources - done * GROUP;
            value = group_tree<Op, T>(sources + done * GROUP, left, i);
            if (left <= GROUP)
                break;
            for (unsigned bits = done; bits & 1; bits >>= 1)
                value = Op::of(waiting[--depth], value);
            waiting[depth++] = value;
        }
        while (depth > 0)
            value = Op::of(waiting[--depth], value);
        dest[i] = canonical(value);
    }
}

/* Adds x to sum, and returns what the rounding lost: NaN if anything overflowed. */
template <class T> DEVICE_INLINE T add_and_keep_error(T &sum, T x)
{
    T before = sum;
    sum = Sum::of(before, x);
    T from_x = Sum::of(sum, -before);
    return Sum::of(Sum::of(before, -Sum::of(sum, -from_x)), Sum::of(x, -from_x));
}

template <class T> __device__ T wide_sum(const void *const *sources, unsigned nsources, size_t i)
{
    constexpr size_t MOST_LIMBS = (FLOAT_ELSE_DOUBLE<T> ? 277 : 2098) / LIMB_BITS + 2;
    int64_t wide[MOST_LIMBS + WIDE_EXTRA_WORDS];

    window range = empty_window();
    for (unsigned s = 0; s < nsources; s++) {
        term value = term_of(static_cast<const T *>(sources[s])[i]);
        range = window_union(range, term_window(format_of(REAL_TYPE<T>), value));
    }
    wide_clear(range, wide);
    unsigned seen = 0;
    for (unsigned s = 0; s < nsources; s++) {
        term value = term_of(static_cast<const T *>(sources[s])[i]);
        wide_add_term(range, wide, value);
        seen |= value.seen;
    }
    wide_set_seen(range, wide, seen);
    return round_wide<T>(range, wide);
}

/* Most sums fit in two numbers without loss, and adding those is then the only rounding. */
template <class T>
__global__ void fold_exact(T *dest, const void *const *sources, unsigned nsources, size_t count)
{
    for (size_t i = grid_thread(); i < count; i += grid_threads()) {
        T high = static_cast<const T *>(sources[0])[i], low = 0;
        bool lossless = true;
        for (unsigned s = 1; s < nsources; s++) {
            T error = add_and_keep_error(high, static_cast<const T *>(sources[s])[i]);
            lossless &= add_and_keep_error(low, error) == 0;
        }
        if (!lossless)
            dest[i] = wide_sum<T>(sources, nsources, i);
        else
            dest[i] = low == 0 ? high : Sum::of(high, low);
    }
}

struct Fold {
    void *dest;
    const void *const *sources;
    size_t nsources, count;

    template <class T> void run(void (*kernel)(T *, const void *const *, unsigned, size_t)) const
    {
        std::vector<Operand> &operands = workspace().operands;
        operands.clear();
        for (size_t s = 0; s < nsources; s++)
            operands.push_back(input(sources[s], sizeof(T)));
        operands.push_back(output(dest, sizeof(T)));

        Pipeline(operands.data(), operands.size(), count).run([&](const Chunk &chunk) {
            std::vector<const void *> table(nsources);
            for (size_t s = 0; s < nsources; s++)
                table[s] = chunk.at<T>(s);
            launch(kernel, chunk.stream, chunk.count, chunk.at<T>(nsources),
                   chunk.stream.upload(table), static_cast<unsigned>(nsources), chunk.count);
        });
    }
};

[[noreturn]] void refuse(elem_type type, reduce_op op)
{
    fail("a GPU cannot apply operation %d to type %d", static_cast<int>(op),
         static_cast<int>(type));
}

/* Only max and min depend on the sign. */
template <class T> void fold_integers(elem_type type, reduce_op op, const Fold &job)
{
    using Unsigned = std::make_unsigned_t<T>;
    switch (op) {
    case OP_AND:
        return job.run(fold_tree<And, Unsigned>);
    case OP_OR:
        return job.run(fold_tree<Or, Unsigned>);
    case OP_XOR:
        return job.run(fold_tree<Xor, Unsigned>);
    case OP_MAX:
        return job.run(fold_tree<Max, T>);
    case OP_MIN:
        return job.run(fold_tree<Min, T>);
    case OP_SUM:
        return job.run(fold_tree<Sum, Unsigned>);
    case OP_PROD:
        return job.run(fold_tree<Product, Unsigned>);
    default:
        refuse(type, op);
    }
}

template <class T> void fold_reals(reduce_op op, const Fold &job)
{
    switch (op) {
    case OP_MAX:
        return job.run(fold_tree<Max, T>);
    case OP_MIN:
        return job.run(fold_tree<Min, T>);
    case OP_SUM:
        return job.run(fold_tree<Sum, T>);
    case OP_PROD:
        return job.run(fold_tree<Product, T>);
    case OP_EXACT_SUM: /* one addition rounds once */
        return job.run(job.nsources <= 2 ? fold_tree<Sum, T> : fold_exact<T>);
    default:
        refuse(REAL_TYPE<T>, op);
    }
}

template <class Complex> void fold_complex(elem_type type, reduce_op op, Fold job)
{
    if (op == OP_PROD)
        return job.run(fold_tree<Product, Complex>);
    if (op != OP_SUM)
        refuse(type, op);
    job.count *= 2;
    fold_reals<decltype(Complex::re)>(op, job);
}

} // namespace

void fold(elem_type type, reduce_op op, void *dest, const void *const *sources, size_t nsources,
          size_t count)
{
    Fold job = {dest, sources, nsources, count};
    switch (type) {
    case TYPE_INT8:
        return fold_integers<int8_t>(type, op, job);
    case TYPE_UINT8:
        return fold_integers<uint8_t>(type, op, job);
    case TYPE_INT16:
        return fold_integers<int16_t>(type, op, job);
    case TYPE_UINT16:
        return fold_integers<uint16_t>(type, op, job);
    case TYPE_INT32:
        return fold_integers<int32_t>(type, op, job);
    case TYPE_UINT32:
        return fold_integers<uint32_t>(type, op, job);
    case TYPE_INT64:
        return fold_integers<int64_t>(type, op, job);
    case TYPE_UINT64:
        return fold_integers<uint64_t>(type, op, job);
    case TYPE_FLOAT:
        return fold_reals<float>(op, job);
    case TYPE_DOUBLE:
        return fold_reals<double>(op, job);
    case TYPE_COMPLEX_FLOAT:
        return fold_complex<complex_float>(type, op, job);
    case TYPE_COMPLEX_DOUBLE:
        return fold_complex<complex_double>(type, op, job);
    default:
        refuse(type, op);
    }
}

} // namespace gpu
