/* Moving data. */
#include "transport/ucx/state.h"

static void complete(struct net_op *op)
{
    if (op)
        atomic_fetch_sub_explicit(&op->unfinished, 1, memory_order_release);
}

static void on_sent(void *request, ucs_status_t status, void *op)
{
    shmemi_ucx_check(status, "reach", -1);
    ucp_request_free(request);
    complete(op);
}

static void on_received(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                        void *op)
{
    (void)info;
    on_sent(request, status, op);
}

/* Stating the kind of memory saves UCX a look-up. */
ucp_request_param_t shmemi_ucx_parameters(struct net_op *op)
{
    if (op)
        op->unfinished++;
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .cb.send = on_sent,
        .user_data = op,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
}

void shmemi_ucx_track(ucs_status_ptr_t request, struct net_op *op, int pe)
{
    if (UCS_PTR_IS_PTR(request))
        return;
    shmemi_ucx_check(UCS_PTR_STATUS(request), "reach", pe);
    complete(op);
}

bool shmemi_ucx_poll(enum net_plane which)
{
    struct plane *plane = &shmemi_ucx.planes[which];
    if (pthread_mutex_trylock(&plane->lock) != 0)
        return false;
    plane->was_used = true;
    bool is_active = ucp_worker_progress(plane->worker) != 0;
    leave_plane(plane);
    return is_active;
}

void shmemi_ucx_put(struct net_peer *peer, struct place place, const void *source, size_t bytes,
                    struct net_op *op)
{
    ucp_request_param_t parameters = shmemi_ucx_parameters(op);
    struct plane *plane = enter_plane(PLANE_ONE_SIDED);
    shmemi_ucx_track(ucp_put_nbx(peer->endpoints[PLANE_ONE_SIDED], source, bytes,
                                 peer->bases[place.segment] + place.offset,
                                 peer->keys[place.segment], &parameters),
                     op, peer->pe);
    leave_plane(plane);
}

void shmemi_ucx_get(struct net_peer *peer, struct place place, void *dest, size_t bytes,
                    struct net_op *op)
{
    ucp_request_param_t parameters = shmemi_ucx_parameters(op);
    struct plane *plane = enter_plane(PLANE_ONE_SIDED);
    shmemi_ucx_track(ucp_get_nbx(peer->endpoints[PLANE_ONE_SIDED], dest, bytes,
                                 peer->bases[place.segment] + place.offset,
                                 peer->keys[place.segment], &parameters),
                     op, peer->pe);
    leave_plane(plane);
}

void shmemi_ucx_atomic(struct net_peer *peer, struct place place, enum atomic_op operation,
                       size_t size, const void *operand, void *result, struct net_op *op)
{
    static const ucp_atomic_op_t codes[] = {
        [ATOMIC_READ] = UCP_ATOMIC_OP_ADD,
        [ATOMIC_SWAP] = UCP_ATOMIC_OP_SWAP,
        [ATOMIC_COMPARE_SWAP] = UCP_ATOMIC_OP_CSWAP,
        [ATOMIC_ADD] = UCP_ATOMIC_OP_ADD,
        [ATOMIC_AND] = UCP_ATOMIC_OP_AND,
        [ATOMIC_OR] = UCP_ATOMIC_OP_OR,
        [ATOMIC_XOR] = UCP_ATOMIC_OP_XOR,
    };
    static const uint64_t zero;
    ucp_request_param_t parameters = shmemi_ucx_parameters(op);
    parameters.op_attr_mask |=
        UCP_OP_ATTR_FIELD_DATATYPE | (result ? UCP_OP_ATTR_FIELD_REPLY_BUFFER : 0);
    parameters.datatype = ucp_dt_make_contig(size);
    parameters.reply_buffer = result;
    struct plane *plane = enter_plane(PLANE_ONE_SIDED);
    shmemi_ucx_track(ucp_atomic_op_nbx(peer->endpoints[PLANE_ONE_SIDED], codes[operation],
                                       operation == ATOMIC_READ ? &zero : operand, 1,
                                       peer->bases[place.segment] + place.offset,
                                       peer->keys[place.segment], &parameters),
                     op, peer->pe);
    leave_plane(plane);
}

void shmemi_ucx_flush(struct net_op *op)
{
    ucp_request_param_t parameters = shmemi_ucx_parameters(op);
    struct plane *plane = enter_plane(PLANE_ONE_SIDED);
    shmemi_ucx_track(ucp_worker_flush_nbx(plane->worker, &parameters), op, -1);
    leave_plane(plane);
}

void shmemi_ucx_send(struct net_peer *peer, uint64_t tag, const void *data, size_t bytes,
                     struct net_op *op)
{
    ucp_request_param_t parameters = shmemi_ucx_parameters(op);
    struct plane *plane = enter_plane(PLANE_MESSAGES);
    shmemi_ucx_track(
        ucp_tag_send_nbx(shmemi_ucx_message_endpoint(peer), data, bytes, tag, &parameters), op,
        peer->pe);
    leave_plane(plane);
}

void shmemi_ucx_receive(uint64_t tag, void *data, size_t bytes, struct net_op *op)
{
    ucp_request_param_t parameters = shmemi_ucx_parameters(op);
    parameters.cb.recv = on_received;
    struct plane *plane = enter_plane(PLANE_MESSAGES);
    shmemi_ucx_track(ucp_tag_recv_nbx(plane->worker, data, bytes, tag, UINT64_MAX, &parameters), op,
                     -1);
    leave_plane(plane);
}
