/* The specification's tables of types, as lists that call X(name, type) for each. */
#ifndef TESTS_TYPES_H
#define TESTS_TYPES_H

// clang-format off
#define BITWISE_ATOMIC_TYPES(X) \
    X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)
#define OLD_ATOMIC_TYPES(X) X(int, int) X(long, long) X(longlong, long long)
#define ATOMIC_TYPES(X) \
    BITWISE_ATOMIC_TYPES(X) OLD_ATOMIC_TYPES(X) X(size, size_t) X(ptrdiff, ptrdiff_t)
#define FLOAT_ATOMIC_TYPES(X) X(float, float) X(double, double)

#define BITWISE_TYPES(X) \
    BITWISE_ATOMIC_TYPES(X) X(uchar, unsigned char) X(ushort, unsigned short) \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t) X(size, size_t)
#define ACTIVE_SET_INTEGER_TYPES(X) X(short, short) OLD_ATOMIC_TYPES(X)
#define INTEGER_TYPES(X) \
    BITWISE_TYPES(X) ACTIVE_SET_INTEGER_TYPES(X) \
    X(char, char) X(schar, signed char) X(ptrdiff, ptrdiff_t)
#define REAL_TYPES(X) FLOAT_ATOMIC_TYPES(X) X(longdouble, long double)
#define COMPLEX_TYPES(X) X(complexf, float _Complex) X(complexd, double _Complex)
#define RMA_TYPES(X) INTEGER_TYPES(X) REAL_TYPES(X)
// clang-format on

#endif
