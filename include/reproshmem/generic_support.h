/* What the generated C11 generics are built from, and the three generic names that choose by the
 * number of their arguments and not by a type. A part of shmem.h. */
#ifndef REPROSHMEM_GENERIC_SUPPORT_H
#define REPROSHMEM_GENERIC_SUPPORT_H

#if defined(__cplusplus)

extern "C++" {
inline int shmem_sync(shmem_team_t team)
{
    return shmem_team_sync(team);
}

inline void shmem_signal_add(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe)
{
    shmem_ctx_signal_add(ctx, sig_addr, signal, pe);
}

inline void shmem_signal_set(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe)
{
    shmem_ctx_signal_set(ctx, sig_addr, signal, pe);
}
}

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

/* Callers append a spare argument, since ISO C does not let the ... be empty. */
#define SHMEMI_FIRST(first, ...) (first)
#define SHMEMI_SECOND(first, second, ...) (second)
#define SHMEMI_FIFTH(first, second, third, fourth, fifth, ...) fifth

/* Never defined. A generic selects it for a type that it does not take, and the call then fails to
 * compile with this name in the message. */
void shmemi_generic_does_not_take_this_type(void);

#define shmem_sync(...) SHMEMI_FIFTH(__VA_ARGS__, shmem_sync, 0, 0, shmem_team_sync, 0)(__VA_ARGS__)
#define shmem_signal_add(...) \
    SHMEMI_FIFTH(__VA_ARGS__, shmem_ctx_signal_add, shmem_signal_add, 0)(__VA_ARGS__)
#define shmem_signal_set(...) \
    SHMEMI_FIFTH(__VA_ARGS__, shmem_ctx_signal_set, shmem_signal_set, 0)(__VA_ARGS__)

#endif

#endif
