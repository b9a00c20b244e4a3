#ifndef TESTS_REDUCTIONS_CASES_H
#define TESTS_REDUCTIONS_CASES_H

#include "support/testing.h"

extern const struct test_case reduction_cases[];
extern const struct test_case known_value_cases[];
extern const struct test_case group_cases[];
extern const struct test_case global_cases[];
extern const struct test_case by_key_cases[];
extern const struct test_case accumulator_cases[];

#endif
