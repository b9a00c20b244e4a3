/* write_trace DIR PE NPES: turns a script on standard input into a trace, through the library's
 * writer. A call's values that are not given are RESULT. A line is one of
 *   TEAM START:STRIDE:SIZE SEQUENCE ROUTINE COUNT MODE INPUT RESULT [VALUE...]
 *   reopen      close the trace, change directory and open it again
 *   crash       exit without closing it */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/trace.h"

static struct trace trace;

static void require(int status)
{
    if (status != 0)
        errx(1, "%s", trace.error);
}

static char *next_word(char **line)
{
    char *word = strsep(line, " :\n");
    if (!word)
        errx(2, "a line of the script is too short");
    return word;
}

static long next_number(char **line)
{
    return strtol(next_word(line), NULL, 0);
}

static void read_result(struct trace_data *data, char *line, size_t count)
{
    const uint64_t digest = next_number(&line);
    double *values = calloc(count + 1, sizeof *values);
    if (!values)
        err(2, "%zu values", count);
    for (size_t i = 0; i < count; i++)
        values[i] = line && *line ? strtod(next_word(&line), NULL) : (double)digest;
    shmemi_trace_result(data, TYPE_DOUBLE, values, count);
    data->result_digest = digest;
    free(values);
}

__attribute__((noinline)) static int write_call(char *line)
{
    struct trace_data data = {0};
    struct trace_record record = {.call_site = __builtin_return_address(0), .data = &data};
    record.team = strsep(&line, " ");
    record.members.start = next_number(&line);
    record.members.stride = next_number(&line);
    record.members.size = next_number(&line);
    record.sequence = next_number(&line);
    record.routine = next_word(&line);
    const size_t count = next_number(&line);
    const char *mode = next_word(&line);
    record.mode = *mode == 'f' ? MODE_FAST : *mode == 'o' ? MODE_ORDERED : MODE_EXACT;
    data.input_digest = next_number(&line);
    read_result(&data, line, count);
    return shmemi_trace_write(&trace, &record);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: write_trace DIR PE NPES");
    int pe = strtol(argv[2], NULL, 10), npes = strtol(argv[3], NULL, 10);
    require(shmemi_trace_open(&trace, argv[1], TRACE_PE_STEM, pe, npes));

    char line[1024];
    while (fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "crash\n") == 0)
            _exit(0);
        if (strcmp(line, "reopen\n") == 0) {
            require(shmemi_trace_close(&trace));
            if (chdir("/") != 0)
                err(2, "/");
            require(shmemi_trace_open(&trace, argv[1], TRACE_PE_STEM, pe, npes));
        } else {
            require(write_call(line)); /* the call site */
        }
    }
    require(shmemi_trace_close(&trace));
    return 0;
}
