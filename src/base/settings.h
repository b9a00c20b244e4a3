/* The values of the environment variables in variables.def. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include <stdio.h>

#include "base/message.h"

enum variable {
#define VARIABLE(name, ...) VAR_##name,
#include "base/variables.def"
#undef VARIABLE
    VARIABLE_COUNT
};

enum { TRANSPORT_AUTO, TRANSPORT_UCX };

struct setting {
    char *text;      /* without surrounding blanks; NULL if unset */
    uint64_t number; /* bytes, nanoseconds, the index of a choice, or 1 for a flag */
    int pe;          /* whose environment it came from */
};

/* Written during start-up only. */
extern HIDDEN struct setting shmemi_settings[VARIABLE_COUNT];

static inline uint64_t setting_or(enum variable variable, uint64_t fallback)
{
    return shmemi_settings[variable].text ? shmemi_settings[variable].number : fallback;
}

bool shmemi_settings_read(int pe, struct problem *problem);
void shmemi_settings_clear(void);
/* Reads one variable's number before start-up, and stores nothing else. If it is unset, *number
 * stays. Returns false if it is not valid. */
bool shmemi_setting_peek(enum variable variable, uint64_t *number);
/* The same for a text. Returns NULL if it is unset; otherwise it ends after *length bytes. */
const char *shmemi_setting_peek_text(enum variable variable, size_t *length);

/* Writes this PE's job-wide settings for the others, and returns their length. With a NULL buffer
 * it only measures. */
size_t shmemi_settings_pack(char *buffer);
/* Adopts another PE's. Fails if they contradict those known so far. */
bool shmemi_settings_merge(const char *packed, int pe, struct problem *problem);

/* Warns of each variable in the environment that looks like a misspelling of one of ours. */
void shmemi_settings_warn_of_typos(void);
void shmemi_settings_print(FILE *stream);

#endif
