/* The path that a target's library has chosen, and the settings in force, as a rank finds them. */
#ifndef MB_HARNESS_HOST_TUNING_H
#define MB_HARNESS_HOST_TUNING_H

#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

/* The order that asks an idle rank for its description. It answers with an event, alone and at
 * once, and makes no call into the target. */
#define MB_TUNING_QUERY "describe_tuning"

/* Where a setting comes from, if not from a file. */
#define MB_FROM_ENVIRONMENT "environment"
#define MB_FROM_OPTION "--with"
#define MB_FROM_HARNESS "matchbench"
#define MB_FROM_LAUNCHER "launcher"

/* A new object of this process's variables that tune a target. Those that a launcher also reads,
 * and passes on by itself, are included only with launchers_too. */
json_t *mb_tuning_variables(bool launchers_too);

/* A new object with "path", "settings", and "files": the file that each setting comes from, if
 * any. variables are the rank's before it opened ep; this takes the reference. */
json_t *mb_tuning_describe(mb_ep *ep, json_t *variables);

/* Whether a variable that only the ranks have tunes their library. Launchers also pass the job's
 * addresses and numbers in variables with the same prefixes. */
bool mb_tuning_is_setting(const char *name);

#endif
