/* Each PE's descriptors travel once round a ring of the node's PEs. They are pushed, never served:
 * a PE sends only to a listener that the kernel vouches for as the next PE, so whoever connects to
 * its own socket can gain nothing. */
#include "memory/descriptors.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/wait.h"
#include "job/job.h"
#include "job/machine.h"
#include "job/timeout.h"

struct greeting {
    int local_rank; /* of the PE whose segments these are */
    bool has_segment[HOST_SEGMENTS];
};

/* A greeting and the descriptors that go with it. */
struct letter {
    struct msghdr header;
    struct iovec body;
    struct greeting greeting;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct descriptors))];
};

static void prepare(struct letter *letter)
{
    memset(letter, 0, sizeof *letter);
    letter->body = (struct iovec){&letter->greeting, sizeof letter->greeting};
    letter->header.msg_iov = &letter->body;
    letter->header.msg_iovlen = 1;
    letter->header.msg_control = letter->control;
    letter->header.msg_controllen = sizeof letter->control;
}

/* An abstract name, which vanishes with its process. */
static socklen_t address_for(struct sockaddr_un *address, uint64_t name)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                          "reproshmem-%016" PRIx64, name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
}

/* Over TCP, a PE has several sockets for each that it talks to. Going straight to the hard limit
 * would slow children that close every possible descriptor. */
void shmemi_descriptors_raise_limit(int npes)
{
    enum { FOR_THE_PROGRAM = 1024, FOR_EACH_PE = 16 };
    struct rlimit limit;
    if (npes == 1 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    const size_t wanted = FOR_THE_PROGRAM + FOR_EACH_PE * (size_t)npes;
    limit.rlim_cur = max_size(limit.rlim_cur, min_size(wanted, limit.rlim_max));
    (void)setrlimit(RLIMIT_NOFILE, &limit);
}

int shmemi_descriptors_listen(uint64_t *name, struct problem *problem)
{
    if (getrandom(name, sizeof *name, GRND_NONBLOCK) != sizeof *name)
        *name = hash_word(monotonic_now(), (uint64_t)getpid());
    struct sockaddr_un address;
    socklen_t length = address_for(&address, *name);
    int listener = open_socket();
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, length) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    shmemi_problem(problem, "cannot open a socket (%s)%s", strerror(errno),
                   shmemi_machine_remedy(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool leads_to(int connection, const struct process *process)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid() && (process->pid == 0 || peer.pid == process->pid);
}

/* The neighbours would wait for ever, so this cannot be left to the PEs' common verdict. */
static _Noreturn void give_up(const char *action, int error)
{
    /* The launcher knows how a neighbour has died, and says so as it ends the job. */
    if (error == ECONNRESET || error == ECONNREFUSED || error == EPIPE)
        sleep_for(5 * SECOND);
    shmemi_fail("cannot %s this node's other PEs (%s)%s", action, strerror(error),
                shmemi_machine_remedy(error));
}

static int connect_to_next(void)
{
    const struct job *job = &shmemi_job;
    struct sockaddr_un address;
    socklen_t length = address_for(&address, job->next_process.socket_name);
    int connection = open_socket();
    if (connection < 0 ||
        TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, length)) != 0)
        give_up("connect to", errno);
    if (!leads_to(connection, &job->next_process))
        shmemi_fail("PE %d's socket belongs to another user or process: run all PEs as one user",
                    job->local_pes[(job->local_rank + 1) % job->local_size]);
    return connection;
}

static int accept_previous(int listener)
{
    for (;;) {
        int connection = (int)TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        if (connection < 0)
            give_up("accept a connection from", errno);
        if (leads_to(connection, &shmemi_job.previous_process))
            return connection;
        close(connection);
    }
}

static void send_set(int connection, int local_rank, const struct descriptors *set)
{
    struct letter letter;
    prepare(&letter);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&letter.header);
    size_t bytes = 0;
    letter.greeting.local_rank = local_rank;
    for (int segment = 0; segment < HOST_SEGMENTS; segment++) {
        letter.greeting.has_segment[segment] = set->fds[segment] >= 0;
        if (set->fds[segment] >= 0) {
            memcpy(CMSG_DATA(rights) + bytes, &set->fds[segment], sizeof(int));
            bytes += sizeof(int);
        }
    }
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(bytes);
    letter.header.msg_controllen = bytes ? CMSG_SPACE(bytes) : 0;
    /* The user's other jobs count against the limit too, but only while they start. */
    for (uint64_t waited = 0;
         TEMP_FAILURE_RETRY(sendmsg(connection, &letter.header, MSG_NOSIGNAL)) < 0;
         waited += MILLISECOND) {
        if (errno != ETOOMANYREFS || waited >= connect_timeout())
            give_up("pass memory to", errno);
        sleep_for(MILLISECOND);
    }
}

/* Returns whose they are. */
static int receive_set(int connection, struct descriptors *set)
{
    struct letter letter;
    prepare(&letter);
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(connection, &letter.header, MSG_CMSG_CLOEXEC));
    if (length != sizeof letter.greeting)
        give_up("receive memory from", length < 0 ? errno : ECONNRESET);
    if (letter.header.msg_flags & MSG_CTRUNC)
        give_up("receive memory from", EMFILE);
    const unsigned char *next = CMSG_DATA((struct cmsghdr *)letter.control);
    for (int segment = 0; segment < HOST_SEGMENTS; segment++) {
        set->fds[segment] = -1;
        if (letter.greeting.has_segment[segment]) {
            memcpy(&set->fds[segment], next, sizeof(int));
            next += sizeof(int);
        }
    }
    return letter.greeting.local_rank;
}

/* Linux holds all descriptors that an ordinary user has in flight against the sender's ulimit -n.
 * So only as many sets start at once as take half of that. Each other PE starts its own when the
 * next PE's ends its journey, which is there. */
static bool starts_at_once(void)
{
    const size_t most_sets = max_size(shmemi_job.descriptor_limit / 2 / HOST_SEGMENTS, 1);
    const size_t spacing = ((size_t)shmemi_job.local_size - 1) / most_sets + 1;
    return (size_t)shmemi_job.local_rank % spacing == 0;
}

void shmemi_descriptors_exchange(int listener, const struct descriptors *mine,
                                 void (*receive)(int local_rank, const struct descriptors *received,
                                                 struct problem *problem),
                                 struct problem *problem)
{
    const int me = shmemi_job.local_rank, size = shmemi_job.local_size;
    if (size == 1)
        return;
    const int to_next = connect_to_next(), from_previous = accept_previous(listener);
    if (starts_at_once())
        send_set(to_next, me, mine);
    for (int turn = 1; turn < size; turn++) {
        struct descriptors received;
        const int owner = receive_set(from_previous, &received);
        if (owner != (me + 1) % size)
            send_set(to_next, owner, &received);
        else if (!starts_at_once())
            send_set(to_next, me, mine);
        receive(owner, &received, problem);
        for (int segment = 0; segment < HOST_SEGMENTS; segment++)
            if (received.fds[segment] >= 0)
                close(received.fds[segment]);
    }
    close(to_next);
    close(from_previous);
}
