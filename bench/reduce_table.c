/* The rows and columns that the command line asks for, and their printed form. */
#include "reduce.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_size(struct table *table, size_t bytes)
{
    if (table->nsizes == MAX_SIZES)
        fail("reduce: more than %d sizes", MAX_SIZES);
    table->sizes[table->nsizes++] = bytes;
}

static void parse_sizes(struct table *table, char *list)
{
    if (strcmp(list, "sweep") == 0) {
        for (size_t bytes = 8; bytes <= MAX_BYTES; bytes *= 2) {
            add_size(table, bytes);
            if (bytes > 8 && bytes < MAX_BYTES)
                add_size(table, bytes / 2 * 3);
        }
        return;
    }
    for (char *word, *unit; (word = strsep(&list, ","));) {
        size_t number = strtoul(word, &unit, 10);
        int shift = *unit == 'K' ? 10 : *unit == 'M' ? 20 : 0;
        size_t bytes = number << shift;
        if (unit[shift != 0] || number == 0 || number > (size_t)MAX_BYTES >> shift || bytes % 8)
            fail("reduce: size '%s' is not a multiple of 8 between 8 and 16M", word);
        add_size(table, bytes);
    }
}

static int contender_index(struct table *table, const char *name)
{
    const struct contender *contender = contender_named(name);
    for (int i = 0; i < table->ncontenders; i++)
        if (table->contenders[i] == contender)
            return i;
    table->contenders[table->ncontenders] = contender;
    return table->ncontenders++;
}

void table_parse(struct table *table, char *sizes, char *columns)
{
    parse_sizes(table, sizes);
    for (char *denominator; (denominator = strsep(&columns, ","));) {
        const char *numerator = strsep(&denominator, "/");
        if (!denominator || table->ncolumns == MAX_COLUMNS)
            fail("reduce: give up to %d columns, each of the form A/B", MAX_COLUMNS);
        struct column *column = &table->columns[table->ncolumns++];
        column->numerator = strcmp(numerator, "step") ? contender_index(table, numerator) : STEP;
        column->denominator = contender_index(table, denominator);
    }
}

static double cell(const struct table *table, int row, struct column column)
{
    double seconds = table->seconds[row][column.denominator];
    if (column.numerator != STEP)
        return table->seconds[row][column.numerator] / seconds;
    int before = row ? row - 1 : 0;
    return seconds / table->seconds[before][column.denominator] * (double)table->sizes[before] /
           (double)table->sizes[row];
}

static void print_size(size_t bytes)
{
    if (bytes % (1 << 20) == 0)
        printf("%6zuM", bytes >> 20);
    else if (bytes % (1 << 10) == 0)
        printf("%6zuK", bytes >> 10);
    else
        printf("%7zu", bytes);
}

static void print_summary(const struct table *table, const int *widths)
{
    static const char *const labels[] = {"geomean", "least", "most"};
    for (int line = 0; line < 3; line++) {
        printf("%7s%*s |", labels[line], 10 * table->ncontenders, "");
        for (int i = 0; i < table->ncolumns; i++) {
            double logs = 0, least = INFINITY, most = 0;
            for (int row = 0; row < table->nsizes; row++) {
                double value = cell(table, row, table->columns[i]);
                logs += log(value);
                least = fmin(least, value);
                most = fmax(most, value);
            }
            printf("%*.2f", widths[i], (double[]){exp(logs / table->nsizes), least, most}[line]);
        }
        putchar('\n');
    }
}

void table_print(const struct table *table)
{
    int widths[MAX_COLUMNS];
    printf("%7s", "bytes");
    for (int i = 0; i < table->ncontenders; i++)
        printf("%10s", table->contenders[i]->name);
    printf(" |");
    for (int i = 0; i < table->ncolumns; i++) {
        struct column column = table->columns[i];
        widths[i] = printf(
            " %s/%s", column.numerator == STEP ? "step" : table->contenders[column.numerator]->name,
            table->contenders[column.denominator]->name);
    }
    putchar('\n');
    for (int row = 0; row < table->nsizes; row++) {
        print_size(table->sizes[row]);
        for (int i = 0; i < table->ncontenders; i++) {
            double microseconds = 1e6 * table->seconds[row][i];
            printf("%10.*f", microseconds < 10 ? 3 : microseconds < 1000 ? 1 : 0, microseconds);
        }
        printf(" |");
        for (int i = 0; i < table->ncolumns; i++)
            printf("%*.2f", widths[i], cell(table, row, table->columns[i]));
        putchar('\n');
    }
    if (table->nsizes > 1)
        print_summary(table, widths);
}
