/* Removing the files that a killed rank or launcher leaves behind. */
#ifndef MB_HARNESS_SWEEP_H
#define MB_HARNESS_SWEEP_H

#include <jansson.h>
#include <sys/types.h>

/* Tracks the named shared-memory segments of a job's processes. Start it before they run. */
struct mb_sweep {
    json_t *before; /* names that were there already, as keys */
    json_t *held;   /* new names that a process of the job has used */
};

void mb_sweep_start(struct mb_sweep *sweep);

/* Note the segments that a process has open or mapped. */
void mb_sweep_note(struct mb_sweep *sweep, pid_t pid);

/* Remove the noted segments, and free the sweep. */
void mb_sweep_finish(struct mb_sweep *sweep);

/* Remove the segments that libfabric names after a process, which is dead and not yet reaped. */
void mb_sweep_process(pid_t pid);

/* Reap one child if any has ended, with mb_sweep_process(). Results are those of waitpid(). */
pid_t mb_sweep_reap(int *wait_status);

/* Kill and reap every descendant. The caller has made itself a subreaper. */
void mb_sweep_descendants(void);

/* Remove a folder and all that it holds, following no links. */
void mb_sweep_folder(const char *path);

#endif
