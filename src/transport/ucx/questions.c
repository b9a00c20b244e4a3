/* Questions and answers, as active messages. Any polling thread may receive a question, but only
 * the progress thread answers, outside UCX, because an answer may take locks or use the GPU. */
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "transport/ucx/state.h"

enum { QUESTION_ID, ANSWER_ID };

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

/* Guarded by the one-sided plane's lock. */
static STAILQ_HEAD(, unanswered) inbox = STAILQ_HEAD_INITIALIZER(inbox);

static void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) {
        shmemi_ucx.setup.fail("no memory for a message: free some, or raise ulimit -v");
        abort();
    }
    return memory;
}

static void on_posted(void *request, ucs_status_t status, void *letter)
{
    shmemi_ucx_check(status, "reach", -1);
    ucp_request_free(request);
    free(letter);
}

/* Frees the letter once it has gone. */
static void post(ucp_ep_h endpoint, unsigned id, struct letter *letter, size_t payload_bytes,
                 int pe)
{
    ucp_request_param_t parameters = shmemi_ucx_parameters(NULL);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_AM_SEND_FLAG_EAGER | (id == QUESTION_ID ? UCP_AM_SEND_FLAG_REPLY : 0);
    parameters.cb.send = on_posted;
    parameters.user_data = letter;
    struct plane *plane = enter_plane(PLANE_ONE_SIDED);
    ucs_status_ptr_t request =
        ucp_am_send_nbx(endpoint, id, NULL, 0, letter, sizeof *letter + payload_bytes, &parameters);
    shmemi_ucx_track(request, NULL, pe);
    leave_plane(plane);
    if (!UCS_PTR_IS_PTR(request))
        free(letter);
}

void shmemi_ucx_ask(struct net_peer *peer, const struct net_question *question, const void *payload,
                    size_t bytes, void *answer, struct net_op *op)
{
    struct letter *letter = allocate(sizeof *letter + bytes);
    *letter = (struct letter){*question, answer, op};
    op->unfinished++;
    if (bytes)
        memcpy(letter->payload, payload, bytes);
    post(peer->endpoints[PLANE_ONE_SIDED], QUESTION_ID, letter, bytes, peer->pe);
} // NOLINT(clang-analyzer-unix.Malloc): on_posted frees the letter

static ucs_status_t on_question(void *unused, const void *header, size_t header_bytes, void *data,
                                size_t bytes, const ucp_am_recv_param_t *parameters)
{
    (void)unused, (void)header, (void)header_bytes;
    struct unanswered *entry = allocate(sizeof *entry + bytes);
    entry->asker = parameters->reply_ep;
    entry->payload_bytes = bytes - sizeof(struct letter);
    entry->letter = memcpy(entry + 1, data, bytes);
    STAILQ_INSERT_TAIL(&inbox, entry, link);
    shmemi_ucx_progress_wake();
    return UCS_OK;
}

bool shmemi_ucx_answer_one(void)
{
    struct plane *plane = enter_plane(PLANE_ONE_SIDED);
    struct unanswered *entry = STAILQ_FIRST(&inbox);
    if (entry)
        STAILQ_REMOVE_HEAD(&inbox, link);
    leave_plane(plane);
    if (!entry)
        return false;
    const struct letter *asked = entry->letter;
    struct letter *reply = allocate(sizeof *reply + asked->question.answer_bytes);
    *reply = *asked;
    shmemi_ucx.setup.answer(&asked->question, asked->payload, entry->payload_bytes, reply->payload);
    post(entry->asker, ANSWER_ID, reply, asked->question.answer_bytes, -1);
    free(entry);
    return true;
}

static ucs_status_t on_answer(void *unused, const void *header, size_t header_bytes, void *data,
                              size_t bytes, const ucp_am_recv_param_t *parameters)
{
    (void)unused, (void)header, (void)header_bytes, (void)parameters;
    struct letter letter;
    memcpy(&letter, data, sizeof letter); /* UCX promises no alignment */
    if (bytes > sizeof letter)
        memcpy(letter.answer, (char *)data + sizeof letter, bytes - sizeof letter);
    shmemi_ucx_track(NULL, letter.op, -1);
    return UCS_OK;
}

static ucs_status_t set_handler(unsigned id, ucp_am_recv_callback_t callback)
{
    ucp_am_handler_param_t parameters = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                      UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
        .id = id,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = callback,
    };
    return ucp_worker_set_am_recv_handler(shmemi_ucx.planes[PLANE_ONE_SIDED].worker, &parameters);
}

ucs_status_t shmemi_ucx_accept_questions(void)
{
    ucs_status_t status = set_handler(QUESTION_ID, on_question);
    return status == UCS_OK ? set_handler(ANSWER_ID, on_answer) : status;
}
