/* Turns return addresses into files, lines and functions, with binutils' addr2line. */
#ifndef TOOLS_OSHDIFF_SOURCE_LINE_H
#define TOOLS_OSHDIFF_SOURCE_LINE_H

#include "tools/oshdiff/reader.h"

/* An executable or a shared library. It lasts until the program ends, unlike the reader's object.
 */
struct binary *binary_of(const struct object_file *object);

/* A call's callers, the innermost first. */
struct chain {
    int length;
    struct binary *binaries[TRACE_MAX_CALLERS]; /* NULL if unknown */
    uint64_t addresses[TRACE_MAX_CALLERS];
};

/* Returns printable text, to be freed, with a line for each function up to main, inlined or not.
 * Where there is no source line to be had, it gives the object, the address and the reason. */
char *describe_chain(const struct chain *chain);

/* Prints such a text after a lead such as "called". */
void print_chain(const char *lead, const char *text);

#endif
