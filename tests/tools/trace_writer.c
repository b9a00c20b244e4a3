/* The trace's digests, and its writer under threads, fork and a full file. */
#include <float.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cunit_tap.h"
#include "tools/trace_reader.h"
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
    /* Version 1 of the format fixes this: traces from other builds must stay comparable. */
    CU_ASSERT_EQUAL(whole, 0xce13c44728d45730);
}

static char directory[PATH_MAX], path[PATH_MAX + 32];

static void open_new_trace(void)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(directory, sizeof directory, "%s/trace-XXXXXX", temporary ? temporary : "/tmp");
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(directory));
    snprintf(path, sizeof path, TRACE_FILE_PATTERN, directory, 0);
    CU_ASSERT_EQUAL_FATAL(shmemi_trace_open(directory, 0, 1), 0);
}

static int write_call(const char *team, uint64_t sequence)
{
    return shmemi_trace_write(&(struct trace_record){
        .team = team, .team_size = 1, .sequence = sequence, .routine = "sum", .call_site = path});
}

/* Reads the trace back, removes it, and returns its number of calls. Teams are single digits. */
static uint64_t read_back(bool finished)
{
    static struct trace_reader reader;
    uint64_t next[THREADS] = {0}, total = 0;
    struct call call;
    enum read_status status;
    CU_ASSERT_FATAL(trace_reader_open(&reader, fopen(path, "r")));
    for (; (status = trace_reader_next(&reader, &call)) == READ_OK; total++)
        CU_ASSERT_EQUAL(call.sequence, next[call.team[0] - '0']++);
    CU_ASSERT_EQUAL(status, READ_END);
    CU_ASSERT_EQUAL(reader.finished, finished);
    trace_reader_close(&reader);
    CU_ASSERT(unlink(path) == 0 && rmdir(directory) == 0);
    return total;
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
    CU_ASSERT_EQUAL(shmemi_trace_close(), 0);
    CU_ASSERT_EQUAL(read_back(true), THREADS * CALLS);
}

static void a_child_leaves_the_trace_alone(void)
{
    open_new_trace();
    pid_t child = fork();
    if (child == 0)
        _exit(shmemi_trace_close());
    CU_ASSERT_EQUAL(waitpid(child, NULL, 0), child);
    CU_ASSERT_EQUAL(write_call("0", 0), 0);
    CU_ASSERT_EQUAL(shmemi_trace_close(), 0);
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
    CU_ASSERT(shmemi_trace_close() == 0 && shmemi_trace_open(directory, 0, 1) == 0);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, count_signal);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8192, usual.rlim_max});
    uint64_t written = 0;
    while (written < CALLS && write_call("0", written) == 0)
        written++;
    setrlimit(RLIMIT_FSIZE, &usual);

    CU_ASSERT(written > 0 && written < CALLS);
    CU_ASSERT_PTR_NOT_NULL(strstr(shmemi_trace_error(), "raise ulimit -f"));
    CU_ASSERT_EQUAL(signals_seen, 0);
    CU_ASSERT(signal(SIGXFSZ, SIG_DFL) == count_signal);
    CU_ASSERT_EQUAL(write_call("0", written), -1);
    shmemi_trace_close();
    CU_ASSERT_EQUAL(read_back(false), written);
}

static void each_call_site_names_its_own_file(void)
{
    /* In this program, in the C library, in no file, and in this program again. */
    const void *sites[] = {path, stdout, NULL, directory};
    const int objects[] = {0, 1, -1, 0};
    static struct trace_reader reader;
    struct call call;
    open_new_trace();
    for (int i = 0; i < 4; i++) {
        struct trace_record record = {
            .team = "0", .team_size = 1, .sequence = i, .routine = "sum", .call_site = sites[i]};
        CU_ASSERT_EQUAL(shmemi_trace_write(&record), 0);
    }
    CU_ASSERT_EQUAL(shmemi_trace_close(), 0);
    CU_ASSERT_FATAL(trace_reader_open(&reader, fopen(path, "r")));
    for (int i = 0; i < 4; i++) {
        CU_ASSERT_EQUAL_FATAL(trace_reader_next(&reader, &call), READ_OK);
        CU_ASSERT_EQUAL(call.object, objects[i]);
    }
    trace_reader_close(&reader);
    CU_ASSERT_EQUAL(read_back(true), 4);
}

static void a_path_with_half_an_escape_is_refused(void)
{
    static const char record[] = "object id=0 build=- path=/a%2";
    static struct trace_reader reader;
    struct call call;
    open_new_trace();
    FILE *file = fopen(path, "a");
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    fprintf(file, "%s check=%08x\n", record, (unsigned)trace_check(record, strlen(record), 1));
    CU_ASSERT(fclose(file) == 0 && shmemi_trace_close() == 0);
    CU_ASSERT_FATAL(trace_reader_open(&reader, fopen(path, "r")));
    CU_ASSERT_NOT_EQUAL(trace_reader_next(&reader, &call), READ_OK);
    CU_ASSERT_PTR_NOT_NULL(strstr(reader.error, "invalid record at column 29"));
    trace_reader_close(&reader);
    CU_ASSERT(unlink(path) == 0 && rmdir(directory) == 0);
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"every bit counts, but no padding", every_bit_counts},
        {"pieces give the digest of the whole", pieces_give_the_digest_of_the_whole},
        {"threads write whole records", threads_write_whole_records},
        {"a forked child leaves the trace alone", a_child_leaves_the_trace_alone},
        {"the limit on files raises no signal", the_limit_on_files_raises_no_signal},
        {"each call site names its own file", each_call_site_names_its_own_file},
        {"a path with half an escape is refused", a_path_with_half_an_escape_is_refused},
        CU_TEST_INFO_NULL,
    };
    return run_suite("trace writer", tests);
}
