/* The trace's digests and values, and its writer under threads, fork and a full file. */
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cunit_tap.h"
#include "trace/trace.h"

enum { COUNT = 2 * TRACE_DIGEST_BLOCK + 3, THREADS = 4, CALLS = 500 };

static void every_bit_counts(void)
{
    static const struct {
        enum elem_type type;
        size_t size, significant;
    } types[] = {
        {TYPE_INT32, 4, 4},
        {TYPE_FLOAT, 4, 4},
        {TYPE_DOUBLE, 8, 8},
        {TYPE_LONG_DOUBLE, sizeof(long double), LDBL_MANT_DIG == 64 ? 10 : sizeof(long double)},
        {TYPE_COMPLEX_FLOAT, 8, 8},
        {TYPE_COMPLEX_DOUBLE, 16, 16},
    };
    static unsigned char data[(COUNT + 1) * 16];
    for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
        uint64_t plain = shmemi_trace_digest(0, types[t].type, data, COUNT);
        const size_t elements[] = {0, TRACE_DIGEST_BLOCK, COUNT - 1, COUNT};
        for (size_t e = 0; e < 4; e++) {
            for (size_t bit = 0; bit < 8 * types[t].size; bit++) {
                unsigned char *byte = data + elements[e] * types[t].size + bit / 8;
                *byte = 1 << bit % 8;
                bool changed = shmemi_trace_digest(0, types[t].type, data, COUNT) != plain;
                CU_ASSERT_EQUAL(changed, elements[e] < COUNT && bit / 8 < types[t].significant);
                *byte = 0;
            }
        }
    }
}

static void pieces_give_the_digest_of_the_whole(void)
{
    static double x[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = i;
    uint64_t head = shmemi_trace_digest(0, TYPE_DOUBLE, x, TRACE_DIGEST_BLOCK);
    uint64_t whole = shmemi_trace_digest(0, TYPE_DOUBLE, x, COUNT);
    CU_ASSERT_EQUAL(whole, shmemi_trace_digest(head, TYPE_DOUBLE, x + TRACE_DIGEST_BLOCK,
                                               COUNT - TRACE_DIGEST_BLOCK));
    CU_ASSERT_EQUAL(head, shmemi_trace_digest(head, TYPE_DOUBLE, NULL, 0));
    /* The format fixes this: traces from other builds must stay comparable. */
    CU_ASSERT_EQUAL(whole, 0xce13c44728d45730);
}

static struct trace trace;
static char directory[PATH_MAX], path[PATH_MAX + 32];
static char last_call[TRACE_LINE_SIZE];

static void open_new_trace(void)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(directory, sizeof directory, "%s/trace-XXXXXX", temporary ? temporary : "/tmp");
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(directory));
    snprintf(path, sizeof path, "%s/pe-0.trace", directory);
    CU_ASSERT_EQUAL_FATAL(shmemi_trace_open(&trace, directory, TRACE_PE_STEM, 0, 1), 0);
}

static int write_data(const char *team, uint64_t sequence, const void *call_site,
                      const struct trace_data *data)
{
    return shmemi_trace_write(&trace, &(struct trace_record){.team = team,
                                                             .members = {0, 1, 1, false},
                                                             .sequence = sequence,
                                                             .routine = "sum",
                                                             .call_site = call_site,
                                                             .data = data});
}

__attribute__((noinline)) static int write_call(const char *team, uint64_t sequence)
{
    return write_data(team, sequence, __builtin_return_address(0), &(struct trace_data){0});
}

/* Checks every record, keeps the last call, removes the trace, and returns its number of calls.
 * Teams are single digits. */
static uint64_t read_back(bool is_finished)
{
    static char line[TRACE_LINE_SIZE];
    uint64_t next[THREADS] = {0}, calls = 0;
    FILE *file = fopen(path, "r");
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    bool has_end = false;
    for (uint64_t records = 0; fgets(line, sizeof line, file); records++) {
        const char *check = strstr(line, " check=");
        CU_ASSERT(check &&
                  strtoul(check + 7, NULL, 16) == trace_check(line, check - line, records));
        has_end = strncmp(line, "end ", 4) == 0;
        if (strncmp(line, "call team=", 10) == 0) {
            CU_ASSERT_EQUAL(strtoul(strstr(line, "seq=") + 4, NULL, 10), next[line[10] - '0']++);
            memcpy(last_call, line, sizeof line);
            calls++;
        }
    }
    CU_ASSERT_EQUAL(has_end, is_finished);
    CU_ASSERT(fclose(file) == 0 && unlink(path) == 0 && rmdir(directory) == 0);
    return calls;
}

static bool last_call_has(const char *text)
{
    if (!strstr(last_call, text))
        printf("# wanted: %s\n# in: %s", text, last_call);
    return strstr(last_call, text);
}

static void record_result(enum elem_type type, const void *x, size_t count)
{
    struct trace_data data = {0};
    open_new_trace();
    shmemi_trace_result(&data, type, x, count);
    CU_ASSERT(write_data("0", 0, NULL, &data) == 0 && shmemi_trace_close(&trace) == 0);
    CU_ASSERT_EQUAL(read_back(true), 1);
}

static void short_results_are_whole(void)
{
    record_result(TYPE_DOUBLE, NULL, 0);
    CU_ASSERT(last_call_has(" format=binary64 reals=0 values=- check="));
    record_result(TYPE_DOUBLE, (double[]){-0.0, DBL_TRUE_MIN}, 2);
    CU_ASSERT(last_call_has(" reals=2 values=8000000000000000,0000000000000001 check="));
    record_result(TYPE_COMPLEX_FLOAT, (float[]){1, -2}, 1);
    CU_ASSERT(last_call_has(" count=1 "));
    CU_ASSERT(last_call_has(" format=binary32 reals=2 values=3f800000,c0000000 check="));
    record_result(TYPE_FLOAT, (float[TRACE_MAX_VALUES]){[15] = 1}, TRACE_MAX_VALUES);
    CU_ASSERT(last_call_has(",00000000,3f800000 check="));

    long double wide = -1.5L;
    if (LDBL_MANT_DIG == 64)
        memset((char *)&wide + 10, 0x55, sizeof wide - 10);
    record_result(TYPE_LONG_DOUBLE, &wide, 1);
    CU_ASSERT(last_call_has(LDBL_MANT_DIG == 64
                                ? " format=x87 reals=1 values=bfffc000000000000000 check="
                                : " values=bfff8000000000000000000000000000 check="));
}

static void long_results_are_summarized(void)
{
    float x[20];
    for (int i = 0; i < 20; i++)
        x[i] = (float)i * FLT_TRUE_MIN;
    x[4] = -x[4];
    x[9] = NAN;
    record_result(TYPE_FLOAT, x, 20);
    CU_ASSERT(last_call_has(" reals=20 values=00000000,00000001,00000002,00000003,00000005,"
                            "00000006,00000007,00000008,0000000a,0000000b,0000000c,0000000d,"
                            "0000000f,00000010,00000011,00000012 least=80000004 greatest=00000013 "
                            "nans=1 ordinals=00000000000000ad check="));

    memset(x, 0, sizeof x);
    x[7] = -0.0F;
    record_result(TYPE_FLOAT, x, 17);
    CU_ASSERT(last_call_has(" least=80000000 greatest=00000000 nans=0 ordinals=0000000000000000 "));
    x[8] = -INFINITY;
    record_result(TYPE_FLOAT, x, 17);
    CU_ASSERT(last_call_has(" least=ff800000 greatest=00000000 nans=0 ordinals=ffffffff80800000 "));
    memset(x, 0xff, sizeof x);
    record_result(TYPE_FLOAT, x, 17);
    CU_ASSERT(last_call_has(" least=7fc00000 greatest=7fc00000 nans=17 ordinals=00000000000000"));
}

/* Across zero, the subnormals' end, a binade's end, and into infinity. */
#define CHECK_NEIGHBOURS(TYPE, type, next, least, most)                          \
    for (int i = 0; i < 6; i++) {                                                \
        TYPE x[17] = {(TYPE[]){-0.0F, least, -(least), 1, -1, most}[i]};         \
        struct trace_data below = {0}, above = {0};                              \
        shmemi_trace_result(&above, type, (x[0] = next(x[0], INFINITY), x), 17); \
        x[0] = next(next(x[0], -INFINITY), -INFINITY);                           \
        shmemi_trace_result(&below, type, x, 17);                                \
        CU_ASSERT(above.ordinals - below.ordinals == 2 && !above.nans);          \
    }

static void ordinals_count_ulps(void)
{
    CHECK_NEIGHBOURS(float, TYPE_FLOAT, nextafterf, FLT_MIN, FLT_MAX)
    CHECK_NEIGHBOURS(double, TYPE_DOUBLE, nextafter, DBL_MIN, DBL_MAX)
    CHECK_NEIGHBOURS(long double, TYPE_LONG_DOUBLE, nextafterl, LDBL_MIN, LDBL_MAX)
}

static void copy_from_gpu(void *dest, const void *source, size_t bytes)
{
    memcpy(dest, source, bytes);
}

/* More than one piece, so the extremes and samples lie in different ones. */
static void a_result_comes_from_the_gpu_in_pieces(void)
{
    enum { REALS = 600 * TRACE_DIGEST_BLOCK };
    static const struct engine gpu = {.copy = copy_from_gpu};
    static double x[REALS];
    for (int i = 0; i < REALS; i++)
        x[i] = i * DBL_TRUE_MIN;
    struct trace_data data = {.gpu = &gpu};
    shmemi_trace_result(&data, TYPE_COMPLEX_DOUBLE, x, REALS / 2);
    CU_ASSERT_EQUAL(data.result_digest, shmemi_trace_digest(0, TYPE_COMPLEX_DOUBLE, x, REALS / 2));
    for (int i = 0; i < TRACE_MAX_VALUES; i++)
        CU_ASSERT(data.values[i] == (uint128)i * (REALS / TRACE_MAX_VALUES));
    CU_ASSERT(data.least == 0 && data.greatest == REALS - 1);
    CU_ASSERT_EQUAL(data.ordinals, (uint64_t)REALS * (REALS - 1) / 2);
}

static void the_callers_state_is_left_alone(void)
{
    const double x[17] = {__builtin_nans(""), DBL_TRUE_MIN, 0.1};
    struct trace_data data = {0};
    errno = EDOM;
    open_new_trace();
    feclearexcept(FE_ALL_EXCEPT);
    shmemi_trace_result(&data, TYPE_DOUBLE, x, 17);
    const int status = write_data("0", 0, __builtin_return_address(0), &data);
    const int error = errno, flags = fetestexcept(FE_ALL_EXCEPT);
    CU_ASSERT(status == 0 && error == EDOM && flags == 0);
    CU_ASSERT(shmemi_trace_close(&trace) == 0 && read_back(true) == 1);
}

static void *write_calls(void *team)
{
    for (int i = 0; i < CALLS; i++)
        write_call(team, i);
    return NULL;
}

static void threads_write_whole_records(void)
{
    static char teams[THREADS][2] = {"0", "1", "2", "3"};
    pthread_t threads[THREADS];
    open_new_trace();
    for (int i = 0; i < THREADS; i++)
        CU_ASSERT_EQUAL_FATAL(pthread_create(&threads[i], NULL, write_calls, teams[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CU_ASSERT_EQUAL(shmemi_trace_close(&trace), 0);
    CU_ASSERT_EQUAL(read_back(true), THREADS * CALLS);
}

static void a_child_leaves_the_trace_alone(void)
{
    open_new_trace();
    pid_t child = fork();
    if (child == 0)
        _exit(shmemi_trace_close(&trace));
    CU_ASSERT_EQUAL(waitpid(child, NULL, 0), child);
    CU_ASSERT_EQUAL(write_call("0", 0), 0);
    CU_ASSERT_EQUAL(shmemi_trace_close(&trace), 0);
    CU_ASSERT_EQUAL(read_back(true), 1);
}

static volatile sig_atomic_t signals_seen;

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

static void the_limit_on_files_raises_no_signal(void)
{
    open_new_trace();
    /* What was written before the trace was reopened counts too. */
    CU_ASSERT(shmemi_trace_close(&trace) == 0 &&
              shmemi_trace_open(&trace, directory, TRACE_PE_STEM, 0, 1) == 0);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, count_signal);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8192, usual.rlim_max});
    uint64_t written = 0;
    while (written < CALLS && write_call("0", written) == 0)
        written++;
    setrlimit(RLIMIT_FSIZE, &usual);

    CU_ASSERT(written > 0 && written < CALLS);
    CU_ASSERT_EQUAL(signals_seen, 0);
    CU_ASSERT(signal(SIGXFSZ, SIG_DFL) == count_signal);
    CU_ASSERT_EQUAL(write_call("0", written), -1);
    CU_ASSERT_PTR_NOT_NULL(strstr(trace.error, "raise ulimit -f"));
    shmemi_trace_close(&trace);
    CU_ASSERT_EQUAL(read_back(false), written);
}

static void each_call_site_names_its_own_file(void)
{
    /* In this program, in the C library, in no file, and in this program again. None is on the
     * stack, so each stands alone. */
    const void *sites[] = {path, stdout, NULL, directory};
    const char *const texts[] = {" callers=0+", " callers=1+", " callers=- ", " callers=0+"};
    for (int calls = 1; calls <= 4; calls++) {
        open_new_trace();
        for (int i = 0; i < calls; i++)
            CU_ASSERT_EQUAL(write_data("0", i, sites[i], &(struct trace_data){0}), 0);
        CU_ASSERT(shmemi_trace_close(&trace) == 0 && read_back(true) == (uint64_t)calls);
        CU_ASSERT(last_call_has(texts[calls - 1]) && !strchr(last_call, ','));
    }
}

static struct callers found;
static const void *returns[2 * TRACE_MAX_CALLERS];

/* returns[n] is in the frame that called depth n. */
__attribute__((noinline)) static void descend(int depth, int call_depth, binding_t binding)
{
    returns[depth] = __builtin_return_address(0);
    if (depth)
        descend(depth - 1, call_depth, binding);
    else
        shmemi_find_callers(&found, returns[call_depth], binding);
    __asm__ volatile(""); /* no tail call */
}

__attribute__((noinline)) static void fortran_procedure(void)
{
    returns[3] = __builtin_return_address(0);
    descend(2, 0, fortran_procedure);
    __asm__ volatile("");
}

static void the_walk_starts_at_the_programs_call(void)
{
    descend(2, 2, fortran_procedure);
    CU_ASSERT(found.count > 2 && found.at[0].address == (uintptr_t)returns[2]);
    CU_ASSERT_EQUAL(found.at[1].address, (uintptr_t)__builtin_return_address(0));
    fortran_procedure();
    CU_ASSERT(found.count > 2 && found.at[0].address == (uintptr_t)returns[3]);
    CU_ASSERT_EQUAL(found.at[1].address, (uintptr_t)__builtin_return_address(0));
    descend(2 * TRACE_MAX_CALLERS - 1, 0, NULL);
    CU_ASSERT_EQUAL(found.count, TRACE_MAX_CALLERS);
    for (int i = 0; i < TRACE_MAX_CALLERS; i++)
        CU_ASSERT_EQUAL(found.at[i].address, (uintptr_t)returns[i]);
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"every bit counts, but no padding", every_bit_counts},
        {"pieces give the digest of the whole", pieces_give_the_digest_of_the_whole},
        {"short results are whole", short_results_are_whole},
        {"long results are summarized", long_results_are_summarized},
        {"ordinals count ulps", ordinals_count_ulps},
        {"a result comes from the GPU in pieces", a_result_comes_from_the_gpu_in_pieces},
        {"errno and the floating-point flags are left alone", the_callers_state_is_left_alone},
        {"threads write whole records", threads_write_whole_records},
        {"a forked child leaves the trace alone", a_child_leaves_the_trace_alone},
        {"the limit on files raises no signal", the_limit_on_files_raises_no_signal},
        {"each call site names its own file", each_call_site_names_its_own_file},
        {"the walk starts at the program's call", the_walk_starts_at_the_programs_call},
        CU_TEST_INFO_NULL,
    };
    return run_suite("trace writer", tests);
}
