/* Making a failing program as small and plain as it can be. */
#ifndef MB_CONFORMANCE_EXPLORER_RUNNER_SHRINK_H
#define MB_CONFORMANCE_EXPLORER_RUNNER_SHRINK_H

#include "conformance/explorer/program.h"

enum mb_shrink_result { MB_TRIAL_PASSES, MB_TRIAL_FAILS, MB_TRIAL_STOP };

/* Try a settled program. MB_TRIAL_STOP ends the search, as when its time is up. */
typedef enum mb_shrink_result mb_trial_fn(void *context, const struct mb_program *candidate);

/* Returns a new program: the last one that failed its trial, or a copy of the one given. NULL with
 * no memory. */
struct mb_program *mb_program_shrink(const struct mb_program *program, mb_trial_fn *trial,
                                     void *context);

#endif
