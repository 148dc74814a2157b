/* Finding out who the ranks are when the caller of mb_open() does not say. */
#ifndef MB_RUNTIME_RUNTIME_H
#define MB_RUNTIME_RUNTIME_H

#include <matchbench.h>

/* Join the job of `matchbench run`, or else of a PMIx launcher, or else be one rank alone. */
mb_status mb_runtime_open(struct mb_runtime **runtime);
void mb_runtime_close(struct mb_runtime *runtime);

#endif
