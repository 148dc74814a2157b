/* The messages of a job's processes.
 *
 *   supervisor --- launcher guard --- launcher --- monitor --- rank      (parent --- child)
 *
 * The launcher guard outlives the supervisor, to end the launcher. A monitor stands between the
 * launcher and each rank: it never calls the target, so it can report on the rank, end it and clean
 * up after it on any host, and the launcher sees no crash. The monitor and the rank each have a
 * connection to the supervisor. The monitor is `matchbench rank`; it binds its child to a core, and
 * the child then executes matchbench-rank, which brings no library of ours but libmatchbench. */
#ifndef MB_HARNESS_CONTROL_PROTOCOL_H
#define MB_HARNESS_CONTROL_PROTOCOL_H

#include "harness/place.h"
#include "harness/rank/crash.h"
#include "harness/rank/gpu.h"
#include <matchbench.h>
#include <stdbool.h>

/* What a rank on another host prints, to have the TCP port opened. */
#define MB_PORT_REQUEST "matchbench: calling the supervisor over the network"

enum mb_message_kind {
    /* A new connection. */
    MB_MSG_GREETING = 1, /* a caller's challenge; back, the supervisor's proof and challenge */
    MB_MSG_HELLO,        /* the caller's proof, then a struct mb_caller */

    /* To a monitor. */
    MB_MSG_WELCOME, /* JSON: the rank's number, the target and the environment */
    MB_MSG_PROBE,   /* asks for a status */
    MB_MSG_END,     /* kill the rank, clean up, and send a last status */
    MB_MSG_STACK,   /* stop the rank for good; back, its stack as text, and then a status */
    /* From a monitor. */
    MB_MSG_STATUS, /* struct mb_rank_status */
    MB_MSG_OUTPUT, /* what the rank printed; from the launcher guard, what the launcher printed */

    /* To a rank. */
    MB_MSG_TASK,    /* JSON: "task" and "args" */
    MB_MSG_RELEASE, /* ends a gather or finish: every rank's bytes */
    MB_MSG_STOP,    /* close the endpoint and exit */
    /* From a rank. */
    MB_MSG_OPENED,  /* struct mb_rank_opened; empty to a monitor, which then notes the segments */
    MB_MSG_GATHER,  /* its bytes for a barrier or allgather */
    MB_MSG_FINISH,  /* its task has returned: a barrier of its own kind */
    MB_MSG_RESULT,  /* JSON, after that barrier */
    MB_MSG_EVENT,   /* JSON */
    MB_MSG_CLOSED,  /* its endpoint is closed */
    MB_MSG_ABANDON, /* it gives up the task */

    /* From and to the launcher guard. */
    MB_MSG_EXITED, /* an int: the wait status of a process that it started */
    MB_MSG_HURRY,  /* nothing needs time to end */

    /* To an agent. */
    MB_MSG_START, /* JSON: how many "ranks" to start, and their "environment" */
};

/* Every host runs the same build, so these travel as they are. Flags are 0 or 1. */
struct mb_rank_status {
    uint64_t steps;
    uint64_t cpu_ns;
    uint32_t barriers;   /* that it has come to on the shared barrier */
    uint32_t resumed;    /* how often it has been continued after a stop */
    int32_t wait_status; /* once it has died */
    uint8_t runnable;    /* a thread is on a processor, or waits for one or for the disk */
    uint8_t stopped;
    uint8_t died;
    uint8_t announced; /* it died by mb_rank_die() */
    uint8_t cleaned;   /* this is the answer to MB_MSG_END */
    struct mb_rank_place place;
    struct mb_crash_site crash;
};

struct mb_rank_opened {
    int32_t status;
    char error[1024];
    char processors[128]; /* where it is bound, as in "0,4-5" */
    struct mb_attr attr;
    struct mb_rank_gpu gpu;
};

#endif
