#include "tools/oshdiff/reader.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/common.h"

enum { CHECK_DIGITS = 8 };

#define CHECK_FIELD " check="
#define UTF8_MARK "\xef\xbb\xbf"

PRINTF_LIKE(2) static bool fail(struct trace_reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->error, sizeof reader->error, format, arguments);
    va_end(arguments);
    return false;
}

static bool failed(const struct trace_reader *reader)
{
    return reader->error[0] != '\0';
}

/* Lines */

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static void take_text(struct trace_reader *reader, char *text, char *end)
{
    while (end > text && is_space(end[-1]))
        end--;
    while (text < end && is_space(*text))
        text++;
    *end = '\0';
    reader->text = reader->cursor = text;
    reader->end = end;
}

enum line { NO_LINE, UNENDED_LINE, WHOLE_LINE };

/* Reads the next line that is neither blank nor a comment. */
static enum line read_line(struct trace_reader *reader)
{
    for (;;) {
        ssize_t length = getline(&reader->buffer, &reader->capacity, reader->file);
        if (length < 0 && feof(reader->file))
            return NO_LINE;
        reader->place.line++;
        if (length < 0) {
            fail(reader, "%s", strerror(errno));
            return NO_LINE;
        }
        reader->place.offset = reader->bytes;
        reader->place.length = length;
        reader->place.records_before = reader->records;
        reader->bytes += length;

        char *text = reader->buffer, *end = text + length;
        bool whole = end[-1] == '\n';
        if (reader->place.line == 1 && strncmp(text, UTF8_MARK, strlen(UTF8_MARK)) == 0)
            text += strlen(UTF8_MARK);
        take_text(reader, text, end);
        /* A carriage return within a comment may hide records. */
        if (reader->text < reader->end && (*reader->text != '#' || strchr(reader->text, '\r')))
            return whole ? WHOLE_LINE : UNENDED_LINE;
    }
}

/* Fails if the line has a byte or a blank that the library never writes. */
static bool has_plain_text(struct trace_reader *reader)
{
    const char *text = reader->text;
    if (reader->place.line == 1 &&
        (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0))
        return fail(reader, "the file is in UTF-16, and a trace is ASCII; convert it with "
                            "'iconv -f UTF-16 -t UTF-8'");
    for (const char *at = text; at < reader->end; at++) {
        unsigned char c = *at;
        ptrdiff_t column = at - reader->buffer + 1;
        if (c == '\r')
            return fail(reader, "a carriage return at column %td; lines must end in LF or CRLF",
                        column);
        if (c == '\t' || (c == ' ' && at[1] == ' '))
            return fail(reader, "%s at column %td; one space must separate the fields",
                        c == '\t' ? "a tab" : "a double space", column);
        if (c < ' ' || c > '~')
            return fail(reader, "%sbyte 0x%02x%s at column %td; a trace is printable ASCII text",
                        reader->records == 0 ? "not a trace: " : "", c,
                        c == 0x1a ? " (a DOS end-of-file mark)" : "", column);
    }
    return true;
}

/* Fields. Each parser moves the cursor past what it accepts. */

ALWAYS_INLINE bool literal(struct trace_reader *reader, const char *text)
{
    size_t length = strlen(text);
    if ((size_t)(reader->end - reader->cursor) < length ||
        memcmp(reader->cursor, text, length) != 0)
        return false;
    reader->cursor += length;
    return true;
}

/* Returns -1 for any other character. */
static int hex_digit(char c)
{
    static const signed char plus_one[UCHAR_MAX + 1] = {
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16};
    return plus_one[(unsigned char)c] - 1;
}

/* Most of a trace is hexadecimal, so this takes eight digits at a time, as the bytes of a word. */
static bool eight_digits(const char *text, uint64_t *value)
{
    const uint64_t ones = 0x0101010101010101, tops = 0x80 * ones;
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    bytes = be64toh(bytes);

    /* Taking c from a byte with its top bit set leaves that bit if the rest is at least c. */
    const uint64_t raised = bytes | tops;
    const uint64_t digits = (raised - '0' * ones) & ~(raised - ('9' + 1) * ones) & tops;
    const uint64_t letters = (raised - 'a' * ones) & ~(raised - ('f' + 1) * ones) & tops;

    uint64_t word = (bytes & 0x0f * ones) + 9 * (letters >> 7);
    word = (word | word >> 4) & 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    *value = (uint32_t)(word | word >> 16);
    return ((digits | letters) & ~bytes) == tops;
}

/* Takes exactly this many digits, 16 at most. */
ALWAYS_INLINE bool hex_word(struct trace_reader *reader, int digits, uint64_t *value)
{
    if (reader->end - reader->cursor < digits)
        return false;
    char *at = reader->cursor, *end = at + digits;
    uint64_t word = 0;
    for (uint64_t part; end - at >= 8 && eight_digits(at, &part); at += 8)
        word = word << 32 | part;
    for (; at < end && hex_digit(*at) >= 0; at++)
        word = word << 4 | (unsigned)hex_digit(*at);
    reader->cursor = at;
    *value = word;
    return at == end;
}

ALWAYS_INLINE bool number(struct trace_reader *reader, unsigned base, uint64_t *value)
{
    char *at = reader->cursor;
    uint64_t sum = 0;
    for (unsigned digit; (digit = hex_digit(*at)) < base; at++)
        if (__builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    if (at == reader->cursor)
        return false;
    reader->cursor = at;
    *value = sum;
    return true;
}

ALWAYS_INLINE bool decimal(struct trace_reader *reader, const char *before, uint64_t *value)
{
    return literal(reader, before) && number(reader, 10, value);
}

ALWAYS_INLINE bool digest(struct trace_reader *reader, const char *before, uint64_t *value)
{
    return literal(reader, before) && hex_word(reader, 16, value);
}

ALWAYS_INLINE bool natural(struct trace_reader *reader, const char *before, int *value)
{
    uint64_t wide;
    if (!decimal(reader, before, &wide) || wide > INT_MAX)
        return false;
    *value = (int)wide;
    return true;
}

/* Printable ASCII only, so a name can be shown as it is. */
static bool name(struct trace_reader *reader, const char *before, char *text, size_t size)
{
    if (!literal(reader, before))
        return false;
    const char *start = reader->cursor, *at = start;
    while (*at > ' ' && *at <= '~')
        at++;
    size_t length = at - start;
    if (length == 0 || length >= size)
        return false;
    memcpy(text, start, length);
    text[length] = '\0';
    reader->cursor += length;
    return true;
}

static bool members(struct trace_reader *reader, struct call_id *id)
{
    if (reader->version >= 2 && literal(reader, " members=-")) {
        id->start = -1;
        id->stride = 0;
        /* A communicator may reach beyond MPI_COMM_WORLD. */
        return natural(reader, ":", &id->size) && id->size >= 1;
    }
    if (!natural(reader, " members=", &id->start) || !literal(reader, ":"))
        return false;
    int sign = literal(reader, "-") ? -1 : 1;
    if (!natural(reader, "", &id->stride) || !natural(reader, ":", &id->size))
        return false;
    id->stride *= sign;
    int64_t last = id->start + (int64_t)id->stride * (id->size - 1);
    return id->size >= 1 && (id->size == 1 || id->stride != 0) && id->start < reader->npes &&
           last >= 0 && last < reader->npes;
}

static bool mode(struct trace_reader *reader, enum reduce_mode *value)
{
    if (!literal(reader, " mode="))
        return false;
    for (*value = MODE_FAST; !literal(reader, reduce_mode_name(*value)); ++*value)
        if (*value == MODE_EXACT)
            return false;
    return true;
}

static bool callers(struct trace_reader *reader, struct call *call)
{
    if (!literal(reader, reader->version == 1 ? " site=" : " callers="))
        return false;
    int most = reader->version == 1 ? 1 : TRACE_MAX_CALLERS;
    call->ncallers = 0;
    do {
        struct caller *caller = &call->callers[call->ncallers++];
        *caller = (struct caller){.object = -1};
        if (!literal(reader, "-") &&
            !(natural(reader, "", &caller->object) && caller->object < reader->nobjects &&
              literal(reader, "+") && number(reader, 16, &caller->address)))
            return false;
    } while (call->ncallers < most && literal(reader, ","));
    return true;
}

static bool real_format(struct trace_reader *reader, enum real_format *format)
{
    if (!literal(reader, " format="))
        return false;
    for (*format = 0; *format < REAL_FORMATS; ++*format)
        if (literal(reader, real_row_of(*format)->name))
            return true;
    return false;
}

static bool real(struct trace_reader *reader, enum real_format format, uint128 *bits)
{
    int digits = real_row_of(format)->hex_digits, low_digits = min_int(digits, 16);
    uint64_t high, low;
    if (!hex_word(reader, digits - low_digits, &high) || !hex_word(reader, low_digits, &low))
        return false;
    *bits = (uint128)high << 64 | low;
    return true;
}

static bool values(struct trace_reader *reader, uint64_t count, struct values *held)
{
    if (!real_format(reader, &held->format) || !decimal(reader, " reals=", &held->reals) ||
        (held->reals != count && held->reals != (uint128)count * 2) || !literal(reader, " values="))
        return false;
    if (held->reals == 0)
        return literal(reader, "-");
    for (unsigned i = 0; i < sample_count(held); i++)
        if ((i > 0 && !literal(reader, ",")) || !real(reader, held->format, &held->samples[i]))
            return false;
    return !is_sampled(held) ||
           (literal(reader, " least=") && real(reader, held->format, &held->least) &&
            literal(reader, " greatest=") && real(reader, held->format, &held->greatest) &&
            decimal(reader, " nans=", &held->nans) && held->nans <= held->reals &&
            digest(reader, " ordinals=", &held->ordinals));
}

static bool escaped_path(struct trace_reader *reader, char path[PATH_MAX])
{
    size_t length = 0;
    if (!literal(reader, " path="))
        return false;
    while (*reader->cursor && *reader->cursor != ' ' && length + 1 < PATH_MAX) {
        uint64_t byte = (unsigned char)*reader->cursor++;
        if (byte == '%' && (!hex_word(reader, 2, &byte) || byte == 0))
            return false;
        path[length++] = (char)byte;
    }
    path[length] = '\0';
    return true;
}

/* Records */

enum check { NO_CHECK, WRONG_CHECK, RIGHT_CHECK };

/* Cuts the line's check off, if it is right. */
static enum check verify(struct trace_reader *reader)
{
    ptrdiff_t length = reader->end - reader->text - (ptrdiff_t)strlen(CHECK_FIELD) - CHECK_DIGITS;
    if (length < 0)
        return NO_CHECK;
    uint64_t check;
    reader->cursor = reader->text + length;
    if (!literal(reader, CHECK_FIELD) || !hex_word(reader, CHECK_DIGITS, &check))
        return NO_CHECK;
    if (check != trace_check(reader->text, length, reader->place.records_before))
        return WRONG_CHECK;
    reader->cursor = reader->text;
    reader->end = reader->text + length;
    *reader->end = '\0';
    return RIGHT_CHECK;
}

static bool is_valid(struct trace_reader *reader, bool parsed)
{
    return parsed ||
           fail(reader, "invalid record at column %td", reader->cursor - reader->text + 1);
}

static bool ends_well(struct trace_reader *reader, bool parsed)
{
    return is_valid(reader, parsed && reader->cursor == reader->end);
}

static bool read_id(struct trace_reader *reader, struct call_id *id)
{
    id->epoch = reader->place.epoch;
    id->line = reader->place.line;
    return is_valid(reader, name(reader, "call team=", id->team, sizeof id->team) &&
                                members(reader, id) && decimal(reader, " seq=", &id->sequence));
}

static bool read_rest_of_call(struct trace_reader *reader, struct call *call)
{
    call->has_values = reader->version >= 2;
    return ends_well(reader, name(reader, " routine=", call->routine, sizeof call->routine) &&
                                 decimal(reader, " count=", &call->count) &&
                                 mode(reader, &call->mode) && callers(reader, call) &&
                                 digest(reader, " input=", &call->input) &&
                                 digest(reader, " result=", &call->result) &&
                                 (!call->has_values || values(reader, call->count, &call->values)));
}

static bool read_object(struct trace_reader *reader)
{
    struct object_file object = {0};
    char path[PATH_MAX] = "";
    int id = 0;
    bool parsed = natural(reader, " id=", &id) && id == reader->nobjects &&
                  id < TRACE_MAX_OBJECTS &&
                  name(reader, " build=", object.build_id, sizeof object.build_id) &&
                  escaped_path(reader, path);
    if (!ends_well(reader, parsed))
        return false;
    const char *known_by = strcmp(object.build_id, "-") == 0 ? path : object.build_id;
    object.identity = XXH3_64bits(known_by, strlen(known_by));

    struct object_file *objects = realloc(reader->objects, (id + 1) * sizeof object);
    if (objects)
        reader->objects = objects;
    if (!objects || !(object.path = strdup(path)))
        return fail(reader, "%s", strerror(errno));
    objects[reader->nobjects++] = object;
    return true;
}

bool trace_reader_open(struct trace_reader *reader, FILE *file)
{
    *reader = (struct trace_reader){.file = file};
    if (read_line(reader) == NO_LINE) {
        reader->place.line += reader->place.line == 0;
        return !failed(reader) && fail(reader, "the trace is empty");
    }
    if (!has_plain_text(reader))
        return false;
    if (!natural(reader, TRACE_MAGIC " version=", &reader->version))
        return fail(reader, "not a trace: it does not start with '" TRACE_MAGIC " version='");
    if (reader->version < 1 || reader->version > TRACE_VERSION)
        return fail(reader,
                    "the trace has format version %d and this oshdiff reads versions 1 to %d; use "
                    "the oshdiff that came with the library",
                    reader->version, TRACE_VERSION);

    char *rest = reader->cursor;
    if (verify(reader) != RIGHT_CHECK)
        return fail(reader, "the header is damaged: it does not match its check");
    reader->records++;
    reader->cursor = rest;
    return ends_well(reader, natural(reader, " pe=", &reader->pe) &&
                                 natural(reader, " npes=", &reader->npes) &&
                                 reader->pe < reader->npes);
}

/* A crash may leave the start of a record, and after it zeros where the disk was never written. */
static enum read_status end_at_torn_record(struct trace_reader *reader)
{
    while (reader->end > reader->text && reader->end[-1] == '\0')
        reader->end--;
    reader->finished = false;
    return has_plain_text(reader) ? READ_END : READ_ERROR;
}

enum read_status trace_reader_find(struct trace_reader *reader, const struct call_id *wanted,
                                   struct call *call)
{
    for (enum line line; !failed(reader) && (line = read_line(reader)) != NO_LINE;) {
        enum check check = verify(reader);
        if (check == NO_CHECK && line == UNENDED_LINE)
            return end_at_torn_record(reader);
        if (check != RIGHT_CHECK) {
            if (has_plain_text(reader))
                fail(reader, "the record is damaged%s",
                     check == NO_CHECK
                         ? ": it does not end with a check"
                         : ", or one before it is missing: it does not match its check");
            break;
        }

        reader->records++;
        reader->finished = literal(reader, "end");
        if (reader->finished)
            reader->place.epoch += ends_well(reader, true);
        else if (literal(reader, "object"))
            read_object(reader);
        else if (read_id(reader, &call->id) && (!wanted || is_same_call(&call->id, wanted)) &&
                 read_rest_of_call(reader, call))
            return READ_OK;
    }
    return failed(reader) ? READ_ERROR : READ_END;
}

enum read_status trace_reader_reread(struct trace_reader *reader, const struct place *place,
                                     struct call *call)
{
    const struct place current = reader->place;
    reader->place = *place;
    /* The buffer held this line before, and getline never shrinks it. */
    ssize_t length = pread(fileno(reader->file), reader->buffer, place->length, place->offset);
    if (length < 0) {
        fail(reader, "%s", strerror(errno));
        return READ_ERROR;
    }
    take_text(reader, reader->buffer, reader->buffer + length);
    if (verify(reader) != RIGHT_CHECK || !read_id(reader, &call->id) ||
        !read_rest_of_call(reader, call)) {
        fail(reader, "the file changed while it was being read");
        return READ_ERROR;
    }
    reader->place = current;
    return READ_OK;
}

void trace_reader_close(struct trace_reader *reader)
{
    fclose(reader->file);
    for (int i = 0; i < reader->nobjects; i++)
        free(reader->objects[i].path);
    free(reader->objects);
    free(reader->buffer);
}
