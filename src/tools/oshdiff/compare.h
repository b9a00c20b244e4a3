/* Finds the first reduction in which two runs differ. Memory does not grow with the traces. */
#ifndef TOOLS_OSHDIFF_COMPARE_H
#define TOOLS_OSHDIFF_COMPARE_H

#include "tools/oshdiff/pairing.h"

struct difference {
    bool exists;
    bool visited; /* in the search for the earliest */
    int pe;       /* of the first run */
    int run;      /* that id was read from */
    struct call_id id;
};

struct outcome {
    struct difference first;
    struct difference first_result; /* later than first, if only inputs differed there */
    bool took_other_paths;          /* so the search for first_result ended early */
    bool *differs_on;               /* for each PE of the first run; to be freed */
    struct coverage coverage;       /* whole only if there is no difference */
};

struct outcome compare_runs(struct comparison *comparison);

#endif
