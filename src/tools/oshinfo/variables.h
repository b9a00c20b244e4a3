/* The environment variables: ours, misspellings of ours, and those of what we stand on. */
#ifndef TOOLS_OSHINFO_VARIABLES_H
#define TOOLS_OSHINFO_VARIABLES_H

#include "base/settings.h"

/* Like shmemi_settings_read, as if no other variable were set. */
bool read_variable_alone(enum variable variable, struct problem *problem);

void report_variables(void);

#endif
