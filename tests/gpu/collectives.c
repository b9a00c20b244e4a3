/* The library's routines on GPU memory, under a launcher: collectives SCENARIO. */
#include "scenarios.h"

static void test_everything(void)
{
    test_host_only_partners();
    allocate_rooms();
    test_team(SHMEM_TEAM_WORLD, PLAIN);

    shmem_team_t reversed = SHMEM_TEAM_INVALID;
    if (npes > 2)
        EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes - 1, NULL, 0,
                                        &reversed) == 0);
    if (reversed != SHMEM_TEAM_INVALID) {
        test_team(reversed, MIXED);
        memory = MIXED;
        test_copies();
        shmem_team_destroy(reversed);
    }
    team = SHMEM_TEAM_WORLD;
    for (memory = PLAIN; memory < MEMORIES; memory++) {
        test_copies();
        test_put_and_get(memory == MIXED ? 1100001 : 1 + 5000 * (size_t)memory);
        test_put_with_signal(true);
        test_put_with_signal(false);
    }
    leave_plan();
    test_streams();
    for (int i = 0; i < HEAP_ROOMS; i++)
        shmem_free(rooms[i]);
}

static const struct scenario {
    const char *name;
    void (*run)(void);
    void (*at_exit)(void); /* which runs after CUDA's exit handlers */
} SCENARIOS[] = {
    {"everything", .run = test_everything},
    {"sum", .run = sum_on_device},
    {"long-vector", .run = test_long_vector},
    {"managed", .run = test_managed},
    {"boxes", .run = test_many_boxes},
    {"huge-box", .run = test_huge_box},
    {"copies", .run = copy_on_heap},
    {"put-first", .run = put_first},
    {"streams", .run = test_streams},
    {"pool", .run = test_pool_memory},
    {"capture", .run = sum_while_capturing},
    {"capture-blocking", .run = sum_behind_capture},
    {"capture-elsewhere", .run = capture_elsewhere},
    {"heap-limit", .run = test_heap_limit},
    {"heap-growth", .run = test_heap_growth},
    {"full-gpu", .run = outgrow_gpu},
    {"reset", .run = sum_then_reset},
    {"after-reset", .run = go_on_after_reset},
    {"heap-after-reset", .run = use_heap_after_reset},
    {"no-finalize", .run = sum_then_exit},
    {"early-exit", .run = exit_while_being_read},
    {"late-finalize", .run = sum_then_exit, .at_exit = finalize_at_exit},
    {"late-sum", .run = sum_then_exit, .at_exit = sum_at_exit},
    {"late-get", .run = get_at_exit},
    {"uneven-exit", .run = clean_up_unevenly, .at_exit = clean_up},
    {"await-exit", .run = await_exit, .at_exit = tell_of_exit},
    {"reset-alone", .run = reset_alone},
    {"misaligned", .run = misalign_mask},
    {"long-double", .run = sum_long_double},
    {"bad-key", .run = use_bad_key},
    {"bad-plan", .run = plan_bad_key},
    {"no-heap", .run = get_no_heap},
    {"second-device", .run = use_second_device},
    {"no-stream", .run = set_stream_in_vain},
    {"realloc", .run = reallocate},
    {"atomic", .run = add_atomically},
    {"accumulator", .run = use_device_accumulator},
#ifdef CUDA_STANDIN
    {"heap-share", .run = test_heap_share},
    {"no-ipc", .run = go_without_ipc},
    {"sum-after-fault", .run = sum_after_fault},
    {"end-after-fault", .run = end_after_fault},
    {"count-fields", .run = count_field_calls},
    {"count-sorts", .run = count_plan_sorts},
    {"count-crossings", .run = count_crossings},
    {"count-slices", .run = count_slice_copies},
    {"count-pieces", .run = count_key_pieces},
    {"count-atomics", .run = count_hot_atomics},
#endif
};

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    team = SHMEM_TEAM_WORLD;
    mode = shmemx_team_get_reduce_mode(team);
    seed_random(test_seed() * 1000 + (uint64_t)me);

    const struct scenario *scenario = SCENARIOS, *end = SCENARIOS + LENGTH(SCENARIOS);
    while (scenario < end && (argc != 2 || strcmp(argv[1], scenario->name) != 0))
        scenario++;
    EXPECT(scenario < end);
    EXPECT(!scenario->at_exit || atexit(scenario->at_exit) == 0);

    int devices = 0;
    if (cudaGetDeviceCount(&devices) == cudaSuccess)
        CUDA(cudaSetDevice(me % devices));
    scenario->run();
    shmem_finalize();
#ifdef CUDA_STANDIN
    if (scenario->run == test_everything)
        EXPECT(standin_count().live_allocations == 0 && standin_count().live_streams == 0);
#endif
    return 0;
}
