/* The three views of a survey: growth as tables, growth as CSV, and the digits that sums lose. */
#ifndef TOOLS_OSHDIFF_REPORT_SURVEY_H
#define TOOLS_OSHDIFF_REPORT_SURVEY_H

#include "tools/oshdiff/survey.h"

void report_growth(struct survey *survey);

void print_csv_heading(void);
void print_csv_row(const struct measurement *measurement);

void report_digits(const struct comparison *comparison, struct survey *survey);

/* Says where the runs stopped making the same calls, if they did. */
void report_paths(FILE *out, const struct comparison *comparison, const struct survey *survey);

#endif
