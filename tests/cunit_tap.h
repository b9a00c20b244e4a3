/* Runs a table of CUnit tests and reports each as one line of TAP. */
#ifndef TESTS_CUNIT_TAP_H
#define TESTS_CUNIT_TAP_H

#include <CUnit/CUnit.h>
#include <stdio.h>

enum { TAP_FAILURES_SHOWN = 20 };

static const char *tap_skip_reason;

/* Reports the running test as skipped. The test must then return. */
static inline void skip_test(const char *reason)
{
    tap_skip_reason = reason;
}

static inline void tap_print_failures(void)
{
    CU_pFailureRecord failure = CU_get_failure_list();
    for (int shown = 0; failure && shown < TAP_FAILURES_SHOWN; shown++, failure = failure->pNext)
        printf("# %s:%u: %s\n", failure->strFileName, failure->uiLineNumber, failure->strCondition);
}

/* Returns the program's exit status. `tests` ends in CU_TEST_INFO_NULL. */
static inline int run_suite(const char *name, const CU_TestInfo *tests)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    CU_pSuite suite = NULL;
    if (CU_initialize_registry() == CUE_SUCCESS)
        suite = CU_add_suite(name, NULL, NULL);
    if (!suite) {
        printf("Bail out! CUnit: %s\n", CU_get_error_msg());
        return 1;
    }

    int count = 0;
    int failed = 0;
    for (const CU_TestInfo *info = tests; info->pName; info++) {
        tap_skip_reason = NULL;
        CU_pTest test = CU_add_test(suite, info->pName, info->pTestFunc);
        int passed =
            test && CU_run_test(suite, test) == CUE_SUCCESS && !CU_get_number_of_failures();
        if (passed && !tap_skip_reason && !CU_get_number_of_asserts()) {
            printf("# the test asserted nothing\n");
            passed = 0;
        }
        tap_print_failures();
        printf("%s %d - %s: %s", passed ? "ok" : "not ok", ++count, name, info->pName);
        if (passed && tap_skip_reason)
            printf(" # SKIP %s", tap_skip_reason);
        printf("\n");
        failed += !passed;
    }
    printf("1..%d\n", count);
    CU_cleanup_registry();
    return failed != 0;
}

#endif
