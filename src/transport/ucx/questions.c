/* Questions and answers. Any polling thread may receive a question, but only the progress thread
 * answers, outside UCX, because an answer may take locks or use the GPU. */
#include <stdlib.h>
#include <string.h>

#include "transport/ucx/active_messages.h"

/* Both directions. The pointers are the asker's, and only the asker follows them. */
struct letter {
    struct net_question question;
    void *answer;
    struct net_op *op;
    char payload[];
};

struct unanswered {
    STAILQ_ENTRY(unanswered) link;
    ucp_ep_h asker;
    size_t payload_bytes;
    struct letter *letter;
};

/* Guarded by the one-sided worker's lock. The count is written under it too, and is sequentially
 * consistent, so that the progress thread can look without the lock. */
static STAILQ_HEAD(, unanswered) inbox = STAILQ_HEAD_INITIALIZER(inbox);
static atomic_int inbox_count;

void shmemi_ucx_ask(struct net_peer *peer, const struct net_question *question, const void *payload,
                    size_t bytes, void *answer, struct net_op *op)
{
    struct letter *letter = shmemi_ucx_allocate(sizeof *letter + bytes);
    *letter = (struct letter){*question, answer, op};
    begin_op(op);
    if (bytes)
        memcpy(letter->payload, payload, bytes);
    struct worker *worker = enter_worker(WORKER_ONE_SIDED);
    shmemi_ucx_post_and_free(peer->endpoints[WORKER_ONE_SIDED], MESSAGE_QUESTION, letter,
                             sizeof *letter + bytes, peer->pe);
    leave_worker(worker);
}

void shmemi_ucx_on_question(const char *data, size_t bytes, ucp_ep_h sender)
{
    struct unanswered *entry = shmemi_ucx_allocate(sizeof *entry + bytes);
    entry->asker = sender;
    entry->payload_bytes = bytes - sizeof(struct letter);
    entry->letter = memcpy(entry + 1, data, bytes);
    STAILQ_INSERT_TAIL(&inbox, entry, link);
    inbox_count++;
    wake_progress_thread();
}

static struct unanswered *take_question(void)
{
    if (!inbox_count)
        return NULL;
    struct worker *worker = enter_worker(WORKER_ONE_SIDED);
    struct unanswered *entry = STAILQ_FIRST(&inbox);
    STAILQ_REMOVE_HEAD(&inbox, link);
    inbox_count--;
    leave_worker(worker);
    return entry;
}

bool shmemi_ucx_answer_one(void)
{
    struct unanswered *entry = take_question();
    if (!entry)
        return false;
    const struct letter *asked = entry->letter;
    size_t bytes = sizeof(struct letter) + asked->question.answer_bytes;
    struct letter *reply = shmemi_ucx_allocate(bytes);
    *reply = *asked;
    shmemi_ucx.setup.answer(&asked->question, asked->payload, entry->payload_bytes, reply->payload);
    struct worker *worker = enter_worker(WORKER_ONE_SIDED);
    shmemi_ucx_post_and_free(entry->asker, MESSAGE_ANSWER, reply, bytes, -1);
    leave_worker(worker);
    free(entry);
    return true;
}

void shmemi_ucx_on_answer(const char *data, size_t bytes, ucp_ep_h sender)
{
    (void)sender;
    struct letter letter;
    memcpy(&letter, data, sizeof letter);
    if (bytes > sizeof letter)
        memcpy(letter.answer, data + sizeof letter, bytes - sizeof letter);
    finish_op(letter.op);
}

void shmemi_ucx_forget_questions(void)
{
    while (inbox_count)
        free(take_question());
}
