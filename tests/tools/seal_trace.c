/* seal_trace: gives each line of standard input its check, so that a test can spell out a trace. */
#include <inttypes.h>
#include <stdlib.h>

#include "trace/format.h"

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    for (uint64_t records = 0; getline(&line, &capacity, stdin) > 0; records++) {
        line[strcspn(line, "\n")] = '\0';
        printf("%s check=%08" PRIx32 "\n", line, trace_check(line, strlen(line), records));
    }
    free(line);
    return fflush(stdout) != 0;
}
