/* The bits of every reduction, scan and extension. Usage: arithmetic [CASE...] */
#include "cases.h"
#include "support/buffers.h"

int main(int argc, char **argv)
{
    static const struct test_case *const tables[] = {
        known_value_cases, reduction_cases,   group_cases, global_cases,
        by_key_cases,      accumulator_cases, NULL};
    return run_cases_with_buffers(argc, argv, tables);
}
