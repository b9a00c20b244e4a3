/* Uses the library as a language binding does: no header, no linking, handles as pointers.
 * Usage: binding LIBRARY */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *library;

static void *symbol(const char *name)
{
    void *address = dlsym(library, name);
    if (!address) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return address;
}
#define CALL(result, name, parameters) ((result(*) parameters)symbol(#name))

int main(int argc, char **argv)
{
    library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library) {
        fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: binding LIBRARY");
        return EXIT_FAILURE;
    }
    static long from_neighbour;
    void *ctx, *world;
    CALL(void, shmem_init, (void))();
    int me = CALL(int, shmem_my_pe, (void))();
    int pes = CALL(int, shmem_n_pes, (void))();
    int failures = CALL(int, shmem_ctx_create, (long, void **))(0, &ctx);
    failures |= CALL(int, shmem_ctx_get_team, (void *, void **))(ctx, &world);
    CALL(void, shmem_long_p, (long *, long, int))(&from_neighbour, me + 1, (me + 1) % pes);
    CALL(void, shmem_barrier_all, (void))();
    long sum = 0;
    failures |= CALL(int, shmem_long_sum_reduce,
                     (void *, long *, long *, size_t))(world, &sum, &from_neighbour, 1);
    failures |= sum != (long)pes * (pes + 1) / 2;
    failures |= CALL(void *, shmem_ptr, (void *, int))(&from_neighbour, me) != &from_neighbour;
    CALL(void, shmem_finalize, (void))();
    failures |= dlclose(library);
    if (failures)
        return EXIT_FAILURE;
    printf("PE %d done\n", me);
    return EXIT_SUCCESS;
}
