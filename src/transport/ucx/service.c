/* Batches, at their target. Each origin's are executed in the order of their numbers, and each
 * record after the one before it, which is all that a fence between two records needs. */
#include <stdlib.h>
#include <string.h>

#include "base/copy.h"
#include "transport/ucx/one_sided.h"

/* One that has overtaken another. The origin's limit on its backlog bounds these. */
struct early_batch {
    struct early_batch *next;
    uint64_t number;
    size_t bytes;
    char data[];
};

struct origin {
    ucp_ep_h endpoint;
    struct receipt executed;
    uint64_t acknowledged;
    struct early_batch *early; /* by number */
    SLIST_ENTRY(origin) link;
    bool is_owed_receipt;
};

static struct origin **origins; /* by PE */
static SLIST_HEAD(, origin) owed;

void shmemi_ucx_service_start(void)
{
    origins = shmemi_ucx_allocate((size_t)shmemi_ucx.setup.npes * sizeof *origins);
}

void shmemi_ucx_service_stop(void)
{
    for (int pe = 0; origins && pe < shmemi_ucx.setup.npes; pe++)
        free(origins[pe]);
    free(origins);
    origins = NULL;
}

static bool is_word(const char *address, size_t bytes)
{
    return (bytes == 2 || bytes == 4 || bytes == 8) && (uintptr_t)address % bytes == 0;
}

/* A word may be a flag, which the program watches and clears: it gets one store, with release. The
 * processors are little-endian, so a short word is the start of a long one. */
static void store(char *address, const char *data, size_t bytes)
{
    if (!is_word(address, bytes)) {
        order_stores();
        memcpy(address, data, bytes);
        return;
    }
    uint64_t word = 0;
    copy_bytes(&word, data, bytes);
    if (bytes == 8)
        __atomic_store_n((uint64_t *)address, word, __ATOMIC_RELEASE);
    else if (bytes == 4)
        __atomic_store_n((uint32_t *)address, (uint32_t)word, __ATOMIC_RELEASE);
    else
        __atomic_store_n((uint16_t *)address, (uint16_t)word, __ATOMIC_RELEASE);
}

static void execute_records(const char *next, const char *end, char *results)
{
    while (next < end) {
        struct record record;
        memcpy(&record, next, sizeof record);
        next += sizeof record;
        char *address = own_address((struct place){record.segment, record.offset});
        if (record.action == NET_PUT) {
            store(address, next, record.bytes);
            next += record.bytes;
        } else if (record.action == NET_GET) {
            copy_bytes(results, address, record.bytes);
            order_loads();
        } else {
            uint64_t operands[2];
            memcpy(operands, next, sizeof operands);
            next += sizeof operands;
            uint64_t old =
                local_atomic(address, record.operation, record.bytes, operands[0], operands[1]);
            if (record.fetches)
                copy_bytes(results, &old, record.bytes);
        }
        if (record.fetches)
            results += record.bytes;
    }
}

/* The message has room for the receipt at its start. */
static void acknowledge(struct origin *origin, char *message, size_t result_bytes)
{
    order_all_accesses(); /* the origin will tell others that its stores can be seen */
    origin->acknowledged = origin->executed.number;
    memcpy(message, &origin->executed, sizeof origin->executed);
    shmemi_ucx_post_and_free(origin->endpoint, MESSAGE_RECEIPT, message,
                             sizeof origin->executed + result_bytes, -1);
}

/* Results go back at once. A bare receipt waits for the end of this poll, which may bring more. */
static void execute(struct origin *origin, const char *data, size_t bytes)
{
    struct batch_header header;
    memcpy(&header, data, sizeof header);
    origin->executed = (struct receipt){header.target, header.number};
    if (header.result_bytes) {
        char *message = shmemi_ucx_reallocate(NULL, sizeof(struct receipt) + header.result_bytes);
        execute_records(data + sizeof header, data + bytes, message + sizeof(struct receipt));
        acknowledge(origin, message, header.result_bytes);
        return;
    }
    execute_records(data + sizeof header, data + bytes, NULL);
    if (!origin->is_owed_receipt)
        SLIST_INSERT_HEAD(&owed, origin, link);
    origin->is_owed_receipt = true;
}

static void keep_for_later(struct origin *origin, uint64_t number, const char *data, size_t bytes)
{
    struct early_batch **place = &origin->early;
    while (*place && (*place)->number < number)
        place = &(*place)->next;
    struct early_batch *early = shmemi_ucx_reallocate(NULL, sizeof *early + bytes);
    *early = (struct early_batch){*place, number, bytes};
    memcpy(early->data, data, bytes);
    *place = early;
}

void shmemi_ucx_on_batch(const char *data, size_t bytes, ucp_ep_h sender)
{
    struct batch_header header;
    memcpy(&header, data, sizeof header);
    if (UNLIKELY(!origins[header.origin]))
        origins[header.origin] = shmemi_ucx_allocate(sizeof(struct origin));
    struct origin *origin = origins[header.origin];
    if (sender)
        origin->endpoint = sender;
    if (UNLIKELY(header.number != origin->executed.number + 1)) {
        keep_for_later(origin, header.number, data, bytes);
        return;
    }
    execute(origin, data, bytes);
    while (origin->early && origin->early->number == origin->executed.number + 1) {
        struct early_batch *early = origin->early;
        origin->early = early->next;
        execute(origin, early->data, early->bytes);
        free(early);
    }
}

bool shmemi_ucx_send_receipts(void)
{
    bool has_any = !SLIST_EMPTY(&owed);
    for (struct origin *origin; (origin = SLIST_FIRST(&owed));) {
        SLIST_REMOVE_HEAD(&owed, link);
        origin->is_owed_receipt = false;
        if (origin->acknowledged < origin->executed.number)
            acknowledge(origin, shmemi_ucx_reallocate(NULL, sizeof(struct receipt)), 0);
    }
    return has_any;
}
