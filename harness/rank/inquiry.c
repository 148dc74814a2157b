/* The questions that only loading the transports' libraries can answer. */
#include "harness/rank/inquiry.h"
#include "harness/control/channel.h"
#include "harness/host/gpus.h"
#include "support/json.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void mb_inquiry_add_target(void *list, const char *target, const char *why_not)
{
    json_array_append_new(list, json_pack("{so so}", "target", mb_json_text_or_null(target),
                                          "why_not", mb_json_text_or_null(why_not)));
}

void mb_inquiry_add_setting(void *by_name, const struct mb_setting *setting)
{
    if (json_object_get(by_name, setting->name) == NULL)
        json_object_set_new(by_name, setting->name,
                            json_pack("{ss ss? ss?}", "name", setting->name, "default",
                                      setting->fallback, "help", setting->help));
}

void mb_inquiry_answer(const char *question, const char *argument, int fd)
{
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    json_t *answer = json_null();
    if (strcmp(question, MB_INQUIRY_TARGETS) == 0)
        mb_targets_list(mb_inquiry_add_target, answer = json_array());
    else if (strcmp(question, MB_INQUIRY_SETTINGS) == 0)
        mb_settings_list(mb_inquiry_add_setting, answer = json_object());
    else if (strcmp(question, MB_INQUIRY_GPUS) == 0)
        answer = mb_gpus_describe();
    else if (mb_target_check(argument) == MB_ERR_ARG)
        answer = mb_json_text_or_null(mb_last_error());
    struct mb_channel parent = mb_channel_of(fd);
    mb_channel_send_json(&parent, 0, answer);
    mb_channel_flush(&parent);
    _exit(EXIT_SUCCESS);
}
