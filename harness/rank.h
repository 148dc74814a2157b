/* A rank's side of a job. It talks to the supervisor over the control channel, never over the
 * target. If the supervisor goes, the rank exits inside whichever call it is in. Only
 * mb_rank_step() may be called from a task's other threads. */
#ifndef MB_HARNESS_RANK_H
#define MB_HARNESS_RANK_H

#include "support/paths.h"
#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

struct mb_rank;

/* What the supervisor can ask of the ranks. run borrows args, and returns a new value or NULL. */
struct mb_task {
    const char *name;
    json_t *(*run)(struct mb_rank *rank, json_t *args);
    struct mb_task *next;
};

void mb_task_register(struct mb_task *task);

/* Define a task, whose body sees rank and args. */
#define MB_TASK(id)                                                                                \
    static json_t *task_##id(struct mb_rank *rank, json_t *args);                                  \
    __attribute__((constructor)) static void register_task_##id(void)                              \
    {                                                                                              \
        static struct mb_task task = {#id, task_##id, NULL};                                       \
        mb_task_register(&task);                                                                   \
    }                                                                                              \
    static json_t *task_##id(struct mb_rank *rank, json_t *args)

/* Puts the job's layer, such as a planted fault, over a fresh endpoint. */
typedef mb_status mb_rank_wrap_fn(mb_ep *ep, const char *layer);

/* Be a monitor until the supervisor says to stop, and return the exit status. A rank with a target
 * executes the program that find_program gives. One without loads nothing to test, and stays in
 * this program, where it can describe its host with hwloc. */
int mb_monitor_main(int argc, mb_status (*find_program)(struct mb_path *));

/* Be an agent, which starts monitors on its host for as long as the supervisor lives. */
int mb_agent_main(int argc);

/* The main() of a rank's program. wrap may be NULL. */
int mb_rank_main(int argc, const char *const *argv, mb_rank_wrap_fn *wrap);

/* The rank's endpoint; NULL after mb_rank_close(). */
mb_ep *mb_rank_ep(const struct mb_rank *rank);
int mb_rank_id(const struct mb_rank *rank);
int mb_rank_count(const struct mb_rank *rank);

/* The nanoseconds that opening the target took, from when every rank had begun to. */
uint64_t mb_rank_open_ns(const struct mb_rank *rank);

/* What --device asks for, or "". */
const char *mb_rank_device(const struct mb_rank *rank);

/* Say that the task has moved forward. It costs a few nanoseconds and makes no system call on
 * most calls. Never call it from a loop that could spin for ever. A finished barrier or
 * allgather is a step too. */
void mb_rank_step(struct mb_rank *rank);

/* Set the fields of the rank's struct mb_rank_place, but for its activity. It counts as a step. */
void mb_rank_set_place(struct mb_rank *rank, size_t number, bool required_done, const char *rule,
                       const char *check, const char *variant);

/* Set the activity: what the rank is doing, for the report of a hang or crash. It counts as a
 * step. */
void mb_rank_label(struct mb_rank *rank, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Send the supervisor a value now, so that it survives a later crash. Takes the reference. */
void mb_rank_emit(struct mb_rank *rank, json_t *event);

/* Wait for every living rank, and drive the target's progress meanwhile. All living ranks must
 * make the same barriers and allgathers in a task, or it ends as a hang. */
void mb_rank_barrier(struct mb_rank *rank);

/* The same, but asleep, with no call into the target. */
void mb_rank_barrier_still(struct mb_rank *rank);

/* A barrier that also swaps len bytes, in rank order. A dead rank's bytes are zero. */
void mb_rank_allgather(struct mb_rank *rank, const void *mine, size_t len, void *all);

/* Close the endpoint in mid-task. Barriers still work, and the job is not usable afterwards. */
void mb_rank_close(struct mb_rank *rank);

/* Die by SIGKILL, having told the supervisor, so that the other ranks' task goes on. */
_Noreturn void mb_rank_die(struct mb_rank *rank);

/* Give up the task for all ranks at once, when they can no longer keep in step. */
_Noreturn void mb_rank_abandon(struct mb_rank *rank);

#endif
