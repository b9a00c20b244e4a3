/* What the files of the program named collectives share. */
#ifndef TESTS_GPU_SCENARIOS_H
#define TESTS_GPU_SCENARIOS_H

#include <shmem.h>
#include <shmemx.h>
#include <stdlib.h>
#include <string.h>

#include "../common/basics.h"
#include "memory_kinds.h"

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

/* MIXED draws a kind of memory for each argument on each PE. */
enum memory { PLAIN, DEVICE_HEAP, MIXED, MEMORIES, USERS_MANAGED };
enum { HEAP_ROOMS = 3, ROOM_BYTES = 2 << 20 };

extern char *rooms[HEAP_ROOMS];
extern int me, npes;

/* The circumstances of the call under test, which a failure reports. */
extern shmem_team_t team;
extern shmemx_reduce_mode_t mode;
extern enum memory memory;
extern const char *routine;

/* Sets each on the team in turn. */
#define FOR_EACH_MODE                                                                              \
    for (mode = SHMEMX_REDUCE_FAST;                                                                \
         mode <= SHMEMX_REDUCE_EXACT && (EXPECT(shmemx_team_set_reduce_mode(team, mode) == 0), 1); \
         mode++)

_Noreturn void fail(const char *condition, const char *file, int line);
void allocate_rooms(void);
/* An array in the kind of memory under test. In the device heap, it takes that room. */
struct array place(int room, const void *contents, size_t count, size_t element_bytes);
/* Frees both. */
void expect_and_free(struct array array, void *expected);

/* Plain device memory, full of one value, for cudaFree. */
double *filled_on_device(double value, size_t count);
void fill(double *array, double value, size_t count);
bool is_filled(const double *array, double value, size_t count);

/* reductions.c */
void test_team(shmem_team_t tested, enum memory first);
void test_host_only_partners(void);
void test_long_vector(void);
void test_managed(void);
void sum_on_device(void);
/* Makes a plan on the device, for shmem_finalize to free. */
void leave_plan(void);

/* boxes.c */
void test_boxes(void);
void test_many_boxes(void);
void test_huge_box(void);

/* copies.c */
void test_copies(void);
void copy_on_heap(void);

/* one_sided.c */
void test_put_and_get(size_t bytes);
void test_put_with_signal(bool is_to_device);
void put_first(void);

/* streams.c */
void test_streams(void);
void test_pool_memory(void);
void sum_while_capturing(void);
void sum_behind_capture(void);
void capture_elsewhere(void);

/* heap.c */
void test_heap_limit(void);
void test_heap_growth(void);
void outgrow_gpu(void);

/* endings.c */
void sum_then_reset(void);
void reset_alone(void);
void go_on_after_reset(void);
void use_heap_after_reset(void);
void sum_then_exit(void);
void exit_while_being_read(void);
void finalize_at_exit(void);
void sum_at_exit(void);
void get_at_exit(void);
void clean_up_unevenly(void);
void clean_up(void);
void await_exit(void);
void tell_of_exit(void);

/* refusals.c */
void sum_long_double(void);
void use_bad_key(void);
void use_device_accumulator(void);
void get_no_heap(void);
void use_second_device(void);
void set_stream_in_vain(void);
void reallocate(void);
void add_atomically(void);
void plan_bad_key(void);
void misalign_mask(void);

/* These need the stand-in. */
void test_heap_share(void);
void go_without_ipc(void);
void sum_after_fault(void);
void end_after_fault(void);
void count_field_calls(void);
void count_plan_sorts(void);
void count_crossings(void);
void count_slice_copies(void);
void count_key_pieces(void);
void count_hot_atomics(void);

#endif
