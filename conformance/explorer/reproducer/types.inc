#define _GNU_SOURCE
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define ANY_SOURCE (-1)
#define ANY_TAG UINT64_MAX

enum verb {
    SEND,    /* start a standard send */
    SSEND,   /* start a synchronous send */
    RECV,    /* post a receive */
    PROBE,   /* once, or until it hits */
    CLAIM,   /* a matched probe: once, or until it hits */
    TAKE,    /* post the receive of what a claim took, if it hit */
    DISCARD, /* drop what a claim took, if it hit */
    CANCEL,  /* these three are about a request, unless it has finished */
    TEST,
    WAIT,
    SWEEP, /* post a receive for a send's message, unless it has been taken */
};

/* Each rank does its own actions, in the order of the table. */
struct action {
    enum verb verb;
    int rank;
    int of; /* the earlier action that this one is about */
    int peer;
    unsigned context;
    uint64_t tag;
    size_t len;
    bool until;
    int skew;        /* bytes from an aligned address to the buffer */
    int pieces;      /* if not 0, the buffer is in so many pieces */
    size_t piece[8]; /* of these lengths */
};

struct envelope {
    bool cancelled;
    int source;
    uint64_t tag;
    size_t len;
};
