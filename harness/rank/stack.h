/* In a monitor: its rank's stack, as a line for each frame, from the top. Where there is none to be
 * had, one line in brackets says why. */
#ifndef MB_HARNESS_RANK_STACK_H
#define MB_HARNESS_RANK_STACK_H

#include "harness/rank/crash.h"
#include <stdio.h>
#include <sys/types.h>

/* Of a child that has been stopped: its main thread, and then the others that are not idle. */
void mb_stack_of_process(FILE *to, pid_t pid);

/* Of one that has died. program is the file that it ran. */
void mb_stack_of_crash(FILE *to, const struct mb_crash_trace *trace, const char *program);

#endif
