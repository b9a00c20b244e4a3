#include "base/parse.h"

#include <string.h>

#include "base/common.h"

/* Nothing here may depend on the program's locale or floating-point controls. */

__extension__ typedef unsigned __int128 uint128;

static bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

const char *shmemi_trim(const char *text, size_t *length)
{
    while (is_blank(*text))
        text++;
    *length = strlen(text);
    while (*length > 0 && is_blank(text[*length - 1]))
        --*length;
    return text;
}

bool shmemi_parse_choice(const char *text, const char *choices, uint64_t *index)
{
    size_t length;
    text = shmemi_trim(text, &length);
    for (uint64_t i = 0; *choices; i++) {
        size_t word = strcspn(choices, " "), same = 0;
        while (same < word && same < length && lower(text[same]) == choices[same])
            same++;
        if (same == word && same == length) {
            *index = i;
            return true;
        }
        choices += word + (choices[word] == ' ');
    }
    return false;
}

/* digits * 10^exponent, and a little more if is_cut. */
struct decimal {
    uint64_t digits;
    long exponent;
    bool is_cut;
};

static const char *read_exponent(const char *text, struct decimal *number)
{
    const char *next = text + 1;
    if (lower(*text) != 'e')
        return text;
    long sign = *next == '-' ? -1 : 1, value = 0;
    next += *next == '-' || *next == '+';
    if (!is_digit(*next))
        return text;
    for (; is_digit(*next); next++)
        value = value < 1000000 ? value * 10 + (*next - '0') : value;
    number->exponent += sign * value;
    return next;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *read_decimal(const char *text, struct decimal *number)
{
    bool has_digit = false, has_point = false;
    *number = (struct decimal){0};
    for (text += *text == '+'; is_digit(*text) || (*text == '.' && !has_point); text++) {
        if (*text == '.') {
            has_point = true;
            continue;
        }
        has_digit = true;
        if (number->digits < UINT64_MAX / 100) {
            number->digits = number->digits * 10 + (uint64_t)(*text - '0');
            number->exponent -= has_point;
        } else {
            number->is_cut |= *text != '0';
            number->exponent += !has_point;
        }
    }
    return has_digit ? read_exponent(text, number) : NULL;
}

static bool scale_rounding_up(struct decimal number, uint64_t unit, uint64_t limit,
                              uint64_t *result)
{
    uint128 value = (uint128)(number.digits + number.is_cut) * unit;
    for (; number.exponent < 0 && value > 1; number.exponent++)
        value = (value + 9) / 10;
    for (; number.exponent > 0 && value > 0 && value <= limit; number.exponent--)
        value *= 10;
    if (value > limit)
        return false;
    *result = (uint64_t)value;
    return true;
}

bool shmemi_parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "bkmgt";
    size_t length;
    struct decimal number;
    const char *start = shmemi_trim(text, &length), *end = start + length;
    const char *next = read_decimal(start, &number);
    if (!next)
        return false;
    while (next < end && is_blank(*next))
        next++;
    const char *unit = next < end ? strchr(units, lower(*next)) : units;
    if (!unit || (unit == units && next + 1 < end))
        return false;
    return scale_rounding_up(number, UINT64_C(1) << 10 * (unit - units),
                             UINT64_C(1) << SIZE_LIMIT_BITS, bytes);
}

bool shmemi_parse_seconds(const char *text, uint64_t *nanoseconds)
{
    size_t length;
    struct decimal number;
    const char *start = shmemi_trim(text, &length);
    return read_decimal(start, &number) == start + length && number.digits > 0 &&
           scale_rounding_up(number, 1000000000, INT64_MAX, nanoseconds);
}

int shmemi_spelling_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    enum { LONGEST = 63 };
    int rows = a_length < LONGEST ? (int)a_length : LONGEST;
    int columns = b_length < LONGEST ? (int)b_length : LONGEST;
    int cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = cost[i - 1][j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            best = min_int(best, min_int(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
                lower(a[i - 2]) == lower(b[j - 1]))
                best = min_int(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

static size_t word_length(const char *word)
{
    return strcspn(word, "_");
}

static const char *next_word(const char *word)
{
    word += word_length(word);
    return word + strspn(word, "_");
}

static bool is_form_of(const char *given, const char *known)
{
    size_t given_length = word_length(given), known_length = word_length(known), same = 0;
    while (same < given_length && same < known_length && lower(given[same]) == lower(known[same]))
        same++;
    /* Another ending of a short word makes another word: MODE, MODEL, MODULE. */
    bool has_other_ending = same + 1 >= known_length && given_length >= same + 3;
    return same >= 3 && (same == given_length || (same >= 4 && has_other_ending));
}

int shmemi_words_left_out(const char *given, const char *known)
{
    int left_out = 0;
    for (const char *word = known; *word; word = next_word(word))
        left_out++;
    for (; *given; given = next_word(given), left_out--) {
        const char *word = known;
        while (*word && !is_form_of(given, word))
            word = next_word(word);
        if (!*word || left_out == 0)
            return -1;
    }
    return left_out;
}
