/* Times all-reductions by several contenders in one process, in alternating rounds. Each timed call
 * includes writing the whole source before it and reading the whole result after it. */
#include "reduce.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "measure.h"

enum { ROUNDS = 21, MIN_CALLS = 2 };

static const double ROUND_SECONDS = 0.004;

static const char USAGE[] =
    "usage: reduce float|double sum|max heap|static|private in-place|out-of-place SIZES COLUMNS\n"
    "  SIZES    bytes, up to 16M, such as 8,1K,16M; or sweep\n"
    "  COLUMNS  ratios of bare, mpi, fast, ordered and exact, such as mpi/fast,exact/bare;\n"
    "           step/fast compares the time for a byte with that at the size before";

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static int choice(const char *word, const char *const choices[])
{
    for (int i = 0; choices[i]; i++)
        if (strcmp(word, choices[i]) == 0)
            return i;
    fail("reduce: unknown word '%s'\n%s", word, USAGE);
}

/* The slowest PE's seconds for a call. An untimed call first fills the caches and aligns the PEs.
 */
static double run_round(const struct workload *work, const struct contender *contender, long calls)
{
    static unsigned call;
    struct buffers buffers = contender->prepare(work);
    double start = 0;
    for (long i = -1; i < calls; i++) {
        if (i == 0)
            start = seconds_now();
        data_write(work, buffers.source, ++call);
        contender->reduce(work, buffers);
        data_read(work, buffers.dest);
    }
    double seconds = (seconds_now() - start) / (double)calls;
    /* Before the check, which would take the core from a PE that is still being timed. */
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (!data_is_right(work, buffers.dest, call))
        fail("reduce: %s gave a wrong result for %zu bytes", contender->name, work->bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds;
}

static long calls_for_a_round(const struct workload *work, const struct contender *contender)
{
    long calls = MIN_CALLS;
    for (int trial = 0; trial < 3; trial++)
        calls = MIN_CALLS + (long)(ROUND_SECONDS / run_round(work, contender, calls));
    return calls;
}

static void measure(const struct workload *work, const struct table *table, double *medians)
{
    int count = table->ncontenders;
    long calls[MAX_CONTENDERS];
    double seconds[MAX_CONTENDERS][ROUNDS];
    for (int i = 0; i < count; i++)
        calls[i] = calls_for_a_round(work, table->contenders[i]);
    for (int round = 0; round < ROUNDS; round++)
        for (int turn = 0; turn < count; turn++) {
            int i = round % 2 ? count - 1 - turn : turn;
            seconds[i][round] = run_round(work, table->contenders[i], calls[i]);
        }
    for (int i = 0; i < count; i++)
        medians[i] = median(seconds[i], ROUNDS);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc != 7)
        fail("%s", USAGE);
    struct workload work = {
        .is_float = choice(argv[1], (const char *[]){"double", "float", NULL}),
        .is_max = choice(argv[2], (const char *[]){"sum", "max", NULL}),
        .memory = (enum memory)choice(argv[3], (const char *[]){"heap", "static", "private", NULL}),
        .in_place = choice(argv[4], (const char *[]){"out-of-place", "in-place", NULL}),
    };
    static struct table table;
    table_parse(&table, argv[5], argv[6]);
    MPI_Comm_rank(MPI_COMM_WORLD, &work.pe);
    MPI_Comm_size(MPI_COMM_WORLD, &work.npes);
    contenders_init();
    bind_to_core(work.pe, work.npes);
    data_init(&work);

    for (int row = 0; row < table.nsizes; row++) {
        work.bytes = table.sizes[row];
        measure(&work, &table, table.seconds[row]);
    }
    if (work.pe == 0)
        table_print(&table);

    contenders_finalize();
    MPI_Finalize();
    return 0;
}
