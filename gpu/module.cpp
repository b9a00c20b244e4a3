/* The module's one exported symbol. */
#include "build_id.h"
#include "operations.h"
#include "staging.h"

extern "C" __attribute__((visibility("default"))) const gpu_module shmemi_gpu_module = {
    .interface_version = GPU_INTERFACE_VERSION,
    .build_id = BUILD_ID,
    .start = gpu::start,
    .trim = gpu::trim,
    .device_of = gpu::device_of,
    .current_device = gpu::current_device,
    .set_stream = gpu::set_stream,
    .enter = gpu::enter,
    .enter_at_once = gpu::enter_at_once,
    .leave = gpu::leave,
    .free_bytes = gpu::free_bytes,
    .allocate = gpu::allocate,
    .release = gpu::release,
    .export_memory = gpu::export_memory,
    .import_memory = gpu::import_memory,
    .close_memory = gpu::close_memory,
    .scratch = gpu::scratch,
    .engine =
        {
            .copy = gpu::copy,
            .fold = gpu::fold,
            .array_fast = gpu::array_fast,
            .array_ordered = gpu::array_ordered,
            .array_exact = gpu::array_exact,
            .window_of = gpu::window_of,
            .widen = gpu::widen,
            .narrow = gpu::narrow,
            .first_bad_key = gpu::first_bad_key,
            .key_sums_fast = gpu::key_sums_fast,
            .key_group = gpu::key_group,
            .key_sums_ordered = gpu::key_sums_ordered,
            .key_window = gpu::key_window,
            .key_widen = gpu::key_widen,
            .key_release = gpu::key_release,
            .key_clear_absent = gpu::key_clear_absent,
            .key_plan_create = gpu::key_plan_create,
            .key_plan_destroy = gpu::key_plan_destroy,
            .key_plan_sums_fast = gpu::key_plan_sums_fast,
            .key_plan_group = gpu::key_plan_group,
        },
};
