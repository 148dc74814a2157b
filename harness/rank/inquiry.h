/* The questions that only loading the transports' libraries can answer. The ranks' program answers
 * them, so that those libraries are loaded as they are in a rank. */
#ifndef MB_HARNESS_RANK_INQUIRY_H
#define MB_HARNESS_RANK_INQUIRY_H

#include <jansson.h>
#include <matchbench/transport.h>

#define MB_INQUIRY_TARGETS "targets"   /* an array of {"target", "why_not"} */
#define MB_INQUIRY_SETTINGS "settings" /* {"name", "default", "help"} under each name */
#define MB_INQUIRY_GPUS "gpus"         /* as from mb_gpus_describe() */
#define MB_INQUIRY_CHECK "check"       /* what is wrong with the target in argument, or null */

/* Send the answer as one frame on the socket fd, and exit. */
_Noreturn void mb_inquiry_answer(const char *question, const char *argument, int fd);

/* Add to an answer. */
void mb_inquiry_add_target(void *list, const char *target, const char *why_not);
void mb_inquiry_add_setting(void *by_name, const struct mb_setting *setting);

#endif
