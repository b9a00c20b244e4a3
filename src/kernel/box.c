#include "kernel/box.h"

#include "base/common.h"

#define FOR_EACH_ARRAY(array, box) \
    for (struct box_array *array = (box)->arrays; array < (box)->arrays + BOX_ROLES; array++)

static void reverse_dimension(struct box *box, int dim)
{
    FOR_EACH_ARRAY (array, box) {
        const ptrdiff_t reach = array->strides[dim] * (ptrdiff_t)(box->extents[dim] - 1);
        if (array->first)
            array->first = (const char *)array->first + reach;
        array->strides[dim] = -array->strides[dim];
    }
}

static void swap_dimensions(struct box *box, int a, int b)
{
    const size_t extent = box->extents[a];
    box->extents[a] = box->extents[b];
    box->extents[b] = extent;
    FOR_EACH_ARRAY (array, box) {
        const ptrdiff_t stride = array->strides[a];
        array->strides[a] = array->strides[b];
        array->strides[b] = stride;
    }
}

/* A stride of 0 wraps round to the largest, so repetition comes last. */
static size_t sort_key(const struct box *box, int dim)
{
    return (size_t)box->arrays[BOX_VALUES].strides[dim] - 1;
}

static void follow_memory(struct box *box)
{
    for (int dim = 0; dim < BOX_DIMS; dim++) {
        if (box->extents[dim] == 1)
            continue;
        if (box->arrays[BOX_VALUES].strides[dim] < 0)
            reverse_dimension(box, dim);
        for (int at = dim; at > 0; at--) {
            if (box->extents[at - 1] > 1 && sort_key(box, at - 1) <= sort_key(box, at))
                break;
            swap_dimensions(box, at - 1, at);
        }
    }
}

static bool continues(const struct box *box, int inner, int outer)
{
    for (int role = 0; role < BOX_ROLES; role++) {
        const ptrdiff_t *strides = box->arrays[role].strides;
        if (strides[outer] != strides[inner] * (ptrdiff_t)box->extents[inner])
            return false;
    }
    return true;
}

void shmemi_simplify_box(struct box *box, bool keeps_order)
{
    if (!keeps_order)
        follow_memory(box);
    int ndims = 0;
    for (int dim = 0; dim < BOX_DIMS; dim++) {
        if (box->extents[dim] == 1)
            continue;
        if (ndims > 0 && continues(box, ndims - 1, dim)) {
            box->extents[ndims - 1] *= box->extents[dim];
            box->extents[dim] = 1;
        } else {
            swap_dimensions(box, ndims++, dim);
        }
    }
    if (ndims == 0) {
        FOR_EACH_ARRAY (array, box)
            array->strides[0] = (ptrdiff_t)array->size;
    }
}

static bool has_short_rows(const struct box *box)
{
    return box->extents[0] < SHEET_MOST_LANES;
}

void shmemi_start_walk(struct box_walk *walk, const struct box *box, size_t field)
{
    walk->box = box;
    walk->field = field;
    memset(walk->index, 0, sizeof walk->index);
    walk->is_done = walk->gathers_any = false;
    for (int role = 0; role < BOX_ROLES; role++) {
        const struct box_array *array = &box->arrays[role];
        const bool suits_vectors = array->strides[0] == (ptrdiff_t)array->size &&
                                   (role != BOX_MASK || array->size == 1 || array->size == 4);
        walk->gathers[role] = array->first && (!suits_vectors || has_short_rows(box));
        walk->gathers_any |= walk->gathers[role];
        if (walk->gathers[role])
            memset(walk->gathered[role], 0, sizeof(double[SHEET_MOST_LANES]));
    }
}

/* A mask becomes one byte for each element. */
ALWAYS_INLINE void gather_row(char *to, const char *from, ptrdiff_t stride, size_t length,
                              size_t size, bool is_mask)
{
    for (size_t i = 0; i < length; i++) {
        uint64_t element = 0;
        memcpy(&element, from + (ptrdiff_t)i * stride, size);
        if (is_mask)
            to[i] = (char)(element != 0);
        else
            memcpy(to + i * size, &element, size);
    }
}

/* Doubling what is there lets memcpy's vectors do the work. */
static void repeat_element(char *row, size_t size, size_t bytes)
{
    for (size_t done = size; done < bytes; done *= 2)
        memcpy(row + done, row, min_size(done, bytes - done));
}

static void gather(struct box_walk *walk, struct sheet *sheet, enum box_role role)
{
    const struct box_array *array = &walk->box->arrays[role];
    const size_t size = role == BOX_MASK ? 1 : array->size, row_bytes = sheet->length * size;
    const ptrdiff_t stride = array->strides[0];
    const size_t length = stride == 0 ? 1 : sheet->length;
    char *const buffer = (char *)(walk->gathered[role] + SHEET_MOST_LANES);
    for (size_t row = 0; row < sheet->nrows; row++) {
        const char *from = sheet->rows[role] + (ptrdiff_t)row * sheet->steps[role];
        char *to = buffer + row * row_bytes;
        if (role != BOX_MASK && size == sizeof(float))
            gather_row(to, from, stride, length, sizeof(float), false);
        else if (role != BOX_MASK)
            gather_row(to, from, stride, length, sizeof(double), false);
        else if (array->size == 1)
            gather_row(to, from, stride, length, 1, true);
        else if (array->size == 2)
            gather_row(to, from, stride, length, 2, true);
        else if (array->size == 4)
            gather_row(to, from, stride, length, 4, true);
        else
            gather_row(to, from, stride, length, 8, true);
        if (stride == 0)
            repeat_element(to, size, row_bytes);
    }
    sheet->rows[role] = buffer;
    sheet->steps[role] = (ptrdiff_t)row_bytes;
    if (role == BOX_MASK)
        sheet->mask_size = 1;
}

static const char *current_element(const struct box_walk *walk, const struct box_array *array)
{
    ptrdiff_t offset = (ptrdiff_t)walk->field * array->field_stride;
    for (int dim = 0; dim < BOX_DIMS; dim++)
        offset += (ptrdiff_t)walk->index[dim] * array->strides[dim];
    return array->first ? (const char *)array->first + offset : NULL;
}

static void advance(struct box_walk *walk, const struct sheet *sheet)
{
    walk->index[0] += sheet->length;
    walk->index[1] += sheet->nrows - 1;
    for (int dim = 0; walk->index[dim] == walk->box->extents[dim]; dim++) {
        if (dim == BOX_DIMS - 1) {
            walk->is_done = true;
            return;
        }
        walk->index[dim] = 0;
        walk->index[dim + 1]++;
    }
}

bool shmemi_next_sheet(struct box_walk *walk, struct sheet *sheet, size_t most, size_t unit)
{
    if (walk->is_done)
        return false;
    const struct box *box = walk->box;
    const size_t length = box->extents[0];
    if (walk->gathers_any)
        most = min_size(most, SHEET_MOST_GATHERED);
    sheet->length = min_size(length - walk->index[0], most);
    sheet->nrows = 1;
    if (sheet->length == length) {
        const size_t counted = has_short_rows(box) ? length : (length + unit - 1) & -unit;
        sheet->nrows = min_size(most / counted, box->extents[1] - walk->index[1]);
    }
    sheet->mask_size = box->arrays[BOX_MASK].size;
    for (int role = 0; role < BOX_ROLES; role++) {
        sheet->rows[role] = current_element(walk, &box->arrays[role]);
        sheet->steps[role] = box->arrays[role].strides[1];
        if (walk->gathers[role])
            gather(walk, sheet, role);
    }
    advance(walk, sheet);
    /* Short rows have all been gathered, one after the other. */
    if (has_short_rows(box)) {
        sheet->length *= sheet->nrows;
        sheet->nrows = 1;
    }
    return true;
}
