#include "tools/oshinfo/report.h"

#include <stdarg.h>
#include <string.h>

#define INDENT "  "

enum { LABEL_WIDTH = 28, LONGEST_TEXT = 8192 };

static FILE *report;

void report_to(FILE *stream)
{
    report = stream;
}

/* A backslash stays, so a line that is relayed does not change again. */
static void put_escaped(const char *text)
{
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next >= ' ' && *next <= '~')
            putc(*next, report);
        else
            fprintf(report, "\\x%02x", *next);
    }
}

/* The flush keeps the line if a child then crashes. */
static void end_line(void)
{
    putc('\n', report);
    fflush(report);
}

__attribute__((format(printf, 1, 0))) static void put_formatted(const char *format,
                                                                va_list arguments)
{
    char text[LONGEST_TEXT];
    int length = vsnprintf(text, sizeof text, format, arguments);
    put_escaped(text);
    if (length >= LONGEST_TEXT)
        fputs("...", report);
    end_line();
}

void report_heading(const char *heading)
{
    fprintf(report, "\n%s", heading);
    end_line();
}

void report_fact(const char *label, const char *format, ...)
{
    fputs(INDENT, report);
    put_escaped(label);
    fprintf(report, "%*s", max_int(LABEL_WIDTH - (int)strlen(label), 0) + 1, "");
    va_list arguments;
    va_start(arguments, format);
    put_formatted(format, arguments);
    va_end(arguments);
}

void report_warning(const char *format, ...)
{
    fputs(INDENT "warning: ", report);
    va_list arguments;
    va_start(arguments, format);
    put_formatted(format, arguments);
    va_end(arguments);
}

void report_relay(char *text)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        if (!*line)
            continue;
        if (strncmp(line, INDENT, strlen(INDENT)) != 0)
            fputs(INDENT "| ", report);
        put_escaped(line);
        end_line();
    }
}
