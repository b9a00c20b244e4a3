/* When the library opens its socket, a child of this PE becomes another user and connects to it,
 * ahead of the real neighbours. It must be turned away with nothing. Needs root. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/testing.h"

enum { NOBODY = 65534 };
enum outcome { TURNED_AWAY, COULD_NOT_TRY, GOT_AN_ANSWER };

static pid_t stranger;

/* Raw system calls: this is a copy of one thread of a process that has several. */
static enum outcome knock(const struct sockaddr_un *address, socklen_t length, int report)
{
    int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (syscall(SYS_setuid, NOBODY) != 0 ||
        connect(connection, (const struct sockaddr *)address, length) != 0 ||
        write(report, "", 1) != 1)
        return COULD_NOT_TRY;
    char byte, control[256];
    struct iovec body = {&byte, 1};
    struct msghdr message = {.msg_iov = &body,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    long received = syscall(SYS_recvmsg, connection, &message, 0);
    return received < 0 || (received == 0 && !message.msg_controllen) ? TURNED_AWAY : GOT_AN_ANSWER;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int listen(int listener, int backlog)
{
    static const char prefix[] = "\0reproshmem-";
    int result = (int)syscall(SYS_listen, listener, backlog);
    struct sockaddr_un address = {0};
    socklen_t length = sizeof address;
    EXPECT(getsockname(listener, (struct sockaddr *)&address, &length) == 0);
    if (address.sun_family != AF_UNIX || memcmp(address.sun_path, prefix, sizeof prefix - 1) != 0)
        return result;

    int report[2];
    EXPECT(pipe(report) == 0);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        close(listener);
        syscall(SYS_exit_group, knock(&address, length, report[1]));
    }
    close(report[1]);
    char byte;
    EXPECT(child > 0 && read(report[0], &byte, 1) == 1);
    close(report[0]);
    stranger = child;
    return result;
}

int main(void)
{
    shmem_init();
    learn_pe_numbers();
    int status;
    EXPECT(stranger > 0 && waitpid(stranger, &status, 0) == stranger);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == TURNED_AWAY);
    for (int pe = 0; pe < n_pes; pe++) {
        shmem_barrier_all();
        EXPECT(shmem_int_g(&my_pe, pe) == pe);
    }
    shmem_finalize();
    printf("PE %d done\n", my_pe);
    return 0;
}
