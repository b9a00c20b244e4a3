/* libFuzzer target: the parsers of environment variables keep their promises for any text. */
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const uint64_t untouched = UINT64_MAX;

/* Compares a rounded-up value with the C library's reading of the same number. */
static void check_value(const char *text, long double unit, uint64_t value)
{
    long double expected = strtold(text, NULL) * unit;
    assert(value >= expected * (1 - 1e-15L) && value <= expected * (1 + 1e-15L) + 1);
}

static void check_size(const char *text)
{
    static const char units[] = "bkmgt";
    uint64_t bytes = untouched;
    if (!shmemi_parse_size(text, &bytes)) {
        assert(bytes == untouched);
        return;
    }
    assert(bytes <= UINT64_C(1) << SIZE_LIMIT_BITS);
    char *rest;
    (void)strtold(text, &rest);
    while (isspace((unsigned char)*rest))
        rest++;
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : units;
    assert(unit);
    check_value(text, ldexpl(1, 10 * (int)(unit - units)), bytes);
}

static void check_seconds(const char *text)
{
    uint64_t nanoseconds = untouched;
    if (shmemi_parse_seconds(text, &nanoseconds)) {
        assert(nanoseconds > 0);
        check_value(text, 1e9L, nanoseconds);
    } else {
        assert(nanoseconds == untouched);
    }
}

static void check_words(const char *text)
{
    static const char *const modes[] = {"fast", "ordered", "exact"};
    size_t length;
    const char *word = shmemi_trim(text, &length);
    uint64_t index = untouched, expected = untouched;
    for (uint64_t i = 0; i < 3; i++)
        if (length == strlen(modes[i]) && strncasecmp(word, modes[i], length) == 0)
            expected = i;
    bool is_mode = shmemi_parse_choice(text, "fast ordered exact", &index);
    assert(is_mode == (expected != untouched) && index == expected);

    int distance = shmemi_spelling_distance(word, length, "exact", 5);
    assert(distance == shmemi_spelling_distance("exact", 5, word, length));
    assert((distance == 0) == (expected == 2));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    assert(text);
    check_size(text);
    check_seconds(text);
    check_words(text);
    free(text);
    return 0;
}
