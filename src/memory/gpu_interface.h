/* All that the library and the CUDA module know of each other. */
#ifndef MEMORY_GPU_INTERFACE_H
#define MEMORY_GPU_INTERFACE_H

#include "arith/engine.h"

enum { GPU_INTERFACE_VERSION = 2, NO_DEVICE = -1 };

/* What another process of the node needs to map a device allocation. */
struct gpu_handle {
    unsigned char bytes[64];
};

/* The module exports one of these, named shmemi_gpu_module. */
struct gpu_module {
    /* Every module of every version starts with these two. */
    int interface_version;
    const char *build_id;

    /* Called once by each of our libraries in the process. fail reports a CUDA error and ends the
     * job. Returns NULL, or why no GPU can be used. */
    const char *(*start)(void (*fail)(const char *message));
    /* Frees what the module keeps between calls. It may be used again afterwards. */
    void (*trim)(void);

    /* The device that holds this address (managed memory included), or NO_DEVICE. */
    int (*device_of)(const void *address);
    int (*current_device)(void);
    /* The calling thread's stream. */
    void (*set_stream)(void *stream);

    /* Everything below runs on the calling thread between enter and leave, which do not nest. enter
     * selects the device and waits for the thread's stream; leave restores the caller's device. */
    void (*enter)(int device);
    void (*enter_at_once)(int device); /* does not wait, for work that is not the program's */
    void (*leave)(void);

    size_t (*free_bytes)(void);
    void *(*allocate)(size_t bytes); /* NULL if the device is full */
    void (*release)(void *memory);
    void (*export_memory)(void *memory, struct gpu_handle *handle);
    void *(*import_memory)(const struct gpu_handle *handle);
    void (*close_memory)(void *imported);
    void *(*scratch)(size_t bytes); /* valid until leave, or the next scratch */

    struct engine engine;
};

#endif
