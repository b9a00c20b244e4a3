#include "base/mpi_progress.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/libraries.h"

/* A pointer in Open MPI and an int in MPICH. Both travel in a whole register. */
typedef uintptr_t mpi_handle;

enum {
    /* In both families. */
    THREAD_SERIALIZED = 2,
    THREAD_MULTIPLE = 3,
    STATUS_WORDS = 8,
    /* The largest that every MPI takes. A probe that finds a message may drive nothing. */
    UNLIKELY_TAG = 32767,
    MPICH_COMM_SELF = 0x44000001,
    MPICH_VERSION_BYTES = 8192,
};

/* Written before shmemi_has_mpi is set. These are the names that profilers do not count. */
static struct {
    int (*initialized)(int *flag);
    int (*finalized)(int *flag);
    int (*query_thread)(int *level);
    int (*is_thread_main)(int *flag);
    int (*iprobe)(int source, int tag, mpi_handle comm, int *flag, void *status);
    int (*create_keyval)(void *copy, int (*on_delete)(void), int *key, void *state);
    int (*set_attr)(mpi_handle comm, int key, void *value);
    mpi_handle self;
} mpi;

atomic_bool shmemi_has_mpi;

/* Guards the search, what follows, and our calls of MPI. Waiting threads only try it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long long libraries_searched;
static bool hears_of_finalize, is_finalizing;

/* Neither MPI's level nor its main thread ever changes. So a thread asks once, and one that may not
 * call MPI never again meets another thread's MPI_Finalize. */
static THREAD_LOCAL enum { NOT_ASKED, ALLOWED, FORBIDDEN, FINALIZES } standing;

#define FIND(library, member, name) (*(void **)&mpi.member = dlsym(library, name))

/* Intel MPI, MVAPICH and Cray's MPI share MPICH's binary interface. */
static bool is_like_mpich(void *library)
{
    static char version[MPICH_VERSION_BYTES];
    int (*get_version)(char *text, int *length), length;
    *(void **)&get_version = dlsym(library, "PMPI_Get_library_version");
    return get_version && !dlsym(library, "PMPI_Abi_get_version") &&
           get_version(version, &length) == 0 &&
           (strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel"));
}

static bool find_in(void *library)
{
    if (!FIND(library, initialized, "PMPI_Initialized") ||
        !FIND(library, finalized, "PMPI_Finalized") ||
        !FIND(library, query_thread, "PMPI_Query_thread") ||
        !FIND(library, is_thread_main, "PMPI_Is_thread_main") ||
        !FIND(library, iprobe, "PMPI_Iprobe") ||
        !FIND(library, create_keyval, "PMPI_Comm_create_keyval") ||
        !FIND(library, set_attr, "PMPI_Comm_set_attr"))
        return false;
    /* The program may have its own copy of this object, which is then the one that counts. */
    void *self = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_self");
    mpi.self = (mpi_handle)(self ? self : dlsym(library, "ompi_mpi_comm_self"));
    if (!mpi.self && is_like_mpich(library))
        mpi.self = MPICH_COMM_SELF;
    return mpi.self != 0;
}

static int is_named_like_mpi(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "/libmpi") != NULL;
}

/* A search that fails allocates, so after the first, only a library's name starts one. Bindings
 * such as mpi4py load MPI where a plain search does not see it. Its handle is never closed, so that
 * the functions stay. */
static bool find_mpi(bool is_first_search)
{
    static const char *const sonames[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12"};
    const bool has_library = dl_iterate_phdr(is_named_like_mpi, NULL);
    if ((is_first_search || has_library) && find_in(RTLD_DEFAULT))
        return true;
    for (size_t i = 0; has_library && i < sizeof sonames / sizeof *sonames; i++) {
        void *library = dlopen(sonames[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library && find_in(library))
            return true;
    }
    return false;
}

void shmemi_look_for_mpi(void)
{
    if (program_has_mpi() || pthread_mutex_trylock(&lock) != 0)
        return;
    const unsigned long long libraries = libraries_loaded();
    if (libraries != libraries_searched && !program_has_mpi())
        atomic_store_explicit(&shmemi_has_mpi, find_mpi(libraries_searched == 0),
                              memory_order_release);
    libraries_searched = libraries;
    pthread_mutex_unlock(&lock);
}

/* MPI_Finalize calls this before it ends anything, and so waits for a probe that another thread is
 * in. Its own thread may still come here, from a hook of the program's. */
static int on_finalize(void)
{
    pthread_mutex_lock(&lock);
    is_finalizing = true;
    standing = FINALIZES;
    pthread_mutex_unlock(&lock);
    return 0;
}

static int never_copy(mpi_handle comm, int key, void *state, void *value, void *copy,
                      int *is_copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *is_copied = 0;
    return 0;
}

/* With MPI_THREAD_SERIALIZED, another thread might be inside MPI at any moment. */
static bool level_allows_this_thread(void)
{
    int level, key, is_main;
    if (mpi.query_thread(&level) != 0 || level == THREAD_SERIALIZED)
        return false;
    if (level != THREAD_MULTIPLE)
        return mpi.is_thread_main(&is_main) == 0 && is_main;
    if (!hears_of_finalize && mpi.create_keyval((void *)never_copy, on_finalize, &key, NULL) == 0)
        hears_of_finalize = mpi.set_attr(mpi.self, key, NULL) == 0;
    return hears_of_finalize;
}

static bool may_call_mpi(void)
{
    int has_started, has_ended;
    if (standing == FORBIDDEN || (is_finalizing && standing != FINALIZES) ||
        mpi.initialized(&has_started) != 0 || !has_started || mpi.finalized(&has_ended) != 0 ||
        has_ended)
        return false;
    if (standing == NOT_ASKED)
        standing = level_allows_this_thread() ? ALLOWED : FORBIDDEN;
    return standing != FORBIDDEN;
}

bool shmemi_is_kept_from_mpi(void)
{
    return standing == FORBIDDEN;
}

bool shmemi_drive_mpi(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    const bool may_call = may_call_mpi();
    if (may_call) {
        int found;
        uint64_t status[STATUS_WORDS];
        (void)mpi.iprobe(0, UNLIKELY_TAG, mpi.self, &found, status);
    }
    pthread_mutex_unlock(&lock);
    return may_call;
}

void shmemi_drive_mpi_now_and_then(void)
{
    enum { POLLS_PER_DRIVE = 64 };
    static THREAD_LOCAL unsigned polls;
    if (++polls % POLLS_PER_DRIVE == 0)
        shmemi_drive_mpi();
}
