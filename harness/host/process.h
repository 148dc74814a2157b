/* Starting, watching and signalling processes. */
#ifndef MB_HARNESS_HOST_PROCESS_H
#define MB_HARNESS_HOST_PROCESS_H

#include "harness/host/system.h"
#include <stdbool.h>
#include <sys/types.h>

/* Such as "SIGSEGV"; "signal" for a rare one. */
const char *mb_signal_name(int number);

/* How a process ended, as in "was killed by SIGSEGV (Segmentation fault)". */
struct mb_line mb_exit_text(int wait_status);

struct mb_process {
    char state; /* as ps shows it */
    bool exiting;
    pid_t parent;
};

/* Read a process's or thread's state. False if it is gone. */
bool mb_process_read(pid_t pid, struct mb_process *process);

/* Send a signal to each child of this process, and return how many there are. */
int mb_children_signal(int signal_number);

/* fork(), for a child that is killed when this process dies. */
pid_t mb_fork_bound(void);

/* Undo the signal handlers and the mask that a child has inherited. */
void mb_signals_reset(void);

/* Block SIGCHLD and the signals that ask a process to stop, and return a signalfd for them. */
int mb_signals_watch(void);

/* The next signal from that descriptor, or 0. */
int mb_signals_next(int fd);

#endif
