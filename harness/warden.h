/* The warden: a process that starts a command for the supervisor, and sees to it that nothing of
 * that command stays, however the supervisor ends. */
#ifndef MB_HARNESS_WARDEN_H
#define MB_HARNESS_WARDEN_H

#include "harness/channel.h"
#include "harness/process.h"
#include "harness/system.h"

struct mb_warden_plan {
    const char *const *argv; /* argv[0] is a path */
    int copies;
    json_t *environment; /* variables to add; may be NULL */
    const char *scratch; /* a folder to make, to offer as TMPDIR and to remove; may be NULL */
};

struct mb_warden {
    pid_t pid; /* 0 if it is not running */
    struct mb_channel channel;
    struct mb_path scratch;
    struct mb_tail output; /* of the command */
    bool show_output;      /* also copy that to stderr */
    int exits;             /* how many copies have ended */
    int wait_status;       /* of the first that did */
};

mb_status mb_warden_start(const struct mb_warden_plan *plan, struct mb_warden *warden);

/* Take in the warden's news, without blocking. */
void mb_warden_listen(struct mb_warden *warden);

/* Whether a copy of the command, or the warden itself, has ended. */
bool mb_warden_has_exit(const struct mb_warden *warden);

/* End the command and all that it started, and wait for that. Unless hurry is set, they first
 * get a few seconds to end by themselves. */
void mb_warden_stop(struct mb_warden *warden, bool hurry);

#endif
