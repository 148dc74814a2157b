/* An agent: it starts monitors on its host when the supervisor asks, and ends when that goes. */
#include "harness/control/listener.h"
#include "harness/control/protocol.h"
#include "harness/host/cleanup.h"
#include "harness/host/process.h"
#include "harness/rank.h"
#include "impl/util/clock.h"
#include "results/verdict/exit_status.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define GRACE (3 * MB_SECOND) /* for monitors to clean up after their ranks */

static void start_monitors(const char *program, json_t *order)
{
    for (json_int_t i = 0; i < mb_field_integer(order, "ranks"); i++) {
        if (fork() != 0)
            continue;
        mb_signals_reset();
        mb_environment_apply(json_object_get(order, "environment"));
        execl(program, program, "rank", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    json_decref(order);
}

/* Whether any child is left. */
static bool reap(void)
{
    int status;
    pid_t pid;
    while ((pid = mb_cleanup_reap(&status)) > 0)
        continue;
    return pid == 0;
}

static void serve(struct mb_channel *supervisor, const char *program)
{
    int signals = mb_signals_watch();
    while (supervisor->fd >= 0) {
        struct pollfd wanted[] = {mb_channel_poll(supervisor), {signals, POLLIN, 0}};
        poll(wanted, MB_COUNT(wanted), -1);
        for (int number; (number = mb_signals_next(signals)) != 0;)
            if (number != SIGCHLD)
                return;
        reap();
        mb_channel_move(supervisor);
        for (struct mb_frame frame; mb_channel_take(supervisor, &frame);)
            if (frame.kind == MB_MSG_START)
                start_monitors(program, mb_frame_json(&frame));
    }
}

int mb_agent_main(int argc)
{
    struct mb_ticket ticket;
    const char *text = getenv(MB_TICKET_VARIABLE);
    if (argc != 2 || text == NULL || !mb_ticket_parse(text, strlen(text), &ticket)) {
        fputs("matchbench: 'agent' is started by accept, through a launcher that passes on the "
              "variable " MB_TICKET_VARIABLE "\n",
              stderr);
        return MB_EXIT_USAGE;
    }
    struct mb_caller who = {-1, -1, mb_host_id(), mb_machine_id(), mb_host_name()};
    struct mb_channel supervisor;
    struct mb_path program;
    /* A launcher may end every agent when one fails, so a host that is cut off ends in success. */
    if (mb_path_program(&program) != MB_OK ||
        mb_listener_call(&ticket, &who, &supervisor) != MB_OK) {
        fprintf(stderr, "matchbench: %s\n", mb_last_error());
        return EXIT_SUCCESS;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "mb-agent");
    serve(&supervisor, program.text);
    mb_channel_close(&supervisor);
    mb_children_signal(SIGTERM);
    for (uint64_t end = mb_clock_ns() + GRACE; reap() && mb_clock_ns() < end;)
        mb_clock_sleep(10 * MB_MS);
    mb_cleanup_descendants();
    return EXIT_SUCCESS;
}
