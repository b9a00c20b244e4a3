#include "tools/oshdiff/text.h"

#include <err.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void *allocated(void *memory)
{
    if (!memory)
        err(STATUS_TROUBLE, NULL);
    return memory;
}

/* The C library calls these printable, but they make a terminal reorder what follows. */
static bool sets_direction(wchar_t c)
{
    return c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

static char *printable_list(const char *format, va_list arguments)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

    char *raw;
    int length = vasprintf(&raw, format, arguments);
    if (length < 0)
        err(STATUS_TROUBLE, NULL);
    char *text = allocated(malloc(4 * (size_t)length + 1)), *out = text;

    locale_t usual = uselocale(utf8);
    for (const char *in = raw, *end = raw + length; in < end;) {
        wchar_t c;
        ssize_t size = mbrtowc(&c, in, end - in, &(mbstate_t){0});
        if (size > 0 && iswprint(c) && !sets_direction(c)) {
            out = mempcpy(out, in, size);
            in += size;
        } else {
            out += sprintf(out, "\\x%02x", (unsigned char)*in++);
        }
    }
    uselocale(usual);
    *out = '\0';
    free(raw);
    return text;
}

char *printable(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = printable_list(format, arguments);
    va_end(arguments);
    return text;
}

void trouble(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = printable_list(format, arguments);
    va_end(arguments);
    fflush(stdout);
    warnx("%s", text);
    free(text);
    exit(STATUS_TROUBLE);
}

void print_csv_text(const char *text)
{
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", stdout);
    for (;; text++) {
        size_t length = strcspn(text, "\"\n");
        fwrite(text, 1, length, stdout);
        text += length;
        if (!*text)
            break;
        fputs(*text == '"' ? "\"\"" : " < ", stdout);
    }
    putchar('"');
}
