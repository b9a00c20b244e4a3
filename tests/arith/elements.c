/* The table of element types, against what the compiler says of them. */
#include <float.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define SAMPLE(type, c_type, name, elem_class, real) \
    {                                                \
        name, sizeof(c_type), type, elem_class, real \
    }

static const struct {
    const char *name;
    size_t size;
    enum elem_type type;
    enum elem_class elem_class;
    enum elem_type real;
} expected[] = {
    SAMPLE(TYPE_INT8, int8_t, "int8", CLASS_SIGNED, TYPE_INT8),
    SAMPLE(TYPE_UINT8, uint8_t, "uint8", CLASS_UNSIGNED, TYPE_UINT8),
    SAMPLE(TYPE_INT16, int16_t, "int16", CLASS_SIGNED, TYPE_INT16),
    SAMPLE(TYPE_UINT16, uint16_t, "uint16", CLASS_UNSIGNED, TYPE_UINT16),
    SAMPLE(TYPE_INT32, int32_t, "int32", CLASS_SIGNED, TYPE_INT32),
    SAMPLE(TYPE_UINT32, uint32_t, "uint32", CLASS_UNSIGNED, TYPE_UINT32),
    SAMPLE(TYPE_INT64, int64_t, "int64", CLASS_SIGNED, TYPE_INT64),
    SAMPLE(TYPE_UINT64, uint64_t, "uint64", CLASS_UNSIGNED, TYPE_UINT64),
    SAMPLE(TYPE_FLOAT, float, "float", CLASS_REAL, TYPE_FLOAT),
    SAMPLE(TYPE_DOUBLE, double, "double", CLASS_REAL, TYPE_DOUBLE),
    SAMPLE(TYPE_LONG_DOUBLE, long double, "long double", CLASS_REAL, TYPE_LONG_DOUBLE),
    SAMPLE(TYPE_COMPLEX_FLOAT, float _Complex, "complex float", CLASS_COMPLEX, TYPE_FLOAT),
    SAMPLE(TYPE_COMPLEX_DOUBLE, double _Complex, "complex double", CLASS_COMPLEX, TYPE_DOUBLE),
    SAMPLE(TYPE_ACCUM, struct accum, "accumulator", CLASS_PARTIAL, TYPE_ACCUM),
    SAMPLE(TYPE_ESTIMATE, int64_t[4], "estimate", CLASS_PARTIAL, TYPE_ESTIMATE),
    SAMPLE(TYPE_BUNDLE, char[2048], "bundle", CLASS_PARTIAL, TYPE_BUNDLE),
};

static void rows(void)
{
    CU_ASSERT_EQUAL(LENGTH(expected), TYPE_COUNT);
    for (size_t i = 0; i < LENGTH(expected); i++) {
        enum elem_type type = expected[i].type;
        enum elem_class elem_class = expected[i].elem_class;
        CU_ASSERT_STRING_EQUAL(elem_name(type), expected[i].name);
        CU_ASSERT_EQUAL(elem_size(type), expected[i].size);
        CU_ASSERT_EQUAL(elem_class_of(type), elem_class);
        CU_ASSERT_EQUAL(elem_real_type(type), expected[i].real);
        CU_ASSERT_EQUAL(is_floating(type), elem_class == CLASS_REAL || elem_class == CLASS_COMPLEX);
    }
    FOR_EACH_OP (op, OP_SUM, OP_PROD, OP_EXACT_SUM)
        CU_ASSERT(op_rounds(op));
    FOR_EACH_OP (op, OP_AND, OP_OR, OP_XOR, OP_MAX, OP_MIN)
        CU_ASSERT(!op_rounds(op));
}

static void expect_format(enum elem_type type, int digits, int min_exp, int max_exp,
                          const void *minus_infinity, size_t size)
{
    struct format format = format_of(type);
    CU_ASSERT_EQUAL(format.digits, digits);
    CU_ASSERT_EQUAL(format.bytes, size);
    CU_ASSERT_EQUAL(format_ulp(format, 0), min_exp - digits);
    CU_ASSERT_EQUAL(format_ulp(format, format_special_field(format) - 1), max_exp - digits);
    CU_ASSERT(format_infinity(format, true) == format_load(format, minus_infinity, 0));
}

static void formats(void)
{
    /* Static, so that the padding is zero. */
    static const float f = -INFINITY;
    static const double d = -INFINITY;
    static const long double l = -INFINITY;
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_COMPLEX_FLOAT)
        expect_format(type, FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP, &f, sizeof f);
    FOR_EACH_TYPE (type, TYPE_DOUBLE, TYPE_COMPLEX_DOUBLE)
        expect_format(type, DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP, &d, sizeof d);
    expect_format(TYPE_LONG_DOUBLE, LDBL_MANT_DIG, LDBL_MIN_EXP, LDBL_MAX_EXP, &l, sizeof l);
}

static void accumulators(void)
{
    struct accum accum = {0};
    float f = 0x1p-24F;
    double d = 1 + 0x1p-52;
    accum_add_float(&accum, f);
    accum_add_double(&accum, d);
    accum_value(TYPE_FLOAT, &f, &accum);
    accum_value(TYPE_DOUBLE, &d, &accum);
    CU_ASSERT(f == 1 + 0x1p-23F);
    CU_ASSERT(d == 1 + 0x1p-24 + 0x1p-52);
}

static void ask_format(enum elem_type type)
{
    (void)format_of(type);
}

static void sum_array(enum elem_type type)
{
    element result, x = {0};
    engine->array_fast(type, OP_SUM, &result, &x, NULL, 1);
}

static bool traps(void (*routine)(enum elem_type), enum elem_type type)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        routine(type);
        _exit(0);
    }
    return child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
           (WTERMSIG(status) == SIGILL || WTERMSIG(status) == SIGTRAP);
}

static void wrong_types(void)
{
    CU_ASSERT(!traps(sum_array, TYPE_DOUBLE));
    FOR_EACH_TYPE (type, TYPE_INT64, TYPE_LONG_DOUBLE, TYPE_COMPLEX_FLOAT)
        CU_ASSERT(traps(sum_array, type));
    FOR_EACH_TYPE (type, TYPE_INT64, TYPE_ACCUM)
        CU_ASSERT(traps(ask_format, type));
}

int main(void)
{
    const CU_TestInfo tests[] = {{"sizes, classes and names", rows},
                                 {"formats agree with float.h", formats},
                                 {"an accumulator takes and gives either type", accumulators},
                                 {"a type that a routine does not take traps", wrong_types},
                                 CU_TEST_INFO_NULL};
    return run_suite("elements", tests);
}
