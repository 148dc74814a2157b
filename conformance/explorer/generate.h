/* Seeded random programs. */
#ifndef MB_CONFORMANCE_EXPLORER_GENERATE_H
#define MB_CONFORMANCE_EXPLORER_GENERATE_H

#include "conformance/explorer/program.h"

enum mb_explorer_shape {
    MB_SHAPE_TIGHT, /* few messages and frequent waits, so that calls race with arrivals */
    MB_SHAPE_BULKY, /* few messages, of up to megabytes */
    MB_SHAPE_WIDE,  /* many messages between waits: deep queues, and few changes of process */
};

/* The same recipe gives the same program on every machine. */
struct mb_recipe {
    uint64_t seed;
    enum mb_explorer_shape shape;
    int ranks;
    int messages;          /* at most */
    unsigned features;     /* the mb_features that it may use */
    size_t longest;        /* the limit on a message's length */
    bool in_line;          /* as in mb_program */
    bool no_empty_entries; /* of an iovec */
    /* The rest is as in the target's mb_attr. */
    uint64_t max_tag;
    uint32_t max_context;
    size_t max_iov;
    size_t edges[MB_MAX_EDGES];
};

/* A settled program. NULL with no memory. */
struct mb_program *mb_program_generate(const struct mb_recipe *recipe);

#endif
