/* What the UCX module tells oshinfo. No job uses it, and it connects to nothing. */
#ifndef TRANSPORT_UCX_SURVEY_H
#define TRANSPORT_UCX_SURVEY_H

enum { NET_SURVEY_VERSION = 1 };

/* The module exports one of these, named shmemi_net_survey. */
struct net_survey {
    int interface_version;
    const char *build_id;

    const char *(*ucx_version)(void);
    /* Calls found with each "transport/device" that a job would have, under the present settings.
     * Returns NULL, or what a job would say as it failed to start. fail does not return. */
    const char *(*list_transports)(void (*found)(const char *transport),
                                   void (*fail)(const char *message));
};

#endif
