/* Reads one PE's trace, a call at a time. */
#ifndef TOOLS_TRACE_READER_H
#define TOOLS_TRACE_READER_H

#include <limits.h>
#include <stdbool.h>

#include "arith/types.h"
#include "trace/format.h"

struct call {
    char team[TRACE_NAME_SIZE];
    int team_start, team_stride, team_size;
    uint64_t epoch; /* how often the library had been finalized before */
    uint64_t sequence;
    char routine[TRACE_NAME_SIZE];
    uint64_t count;
    enum reduce_mode mode;
    int object; /* indexes the reader's objects; -1 if the call site is unknown */
    uint64_t address;
    uint64_t input, result;
    uint64_t line;
};

struct object_file {
    char build_id[TRACE_BUILD_ID_SIZE]; /* "-" if it had none */
    char path[PATH_MAX];
};

struct trace_reader {
    int pe, npes;
    bool finished; /* the last record read was an end mark */
    int nobjects;
    struct object_file *objects;
    uint64_t line; /* of the last record, or of the error */
    char error[256];

    FILE *file;
    enum { BYTES, UTF16_LITTLE, UTF16_BIG } encoding;
    bool after_return;
    uint64_t records, epoch;
    char text[TRACE_LINE_SIZE];
    char *cursor;
};

enum read_status { READ_ERROR = -1, READ_END, READ_OK };

/* Takes over the file and reads its header. The reader must be closed even if this fails. */
bool trace_reader_open(struct trace_reader *reader, FILE *file);
enum read_status trace_reader_next(struct trace_reader *reader, struct call *call);
void trace_reader_close(struct trace_reader *reader);

const char *mode_name(enum reduce_mode mode);

#endif
