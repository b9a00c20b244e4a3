#include "job/job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "build_id.h"
#include "job/launcher.h"
#include "job/machine.h"

/* The travelling form of exact sums has room for the carries of this many. */
enum { MOST_PES = 1 << 19 };

struct job shmemi_job;

/* What each PE tells all others. Every version starts with build and has_failed. */
struct record {
    char build[48];
    bool has_failed;
    struct introduction introduction;
    pid_t pid;
    uint64_t machine, pid_space;
    uint64_t memory, address_space, file_size;
    char settings[];
};

struct machine {
    uint64_t identity, memory, address_space;
    int number, pes;
};

/* What the roll call gathers. machines is a hash table. */
struct roll {
    struct machine *machines, *mine;
    size_t capacity;
    int machine_count, first_failed;
    uint64_t file_size;
};

/* A long double is laid out differently on each processor, so they may not share a job. */
#ifdef __x86_64__
#define BUILD BUILD_ID "-x86_64"
#else
#define BUILD BUILD_ID "-aarch64"
#endif

static int publish_record(const struct introduction *introduction, bool has_failed)
{
    size_t bytes = sizeof(struct record) + shmemi_settings_pack(NULL);
    struct record *record = shmemi_allocate(bytes, 1);
    (void)snprintf(record->build, sizeof record->build, "%s", BUILD);
    record->has_failed = has_failed;
    record->introduction.program = introduction->program;
    record->introduction.socket_name = introduction->socket_name;
    record->introduction.is_deterministic = introduction->is_deterministic;
    record->pid = getpid();
    record->machine = shmemi_machine_identity();
    record->pid_space = shmemi_machine_pid_space();
    record->memory = shmemi_machine_memory();
    record->address_space = shmemi_machine_address_space();
    record->file_size = shmemi_machine_file_size();
    shmemi_settings_pack(record->settings);
    int topic = shmemi_launcher_exchange(record, bytes);
    free(record);
    return topic;
}

static struct machine *find_machine(struct roll *roll, uint64_t identity)
{
    size_t index = identity % roll->capacity;
    while (roll->machines[index].pes && roll->machines[index].identity != identity)
        index = (index + 1) % roll->capacity;
    struct machine *machine = &roll->machines[index];
    if (!machine->pes)
        *machine = (struct machine){identity, UINT64_MAX, UINT64_MAX, roll->machine_count++, 0};
    return machine;
}

static void enrol(struct roll *roll, int pe, const struct record *record, struct problem *problem)
{
    if (record->has_failed && roll->first_failed < 0)
        roll->first_failed = pe;
    if (strcmp(record->build, BUILD) != 0) {
        shmemi_problem(problem,
                       "PE %d runs build %s of the library, but PE %d runs build %s: install one "
                       "build on all nodes",
                       shmemi_job.pe, BUILD, pe, record->build);
        return;
    }
    shmemi_settings_merge(record->settings, pe, problem);
    struct machine *machine = find_machine(roll, record->machine);
    machine->pes++;
    machine->memory = min_size(machine->memory, record->memory);
    machine->address_space = min_size(machine->address_space, record->address_space);
    roll->file_size = min_size(roll->file_size, record->file_size);
    if (pe == shmemi_job.pe)
        roll->mine = machine;
    shmemi_job.pes[pe] = (struct pe){machine->number, -1, record->introduction.program};
    if (record->introduction.is_deterministic && shmemi_job.deterministic_pe < 0)
        shmemi_job.deterministic_pe = pe;
}

static void find_neighbours(const struct roll *roll, int topic, int npes)
{
    struct job *job = &shmemi_job;
    bool is_alone = setting_or(VAR_TRANSPORT, TRANSPORT_AUTO) == TRANSPORT_UCX;
    job->nodes = is_alone ? npes : roll->machine_count;
    job->machine_pes = roll->mine->pes;
    job->local_pes = shmemi_allocate((size_t)job->machine_pes, sizeof(int));
    job->local_processes = shmemi_allocate((size_t)job->machine_pes, sizeof(struct process));
    for (int pe = 0; pe < npes && is_alone; pe++)
        job->pes[pe].node = pe;
    uint64_t pid_space = shmemi_machine_pid_space();
    for (int pe = 0; pe < npes; pe++) {
        if (job->pes[pe].node != job->pes[job->pe].node)
            continue;
        struct record *record = shmemi_launcher_read(topic, pe);
        job->local_processes[job->local_size] = (struct process){
            record->introduction.socket_name, record->pid_space == pid_space ? record->pid : 0};
        free(record);
        job->local_pes[job->local_size] = pe;
        job->pes[pe].local_rank = job->local_size++;
    }
    job->local_rank = job->pes[job->pe].local_rank;
}

/* A PE maps the memory of its whole node. Under ulimit -v, the heaps get half of what is left and
 * the library's own data an eighth. */
static void choose_sizes(const struct roll *roll)
{
    size_t portion = SIZE_MAX, mappable = SIZE_MAX;
    for (const struct machine *machine = roll->machines; machine < roll->machines + roll->capacity;
         machine++) {
        if (machine->pes) {
            portion = min_size(portion, machine->memory / (size_t)machine->pes);
            mappable = min_size(mappable, machine->address_space / (size_t)machine->pes);
        }
    }
    size_t heap = shmemi_job.nodes > 1 ? min_size(portion / 2, 2 * GIB) : portion;
    heap = min_size(min_size(heap, mappable / 2), roll->file_size) / MIB * MIB;
    shmemi_job.heap_bytes = setting_or(VAR_SYMMETRIC_SIZE, heap);
    size_t own = min_size(min_size(portion, mappable / 8), roll->file_size) / MIB * MIB;
    shmemi_job.own_bytes = max_size(own, 2 * MIB);
}

static bool conclude(int first_failed, const struct problem *problem)
{
    if (first_failed < 0)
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
    shmemi_job.pes = shmemi_allocate((size_t)npes, sizeof(struct pe));
    if (npes > MOST_PES)
        shmemi_problem(problem, "the job has %d PEs: use at most %d", npes, MOST_PES);
    int topic = publish_record(introduction, has_problem(problem));

    struct roll roll = {.capacity = 2 * (size_t)npes, .first_failed = -1, .file_size = UINT64_MAX};
    roll.machines = shmemi_allocate(roll.capacity, sizeof(struct machine));
    for (int other = 0; other < npes; other++) {
        struct record *record = shmemi_launcher_read(topic, other);
        enrol(&roll, other, record, problem);
        free(record);
    }
    /* Every PE sees a contradiction between two others. */
    if (roll.first_failed < 0 && has_problem(problem))
        roll.first_failed = 0;
    if (roll.first_failed < 0 && roll.mine) {
        find_neighbours(&roll, topic, npes);
        choose_sizes(&roll);
    }
    free(roll.machines);
    return conclude(roll.first_failed, problem);
}

bool shmemi_job_agree(const struct problem *problem)
{
    bool has_failed = has_problem(problem);
    int topic = shmemi_launcher_exchange(&has_failed, sizeof has_failed);
    int first_failed = -1;
    for (int pe = 0; pe < shmemi_job.npes && first_failed < 0; pe++) {
        bool *other_has_failed = shmemi_launcher_read(topic, pe);
        first_failed = *other_has_failed ? pe : -1;
        free(other_has_failed);
    }
    return conclude(first_failed, problem);
}

void shmemi_job_leave(void)
{
    free(shmemi_job.pes);
    free(shmemi_job.local_pes);
    free(shmemi_job.local_processes);
    shmemi_job = (struct job){0};
}
