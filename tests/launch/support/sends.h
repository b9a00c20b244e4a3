/* Counts the messages of collectives that this PE gives to UCX. For one file of a program that is
 * linked with -export-dynamic. */
#ifndef TESTS_SENDS_H
#define TESTS_SENDS_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

static int sent;
static size_t sent_bytes;

/* The module finds this before UCX's own. */
typedef void *tag_send(void *endpoint, const void *data, size_t count, uint64_t tag,
                       const void *parameters);
tag_send ucp_tag_send_nbx;
void *ucp_tag_send_nbx(void *endpoint, const void *data, size_t count, uint64_t tag,
                       const void *parameters)
{
    static tag_send *real;
    if (!real)
        *(void **)&real = dlsym(dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD), "ucp_tag_send_nbx");
    sent++;
    sent_bytes += count;
    return real(endpoint, data, count, tag, parameters);
}

#endif
