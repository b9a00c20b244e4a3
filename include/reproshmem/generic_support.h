/* What the generics with a context need, and the three generic names that choose by the number of
 * their arguments and not by a type. A part of shmem.h. */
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

#include "generic_arguments.h"

/* Never defined. A generic selects it for a type that it does not take, and the call then fails to
 * compile with this name in the message. */
void shmemi_generic_does_not_take_this_type(void);

// clang-format off
#define SHMEMI_BY_CONTEXT(plain, with_context, ...) \
    SHMEMI_IF_MORE_THAN(3, \
        _Generic(SHMEMI_FIRST(__VA_ARGS__, 0), uint64_t *: plain, default: with_context), \
        plain, __VA_ARGS__)
// clang-format on

#define shmem_sync(...) \
    SHMEMI_IF_MORE_THAN(3, shmem_sync, shmem_team_sync, __VA_ARGS__)(__VA_ARGS__)
#define shmem_signal_add(...) \
    SHMEMI_BY_CONTEXT(shmem_signal_add, shmem_ctx_signal_add, __VA_ARGS__)(__VA_ARGS__)
#define shmem_signal_set(...) \
    SHMEMI_BY_CONTEXT(shmem_signal_set, shmem_ctx_signal_set, __VA_ARGS__)(__VA_ARGS__)

#endif

#endif
