#include "team/link.h"

#include <string.h>

#include "job/job.h"
#include "memory/own.h"

#define QUESTION_INTERVAL SECOND

/* Two of the messages that one PE has outstanding share a tag with a chance of 2^-64. */
static uint64_t tag_of(const struct batch *batch, int sender)
{
    const struct team *team = batch->team;
    uint64_t tag = hash_word(hash_word(team->id, team->calls), team->signature.call);
    return hash_word(tag, (uint64_t)team->signature.argument << 32 | (uint64_t)sender << 4 |
                              (uint64_t)batch->lane);
}

static struct transfer *add_transfer(struct batch *batch, int rank)
{
    struct transfer *transfer = &batch->transfers[batch->count++];
    atomic_init(&transfer->op.unfinished, 0);
    transfer->pe = pe_at(&batch->team->members, rank);
    return transfer;
}

void shmemi_link_send(struct batch *batch, int rank, const void *data, size_t bytes)
{
    struct transfer *transfer = add_transfer(batch, rank);
    shmemi_net->send(shmemi_net_peer(transfer->pe), tag_of(batch, batch->team->me), data, bytes,
                     &transfer->op);
}

void shmemi_link_receive(struct batch *batch, int rank, void *data, size_t bytes)
{
    shmemi_net->receive(tag_of(batch, rank), data, bytes, &add_transfer(batch, rank)->op);
}

bool shmemi_link_test(struct batch *batch)
{
    while (batch->finished < batch->count && is_done(&batch->transfers[batch->finished].op))
        batch->finished++;
    if (batch->finished < batch->count)
        return false;
    batch->count = batch->finished = 0;
    return true;
}

static void copy_history(struct team *team, void *answer)
{
    struct team_status *status = answer;
    pthread_mutex_lock(&team->history_lock);
    status->knows_team = true;
    status->calls = team->calls;
    memcpy(status->history, team->history, sizeof status->history);
    pthread_mutex_unlock(&team->history_lock);
}

static void answer_status(const struct net_question *question, const void *payload, size_t bytes,
                          void *answer)
{
    (void)payload, (void)bytes;
    struct team_status *status = answer;
    status->is_finalizing = atomic_load_explicit(&own_header(shmemi_job.local_rank)->is_finalizing,
                                                 memory_order_acquire);
    shmemi_team_visit(question->subject, copy_history, status);
}

void shmemi_link_start(void)
{
    shmemi_net_answer_with(ASK_TEAM_STATUS, answer_status);
}

static void judge_answer(const struct team *team, struct link_waiter *waiter)
{
    /* A PE that has destroyed the team may have sent its part first, so that gets time to arrive.
     */
    enum { MOST_DOUBTS = 3 };
    const struct team_status *status = &waiter->answer;
    struct signature theirs = status->history[team->calls % REMEMBERED_CALLS];
    if (status->calls - team->calls < REMEMBERED_CALLS && !same_signature(theirs, team->signature))
        shmemi_fail_mismatch(team->name, team->signature, waiter->asked_pe, theirs);
    if (status->is_finalizing && status->calls < team->calls &&
        (status->knows_team || ++waiter->doubts >= MOST_DOUBTS))
        shmemi_fail_absence(team->name, team->signature, waiter->asked_pe, GONE_TO_FINALIZE);
}

static void keep_vigil(const struct batch *batch, struct link_waiter *waiter)
{
    const struct team *team = batch->team;
    struct absentees absentees = {0};
    for (const struct transfer *transfer = batch->transfers;
         transfer < batch->transfers + batch->count; transfer++) {
        bool is_listed = absentees.count && absentees.pes[absentees.count - 1] == transfer->pe;
        if (!is_done(&transfer->op) && !is_listed)
            shmemi_absentees_add(&absentees, transfer->pe);
    }
    shmemi_vigil_warn(&waiter->vigil, team->name, &absentees);

    if (waiter->is_asking && is_done(&waiter->question)) {
        waiter->is_asking = false;
        judge_answer(team, waiter);
    }
    /* A PE that is through finalisation can no longer be asked. */
    if (waiter->is_asking || !absentees.count || kind_of(team->signature) == CALL_FINALIZE ||
        waiter->vigil.waited < waiter->asked_at + QUESTION_INTERVAL)
        return;
    waiter->is_asking = true;
    waiter->asked_at = waiter->vigil.waited;
    waiter->asked_pe = absentees.pes[0];
    struct net_question question = {ASK_TEAM_STATUS, sizeof waiter->answer, team->id};
    shmemi_net->ask(shmemi_net_peer(waiter->asked_pe), &question, NULL, 0, &waiter->answer,
                    &waiter->question);
}

void shmemi_link_pause(const struct batch *batch, struct link_waiter *waiter)
{
    shmemi_net_pause(WORKER_MESSAGES, &waiter->waiter);
    if (waiter->waiter.waited == 0) { /* something has moved */
        waiter->vigil.waited = waiter->asked_at = 0;
        waiter->doubts = 0;
    } else if (vigil_is_due(&waiter->vigil, &waiter->waiter)) {
        keep_vigil(batch, waiter);
    }
}

void shmemi_link_settle(struct link_waiter *waiter)
{
    if (waiter->is_asking)
        shmemi_net_wait(WORKER_ONE_SIDED, &waiter->question);
}

void shmemi_link_wait(struct batch *batch)
{
    struct link_waiter waiter = {0};
    while (!shmemi_link_test(batch))
        shmemi_link_pause(batch, &waiter);
    shmemi_link_settle(&waiter);
}
