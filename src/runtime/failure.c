/* A PE claims its node's flag, and then that of PE 0's node. */
#include "runtime/failure.h"

#include "base/thread.h"
#include "memory/own.h"
#include "runtime/state.h"
#include "transport/net.h"
#include "transport/watchdog.h"

/* The network may be what has failed, and a second message is better than none. */
enum { ANSWER_SECONDS = 2 };

static bool was_granted; /* read once the thread that asks has been joined */

static bool claim_node(void)
{
    return !atomic_exchange(&own_header(0)->has_failed, 1);
}

static void answer_claim(const struct net_question *question, const void *payload, size_t bytes,
                         void *answer)
{
    (void)question, (void)payload, (void)bytes;
    *(bool *)answer = claim_node();
}

static void *claim_job(void *unused)
{
    shmemi_net_ask(0, (struct net_question){ASK_TO_REPORT, sizeof was_granted, 0}, NULL, 0,
                   &was_granted);
    return unused;
}

/* A forked child speaks for itself, and must not silence the job. Asking across a cut could block
 * the network module, which has yet to spread that news. */
static bool is_first_to_fail(void)
{
    if (!is_pe_process())
        return true;
    return claim_node() && (shmemi_job.pes[0].local_rank >= 0 || shmemi_watchdog_has_lost_a_pe() ||
                            !finishes_within(ANSWER_SECONDS, claim_job) || was_granted);
}

static bool always(void)
{
    return true;
}

void shmemi_failure_prepare(void)
{
    shmemi_arbitrate_failures(NULL);
    shmemi_net_answer_with(ASK_TO_REPORT, answer_claim);
}

void shmemi_failure_arbitrate(void)
{
    shmemi_arbitrate_failures(is_first_to_fail);
}

void shmemi_failure_stop_arbitrating(void)
{
    shmemi_arbitrate_failures(always);
}
