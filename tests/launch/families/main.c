/* Everything in the specification but reductions. Usage: communication [CASE...] */
#include "cases.h"
#include "support/buffers.h"

int main(int argc, char **argv)
{
    static const struct test_case *const tables[] = {heap_cases,     rma_cases,        atomic_cases,
                                                     ordering_cases, wait_cases,       lock_cases,
                                                     team_cases,     collective_cases, NULL};
    return run_cases_with_buffers(argc, argv, tables);
}
