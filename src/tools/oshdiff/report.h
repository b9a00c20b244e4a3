/* Says what a comparison found, and what to do about it. */
#ifndef TOOLS_OSHDIFF_REPORT_H
#define TOOLS_OSHDIFF_REPORT_H

#include "tools/oshdiff/compare.h"

void report_difference(const struct comparison *comparison, const struct outcome *outcome);
void report_agreement(const struct comparison *comparison, const struct coverage *coverage);
void report_omissions(FILE *out, const struct comparison *comparison,
                      const struct coverage *coverage);

/* Prints words such as "reduction 5 of team world". */
void print_call_id(FILE *out, const struct model *model, const struct call_id *id);

#endif
