/* The lines of the report. Any byte that is not printable ASCII is written as \xNN, so no path or
 * value can drive the terminal, and a dash or a blank from a web page shows for what it is. */
#ifndef TOOLS_OSHINFO_REPORT_H
#define TOOLS_OSHINFO_REPORT_H

#include <stdio.h>

#include "base/common.h"

void report_to(FILE *stream);

void report_heading(const char *heading);
/* A label and its value, in two columns. */
PRINTF_LIKE(2) void report_fact(const char *label, const char *format, ...);
PRINTF_LIKE(1) void report_warning(const char *format, ...);
/* Passes on what a child has printed: lines of the report, and perhaps a library's own. */
void report_relay(char *text);

#endif
