/* Reading settings from the environment. */
#include "impl/util/text.h"
#include <inttypes.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <strings.h>

const char *mb_setting_text(const struct mb_setting *setting)
{
    const char *text = getenv(setting->name);
    return text != NULL && *text != '\0' ? text : setting->fallback;
}

mb_status mb_setting_number(const struct mb_setting *setting, uint64_t min, uint64_t max,
                            uint64_t *value)
{
    const char *text = mb_setting_text(setting);
    uint64_t number = 0;
    if (!mb_text_parse_size(text, &number) || number < min || number > max)
        return mb_fail(MB_ERR_ARG, "%s=%s: expected a whole number from %" PRIu64 " to %" PRIu64,
                       setting->name, text, min, max);
    *value = number;
    return MB_OK;
}

mb_status mb_setting_choice(const struct mb_setting *setting, const char *const *choices,
                            unsigned *index)
{
    const char *text = mb_setting_text(setting);
    for (unsigned i = 0; choices[i] != NULL; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *index = i;
            return MB_OK;
        }
    }
    return mb_fail(MB_ERR_ARG, "%s=%s: no such choice%s", setting->name, text,
                   mb_text_hint(text, choices).text);
}
