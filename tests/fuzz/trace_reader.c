/* libFuzzer target: any bytes give calls that are safe to use and measure, or an error with a line.
 */
#include <assert.h>
#include <limits.h>
#include <stdlib.h>

#include "tools/oshdiff/distance.h"
#include "tools/oshdiff/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_call(const struct trace_reader *reader, const struct call *call)
{
    const struct call_id *id = &call->id;
    assert(id->size >= 1 && strlen(id->team) < sizeof id->team);
    if (has_known_members(id)) {
        int last = call_member(id, id->size - 1);
        assert(id->start < reader->npes && last >= 0 && last < reader->npes);
        assert(id->size <= reader->npes && may_be_member(id, last));
    }
    for (const char *c = call->routine; *c; c++)
        assert(*c > ' ' && *c <= '~');
    assert(call->ncallers >= 1 && call->ncallers <= TRACE_MAX_CALLERS);
    for (int i = 0; i < call->ncallers; i++) {
        int object = call->callers[i].object;
        assert(object < reader->nobjects);
        assert(object < 0 || strlen(reader->objects[object].path) < PATH_MAX);
    }
    assert(call->has_values == (reader->version >= 2));
}

static void check_distance(const struct call *a, const struct call *b)
{
    struct distance there = distance_between(a, b), back = distance_between(b, a);
    assert(there.gap.kind == back.gap.kind && there.gap.ulps == back.gap.ulps);
    assert(distance_between(a, a).gap.kind == SAME_BITS);
    assert(there.witness != SAMPLE || there.index < a->values.reals);
    double lost = digits_lost(there.gap, there.format);
    assert(lost >= 0 && lost <= format_digits(there.format));
    if (there.witness != NO_WITNESS && there.gap.kind == ULPS_APART) {
        char texts[2][NUMBER_SIZE];
        assert(relative_error(there.pair) > 0 && relative_error(there.pair) <= 2);
        assert(there.pair[0].format != there.pair[1].format ||
               strcmp(real_text(there.pair[0], texts[0]), real_text(there.pair[1], texts[1])) != 0);
    }
}

static void read_all(const void *data, size_t size)
{
    struct trace_reader reader;
    FILE *file = fmemopen((void *)data, size, "r");
    assert(file);
    enum read_status status = READ_ERROR;
    if (trace_reader_open(&reader, file)) {
        struct call call, before = {.has_values = false};
        while ((status = trace_reader_find(&reader, NULL, &call)) == READ_OK) {
            check_call(&reader, &call);
            if (before.has_values && before.values.reals == call.values.reals)
                check_distance(&before, &call);
            before = call;
        }
    }
    assert((status == READ_ERROR) == (reader.error[0] != '\0') && reader.place.line >= 1);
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
