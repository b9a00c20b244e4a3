#include "fortran/section.h"

#include <inttypes.h>
#include <stdio.h>

/* Fortran has up to 15 dimensions. */
enum { SHAPE_BYTES = 16 * 22 };

struct shape_text {
    char text[SHAPE_BYTES];
};

static int64_t at_least_0(int64_t extent)
{
    return extent > 0 ? extent : 0;
}

static bool may_lack_size(const int64_t *extents, int64_t rank)
{
    return rank > 0 && extents[rank - 1] == -1;
}

static struct shape_text describe_extents(const int64_t *extents, int64_t rank, bool has_size)
{
    struct shape_text shape = {"is a scalar"};
    size_t length = 0;
    if (!has_size && may_lack_size(extents, rank))
        return (struct shape_text){"is empty or of assumed size"};
    for (int dim = 0; dim < rank; dim++)
        length += (size_t)snprintf(shape.text + length, SHAPE_BYTES - length, "%s%" PRId64 "%s",
                                   dim ? ", " : "has shape (", at_least_0(extents[dim]),
                                   dim + 1 == rank ? ")" : "");
    return shape;
}

#define SHAPE_OF(section) describe_extents((section)->extents, (section)->rank, false).text
#define KNOWN_SHAPE_OF(section) describe_extents((section)->extents, (section)->rank, true).text

struct routine shmemi_routine_for(enum global_routine which, const struct section *values)
{
    const size_t size = (size_t)values->element_bytes;
    return (struct routine){.size = size,
                            .type = size == sizeof(float) ? TYPE_FLOAT : TYPE_DOUBLE,
                            .op = which == GLOBAL_MAX   ? OP_MAX
                                  : which == GLOBAL_MIN ? OP_MIN
                                                        : OP_SUM};
}

static void check_rank(struct refusal *refusal, const struct section *section, const char *name)
{
    if (section->rank > SECTION_MOST_RANK)
        REFUSE(refusal, FAULT_COUNT, "%s has rank %" PRId64 ": pass an array of rank %d or less",
               name, section->rank, SECTION_MOST_RANK);
}

static bool starts_like(const int64_t *extents, int64_t rank, const int64_t *whole)
{
    for (int dim = 0; dim < rank; dim++)
        if (at_least_0(extents[dim]) != at_least_0(whole[dim]))
            return false;
    return true;
}

static void check_companion(struct refusal *refusal, const struct section *section,
                            const struct section *values, const char *name, bool may_repeat)
{
    check_rank(refusal, section, name);
    if (is_refused(refusal) || section->rank == SECTION_ABSENT)
        return;
    if (section->rank > values->rank || (section->rank < values->rank && !may_repeat) ||
        !starts_like(section->extents, section->rank, values->extents))
        REFUSE(refusal, FAULT_COUNT, "%s %s, but x %s: give it x's shape%s", name,
               SHAPE_OF(section), KNOWN_SHAPE_OF(values),
               may_repeat ? ", or that of x's first dimensions" : "");
}

static void check_shapes(struct refusal *refusal, struct sections sections, const char *result_name,
                         bool is_dot)
{
    const struct section *results = sections.results, *values = sections.values;
    check_rank(refusal, results, result_name);
    check_companion(refusal, sections.weights, values, is_dot ? "y" : "weights", !is_dot);
    check_companion(refusal, sections.mask, values, "mask", true);
    if (!is_refused(refusal) && results->rank > 0 &&
        (results->rank > 1 || values->rank == 0 ||
         !starts_like(results->extents, 1, &values->extents[values->rank - 1])))
        REFUSE(
            refusal, FAULT_COUNT,
            "%s %s, but x %s: pass a scalar, or one element for each index of x's last dimension",
            result_name, SHAPE_OF(results), KNOWN_SHAPE_OF(values));
}

/* The first ndims dimensions are reduced, and the next has the fields. Those that the section lacks
 * keep a stride of 0. */
static struct box_array array_of(const struct section *section, int64_t ndims)
{
    if (section->rank == SECTION_ABSENT || !section->first)
        return (struct box_array){0};
    struct box_array array = {.first = section->first, .size = (size_t)section->element_bytes};
    for (int dim = 0; dim < section->rank; dim++)
        *(dim < ndims ? &array.strides[dim] : &array.field_stride) =
            section->second[dim] - (char *)section->first;
    return array;
}

static void set_extents(struct box *box, const struct section *section, int64_t ndims)
{
    for (int dim = 0; dim < BOX_DIMS; dim++)
        box->extents[dim] = dim < ndims ? (size_t)at_least_0(section->extents[dim]) : 1;
}

size_t shmemi_box_of_sections(struct refusal *refusal, struct box *box, struct sections sections,
                              const char *result_name, bool is_dot)
{
    *box = (struct box){.type = shmemi_routine_for(GLOBAL_SUM, sections.values).type};
    check_shapes(refusal, sections, result_name, is_dot);
    if (is_refused(refusal))
        return 0;
    const int64_t ndims = sections.values->rank - sections.results->rank;
    set_extents(box, sections.values, ndims);
    box->arrays[BOX_VALUES] = array_of(sections.values, ndims);
    box->arrays[BOX_WEIGHTS] = array_of(sections.weights, ndims);
    box->arrays[BOX_MASK] = array_of(sections.mask, ndims);
    return sections.results->rank ? (size_t)at_least_0(sections.results->extents[0]) : 1;
}

static void check_conformance(const int64_t *dest, int64_t dest_rank, const int64_t *source,
                              int64_t source_rank, bool source_has_size)
{
    if (dest_rank != source_rank || !starts_like(dest, dest_rank, source))
        shmemi_fail("dest %s, but source %s: give them the same shape",
                    describe_extents(dest, dest_rank, false).text,
                    describe_extents(source, source_rank, source_has_size).text);
}

void shmemi_check_same_shape(const int64_t *dest, int64_t dest_rank, const int64_t *source,
                             int64_t source_rank)
{
    check_conformance(dest, dest_rank, source, source_rank, false);
    if (may_lack_size(dest, dest_rank) && may_lack_size(source, source_rank))
        shmemi_fail("an array is of assumed size, or is a section such as a(3:1), which the "
                    "compiler passes alike: write a(1:n), with an n of 0 or more");
}

bool shmemi_box_of_transfer(struct box *box, const struct section *dest,
                            const struct section *source)
{
    check_rank(NULL, dest, "dest");
    check_conformance(dest->extents, dest->rank, source->extents, source->rank, true);
    *box = (struct box){.arrays = {[BOX_VALUES] = array_of(dest, dest->rank),
                                   [BOX_WEIGHTS] = array_of(source, dest->rank)}};
    set_extents(box, dest, dest->rank);
    return dest->first != NULL;
}
