/* Says how far two results are apart, and claims no more than the records prove. */
#ifndef TOOLS_OSHDIFF_REPORT_VALUES_H
#define TOOLS_OSHDIFF_REPORT_VALUES_H

#include "tools/oshdiff/run.h"

/* For two records of one call, with the same arguments and different results. */
void report_values(const struct run runs[2], const struct call *a, const struct call *b);

#endif
