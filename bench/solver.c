/* Times what a solver or a model pays for its sums: global_dot and global_sum_fields in each mode,
 * against a plain vector loop followed by MPI_Allreduce. They alternate in one process. */
#include "solver.h"

#include <math.h>
#include <mpi.h>
#include <shmemx.h>
#include <stdio.h>
#include <string.h>

#include "rounds.h"

/* The library's contenders have the values of their modes. */
enum { PLAIN = 3, CONTENDERS };
enum { MOST_FIELDS = 1000, PAGE = 4096 };

static const char USAGE[] =
    "usage: solver float|double DATA WORK...\n"
    "  DATA  ordinary    both signs, spread over 2^20\n"
    "        zeros       every value is 0\n"
    "        balanced    the PEs' sums cancel exactly\n"
    "        cancelling  they cancel but for a remainder 2^60 times as small\n"
    "        mixed       a random quarter of the calls are balanced\n"
    "        changing    ordinary, and each PE's length changes at random from call to call\n"
    "  WORK  dot:LENGTH, or FIELDSxLENGTH";

enum data { ORDINARY, ZEROS, BALANCED, CANCELLING, MIXED, CHANGING, DATA_KINDS };

struct work {
    bool is_float;
    enum data data;
    size_t nfields, length;
    char *x, *y;    /* y is NULL for fields */
    char *balanced; /* for MIXED, what replaces x */
    plain_sums_fn *plain_sums;
};

static int pe, npes;
static double results[MOST_FIELDS];

static double load(const struct work *work, const void *array, size_t index)
{
    return work->is_float ? ((const float *)array)[index] : ((const double *)array)[index];
}

/* For sums that cancel, neighbouring PEs have the same factors and opposite values. */
static char *make_values(const struct work *work, enum data data, bool are_factors)
{
    size_t count = work->nfields * work->length;
    void *values = aligned_alloc(PAGE, (count * sizeof(double) / PAGE + 1) * PAGE);
    if (!values)
        fail("solver: out of memory");
    bool is_paired = data == BALANCED || data == CANCELLING || (data == MIXED && are_factors);
    for (size_t i = 0; i < count; i++) {
        double value = random_value(2 * (uint64_t)(is_paired ? pe / 2 : pe) + are_factors, i);
        if (data == ZEROS && !are_factors)
            value = 0;
        else if (data == CANCELLING && !are_factors && i % work->length == 0)
            value *= 0x1p-60;
        else if (is_paired && !are_factors && pe % 2)
            value = -value;
        if (work->is_float)
            ((float *)values)[i] = (float)value;
        else
            ((double *)values)[i] = value;
    }
    return values;
}

static void sum(const void *given, int contender, uint64_t call)
{
    const struct work *work = given;
    const void *x = work->data == MIXED && hash(0, call) % 4 == 0 ? work->balanced : work->x;
    size_t length = work->length, nfields = work->nfields;
    if (work->data == CHANGING)
        length -= hash((uint64_t)pe, call) % (length / 2);
    if (contender == PLAIN) {
        work->plain_sums(results, x, work->y, length, nfields);
        MPI_Allreduce(MPI_IN_PLACE, results, (int)nfields, work->is_float ? MPI_FLOAT : MPI_DOUBLE,
                      MPI_SUM, MPI_COMM_WORLD);
    } else if (work->is_float && work->y) {
        shmemx_float_global_dot(SHMEM_TEAM_WORLD, (void *)results, x, (void *)work->y, length);
    } else if (work->is_float) {
        shmemx_float_global_sum_fields(SHMEM_TEAM_WORLD, (void *)results, x, length, nfields,
                                       length);
    } else if (work->y) {
        shmemx_double_global_dot(SHMEM_TEAM_WORLD, results, x, (void *)work->y, length);
    } else {
        shmemx_double_global_sum_fields(SHMEM_TEAM_WORLD, results, x, length, nfields, length);
    }
}

static void choose(int contender)
{
    if (contender != PLAIN)
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, (shmemx_reduce_mode_t)contender);
}

/* Every contender must agree with the exact sums, to within a plain sum's likely error. */
static void check(const struct work *work)
{
    static double exact[MOST_FIELDS];
    choose(SHMEMX_REDUCE_EXACT);
    sum(work, SHMEMX_REDUCE_EXACT, 0);
    memcpy(exact, results, sizeof exact);
    double largest = ldexp(1, work->y ? 2 * SPREAD : SPREAD);
    double tolerance =
        largest * sqrt((double)work->length * npes) * (work->is_float ? 1e-5 : 1e-13);
    for (int contender = 0; contender < CONTENDERS; contender++) {
        choose(contender);
        sum(work, contender, 0);
        for (size_t f = 0; f < work->nfields; f++)
            if (!(fabs(load(work, results, f) - load(work, exact, f)) <= tolerance))
                fail("solver: the contenders disagree");
    }
}

static void print_row(struct work work, const char *name)
{
    bool is_dot = strncmp(name, "dot:", 4) == 0;
    char *end = (char *)name + 3;
    work.nfields = is_dot ? 1 : strtoul(name, &end, 10);
    if (!is_dot && *end != 'x')
        fail(USAGE);
    work.length = strtoul(end + 1, &end, 10);
    if (*end || work.nfields < 1 || work.nfields > MOST_FIELDS || work.length < 32 ||
        work.length > INT32_MAX)
        fail("solver: give 1 to 1000 fields, and a length from 32 to below 2^31");
    work.x = make_values(&work, work.data, false);
    work.y = is_dot ? make_values(&work, work.data, true) : NULL;
    work.balanced = work.data == MIXED ? make_values(&work, BALANCED, false) : NULL;

    double t[CONTENDERS];
    check(&work);
    measure((struct contest){CONTENDERS, choose, sum}, &work, t);
    if (pe == 0)
        printf("%12s %9.2f %9.2f %9.2f %9.2f | %10.2f %13.2f %11.2f\n", name, 1e6 * t[PLAIN],
               1e6 * t[0], 1e6 * t[1], 1e6 * t[2], t[0] / t[PLAIN], t[1] / t[PLAIN],
               t[2] / t[PLAIN]);
    free(work.x);
    free(work.y);
    free(work.balanced);
}

int main(int argc, char **argv)
{
    static const char *const data_names[DATA_KINDS] = {"ordinary",   "zeros", "balanced",
                                                       "cancelling", "mixed", "changing"};
    MPI_Init(&argc, &argv);
    if (argc < 4 || (strcmp(argv[1], "float") != 0 && strcmp(argv[1], "double") != 0))
        fail(USAGE);
    struct work work = {.is_float = strcmp(argv[1], "float") == 0};
    while (strcmp(argv[2], data_names[work.data]) != 0)
        if (++work.data == DATA_KINDS)
            fail(USAGE);
    work.plain_sums = plain_sums_for(work.is_float);
    shmem_init();
    pe = shmem_my_pe();
    npes = shmem_n_pes();
    bind_to_core(pe, npes);

    if (pe == 0)
        printf("%12s %9s %9s %9s %9s | fast/plain ordered/plain exact/plain\n", "work", "plain",
               "fast", "ordered", "exact");
    for (int arg = 3; arg < argc; arg++)
        print_row(work, argv[arg]);
    shmem_finalize();
    MPI_Finalize();
    return 0;
}
