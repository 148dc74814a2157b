/* From a target's name to its transport. */
#ifndef MB_ENDPOINT_TARGET_H
#define MB_ENDPOINT_TARGET_H

#include <matchbench/transport.h>

/* The transport of any target but "auto", which has several. It loads a module or plug-in if
 * need be, with errors as from mb_target_check(). */
mb_status mb_target_find(const char *target, struct mb_transport *transport);

/* What follows the colon in a target's name, for its transport. */
const char *mb_target_argument(const char *target);

/* The settings of one of our own transports: NULL if it has none or cannot load. False once index
 * is past the last transport. */
bool mb_target_settings(size_t index, const struct mb_setting **list);

#endif
