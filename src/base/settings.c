#include "base/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/parse.h"

#define PREFIX "SHMEM_"
#define OLD_PREFIX "SMA_"

enum kind { FLAG, SIZE, SECONDS, CHOICE, PATH };
enum scope { LOCAL, JOB_WIDE };

static const struct definition {
    const char *name;
    enum kind kind;
    enum scope scope;
    bool has_old_name;
    const char *choices, *fallback, *description;
} definitions[VARIABLE_COUNT] = {
#define VARIABLE(name, ...) {#name, __VA_ARGS__},
#include "base/variables.def"
#undef VARIABLE
};

struct setting shmemi_settings[VARIABLE_COUNT];

static bool parse(const struct definition *definition, const char *text, uint64_t *number)
{
    *number = 1;
    switch (definition->kind) {
    case SIZE:
        return shmemi_parse_size(text, number);
    case SECONDS:
        return shmemi_parse_seconds(text, number);
    case CHOICE:
        return shmemi_parse_choice(text, definition->choices, number);
    default:
        return true;
    }
}

static const char *what_is_allowed(enum kind kind)
{
    return kind == SIZE      ? "a number of bytes up to 128T, such as 4096, 512M or 1.5G"
           : kind == SECONDS ? "a number of seconds above 0, such as 30 or 0.5"
                             : "one of: ";
}

/* A variable as the environment has it. text is NULL if it is unset. */
struct given {
    char name[64];
    const char *text;
    size_t length; /* without the blanks that follow */
};

static struct given look_up(const struct definition *definition)
{
    for (int is_old = 0; is_old <= definition->has_old_name; is_old++) {
        struct given given = {0};
        (void)snprintf(given.name, sizeof given.name, "%s%s", is_old ? OLD_PREFIX : PREFIX,
                       definition->name);
        const char *value = getenv(given.name);
        if (!value)
            continue;
        given.text = shmemi_trim(value, &given.length);
        if (given.length > 0 || definition->kind == FLAG)
            return given;
    }
    return (struct given){0};
}

static bool read_variable(enum variable variable, int pe, struct problem *problem)
{
    const struct definition *definition = &definitions[variable];
    struct setting *setting = &shmemi_settings[variable];
    const struct given given = look_up(definition);
    if (!given.text)
        return true;
    if (!parse(definition, given.text, &setting->number))
        return shmemi_problem(problem, "%s=\"%.*s\" is not valid: use %s%s", given.name,
                              (int)min_size(given.length, 200), given.text,
                              what_is_allowed(definition->kind), definition->choices);
    setting->text = memcpy(shmemi_allocate(given.length + 1, 1), given.text, given.length);
    setting->pe = pe;
    return true;
}

bool shmemi_setting_peek(enum variable variable, uint64_t *number)
{
    const struct given given = look_up(&definitions[variable]);
    return !given.text || parse(&definitions[variable], given.text, number);
}

const char *shmemi_setting_peek_text(enum variable variable, size_t *length)
{
    const struct given given = look_up(&definitions[variable]);
    *length = given.length;
    return given.text;
}

void shmemi_settings_clear(void)
{
    for (int variable = 0; variable < VARIABLE_COUNT; variable++) {
        free(shmemi_settings[variable].text);
        shmemi_settings[variable] = (struct setting){0};
    }
}

bool shmemi_settings_read(int pe, struct problem *problem)
{
    shmemi_settings_clear();
    bool all_valid = true;
    for (int variable = 0; variable < VARIABLE_COUNT; variable++)
        all_valid &= read_variable(variable, pe, problem);
    return all_valid;
}

/* Each setting is a byte that holds its variable plus one, then its text. A zero ends the list. */
size_t shmemi_settings_pack(char *buffer)
{
    size_t length = 0;
    for (int variable = 0; variable < VARIABLE_COUNT; variable++) {
        const char *text = shmemi_settings[variable].text;
        if (!text || definitions[variable].scope != JOB_WIDE)
            continue;
        size_t bytes = strlen(text) + 1;
        if (buffer) {
            buffer[length] = (char)(variable + 1);
            memcpy(buffer + length + 1, text, bytes);
        }
        length += 1 + bytes;
    }
    if (buffer)
        buffer[length] = 0;
    return length + 1;
}

bool shmemi_settings_merge(const char *packed, int pe, struct problem *problem)
{
    for (; *packed; packed += strlen(packed) + 1) {
        const struct definition *definition = &definitions[*packed - 1];
        struct setting *known = &shmemi_settings[*packed - 1];
        const char *text = packed + 1;
        uint64_t number;
        (void)parse(definition, text, &number); /* its PE has checked it */
        if (!known->text) {
            size_t length = strlen(text);
            *known =
                (struct setting){memcpy(shmemi_allocate(length + 1, 1), text, length), number, pe};
        } else if (definition->kind == PATH ? strcmp(text, known->text) != 0
                                            : number != known->number) {
            return shmemi_problem(problem,
                                  PREFIX "%s is \"%s\" on PE %d but \"%s\" on PE %d: give the "
                                         "whole job one value",
                                  definition->name, known->text, known->pe, text, pe);
        }
    }
    return true;
}

static bool starts_with(const char *name, const char *prefix)
{
    return strncasecmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_ours(const char *name, const char *stem)
{
    for (const struct definition *known = definitions; known < definitions + VARIABLE_COUNT;
         known++) {
        if (strcmp(stem, known->name) == 0 &&
            (strncmp(name, PREFIX, strlen(PREFIX)) == 0 ||
             (known->has_old_name && strncmp(name, OLD_PREFIX, strlen(OLD_PREFIX)) == 0)))
            return true;
    }
    return false;
}

static const struct definition *by_spelling(const char *stem, bool has_our_prefix)
{
    const struct definition *best = NULL;
    int least = INT32_MAX;
    for (const struct definition *known = definitions; known < definitions + VARIABLE_COUNT;
         known++) {
        size_t known_length = strlen(known->name);
        int distance = shmemi_spelling_distance(stem, strlen(stem), known->name, known_length);
        /* Other software has variables such as OSHMEM_VERSION. */
        int tolerated = has_our_prefix ? ((int)known_length + 3) / 4 : known_length > 8 ? 0 : -1;
        if (distance <= tolerated && distance < least) {
            best = known;
            least = distance;
        }
    }
    return best;
}

static const struct definition *by_words(const char *stem)
{
    /* Module files and makefiles use these for purposes of their own. */
    static const char unspecific[] = "size path module device";
    uint64_t which;
    if (!*stem || shmemi_parse_choice(stem, unspecific, &which))
        return NULL;
    const struct definition *best = NULL;
    int least = INT32_MAX;
    for (const struct definition *known = definitions; known < definitions + VARIABLE_COUNT;
         known++) {
        int left_out = shmemi_words_left_out(stem, known->name);
        if (left_out >= 0 && left_out < least) {
            best = known;
            least = left_out;
        }
    }
    return best;
}

/* A mode that is ignored does the most harm, since nothing else shows it. */
static bool asks_for_a_mode(const char *stem, const char *value)
{
    uint64_t which;
    return shmemi_parse_choice(value, "ordered exact", &which) || strcasestr(stem, "DETERMINISTIC");
}

/* Returns the definition that this variable is close to without being it, or NULL. */
static const struct definition *probably_meant(const char *name, const char *value)
{
    const char *stem = strchr(name, '_');
    /* Intel's library has our names behind its own prefix. */
    if (!stem || is_ours(name, stem + 1) || starts_with(name, "I" PREFIX))
        return NULL;
    stem++;
    bool has_our_prefix = starts_with(name, PREFIX) || starts_with(name, OLD_PREFIX);
    if (!has_our_prefix && !starts_with(name, "REPRO" PREFIX) &&
        shmemi_spelling_distance(name, (size_t)(stem - name), PREFIX, strlen(PREFIX)) > 1)
        return NULL;
    const struct definition *meant = by_spelling(stem, has_our_prefix);
    if (!meant && starts_with(name, PREFIX))
        meant = by_words(stem);
    return !meant && asks_for_a_mode(stem, value) ? &definitions[VAR_REDUCE_MODE] : meant;
}

void shmemi_settings_warn_of_typos(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        char name[64];
        size_t length = strcspn(*entry, "=");
        if (length >= sizeof name || !(*entry)[length])
            continue;
        (void)snprintf(name, sizeof name, "%.*s", (int)length, *entry);
        const struct definition *meant = probably_meant(name, *entry + length + 1);
        if (meant)
            shmemi_warn("%s is not a ReproSHMEM variable: did you mean " PREFIX "%s?", name,
                        meant->name);
    }
}

void shmemi_settings_print(FILE *stream)
{
    for (int variable = 0; variable < VARIABLE_COUNT; variable++) {
        const struct definition *definition = &definitions[variable];
        const char *text = shmemi_settings[variable].text;
        (void)fprintf(stream, PREFIX "%s%s%s\n    %s\n    %s. Default: %s.%s%s\n", definition->name,
                      text ? "=" : " (unset)", text ? text : "", definition->description,
                      definition->scope == JOB_WIDE ? "Job-wide" : "Local", definition->fallback,
                      definition->kind == CHOICE ? " Choices: " : "", definition->choices);
    }
}
