/* Removing the files that a killed rank or launcher leaves behind. */
#ifndef MB_HARNESS_HOST_CLEANUP_H
#define MB_HARNESS_HOST_CLEANUP_H

#include <jansson.h>
#include <sys/types.h>

/* Tracks the named shared-memory segments of a job's processes. Start it before they run. */
struct mb_cleanup {
    json_t *before; /* names that were there already, as keys */
    json_t *held;   /* new names that a process of the job has used */
};

void mb_cleanup_start(struct mb_cleanup *cleanup);

/* Note the segments that a process has open or mapped. */
void mb_cleanup_note(struct mb_cleanup *cleanup, pid_t pid);

/* Remove the noted segments, and free the cleanup. */
void mb_cleanup_finish(struct mb_cleanup *cleanup);

/* Remove the segments that libfabric names after a process, which is dead and not yet reaped. */
void mb_cleanup_process(pid_t pid);

/* Reap one child if any has ended, with mb_cleanup_process(). Results are those of waitpid(). */
pid_t mb_cleanup_reap(int *wait_status);

/* Kill and reap every descendant. The caller has made itself a subreaper. */
void mb_cleanup_descendants(void);

/* Remove a folder and all that it holds, following no links. */
void mb_cleanup_folder(const char *path);

#endif
