#include "trace/callers.h"

#include <link.h>
#include <stdbool.h>
#include <unwind.h>

struct walk {
    struct callers *callers;
    uintptr_t call_site, binding;
    bool has_left_library;
};

static void add_caller(struct callers *callers, uintptr_t address)
{
    callers->at[callers->count++] = (struct caller){.address = address, .object.build_id = "-"};
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    struct walk *walk = argument;
    const uintptr_t address = _Unwind_GetIP(frame);
    walk->has_left_library |= address == walk->call_site;
    if (!walk->has_left_library || !address)
        return _URC_NO_REASON;
    if (walk->binding && _Unwind_GetRegionStart(frame) == walk->binding) {
        walk->callers->count = 0;
        walk->binding = 0; /* a frame without unwind tables repeats the last one's region */
    } else {
        add_caller(walk->callers, address);
    }
    return walk->callers->count < TRACE_MAX_CALLERS ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static bool holds(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD &&
            address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    return false;
}

static struct code_object describe(const struct dl_phdr_info *info)
{
    struct code_object object = {info->dlpi_addr, "-"};
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_NOTE)
            trace_build_id((const unsigned char *)(info->dlpi_addr + segment->p_vaddr),
                           segment->p_memsz, segment->p_align, object.build_id);
    return object;
}

/* Returns 1, which ends the search, once every caller has its object. */
static int claim_callers(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct callers *callers = argument;
    const struct caller *claimed = NULL;
    bool is_done = true;
    for (struct caller *caller = callers->at; caller < callers->at + callers->count; caller++) {
        if (!caller->path && holds(info, caller->address)) {
            caller->object = claimed ? claimed->object : describe(info);
            caller->path = info->dlpi_name;
            claimed = caller;
        }
        is_done &= caller->path != NULL;
    }
    return is_done;
}

void shmemi_find_callers(struct callers *callers, const void *call_site, binding_t binding)
{
    struct walk walk = {callers, (uintptr_t)call_site, (uintptr_t)binding, false};
    callers->count = 0;
    _Unwind_Backtrace(visit_frame, &walk);
    if (callers->count == 0)
        add_caller(callers, walk.call_site);
    dl_iterate_phdr(claim_callers, callers);
}
