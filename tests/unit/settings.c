/* Reading the environment, and agreeing on it. */
#include "base/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/wait.h"
#include "common/basics.h"
#include "cunit_tap.h"

static void sizes_are_read_exactly(void)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } cases[] = {
        {"3.1M", 3250586},   {".5m", 512 * KIB},    {"20kk", 20 * KIB},
        {"2GB", 2 * GIB},    {" 1 g", GIB},         {"0", 0},
        {"4096", 4096},      {"64MiB\r", 64 * MIB}, {"1e3", 1000},
        {"100 B", 100},      {"0.0001", 1},         {"128T", (uint64_t)1 << 47},
        {"1e-999999999", 1}, {"+2.K", 2048},        {"1.00000000000000000000000001k", 1025},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        uint64_t bytes = UINT64_MAX;
        CU_ASSERT(shmemi_parse_size(cases[i].text, &bytes) && bytes == cases[i].bytes);
    }
}

static void bad_sizes_are_refused(void)
{
    static const char *const texts[] = {"abc",   "-1",  "1,5G", "9999999T", "",
                                        ".",     "G",   "1x",   "0x10",     "1 2",
                                        "1.2.3", "inf", "1e99", "1e",       "18446744073709551617"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        uint64_t bytes = 7;
        CU_ASSERT(!shmemi_parse_size(texts[i], &bytes) && bytes == 7);
    }
}

static void seconds_and_choices_are_read(void)
{
    uint64_t number = 0;
    CU_ASSERT(shmemi_parse_seconds(" 0.25\r", &number) && number == 250 * MILLISECOND);
    CU_ASSERT_FALSE(shmemi_parse_seconds("0", &number));
    CU_ASSERT_FALSE(shmemi_parse_seconds("5 minutes", &number));
    CU_ASSERT_FALSE(shmemi_parse_seconds("1e30", &number));
    CU_ASSERT(shmemi_parse_choice("\tExact \r", "fast ordered exact", &number) && number == 2);
    CU_ASSERT_FALSE(shmemi_parse_choice("order", "fast ordered exact", &number));
    CU_ASSERT_FALSE(shmemi_parse_choice("fast ordered", "fast ordered exact", &number));
}

static int distance(const char *a, const char *b)
{
    return shmemi_spelling_distance(a, strlen(a), b, strlen(b));
}

static void spelling_distance_counts_slips(void)
{
    CU_ASSERT_EQUAL(distance("REDUCE_MODE", "reduce_mode"), 0);
    CU_ASSERT_EQUAL(distance("REDUCE_MODE", "REDCUE_MODE"), 1);
    CU_ASSERT_EQUAL(distance("SYMETRIC_SIZES", "SYMMETRIC_SIZE"), 2);
    CU_ASSERT_EQUAL(distance("", "INFO"), 4);
}

/* Reads an environment of these assignments as the given PE. */
static bool read_as(int pe, const char *const *names_and_values, struct problem *problem)
{
    clearenv();
    for (; *names_and_values; names_and_values += 2)
        setenv(names_and_values[0], names_and_values[1], 1);
    return shmemi_settings_read(pe, problem);
}

static void the_new_name_wins_unless_it_is_empty(void)
{
    struct problem problem = {0};
    CU_ASSERT(read_as(0,
                      (const char *[]){"SMA_SYMMETRIC_SIZE", "1k", "SHMEM_SYMMETRIC_SIZE", "2k", 0},
                      &problem));
    CU_ASSERT_EQUAL(setting_or(VAR_SYMMETRIC_SIZE, 0), 2048);
    CU_ASSERT(read_as(
        0, (const char *[]){"SMA_SYMMETRIC_SIZE", "1k", "SHMEM_SYMMETRIC_SIZE", " ", 0}, &problem));
    CU_ASSERT_EQUAL(setting_or(VAR_SYMMETRIC_SIZE, 0), 1024);
    CU_ASSERT_FALSE(read_as(0, (const char *[]){"SMA_SYMMETRIC_SIZE", "1,5G", 0}, &problem));
    CU_ASSERT_PTR_NOT_NULL(strstr(problem.text, "SMA_SYMMETRIC_SIZE=\"1,5G\""));
}

static bool merge_from(int pe, const char *const *environment, const char *const *own,
                       struct problem *problem)
{
    char packed[256];
    CU_ASSERT(read_as(pe, environment, problem));
    CU_ASSERT_FATAL(shmemi_settings_pack(NULL) <= sizeof packed);
    shmemi_settings_pack(packed);
    CU_ASSERT(read_as(0, own, problem));
    return shmemi_settings_merge(packed, pe, problem);
}

static void job_wide_settings_spread_and_must_agree(void)
{
    struct problem problem = {0};
    const char *theirs[] = {
        "SHMEM_REDUCE_MODE", "Exact", "SHMEM_WAIT_WARN", "1", "SHMEM_SYMMETRIC_SIZE", "1G", NULL};
    CU_ASSERT(
        merge_from(3, theirs, (const char *[]){"SHMEM_SYMMETRIC_SIZE", "1024m", 0}, &problem));
    CU_ASSERT_EQUAL(setting_or(VAR_REDUCE_MODE, 0), 2);
    CU_ASSERT_PTR_NULL(shmemi_settings[VAR_WAIT_WARN].text);
    CU_ASSERT_FALSE(
        merge_from(3, theirs, (const char *[]){"SHMEM_REDUCE_MODE", "fast", 0}, &problem));
    CU_ASSERT_PTR_NOT_NULL(strstr(problem.text, "\"fast\" on PE 0 but \"Exact\" on PE 3"));
    shmemi_settings_clear();
}

/* Whether this variable draws a warning that suggests that name, or none if the name is NULL. */
static bool suggests(const char *name, const char *value, const char *meant)
{
    char warning[256] = "", wanted[128];
    int ends[2] = {-1, -1}, usual = dup(STDERR_FILENO);
    CU_ASSERT_FATAL(usual >= 0 && pipe(ends) == 0);
    clearenv();
    setenv(name, value, 1);
    dup2(ends[1], STDERR_FILENO);
    shmemi_settings_warn_of_typos();
    dup2(usual, STDERR_FILENO);
    close(usual);
    close(ends[1]);
    ssize_t length = read(ends[0], warning, sizeof warning - 1);
    close(ends[0]);
    (void)snprintf(wanted, sizeof wanted, "did you mean SHMEM_%s?", meant ? meant : "");
    bool is_right = meant ? strstr(warning, name) && strstr(warning, wanted) : length == 0;
    if (!is_right)
        printf("# %s=%s gave \"%.*s\"\n", name, value, (int)strcspn(warning, "\n"), warning);
    return is_right;
}

static void names_from_memory_get_the_right_one(void)
{
    static const char *const cases[][3] = {
        {"SHMEM_REDUCE_MOD", "fast", "REDUCE_MODE"},
        {"SHMEM_REDUCTION_MODE", "exact", "REDUCE_MODE"},
        {"SHMEM_REDUCTION_MODE", "2", "REDUCE_MODE"},
        {"SHMEM_MODE", "exact", "REDUCE_MODE"},
        {"shmem_mode", "reproducible", "REDUCE_MODE"},
        {"SHMEM_MODE_REDUCE", "fast", "REDUCE_MODE"},
        {"SHMEM_SUM", " Ordered\r", "REDUCE_MODE"},
        {"SHMEMX_MODE", "exact", "REDUCE_MODE"},
        {"REPROSHMEM_MODE", "exact", "REDUCE_MODE"},
        {"SHMEM_REDUCTION_DETERMINISTIC", "1", "REDUCE_MODE"},
        {"REPROSHMEM_REDUCE_TRACE", "run", "REDUCE_TRACE"},
        {"SHMEM_REDUCTION_TRACING", "exact", "REDUCE_TRACE"},
        {"SHMEM_TRACE", "run", "REDUCE_TRACE"},
        {"SHMEM_SYM_SIZE", "1G", "SYMMETRIC_SIZE"},
        {"SHMEM_DEVICE_SIZE", "1G", "DEVICE_SYMMETRIC_SIZE"},
        {"SHMEM_SYMMETRIC_DEVICE_SIZE", "1G", "DEVICE_SYMMETRIC_SIZE"},
        {"SHMEM_TIMEOUT", "5", "CONNECT_TIMEOUT"},
        {"SHMEM_WAIT_WARNING", "5", "WAIT_WARN"},
        {"SHMEM_ALGO", "flat", "ALGORITHM"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        CU_ASSERT(suggests(cases[i][0], cases[i][1], cases[i][2]));
}

static void other_names_get_no_warning(void)
{
    static const char *const names[] = {
        /* Ours. */
        "SHMEM_REDUCE_MODE", "SMA_SYMMETRIC_SIZE", "REPROSHMEM_CC", "REPROSHMEM_MPIRUN",
        /* Other libraries'. */
        "SHMEM_SYMMETRIC_HEAP_SIZE", "SHMEM_ENV_DISPLAY", "SHMEM_VERSION_DISPLAY",
        "SHMEM_DEBUG_LEVEL", "SHMEM_SMP_SIZE", "SHMEM_REDUCE_CUTOFF_SIZE", "SHMEM_REDUCE_ALGORITHM",
        "SHMEM_OFI_NIC_POLICY", "SHMEM_BOUNCE_SIZE", "SHMEM_MPIRUN", "OSHMEM_VERSION",
        "NVSHMEM_SYMMETRIC_SIZE", "ISHMEM_SYMMETRIC_SIZE",
        /* Those of module files and makefiles. */
        "SHMEM_PATH", "SHMEM_DIR", "SHMEM_HOME", "SHMEM_INC", "SHMEM_LIB", "SHMEM_SIZE",
        "SHMEM_MODULE", "SHMEM_MODEL", "REPROSHMEM_VERSION", "SMA_MODE", "SHMEM_", "SHMEM__",
        "MODE"};
    for (size_t i = 0; i < LENGTH(names); i++)
        CU_ASSERT(suggests(names[i], "1", NULL));
    CU_ASSERT(suggests("SHMEM_REDUCE_TRACE", "exact", NULL));
    CU_ASSERT(suggests("SOLVER_MODE", "exact", NULL));
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"sizes_are_read_exactly", sizes_are_read_exactly},
        {"bad_sizes_are_refused", bad_sizes_are_refused},
        {"seconds_and_choices_are_read", seconds_and_choices_are_read},
        {"spelling_distance_counts_slips", spelling_distance_counts_slips},
        {"the_new_name_wins_unless_it_is_empty", the_new_name_wins_unless_it_is_empty},
        {"job_wide_settings_spread_and_must_agree", job_wide_settings_spread_and_must_agree},
        {"names_from_memory_get_the_right_one", names_from_memory_get_the_right_one},
        {"other_names_get_no_warning", other_names_get_no_warning},
        CU_TEST_INFO_NULL,
    };
    return run_suite("settings", tests);
}
