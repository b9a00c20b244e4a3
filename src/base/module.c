#include "base/module.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "build_id.h"

struct module_head {
    int interface_version;
    const char *build_id;
};

static bool try_path(char path[PATH_MAX], const char *directory, size_t length,
                     const char *subdirectory, const char *name)
{
    return snprintf(path, PATH_MAX, "%.*s/%sreproshmem_%s.so", (int)length, directory, subdirectory,
                    name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

static const char *given_library_directory;

void shmemi_module_set_library_directory(const char *directory)
{
    given_library_directory = directory;
}

/* Returns NULL if it is not known; otherwise it ends after *length bytes. */
static const char *library_directory(size_t *length)
{
    if (given_library_directory) {
        *length = strlen(given_library_directory);
        return given_library_directory;
    }
    Dl_info library;
    const char *slash = dladdr(shmemi_settings, &library) && library.dli_fname
                            ? strrchr(library.dli_fname, '/')
                            : NULL;
    if (!slash)
        return NULL;
    *length = (size_t)(slash - library.dli_fname);
    return library.dli_fname;
}

/* Looking beside the library lets an installation be moved. */
bool shmemi_module_find(char path[PATH_MAX], const char *name)
{
    size_t length;
    const char *chosen = shmemi_setting_peek_text(VAR_MODULE_PATH, &length);
    if (chosen && try_path(path, chosen, length, "", name))
        return true;
    const char *beside = library_directory(&length);
    if (beside && (try_path(path, beside, length, "reproshmem/", name) ||
                   try_path(path, beside, length, "", name)))
        return true;
    return try_path(path, MODULE_DIRECTORY, strlen(MODULE_DIRECTORY), "", name);
}

/* Signals are the program's, but as UCX is loaded it takes five, and the alternate stack. */
static void *load_keeping_signals(const char *path)
{
    struct sigaction actions[NSIG] = {0}, now;
    stack_t stack;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    sigaltstack(NULL, &stack);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &actions[number]);

    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &now) == 0 && now.sa_handler != actions[number].sa_handler)
            sigaction(number, &actions[number], NULL);
    sigaltstack(&stack, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return library;
}

const void *shmemi_module_load(const char *name, const char *symbol, int interface_version,
                               struct problem *problem)
{
    char path[PATH_MAX];
    if (!shmemi_module_find(path, name)) {
        shmemi_problem(problem,
                       "the module %s is missing: install ReproSHMEM configured --with-%s, or name "
                       "the module's directory in SHMEM_MODULE_PATH",
                       path, name);
        return NULL;
    }
    void *library = load_keeping_signals(path);
    const struct module_head *head = library ? dlsym(library, symbol) : NULL;
    if (!head)
        shmemi_problem(problem, "the module %s cannot be loaded: %s", path, dlerror());
    else if (head->interface_version != interface_version)
        shmemi_problem(problem,
                       "the module %s has interface version %d, but the library has version %d: "
                       "install both from one build",
                       path, head->interface_version, interface_version);
    else if (strcmp(head->build_id, BUILD_ID) != 0)
        shmemi_problem(problem,
                       "the module %s is from build %s, but the library is from build %s: install "
                       "both from one build",
                       path, head->build_id, BUILD_ID);
    else
        return head;
    return NULL;
}
