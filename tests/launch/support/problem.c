#include "problem.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "controls.h"

/* How many members contribute to the caller's result. */
static size_t contributors(const struct problem *problem)
{
    enum form form = problem->routine->form;
    int rank = problem->group.rank;
    return (size_t)(form == INSCAN ? rank + 1 : form == EXSCAN ? rank : problem->group.size);
}

/* Random bits, but such that a long AND, OR or product does not come to a constant. */
static uint64_t random_integer(struct random *random, enum operation operation)
{
    uint64_t bits = random_bits(random);
    if (operation == PROD)
        return bits | 1;
    if (operation != AND && operation != OR)
        return bits;
    for (int i = 0; i < 2; i++)
        bits &= random_bits(random);
    return operation == OR ? bits : ~bits;
}

static void pose_integers(struct problem *problem, size_t column, struct random *random)
{
    const struct routine *routine = problem->routine;
    size_t size = routine->element->size;
    uint64_t top_bit = 1ULL << (8 * size - 1);
    uint64_t sign = routine->element->is_signed ? top_bit : 0;
    uint64_t result = 0;
    for (size_t rank = 0; rank < (size_t)problem->group.size; rank++) {
        uint64_t value = random_integer(random, routine->operation) & (2 * top_bit - 1);
        if (rank == (size_t)problem->group.rank)
            memcpy(problem->input + column * size, &value, size);
        if (rank < contributors(problem))
            result = rank ? combine_integers(routine->operation, result, value, sign) : value;
    }
    memcpy(problem->output + column * size, &result, size);
}

static void answer_product(const struct problem *problem, struct answer *answers,
                           real values[2][MAX_MEMBERS], size_t parts)
{
    const struct real_format *format = problem->routine->element->format;
    size_t count = contributors(problem);
    real product[2] = {tree_product(format, values[0], count), 0};
    if (parts == 2)
        tree_complex_product(format, product, values[0], values[1], count);
    /* Both the tree and the library's order may be off, by under 3 roundings in each step. */
    real tolerance = 0;
    if (problem->group.mode == SHMEMX_REDUCE_FAST)
        tolerance = ldexpl(6 * (real)(count - 1) * hypotl(product[0], product[1]), -format->digits);
    for (size_t part = 0; part < parts; part++)
        answers[part] = (struct answer){product[part], tolerance};
}

static void pose_reals(struct problem *problem, size_t column, enum flavour flavour,
                       struct random *random)
{
    const struct real_format *format = problem->routine->element->format;
    enum operation operation = problem->routine->operation;
    size_t parts = problem->routine->element->size / format->size;
    size_t count = contributors(problem);
    struct answer *answers = &problem->answers[column * parts];
    real values[2][MAX_MEMBERS];

    for (size_t part = 0; part < parts; part++) {
        random_values(random, format, flavour, values[part], (size_t)problem->group.size);
        if (operation == PROD && flavour == NEAR_ONE && column == 0)
            values[part][random_below(random, count)] = NAN;
        store_input(random, format, problem->input + (column * parts + part) * format->size,
                    values[part][problem->group.rank]);
        if (operation == SUM)
            answers[part] = dot_in_mode(format, problem->group.mode, values[part], NULL, count);
        if (operation == SUM && flavour == WHOLE_NUMBERS)
            answers[part].tolerance = 0;
    }
    if (operation == PROD)
        answer_product(problem, answers, values, parts);
    else if (operation != SUM)
        answers[0] = (struct answer){(operation == MAX ? maximum : minimum)(values[0], count), 0};

    for (size_t part = 0; part < parts; part++)
        write_real(format, problem->output + (column * parts + part) * format->size,
                   answers[part].value);
}

void pose(struct problem *problem, const struct routine *routine, const struct group *group,
          int flavour, uint64_t seed)
{
    EXPECT(group->rank >= 0 && group->size <= MAX_MEMBERS);
    struct random random = {seed};
    bool is_fast = group->mode == SHMEMX_REDUCE_FAST;
    problem->routine = routine;
    problem->group = *group;
    problem->is_pinned = !is_fast || !routine->element->format;

    shmemx_reduce_mode_t mode = routine->operation == SUM ? group->mode : SHMEMX_REDUCE_EXACT;
    if (flavour == ANY_FLAVOUR)
        flavour = random_below(&random, 3) ? (int)random_flavour(&random, mode) : EVERY_FLAVOUR;
    if (routine->operation == PROD && is_fast)
        flavour = NEAR_ONE;
    for (size_t column = 0; column < COLUMNS; column++) {
        if (!routine->element->format)
            pose_integers(problem, column, &random);
        else if (flavour == EVERY_FLAVOUR)
            pose_reals(problem, column, random_flavour(&random, mode), &random);
        else
            pose_reals(problem, column, (enum flavour)flavour, &random);
    }
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

void write_inputs(const struct problem *problem, void *source, size_t count, size_t first_column)
{
    size_t size = problem->routine->element->size;
    char *bytes = source;
    size_t done = smaller(count, COLUMNS);
    for (size_t i = 0; i < done; i++)
        memcpy(bytes + i * size, problem->input + (first_column + i) % COLUMNS * size, size);
    for (; done < count; done *= 2)
        memcpy(bytes + done * size, bytes, smaller(done, count - done) * size);
}

static bool repeats_columns(const char *bytes, size_t count, size_t size)
{
    return count <= COLUMNS || !memcmp(bytes, bytes + COLUMNS * size, (count - COLUMNS) * size);
}

static bool is_right(const struct problem *problem, const char *result, size_t column)
{
    const struct element *element = problem->routine->element;
    if (problem->is_pinned)
        return memcmp(result, problem->output + column * element->size, element->size) == 0;
    size_t parts = element->size / element->format->size;
    for (size_t part = 0; part < parts; part++)
        if (!is_answer(element->format, result + part * element->format->size,
                       problem->answers[column * parts + part]))
            return false;
    return true;
}

static const char *in_hex(char text[2 * MAX_ELEMENT_SIZE + 1], const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[size - 1 - i]);
    return text;
}

static void check_outputs(const struct problem *problem, const char *dest, size_t count,
                          size_t first_column, const char *circumstances)
{
    size_t size = problem->routine->element->size;
    size_t distinct = repeats_columns(dest, count, size) ? smaller(count, COLUMNS) : count;
    for (size_t i = 0; i < distinct; i++) {
        size_t column = (first_column + i) % COLUMNS;
        char found[2 * MAX_ELEMENT_SIZE + 1], expected[sizeof found], own_input[sizeof found];
        if (!is_right(problem, dest + i * size, column))
            FAIL("%s, %s, member %d of %d%s: element %zu of %zu is %s, not %s (own input %s)",
                 problem->routine->name, mode_names[problem->group.mode], problem->group.rank,
                 problem->group.size, circumstances, i, count, in_hex(found, dest + i * size, size),
                 in_hex(expected, problem->output + column * size, size),
                 in_hex(own_input, problem->input + column * size, size));
    }
}

void expect_outputs(const struct problem *problem, const void *dest, size_t count,
                    size_t first_column)
{
    check_outputs(problem, dest, count, first_column, "");
}

static void expect_inputs_kept(const struct problem *problem, const char *source, size_t count,
                               size_t first_column)
{
    size_t size = problem->routine->element->size;
    char expected[sizeof problem->input];
    write_inputs(problem, expected, smaller(count, COLUMNS), first_column);
    if (memcmp(source, expected, smaller(count, COLUMNS) * size) != 0 ||
        !repeats_columns(source, count, size))
        FAIL("%s changed its source of %zu elements", problem->routine->name, count);
    expect_guards(source, count * size);
}

const void *solve(const struct problem *problem, size_t count, enum arrangement arrangement,
                  unsigned controls, struct random *choices)
{
    const struct element *element = problem->routine->element;
    const struct group *group = &problem->group;
    struct placement placement = arrange(arrangement, choices, group->rank, group->size);
    size_t first_column = random_below(choices, COLUMNS);
    size_t alignment = element->format ? element->format->size : element->size;
    size_t bytes = count * element->size;
    void *source = take_buffer(&placement, SOURCE, alignment, bytes);
    void *dest = placement.in_place ? source : take_buffer(&placement, DEST, alignment, bytes);
    write_inputs(problem, source, count, first_column);

    set_controls(controls);
    problem->routine->call(group, dest, source, count);
    expect_controls_kept();

    char circumstances[128];
    snprintf(circumstances, sizeof circumstances, ", arrangement %d, %s to %s, controls %u",
             (int)arrangement, memory_names[placement.memory[SOURCE]],
             placement.in_place ? "itself" : memory_names[placement.memory[DEST]], controls);
    check_outputs(problem, dest, count, first_column, circumstances);
    expect_guards(dest, bytes);
    if (!placement.in_place) {
        expect_inputs_kept(problem, source, count, first_column);
        memset(source, POISON, bytes); /* it is ours again, so no peer may still be reading it */
    }
    return dest;
}

const void *solve_at_random(const struct group *group, size_t max_bytes, uint64_t seed,
                            size_t *result_bytes)
{
    struct random choices = {seed};
    struct problem problem;
    const struct routine *routine = random_routine(&choices, group->team == SHMEM_TEAM_INVALID);
    pose(&problem, routine, group, ANY_FLAVOUR, random_bits(&choices));
    size_t count = 1 + random_size(&choices, max_bytes / routine->element->size);
    enum arrangement arrangement = (enum arrangement)random_below(&choices, ARRANGEMENTS);
    if (result_bytes)
        *result_bytes = problem.is_pinned ? count * routine->element->size : 0;
    return solve(&problem, count, arrangement, 0, &choices);
}
