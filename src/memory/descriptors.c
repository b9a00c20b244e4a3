/* Descriptors are pushed, never served: a PE sends only to a listener that the kernel vouches for
 * as a PE of this job, so whoever connects to its own socket can gain nothing. */
#include "memory/descriptors.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/wait.h"
#include "job/job.h"

struct greeting {
    int local_rank;
    bool has_segment[SHARED_SEGMENTS];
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
    shmemi_problem(problem, "cannot open a socket (%s): raise ulimit -n", strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool leads_to(int connection, int local_rank)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    pid_t expected = shmemi_job.local_processes[local_rank].pid;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid() && (expected == 0 || peer.pid == expected);
}

static bool leads_to_a_neighbour(int connection)
{
    for (int local_rank = 0; local_rank < shmemi_job.local_size; local_rank++)
        if (leads_to(connection, local_rank))
            return true;
    return false;
}

/* The neighbours would wait for ever, so this cannot be left to the PEs' common verdict. */
static _Noreturn void give_up(const char *action, int error)
{
    shmemi_fail("cannot %s this node's other PEs (%s)%s", action, strerror(error),
                error == EMFILE || error == ETOOMANYREFS ? ": raise ulimit -n" : "");
}

static void send_to(int local_rank, const struct descriptors *mine)
{
    struct sockaddr_un address;
    socklen_t length = address_for(&address, shmemi_job.local_processes[local_rank].socket_name);
    int connection = open_socket();
    if (connection < 0 ||
        TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, length)) != 0)
        give_up("connect to", errno);
    if (!leads_to(connection, local_rank))
        shmemi_fail("PE %d's socket belongs to another user or process: run all PEs as one user",
                    shmemi_job.local_pes[local_rank]);

    struct letter letter;
    prepare(&letter);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&letter.header);
    size_t bytes = 0;
    letter.greeting.local_rank = shmemi_job.local_rank;
    for (int segment = 0; segment < SHARED_SEGMENTS; segment++) {
        letter.greeting.has_segment[segment] = mine->fds[segment] >= 0;
        if (mine->fds[segment] >= 0) {
            memcpy(CMSG_DATA(rights) + bytes, &mine->fds[segment], sizeof(int));
            bytes += sizeof(int);
        }
    }
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(bytes);
    letter.header.msg_controllen = bytes ? CMSG_SPACE(bytes) : 0;
    if (TEMP_FAILURE_RETRY(sendmsg(connection, &letter.header, MSG_NOSIGNAL)) < 0)
        give_up("pass memory to", errno);
    close(connection);
}

static int accept_neighbour(int listener)
{
    for (;;) {
        int connection = (int)TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        if (connection < 0)
            give_up("accept a connection from", errno);
        if (leads_to_a_neighbour(connection))
            return connection;
        close(connection);
    }
}

static int receive_from_any(int listener, struct descriptors *received)
{
    struct letter letter;
    prepare(&letter);
    int connection = accept_neighbour(listener);
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(connection, &letter.header, MSG_CMSG_CLOEXEC));
    if (length != sizeof letter.greeting)
        give_up("receive memory from", length < 0 ? errno : ECONNRESET);
    if (letter.header.msg_flags & MSG_CTRUNC)
        give_up("receive memory from", EMFILE);
    close(connection);
    const unsigned char *next = CMSG_DATA((struct cmsghdr *)letter.control);
    for (int segment = 0; segment < SHARED_SEGMENTS; segment++) {
        received->fds[segment] = -1;
        if (letter.greeting.has_segment[segment]) {
            memcpy(&received->fds[segment], next, sizeof(int));
            next += sizeof(int);
        }
    }
    return letter.greeting.local_rank;
}

/* Sending never blocks, and taking turns keeps few descriptors open or in flight. */
void shmemi_descriptors_exchange(int listener, const struct descriptors *mine,
                                 void (*receive)(int local_rank, const struct descriptors *received,
                                                 struct problem *problem),
                                 struct problem *problem)
{
    for (int turn = 1; turn < shmemi_job.local_size; turn++) {
        struct descriptors received;
        send_to((shmemi_job.local_rank + turn) % shmemi_job.local_size, mine);
        int local_rank = receive_from_any(listener, &received);
        receive(local_rank, &received, problem);
        for (int segment = 0; segment < SHARED_SEGMENTS; segment++)
            if (received.fds[segment] >= 0)
                close(received.fds[segment]);
    }
}
