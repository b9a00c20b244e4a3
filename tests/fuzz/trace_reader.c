/* libFuzzer target: any bytes give calls that are safe to use, or an error with a line. */
#include <assert.h>
#include <stdlib.h>

#include "tools/trace_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_all(const void *data, size_t size)
{
    static struct trace_reader reader;
    FILE *file = fmemopen((void *)data, size, "r");
    assert(file);
    enum read_status status = READ_ERROR;
    if (trace_reader_open(&reader, file)) {
        struct call call;
        while ((status = trace_reader_next(&reader, &call)) == READ_OK) {
            int last = call.team_start + (call.team_size - 1) * call.team_stride;
            assert(call.team_start >= 0 && call.team_start < reader.npes);
            assert(last >= 0 && last < reader.npes && call.team_size <= reader.npes);
            assert(call.object < reader.nobjects && mode_name(call.mode));
            assert(call.object < 0 || strlen(reader.objects[call.object].path) < PATH_MAX);
            assert(strlen(call.team) < sizeof call.team);
        }
    }
    assert((status == READ_ERROR) == (reader.error[0] != '\0') && reader.line >= 1);
    trace_reader_close(&reader);
}

/* Mutation cannot guess a check, so mend each line's to reach the parsers behind it. */
static void read_with_right_checks(const char *data, size_t size)
{
    char *mended;
    size_t mended_size;
    FILE *out = open_memstream(&mended, &mended_size);
    assert(out);
    for (size_t at = 0, records = 0; at < size; records++) {
        const char *line = data + at, *newline = memchr(line, '\n', size - at);
        size_t length = newline ? (size_t)(newline - line) : size - at;
        at += length + 1;
        const char *check = memmem(line, length, " check=", 7);
        length = check ? (size_t)(check - line) : length;
        fwrite(line, 1, length, out);
        fprintf(out, " check=%08x\n", trace_check(line, length, records));
    }
    fclose(out);
    read_all(mended, mended_size);
    free(mended);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_all(data, size);
    read_with_right_checks((const char *)data, size);
    return 0;
}
