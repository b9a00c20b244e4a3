#include "tools/trace_reader.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

const char *mode_name(enum reduce_mode mode)
{
    static const char *const names[] = {"fast", "ordered", "exact"};
    return names[mode];
}

__attribute__((format(printf, 2, 3))) static bool fail(struct trace_reader *reader,
                                                       const char *format, ...)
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

/* Characters and lines */

enum { DOS_END_OF_FILE = 0x1a };

static void read_byte_order_mark(struct trace_reader *reader)
{
    int first = getc(reader->file);
    if (first == 0xff && getc(reader->file) == 0xfe)
        reader->encoding = UTF16_LITTLE;
    else if (first == 0xfe && getc(reader->file) == 0xff)
        reader->encoding = UTF16_BIG;
    else if (first != 0xef || getc(reader->file) != 0xbb || getc(reader->file) != 0xbf)
        ungetc(first, reader->file);
}

static int read_character(struct trace_reader *reader)
{
    int first = getc_unlocked(reader->file);
    if (reader->encoding == BYTES || first == EOF)
        return first;
    int second = getc_unlocked(reader->file);
    if (second == EOF)
        return EOF;
    return reader->encoding == UTF16_LITTLE ? second << 8 | first : first << 8 | second;
}

/* Reads a line into text, with one space between its words. Whatever cannot be part of a record
 * becomes '?', and so fails the check. Returns whether the line has its ending. */
static bool read_line(struct trace_reader *reader)
{
    size_t length = 0;
    bool blank = false;
    int c = read_character(reader);
    if (c == '\n' && reader->after_return)
        c = read_character(reader);
    for (; c != EOF && c != '\n' && c != '\r'; c = read_character(reader)) {
        if (c == ' ' || c == '\t' || c == DOS_END_OF_FILE) {
            blank = length > 0;
        } else if (length + 2 < sizeof reader->text) {
            if (blank)
                reader->text[length++] = ' ';
            reader->text[length++] = c > ' ' && c <= '~' ? c : '?';
            blank = false;
        }
    }
    reader->text[length] = '\0';
    reader->cursor = reader->text;
    reader->after_return = c == '\r';
    reader->line++;
    if (ferror(reader->file))
        fail(reader, "%s", strerror(errno));
    return c != EOF;
}

static bool is_blank(const struct trace_reader *reader)
{
    return reader->text[0] == '\0' || reader->text[0] == '#';
}

static bool read_nonblank_line(struct trace_reader *reader)
{
    bool whole;
    do
        whole = read_line(reader);
    while (whole && is_blank(reader));
    return whole;
}

/* Fields. Each parser moves the cursor past what it accepts. */

static bool literal(struct trace_reader *reader, const char *text)
{
    size_t length = strlen(text);
    if (strncmp(reader->cursor, text, length) != 0)
        return false;
    reader->cursor += length;
    return true;
}

static bool number(struct trace_reader *reader, const char *before, int base, uint64_t *value)
{
    if (!literal(reader, before) || !isxdigit(*reader->cursor))
        return false;
    const char *start = reader->cursor;
    errno = 0;
    *value = strtoull(start, &reader->cursor, base);
    return errno == 0 && reader->cursor != start;
}

static bool integer(struct trace_reader *reader, const char *before, int *value)
{
    uint64_t magnitude;
    if (!literal(reader, before))
        return false;
    int sign = literal(reader, "-") ? -1 : 1;
    if (!number(reader, "", 10, &magnitude) || magnitude > INT_MAX)
        return false;
    *value = sign * (int)magnitude;
    return true;
}

static bool word(struct trace_reader *reader, const char *before, char *text, size_t size)
{
    if (!literal(reader, before))
        return false;
    size_t length = strcspn(reader->cursor, " ");
    if (length == 0 || length >= size)
        return false;
    memcpy(text, reader->cursor, length);
    text[length] = '\0';
    reader->cursor += length;
    return true;
}

static bool mode(struct trace_reader *reader, enum reduce_mode *value)
{
    if (!literal(reader, " mode="))
        return false;
    for (*value = MODE_FAST; !literal(reader, mode_name(*value)); ++*value)
        if (*value == MODE_EXACT)
            return false;
    return true;
}

static bool site(struct trace_reader *reader, struct call *call)
{
    call->object = -1;
    call->address = 0;
    return literal(reader, " site=-") ||
           (integer(reader, " site=", &call->object) && call->object < reader->nobjects &&
            number(reader, "+", 16, &call->address));
}

static bool escaped_path(struct trace_reader *reader, char path[PATH_MAX])
{
    size_t length = 0;
    if (!literal(reader, " path="))
        return false;
    while (*reader->cursor && *reader->cursor != ' ' && length + 1 < PATH_MAX) {
        char c = *reader->cursor++;
        if (c == '%') {
            if (!isxdigit(reader->cursor[0]) || !isxdigit(reader->cursor[1]))
                return false;
            c = (char)strtol((char[]){reader->cursor[0], reader->cursor[1], '\0'}, NULL, 16);
            reader->cursor += 2;
        }
        path[length++] = c;
    }
    path[length] = '\0';
    return true;
}

/* Records */

/* Verifies the line's check and cuts it off. */
static bool intact(struct trace_reader *reader)
{
    char *last = strrchr(reader->text, ' ');
    uint64_t check;
    if (!last)
        return false;
    reader->cursor = last;
    if (!number(reader, " check=", 16, &check) || *reader->cursor != '\0' ||
        check != trace_check(reader->text, last - reader->text, reader->records))
        return false;
    *last = '\0';
    reader->cursor = reader->text;
    reader->records++;
    return true;
}

static bool ends_well(struct trace_reader *reader, bool parsed)
{
    if (parsed && *reader->cursor == '\0')
        return true;
    return fail(reader, "invalid record at column %td", reader->cursor - reader->text + 1);
}

static bool has_valid_members(const struct trace_reader *reader, const struct call *call)
{
    int64_t last = call->team_start + (int64_t)call->team_stride * ((int64_t)call->team_size - 1);
    return call->team_size >= 1 && (call->team_size == 1 || call->team_stride != 0) &&
           call->team_start >= 0 && call->team_start < reader->npes && last >= 0 &&
           last < reader->npes;
}

static bool parse_call(struct trace_reader *reader, struct call *call)
{
    call->epoch = reader->epoch;
    call->line = reader->line;
    return word(reader, " team=", call->team, sizeof call->team) &&
           integer(reader, " members=", &call->team_start) &&
           integer(reader, ":", &call->team_stride) && integer(reader, ":", &call->team_size) &&
           has_valid_members(reader, call) && number(reader, " seq=", 10, &call->sequence) &&
           word(reader, " routine=", call->routine, sizeof call->routine) &&
           number(reader, " count=", 10, &call->count) && mode(reader, &call->mode) &&
           site(reader, call) && number(reader, " input=", 16, &call->input) &&
           number(reader, " result=", 16, &call->result);
}

static bool read_object(struct trace_reader *reader)
{
    struct object_file object;
    int id = 0;
    bool parsed = integer(reader, " id=", &id) && id == reader->nobjects &&
                  id < TRACE_MAX_OBJECTS &&
                  word(reader, " build=", object.build_id, sizeof object.build_id) &&
                  escaped_path(reader, object.path);
    if (!ends_well(reader, parsed))
        return false;
    struct object_file *objects = realloc(reader->objects, (id + 1) * sizeof object);
    if (!objects)
        return fail(reader, "%s", strerror(errno));
    reader->objects = objects;
    objects[reader->nobjects++] = object;
    return true;
}

bool trace_reader_open(struct trace_reader *reader, FILE *file)
{
    *reader = (struct trace_reader){.file = file};
    read_byte_order_mark(reader);
    read_nonblank_line(reader);
    if (failed(reader))
        return false;

    int version;
    if (reader->text[0] == '\0')
        return fail(reader, "the trace is empty");
    if (!integer(reader, TRACE_MAGIC " version=", &version))
        return fail(reader, "not a trace: it does not start with '" TRACE_MAGIC " version='");
    if (version != TRACE_VERSION)
        return fail(reader,
                    "the trace has format version %d and this oshdiff reads version %d; use the "
                    "oshdiff that came with the library",
                    version, TRACE_VERSION);

    char *rest = reader->cursor;
    if (!intact(reader))
        return fail(reader, "the header is damaged: it does not match its check");
    reader->cursor = rest;
    return ends_well(reader, integer(reader, " pe=", &reader->pe) &&
                                 integer(reader, " npes=", &reader->npes) && reader->pe >= 0 &&
                                 reader->pe < reader->npes);
}

enum read_status trace_reader_next(struct trace_reader *reader, struct call *call)
{
    while (!failed(reader)) {
        bool whole = read_nonblank_line(reader);
        if (failed(reader))
            break;
        if (!intact(reader)) {
            if (!whole) { /* nothing, or a record that a crash cut short */
                reader->finished &= is_blank(reader);
                return READ_END;
            }
            fail(reader, "the record is damaged, or one before it is missing: it does not match "
                         "its check");
            break;
        }

        reader->finished = literal(reader, "end");
        if (reader->finished)
            reader->epoch += ends_well(reader, true);
        else if (literal(reader, "object"))
            read_object(reader);
        else if (ends_well(reader, literal(reader, "call") && parse_call(reader, call)))
            return READ_OK;
    }
    return READ_ERROR;
}

void trace_reader_close(struct trace_reader *reader)
{
    fclose(reader->file);
    free(reader->objects);
}
