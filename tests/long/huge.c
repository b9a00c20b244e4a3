/* Counts that do not fit in 32 bits. Each PE needs a little over 2 GiB. Usage: huge [CASE...] */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/problem.h"

static const size_t BYTES = ((size_t)1 << 31) + 4099;

static void reduce_in_place(const char *name, void *data)
{
    struct group world = group_of_team(SHMEM_TEAM_WORLD);
    struct problem problem;
    pose(&problem, routine_named(name), &world, ANY_FLAVOUR, random_bits(&agreed));
    size_t count = BYTES / problem.routine->element->size;
    write_inputs(&problem, data, count, 0);
    problem.routine->call(&world, data, data, count);
    expect_outputs(&problem, data, count, 0);
}

static void more_than_2_to_the_31_elements(void)
{
    void *data = allocate(BYTES, 1);
    reduce_in_place("shmem_uchar_sum_reduce", data);
    reduce_in_place("shmem_uchar_sum_inscan", data);
    free(data);
    data = shmem_malloc(BYTES);
    EXPECT(data);
    reduce_in_place("shmem_uchar_xor_reduce", data);
    world_in_mode(SHMEMX_REDUCE_ORDERED);
    reduce_in_place("shmem_float_sum_reduce", data);
    shmem_free(data);
}

enum { PERIOD = 251 };

static void fill(unsigned char *data, int salt)
{
    for (size_t i = 0; i < PERIOD; i++)
        data[i] = (unsigned char)(i + (size_t)salt);
    for (size_t done = PERIOD; done < BYTES; done *= 2)
        memcpy(data + done, data, done < BYTES - done ? done : BYTES - done);
}

static void expect_fill(const unsigned char *data, int salt)
{
    for (size_t i = 0; i < PERIOD; i++)
        EXPECT(data[i] == (unsigned char)(i + (size_t)salt));
    EXPECT(memcmp(data, data + PERIOD, BYTES - PERIOD) == 0);
}

static void transfers_of_more_than_2_gib(void)
{
    unsigned char *data = shmem_malloc(BYTES);
    EXPECT(data && n_pes >= 2);
    fill(data, my_pe);
    shmem_broadcastmem(SHMEM_TEAM_WORLD, data, data, BYTES, 1);
    expect_fill(data, 1);

    shmem_barrier_all();
    if (my_pe == 0) {
        fill(data, 50);
        shmem_putmem(data, data, BYTES, 1);
        shmem_quiet();
        fill(data, 60);
        shmem_getmem(data, data, BYTES, 1);
    }
    shmem_barrier_all();
    expect_fill(data, my_pe < 2 ? 50 : 1);
    shmem_free(data);
}

/* An array of copies of one value, which takes little memory: one block is mapped again and again.
 */
static double *repeated(double value, size_t bytes)
{
    enum { BLOCK = 16 << 20 };
    int file = memfd_create("repeated", MFD_CLOEXEC);
    EXPECT(file >= 0 && ftruncate(file, BLOCK) == 0);
    char *array = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(array != MAP_FAILED);
    for (size_t offset = 0; offset < bytes; offset += BLOCK) {
        size_t length = bytes - offset < BLOCK ? bytes - offset : BLOCK;
        EXPECT(mmap(array + offset, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                    0) != MAP_FAILED);
    }
    close(file);
    double *values = (double *)array;
    for (size_t i = 0; i < BLOCK / sizeof *values; i++)
        values[i] = value;
    return values;
}

/* Every mantissa bit is set, so each addition carries. PE 0 has all but a few of the values. */
static void sums_of_2_to_the_32_values(void)
{
    const double value = 2 - 0x1p-52;
    const size_t power = (size_t)1 << 32;
    double *values = repeated(value, (power + 1) * sizeof *values);
    double sum;

    world_in_mode(SHMEMX_REDUCE_EXACT);
    shmemx_double_global_sum(SHMEM_TEAM_WORLD, &sum, values, my_pe == 0 ? power + 1 : 3);
    EXPECT(sum == value * (double)(power + 1 + 3 * (size_t)(n_pes - 1)));

    world_in_mode(SHMEMX_REDUCE_ORDERED);
    size_t count = my_pe == 0 ? power - 3 * (size_t)(n_pes - 1) : 3;
    shmemx_double_global_sum(SHMEM_TEAM_WORLD, &sum, values, count);
    EXPECT(sum == value * (double)power);

    if (my_pe == 0) {
        shmemx_accum_t accum = {0};
        shmemx_double_accum_add_dot(&accum, values, values, power);
        shmemx_double_accum_add(&accum, -(4 - 0x1p-50) * (double)power);
        EXPECT(shmemx_double_accum_value(&accum) == 0x1p-104 * (double)power);
    }
    EXPECT(munmap(values, (power + 1) * sizeof *values) == 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(more_than_2_to_the_31_elements),
        CASE(transfers_of_more_than_2_gib),
        CASE(sums_of_2_to_the_32_values),
        END_OF_CASES,
    };
    return run_cases(argc, argv, SHMEM_THREAD_SINGLE, (const struct test_case *[]){cases, NULL});
}
