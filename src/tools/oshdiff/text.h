/* Output in which a path or a name stays text, whatever bytes it holds. */
#ifndef TOOLS_OSHDIFF_TEXT_H
#define TOOLS_OSHDIFF_TEXT_H

#include "base/common.h"

enum status { STATUS_SAME, STATUS_DIFFERENT, STATUS_TROUBLE };

/* Returns the formatted text, to be freed, with \xHH for each byte that is not printable UTF-8. */
PRINTF_LIKE(1) char *printable(const char *format, ...);

/* Prints printable text as one quoted field that no spreadsheet takes for a formula. A line feed in
 * it becomes " < ". */
void print_csv_text(const char *text);

/* Prints the message, made printable, and exits with STATUS_TROUBLE. */
PRINTF_LIKE(1) _Noreturn void trouble(const char *format, ...);

/* Passes on the result of an allocation, unless it failed. */
void *allocated(void *memory);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
