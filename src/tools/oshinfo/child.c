#include "tools/oshinfo/child.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/wait.h"

uint64_t time_limit = 10 * SECOND;

void child_fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    _exit(EXIT_FAILURE);
}

/* In a group of its own, so that whatever it starts can be ended with it. */
static _Noreturn void be_child(void (*function)(void), const int ends[2])
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    close(ends[0]);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    if (ends[1] > STDERR_FILENO)
        close(ends[1]);
    close(STDIN_FILENO);
    (void)open("/dev/null", O_RDONLY);
    function();
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}

/* Waits a moment for output. What does not fit is dropped. Returns whether there was any. */
static bool read_some(struct pollfd *source, struct outcome *outcome, size_t *length)
{
    enum { MILLISECONDS = 2 };
    char piece[4096];
    if (poll(source, 1, MILLISECONDS) <= 0)
        return false;
    ssize_t got = read(source->fd, piece, sizeof piece);
    if (got <= 0) {
        source->fd = -1; /* from now on, poll only sleeps */
        return false;
    }
    for (ssize_t i = 0; i < got && *length + 1 < sizeof outcome->output; i++)
        if (piece[i])
            outcome->output[(*length)++] = piece[i];
    outcome->output[*length] = '\0';
    return true;
}

/* The end of the output proves nothing, since a child may close it, or leave it to one of its own.
 * Leaves the child unreaped, which keeps its number from being used again. si_pid is 0 if it has
 * not ended. */
static siginfo_t await_end(pid_t child, int fd, uint64_t nanoseconds, struct outcome *outcome)
{
    struct pollfd source = {.fd = fd, .events = POLLIN};
    siginfo_t end = {0};
    size_t length = 0;
    for (const uint64_t start = monotonic_now(); monotonic_now() - start < nanoseconds;) {
        if (!end.si_pid)
            waitid(P_PID, (id_t)child, &end, WEXITED | WNOHANG | WNOWAIT);
        if (!read_some(&source, outcome, &length) && end.si_pid)
            break;
    }
    return end;
}

static bool judge(const siginfo_t *end, uint64_t nanoseconds, struct problem *failure)
{
    if (!end->si_pid)
        return shmemi_problem(failure, "did not end within %g s", (double)nanoseconds / SECOND);
    if (end->si_code != CLD_EXITED)
        return shmemi_problem(failure, "died of signal %d (%s)", end->si_status,
                              strsignal(end->si_status));
    return end->si_status == 0 || shmemi_problem(failure, "ended with status %d", end->si_status);
}

bool run_function(void (*function)(void), uint64_t nanoseconds, struct outcome *outcome)
{
    outcome->output[0] = outcome->failure.text[0] = '\0';
    signal(SIGCHLD, SIG_DFL); /* if our parent ignored it, no status would be kept */
    int ends[2];
    if (pipe(ends) != 0)
        return shmemi_problem(&outcome->failure, "could not start (%s): raise ulimit -n",
                              strerror(errno));
    const pid_t child = fork();
    if (child == 0)
        be_child(function, ends);
    if (child < 0)
        shmemi_problem(&outcome->failure, "could not start (%s): raise ulimit -u", strerror(errno));
    close(ends[1]);
    if (child > 0) {
        setpgid(child, child);
        const siginfo_t end = await_end(child, ends[0], nanoseconds, outcome);
        kill(-child, SIGKILL);
        waitpid(child, NULL, WNOHANG); /* one that is stuck in a driver outlives even SIGKILL */
        judge(&end, nanoseconds, &outcome->failure);
    }
    close(ends[0]);
    return !has_problem(&outcome->failure);
}

/* Unix sockets stay, since users' names may come through them. */
static bool refuse_internet_sockets(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET6, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static const char *command[3];

static void execute(void)
{
    if (!refuse_internet_sockets())
        child_fail("not run, since this system cannot keep it off the network");
    execvp(command[0], (char *const *)command);
    child_fail(strerror(errno));
}

bool run_command(const char *path, const char *argument, struct outcome *outcome)
{
    command[0] = path;
    command[1] = argument;
    return run_function(execute, time_limit, outcome);
}
