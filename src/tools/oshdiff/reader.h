/* Reads one trace of any version, a call at a time. docs/trace-format.md describes the format. */
#ifndef TOOLS_OSHDIFF_READER_H
#define TOOLS_OSHDIFF_READER_H

#include "tools/oshdiff/call.h"

struct object_file {
    char build_id[TRACE_BUILD_ID_SIZE]; /* "-" if it had none */
    char *path;
    uint64_t identity; /* a hash of the build ID, or else of the path */
};

/* Where a record lies, and what else it takes to read it again. */
struct place {
    uint64_t offset, line, epoch;
    uint32_t length, records_before;
};

struct trace_reader {
    int version, pe, npes;
    bool finished; /* the last record read was an end mark */
    int nobjects;
    struct object_file *objects;
    struct place place; /* of the last record, or of the error */
    char error[256];

    FILE *file;
    uint64_t bytes;
    uint32_t records;
    char *buffer;
    size_t capacity;
    char *text, *cursor, *end; /* of the current line, within buffer */
};

enum read_status { READ_ERROR = -1, READ_END, READ_OK };

/* Takes over the file and reads its header. The reader must be closed even if this fails. */
bool trace_reader_open(struct trace_reader *reader, FILE *file);
/* Goes on to the wanted call, or for NULL to the next. Those before it are checked for damage, but
 * not parsed in full. */
enum read_status trace_reader_find(struct trace_reader *reader, const struct call_id *wanted,
                                   struct call *call);
/* Reads an earlier call again, and stays where it is. */
enum read_status trace_reader_reread(struct trace_reader *reader, const struct place *place,
                                     struct call *call);
void trace_reader_close(struct trace_reader *reader);

#endif
