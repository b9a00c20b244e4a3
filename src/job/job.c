#include "job/job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "build_id.h"
#include "job/census.h"
#include "job/launcher.h"
#include "job/machine.h"
#include "job/reduction.h"

/* The travelling form of exact sums has room for the carries of this many. */
enum { MOST_PES = 1 << 19 };

struct job shmemi_job;

/* What a PE tells those beside it. A PE of any version must be able to read the first two fields.
 */
struct greeting {
    char build[48];
    bool has_failed; /* stays false; only release 1.0 reads it */
    pid_t pid;
    uint64_t pid_space, socket_name;
};

struct machine {
    uint64_t identity, memory, address_space;
    int number, pes;
};

/* A hash table. */
struct machines {
    struct machine *slots;
    size_t capacity;
    int count;
};

/* A long double is laid out differently on each processor, so they may not share a job. */
#ifdef __x86_64__
#define BUILD BUILD_ID "-x86_64"
#else
#define BUILD BUILD_ID "-aarch64"
#endif

/* Each PE checks the next one's build, before any reads data whose form depends on it. Returns the
 * greetings' topic. */
static int greet(uint64_t socket_name)
{
    const int pe = shmemi_job.pe, npes = shmemi_job.npes, next = (pe + 1) % npes;
    const int topic = shmemi_launcher_new_topic();
    struct greeting *greeting = shmemi_allocate(1, sizeof *greeting);
    (void)snprintf(greeting->build, sizeof greeting->build, "%s", BUILD);
    greeting->pid = getpid();
    greeting->pid_space = shmemi_machine_pid_space();
    greeting->socket_name = socket_name;
    shmemi_launcher_publish(topic, (pe + npes - 1) % npes, greeting, sizeof *greeting);
    free(greeting);
    shmemi_launcher_exchange();

    greeting = shmemi_launcher_read(topic, next, NULL);
    if (strcmp(greeting->build, BUILD) != 0) {
        /* Out of turn: release 1.0 ends the job at once, with a vaguer message. */
        shmemi_report("PE %d runs build %s of the library, but PE %d runs build %s: install one "
                      "build on all nodes",
                      pe, BUILD, next, greeting->build);
        shmemi_end_job();
    }
    free(greeting);
    return topic;
}

static struct process process_of(int topic, int local_rank)
{
    struct greeting *greeting =
        shmemi_launcher_read(topic, shmemi_job.local_pes[local_rank % shmemi_job.local_size], NULL);
    const struct process process = {
        greeting->socket_name,
        greeting->pid_space == shmemi_machine_pid_space() ? greeting->pid : 0};
    free(greeting);
    return process;
}

static struct machine *find_machine(struct machines *machines, uint64_t identity)
{
    size_t index = identity % machines->capacity;
    while (machines->slots[index].pes && machines->slots[index].identity != identity)
        index = (index + 1) % machines->capacity;
    struct machine *machine = &machines->slots[index];
    if (!machine->pes)
        *machine = (struct machine){identity, UINT64_MAX, UINT64_MAX, machines->count++, 0};
    return machine;
}

static void place_pes(const struct census *census, struct machines *machines)
{
    struct job *job = &shmemi_job;
    const bool is_alone = setting_or(VAR_TRANSPORT, TRANSPORT_AUTO) == TRANSPORT_UCX;
    const struct machine *mine = NULL;
    int pe = 0;
    job->pes = shmemi_allocate((size_t)job->npes, sizeof *job->pes);
    for (const struct cohort *cohort = census->cohorts;
         cohort < census->cohorts + census->cohort_count; cohort++) {
        struct machine *machine = find_machine(machines, cohort->machine);
        machine->pes += (int)cohort->pes;
        machine->memory = min_size(machine->memory, cohort->memory);
        machine->address_space = min_size(machine->address_space, cohort->address_space);
        if (pe <= job->pe)
            mine = machine;
        for (const int end = pe + (int)cohort->pes; pe < end; pe++)
            job->pes[pe] = (struct pe){is_alone ? pe : machine->number, -1, cohort->program};
    }
    job->nodes = is_alone ? job->npes : machines->count;
    job->machine_pes = mine ? mine->pes : 1;
}

static void find_neighbours(int topic)
{
    struct job *job = &shmemi_job;
    job->first_pes = shmemi_allocate((size_t)job->nodes, sizeof(int));
    job->local_pes = shmemi_allocate((size_t)job->machine_pes, sizeof(int));
    for (int pe = 0, nodes = 0; pe < job->npes; pe++) {
        if (job->pes[pe].node == nodes)
            job->first_pes[nodes++] = pe;
        if (job->pes[pe].node == job->pes[job->pe].node) {
            job->local_pes[job->local_size] = pe;
            job->pes[pe].local_rank = job->local_size++;
        }
    }
    job->local_rank = job->pes[job->pe].local_rank;
    if (job->local_size > 1) {
        job->previous_process = process_of(topic, job->local_rank + job->local_size - 1);
        job->next_process = process_of(topic, job->local_rank + 1);
    }
}

/* A PE maps the memory of its whole node. Under ulimit -v, the heaps get half of what is left and
 * the library's own data an eighth. */
static void choose_sizes(const struct machines *machines, size_t file_size)
{
    size_t portion = SIZE_MAX, mappable = SIZE_MAX;
    for (const struct machine *machine = machines->slots;
         machine < machines->slots + machines->capacity; machine++) {
        if (machine->pes) {
            portion = min_size(portion, machine->memory / (size_t)machine->pes);
            mappable = min_size(mappable, machine->address_space / (size_t)machine->pes);
        }
    }
    size_t heap = shmemi_job.nodes > 1 ? min_size(portion / 2, 2 * GIB) : portion;
    heap = min_size(min_size(heap, mappable / 2), file_size) / MIB * MIB;
    shmemi_job.heap_bytes = setting_or(VAR_SYMMETRIC_SIZE, heap);
    size_t own = min_size(min_size(portion, mappable / 8), file_size) / MIB * MIB;
    shmemi_job.own_bytes = max_size(own, 2 * MIB);
}

static void describe_job(const struct census *census, int greetings)
{
    struct machines machines = {.capacity = 2 * census->cohort_count};
    machines.slots = shmemi_allocate(machines.capacity, sizeof *machines.slots);
    place_pes(census, &machines);
    find_neighbours(greetings);
    choose_sizes(&machines, census->file_size);
    free(machines.slots);
    shmemi_job.descriptor_limit = census->descriptors;
    if (census->first_deterministic != NO_PE)
        shmemi_job.deterministic_pe = census->first_deterministic;
}

static bool conclude(int first_failed, const struct problem *problem)
{
    if (first_failed == NO_PE)
        return true;
    if (first_failed == shmemi_job.pe)
        shmemi_report("%s", problem->text);
    shmemi_launcher_barrier();
    return false;
}

bool shmemi_job_join(int pe, int npes, const struct introduction *introduction,
                     struct problem *problem)
{
    shmemi_job = (struct job){.pe = pe, .npes = npes, .deterministic_pe = -1};
    if (npes > MOST_PES)
        shmemi_problem(problem, "the job has %d PEs: use at most %d", npes, MOST_PES);
    const int greetings = npes > 1 ? greet(introduction->socket_name) : 0;
    struct census *census = shmemi_take_census(pe, npes, introduction->program,
                                               introduction->is_deterministic, problem);
    const int first_failed = census->first_failed;
    if (first_failed == NO_PE)
        describe_job(census, greetings);
    free(census);
    return conclude(first_failed, problem);
}

static void keep_first_failed(struct blob *known, struct blob following)
{
    int *first_failed = known->data;
    *first_failed = min_int(*first_failed, *(const int *)following.data);
}

bool shmemi_job_agree(const struct problem *problem)
{
    struct blob verdict = {shmemi_allocate(1, sizeof(int)), sizeof(int)};
    *(int *)verdict.data = has_problem(problem) ? shmemi_job.pe : NO_PE;
    shmemi_launcher_reduce(shmemi_job.pe, shmemi_job.npes, &verdict, keep_first_failed);
    const int first_failed = *(int *)verdict.data;
    free(verdict.data);
    return conclude(first_failed, problem);
}

void shmemi_job_leave(void)
{
    free(shmemi_job.pes);
    free(shmemi_job.first_pes);
    free(shmemi_job.local_pes);
    shmemi_job = (struct job){0};
}
