/* The values that users give to environment variables. Blanks around a value, and letter case, do
 * not matter. Each parser returns false, and leaves its result alone, if the text is not valid. */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the text without its surrounding blanks, which ends after *length bytes. */
const char *shmemi_trim(const char *text, size_t *length);

/* A decimal number, then perhaps K, M, G or T, after which the specification ignores the rest.
 * Rounded up to a byte. */
enum { SIZE_LIMIT_BITS = 47 };
bool shmemi_parse_size(const char *text, uint64_t *bytes);

/* A decimal number above 0, rounded up to a nanosecond. */
bool shmemi_parse_seconds(const char *text, uint64_t *nanoseconds);

/* One of the blank-separated words of choices, counted from 0. */
bool shmemi_parse_choice(const char *text, const char *choices, uint64_t *index);

/* How many single letters must be added, dropped, changed or swapped to turn one name into the
 * other. Only the first 63 letters count. */
int shmemi_spelling_distance(const char *a, size_t a_length, const char *b, size_t b_length);

/* How many words of the known name the given one leaves out, or -1 if it has a word that the known
 * one lacks. Underscores part the words. They may come in any order, cut short or with another
 * ending, as REDUCTION stands for REDUCE. */
int shmemi_words_left_out(const char *given, const char *known);

#endif
