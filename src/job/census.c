#include "job/census.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/settings.h"
#include "job/launcher.h"
#include "job/machine.h"
#include "job/reduction.h"

/* Comes before one PE's packed settings, which are not aligned. A census has only those that add a
 * variable to the ones before them. */
struct settings_head {
    int32_t pe;
    uint32_t bytes;
};

/* Of the census under way, since a blob_merger takes no argument of ours. */
static int my_pe;
static struct problem *my_problem;

static void append(struct blob *blob, const void *data, size_t bytes)
{
    char *longer = shmemi_allocate(blob->bytes + bytes, 1);
    if (blob->bytes)
        memcpy(longer, blob->data, blob->bytes);
    memcpy(longer + blob->bytes, data, bytes);
    free(blob->data);
    *blob = (struct blob){longer, blob->bytes + bytes};
}

static struct blob settings_in(struct blob blob)
{
    struct census *census = blob.data;
    char *settings = (char *)(census->cohorts + census->cohort_count);
    return (struct blob){settings, (size_t)((char *)blob.data + blob.bytes - settings)};
}

/* Adopts the census's settings, and appends those that were news to kept, unless that is NULL. */
static void adopt_settings(struct blob census, struct blob *kept)
{
    const struct blob settings = settings_in(census);
    for (size_t offset = 0; offset < settings.bytes;) {
        struct settings_head head;
        const char *entry = (const char *)settings.data + offset;
        memcpy(&head, entry, sizeof head);
        const size_t known_bytes = shmemi_settings_pack(NULL);
        shmemi_settings_merge(entry + sizeof head, head.pe, my_problem);
        if (kept && shmemi_settings_pack(NULL) > known_bytes)
            append(kept, entry, sizeof head + head.bytes);
        offset += sizeof head + head.bytes;
    }
}

static void merge_censuses(struct blob *known, struct blob following)
{
    struct census *first = known->data;
    const struct census *second = following.data;
    first->first_failed = min_int(first->first_failed, second->first_failed);
    first->first_deterministic = min_int(first->first_deterministic, second->first_deterministic);
    first->file_size = min_size(first->file_size, second->file_size);
    first->descriptors = min_size(first->descriptors, second->descriptors);

    struct cohort *last = &first->cohorts[first->cohort_count - 1];
    const struct cohort *next = second->cohorts;
    const bool continues = last->machine == next->machine && last->program == next->program;
    if (continues) {
        last->pes += next->pes;
        last->memory = min_size(last->memory, next->memory);
        last->address_space = min_size(last->address_space, next->address_space);
    }

    const struct blob settings = settings_in(*known);
    const size_t added = second->cohort_count - continues;
    struct blob merged = {0};
    append(&merged, first, known->bytes - settings.bytes);
    append(&merged, next + continues, added * sizeof *next);
    append(&merged, settings.data, settings.bytes);
    if (first->first_failed == NO_PE)
        adopt_settings(following, &merged);
    free(known->data);
    *known = merged;

    struct census *census = merged.data;
    census->cohort_count += added;
    if (has_problem(my_problem))
        census->first_failed = my_pe;
}

static struct blob describe_this_pe(int npes, uint64_t program, bool is_deterministic)
{
    struct rlimit descriptors = {0};
    (void)getrlimit(RLIMIT_NOFILE, &descriptors);
    const struct census census = {
        .first_failed = has_problem(my_problem) ? my_pe : NO_PE,
        .first_deterministic = is_deterministic ? my_pe : NO_PE,
        .file_size = shmemi_machine_file_size(),
        .descriptors = descriptors.rlim_cur,
        .cohort_count = 1,
    };
    /* Neighbours read each other's greetings, which stay on a host, so no machine may span two. */
    const int host = npes > 1 ? shmemi_launcher_first_on_host() : 0;
    const struct cohort cohort = {1, hash_word(shmemi_machine_identity(), (uint64_t)host), program,
                                  shmemi_machine_memory(), shmemi_machine_address_space()};
    const struct settings_head head = {my_pe, (uint32_t)shmemi_settings_pack(NULL)};
    char *settings = shmemi_allocate(head.bytes, 1);
    shmemi_settings_pack(settings);

    struct blob blob = {0};
    append(&blob, &census, sizeof census);
    append(&blob, &cohort, sizeof cohort);
    append(&blob, &head, sizeof head);
    append(&blob, settings, head.bytes);
    free(settings);
    return blob;
}

struct census *shmemi_take_census(int pe, int npes, uint64_t program, bool is_deterministic,
                                  struct problem *problem)
{
    my_pe = pe;
    my_problem = problem;
    struct blob blob = describe_this_pe(npes, program, is_deterministic);
    shmemi_launcher_reduce(pe, npes, &blob, merge_censuses);
    struct census *census = blob.data;
    if (census->first_failed == NO_PE)
        adopt_settings(blob, NULL);
    return census;
}
