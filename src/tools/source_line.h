/* Turns a call site into a file and a line, with binutils' addr2line. */
#ifndef TOOLS_SOURCE_LINE_H
#define TOOLS_SOURCE_LINE_H

#include "tools/trace_reader.h"

/* Where there is no line to be had, the text gives the object, the address and the reason. */
void describe_site(const struct object_file *object, uint64_t return_address, char *text,
                   size_t size);

#endif
