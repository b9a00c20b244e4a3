/* write_trace DIR PE NPES: turns a script on standard input into a trace, through the library's
 * writer. A line is one of
 *   TEAM START:STRIDE:SIZE SEQUENCE ROUTINE COUNT MODE INPUT RESULT
 *   reopen      close the trace, change directory and open it again
 *   crash       exit without closing it */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/trace.h"

static void require(int status)
{
    if (status != 0)
        errx(1, "%s", shmemi_trace_error());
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

__attribute__((noinline)) static int write_call(char *line)
{
    struct trace_record record = {.call_site = __builtin_return_address(0)};
    record.team = strsep(&line, " ");
    record.team_start = next_number(&line);
    record.team_stride = next_number(&line);
    record.team_size = next_number(&line);
    record.sequence = next_number(&line);
    record.routine = next_word(&line);
    record.count = next_number(&line);
    const char *mode = next_word(&line);
    record.mode = *mode == 'f' ? MODE_FAST : *mode == 'o' ? MODE_ORDERED : MODE_EXACT;
    record.input_digest = next_number(&line);
    record.result_digest = next_number(&line);
    return shmemi_trace_write(&record);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: write_trace DIR PE NPES");
    int pe = strtol(argv[2], NULL, 10), npes = strtol(argv[3], NULL, 10);
    require(shmemi_trace_open(argv[1], pe, npes));

    char line[1024];
    while (fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "crash\n") == 0)
            _exit(0);
        if (strcmp(line, "reopen\n") == 0) {
            require(shmemi_trace_close());
            if (chdir("/") != 0)
                err(2, "/");
            require(shmemi_trace_open(argv[1], pe, npes));
        } else {
            require(write_call(line)); /* the call site */
        }
    }
    require(shmemi_trace_close());
    return 0;
}
