/* Finding out why UCX has failed.
 *
 * What we rely on:
 * - Its statuses rarely name the cause: a lack of descriptors is an "Input/output error".
 * - Some failures reach only its log. It retries for ever to pin its buffers, and a PE that cannot
 *   accept a connection stops listening, so that only the other PE gets an error. */
#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define asm __asm__ /* version 1.22 uses the keyword, which C11 lacks */
#include <ucs/debug/log_def.h>

#include "base/wait.h"
#include "transport/ucx/state.h"

/* What the two workers pin on a card for their own buffers, with some room to grow. */
#define PINNED_BY_UCX (192 * MIB)

/* A launcher knows how a PE has died, and says so as it ends the job. It gets this long to. */
enum { LAUNCHER_SECONDS = 5 };

enum { MESSAGE_BYTES = 512 };

/* This thread's attempt. */
static _Thread_local struct {
    bool is_open;
    char cause[MESSAGE_BYTES];
} attempt;

/* The heap that is registered, or about to be. It only goes into messages, so relaxed. */
static atomic_size_t heap_to_pin;

static size_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* The kernel honours the capability only in the first user namespace, which has a fixed inode. */
static bool is_exempt_from_lock_limit(void)
{
    const ino_t first_namespace = 0xeffffffd;
    struct stat namespace;
    if (stat("/proc/self/ns/user", &namespace) == 0 && namespace.st_ino != first_namespace)
        return false;
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK);
}

/* Each card pins the symmetric memory for itself. */
static size_t locked_memory_needed(void)
{
    size_t bytes = atomic_load_explicit(&heap_to_pin, memory_order_relaxed);
    for (int segment = SEGMENT_STATIC; is_static_segment(segment); segment++)
        bytes += shmemi_ucx.setup.segments[segment].size;
    return round_up(PINNED_BY_UCX + bytes * max_size((size_t)shmemi_ucx.card_ports, 1), MIB);
}

static void explain_lock_limit(char cause[MESSAGE_BYTES])
{
    size_t limit = limit_of(RLIMIT_MEMLOCK), needed = locked_memory_needed();
    /* Then UCX has pinned more than we reckon with, such as the program's own buffers. */
    if (needed <= limit)
        needed = 2 * limit;
    (void)snprintf(
        cause, MESSAGE_BYTES,
        "the network card needs %zu KiB of locked memory for this PE so far, but the limit "
        "is %zu KiB: set ulimit -l to at least %zu on every node, plus what the program "
        "will still allocate, or to unlimited",
        needed / KIB, limit / KIB, needed / KIB);
}

static bool lacks_descriptors(void)
{
    int fd = eventfd(0, EFD_CLOEXEC);
    if (fd < 0)
        return errno == EMFILE || errno == ENFILE;
    close(fd);
    return false;
}

/* UCX's pools grow by less than this. */
static bool lacks_memory(void)
{
    const size_t bytes = 64 * MIB;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED || munmap(memory, bytes) != 0;
}

#define OUT_OF_MEMORY "no memory is left for the network: free some, or raise ulimit -v"

/* Returns whether this PE has run out of something. */
static bool explain_shortage(ucs_status_t status, char cause[MESSAGE_BYTES])
{
    if (lacks_descriptors())
        (void)snprintf(cause, MESSAGE_BYTES,
                       "no file descriptor is left for the network: close some files, or raise "
                       "ulimit -n, which is %zu",
                       limit_of(RLIMIT_NOFILE));
    else if (status == UCS_ERR_NO_MEMORY || lacks_memory())
        (void)snprintf(cause, MESSAGE_BYTES, OUT_OF_MEMORY);
    else
        return false;
    return true;
}

static ucs_log_func_rc_t on_log(const char *file, unsigned line, const char *function,
                                ucs_log_level_t level, const ucs_log_component_config_t *component,
                                const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)component;
    if (level > UCS_LOG_LEVEL_ERROR || shmemi_ucx.is_closing)
        return UCS_LOG_FUNC_RC_CONTINUE;
    if (attempt.is_open && attempt.cause[0])
        return UCS_LOG_FUNC_RC_STOP;
    int error = errno; /* for a %m in the format */
    char text[MESSAGE_BYTES], cause[MESSAGE_BYTES];
    (void)vsnprintf(text, sizeof text, format, arguments);
    if (strstr(text, "ulimit -l") && !lacks_memory()) {
        explain_lock_limit(cause);
    } else if (explain_shortage(UCS_OK, cause)) {
        size_t length = strlen(cause);
        (void)snprintf(cause + length, sizeof cause - length, " (UCX: %.300s)", text);
    } else {
        errno = error;
        return UCS_LOG_FUNC_RC_CONTINUE;
    }
    if (!attempt.is_open)
        shmemi_ucx.setup.fail(cause);
    memcpy(attempt.cause, cause, sizeof cause);
    return UCS_LOG_FUNC_RC_STOP;
}

/* For good: UCX keeps its handlers on a stack, which an MPI in this process may share. */
void shmemi_ucx_watch_log(void)
{
    static bool is_watching;
    if (!is_watching)
        ucs_log_push_handler(on_log);
    is_watching = true;
}

void shmemi_ucx_begin_attempt(size_t heap_bytes)
{
    attempt.is_open = true;
    attempt.cause[0] = '\0';
    atomic_store_explicit(&heap_to_pin, heap_bytes, memory_order_relaxed);
}

bool shmemi_ucx_may_pin(void)
{
    if (!shmemi_ucx.card_ports || locked_memory_needed() <= limit_of(RLIMIT_MEMLOCK) ||
        is_exempt_from_lock_limit())
        return true;
    explain_lock_limit(attempt.cause);
    return false;
}

const char *shmemi_ucx_end_attempt(ucs_status_t status, const char *action, const char *remedy)
{
    attempt.is_open = false;
    /* UCX may carry on without a card that it could not open, and TCP is not what was asked for. */
    if (status == UCS_OK && !attempt.cause[0])
        return NULL;
    if (!attempt.cause[0] && !explain_shortage(status, attempt.cause))
        (void)snprintf(attempt.cause, sizeof attempt.cause, "UCX cannot %s (%s): %s", action,
                       ucs_status_string(status), remedy);
    return attempt.cause;
}

void shmemi_ucx_check(ucs_status_t status, int pe)
{
    if (LIKELY(status == UCS_OK) || shmemi_ucx.is_closing)
        return;
    char cause[MESSAGE_BYTES], other[32] = "another PE";
    if (!explain_shortage(status, cause)) {
        sleep_for(LAUNCHER_SECONDS * SECOND);
        if (pe >= 0)
            (void)snprintf(other, sizeof other, "PE %d", pe);
        (void)snprintf(cause, sizeof cause,
                       "cannot reach %s (UCX: %s): if the launcher does not report its end, check "
                       "the network, UCX_NET_DEVICES and UCX_TLS",
                       other, ucs_status_string(status));
    }
    shmemi_ucx.setup.fail(cause);
}

bool shmemi_ucx_is_pending(ucs_status_ptr_t request, int pe)
{
    if (UCS_PTR_IS_PTR(request))
        return true;
    shmemi_ucx_check(UCS_PTR_STATUS(request), pe);
    return false;
}

void shmemi_ucx_release(void *request, ucs_status_t status, int pe)
{
    shmemi_ucx_check(status, pe);
    ucp_request_free(request);
}

static void *checked(void *memory)
{
    if (!memory) {
        shmemi_ucx.setup.fail(OUT_OF_MEMORY);
        abort();
    }
    return memory;
}

void *shmemi_ucx_reallocate(void *memory, size_t bytes)
{
    return checked(realloc(memory, bytes));
}

void *shmemi_ucx_allocate(size_t bytes)
{
    return checked(calloc(1, bytes));
}
