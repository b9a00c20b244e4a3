/* Says what a comparison found, and what to do about it. */
#ifndef TOOLS_TRACE_REPORT_H
#define TOOLS_TRACE_REPORT_H

#include "tools/trace_compare.h"

void report_agreement(const struct comparison *comparison, const struct outcome *outcome);
void report_difference(const struct comparison *comparison, const struct outcome *outcome);

#endif
