#include "exchange/p2p.h"

#include "job/job.h"

#define QUESTION_INTERVAL SECOND

_Static_assert((int)MOST_MESSAGES <= MOST_NAMED_PES, "check_late_peers can list every peer");

/* Two of the messages that one PE has outstanding have one tag with a chance of 2^-64. */
static uint64_t tag_of(const struct messages *messages, int sender)
{
    const struct call_log *log = messages->log;
    uint64_t tag = hash_word(hash_word(log->team_id, log->history.calls), log->current.call);
    return hash_word(tag, (uint64_t)log->current.argument << 32 | (uint64_t)sender << 4 |
                              (uint64_t)messages->flow);
}

static struct net_op *add_message(struct messages *messages, int pe)
{
    struct message *message = &messages->pending[messages->count++];
    atomic_init(&message->op.unfinished, 0);
    message->pe = pe;
    return &message->op;
}

void shmemi_p2p_send(struct messages *messages, int pe, const void *data, size_t bytes)
{
    shmemi_net->send(shmemi_net_peer(pe), tag_of(messages, shmemi_job.pe), data, bytes,
                     add_message(messages, pe));
}

void shmemi_p2p_receive(struct messages *messages, int pe, void *data, size_t bytes)
{
    shmemi_net->receive(tag_of(messages, pe), data, bytes, add_message(messages, pe));
}

bool shmemi_p2p_test(struct messages *messages)
{
    while (messages->finished < messages->count &&
           is_done(&messages->pending[messages->finished].op))
        messages->finished++;
    if (messages->finished < messages->count)
        return false;
    messages->count = messages->finished = 0;
    return true;
}

static void judge_answer(const struct call_log *log, struct p2p_waiter *waiter)
{
    /* A PE that has destroyed the team may have sent its part first, which gets time to arrive. */
    enum { MOST_DOUBTS = 3 };
    const struct team_status *status = &waiter->answer;
    const uint64_t my_calls = log->history.calls, their_calls = status->history.calls;
    struct signature theirs = status->history.signatures[my_calls % REMEMBERED_CALLS];
    if (their_calls - my_calls < REMEMBERED_CALLS && !same_signature(theirs, log->current))
        shmemi_fail_mismatch(log->team_name, log->current, waiter->asked_pe, theirs);
    if (status->is_finalizing && kind_of(log->current) != CALL_FINALIZE && their_calls < my_calls &&
        (status->knows_team || ++waiter->doubts >= MOST_DOUBTS))
        shmemi_fail_absence(log->team_name, log->current, waiter->asked_pe, GONE_TO_FINALIZE);
}

static void check_late_peers(const struct messages *messages, struct p2p_waiter *waiter)
{
    const struct call_log *log = messages->log;
    struct late_pes late = {0};
    for (const struct message *message = messages->pending;
         message < messages->pending + messages->count; message++) {
        bool is_listed = late.count && late.pes[late.count - 1] == message->pe;
        if (!is_done(&message->op) && !is_listed)
            shmemi_late_pes_add(&late, message->pe);
    }
    shmemi_stall_warn(&waiter->stall, log->team_name, &late);

    if (waiter->is_asking && is_done(&waiter->question)) {
        waiter->is_asking = false;
        judge_answer(log, waiter);
    }
    /* A PE that is through finalisation can no longer be asked. */
    if (waiter->is_asking || !late.count || kind_of(log->current) == CALL_FINALIZE ||
        waiter->stall.waited < waiter->asked_at + QUESTION_INTERVAL)
        return;
    waiter->is_asking = true;
    waiter->asked_at = waiter->stall.waited;
    waiter->asked_pe = late.pes[0];
    struct net_question question = {ASK_TEAM_STATUS, sizeof waiter->answer, log->team_id};
    shmemi_net->ask(shmemi_net_peer(waiter->asked_pe), &question, &log->history.calls,
                    sizeof log->history.calls, &waiter->answer, &waiter->question);
}

void shmemi_p2p_pause(const struct messages *messages, struct p2p_waiter *waiter)
{
    shmemi_net_pause(WORKER_MESSAGES, &waiter->waiter);
    if (waiter->waiter.waited == 0) { /* something has moved */
        waiter->stall.waited = waiter->asked_at = 0;
        waiter->doubts = 0;
    } else if (stall_check_is_due(&waiter->stall, &waiter->waiter)) {
        check_late_peers(messages, waiter);
    }
}

void shmemi_p2p_end_wait(struct p2p_waiter *waiter)
{
    if (waiter->is_asking)
        shmemi_net_wait(WORKER_ONE_SIDED, &waiter->question);
}

void shmemi_p2p_wait(struct messages *messages)
{
    struct p2p_waiter waiter = {0};
    while (!shmemi_p2p_test(messages))
        shmemi_p2p_pause(messages, &waiter);
    shmemi_p2p_end_wait(&waiter);
}
