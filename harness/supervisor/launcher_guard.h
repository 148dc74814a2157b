/* The launcher guard: a process that starts a command for the supervisor, and sees to it that
 * nothing of that command stays, however the supervisor ends. */
#ifndef MB_HARNESS_SUPERVISOR_LAUNCHER_GUARD_H
#define MB_HARNESS_SUPERVISOR_LAUNCHER_GUARD_H

#include "harness/control/channel.h"
#include "harness/host/process.h"
#include "harness/host/system.h"
#include "harness/supervisor/output_tail.h"

struct mb_launcher_guard_plan {
    const char *const *argv; /* argv[0] is a path */
    int copies;
    json_t *environment; /* variables to add; may be NULL */
    const char *scratch; /* a folder to make, to offer as TMPDIR and to remove; may be NULL */
};

struct mb_launcher_guard {
    pid_t pid; /* 0 if it is not running */
    struct mb_channel channel;
    struct mb_path scratch;
    struct mb_output_tail output; /* of the command */
    bool show_output;             /* also copy that to stderr */
    int exits;                    /* how many copies have ended */
    int wait_status;              /* of the first that did */
};

mb_status mb_launcher_guard_start(const struct mb_launcher_guard_plan *plan,
                                  struct mb_launcher_guard *guard);

/* Take in the launcher guard's news, without blocking. */
void mb_launcher_guard_listen(struct mb_launcher_guard *guard);

/* Whether a copy of the command, or the launcher guard itself, has ended. */
bool mb_launcher_guard_has_exit(const struct mb_launcher_guard *guard);

/* Wait for that, unless the time runs out or the user asks to stop. */
void mb_launcher_guard_await(struct mb_launcher_guard *guard, uint64_t ns);

/* End the command and all that it started, and wait for that. Unless hurry is set, they first
 * get a few seconds to end by themselves. */
void mb_launcher_guard_stop(struct mb_launcher_guard *guard, bool hurry);

#endif
