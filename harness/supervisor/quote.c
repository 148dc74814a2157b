/* Writing commands that a shell reads back as the same words. */
#include "harness/supervisor/quote.h"
#include "harness/host/tuning.h"
#include "support/escape.h"
#include "support/json.h"
#include "support/secret.h"
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void mb_quote_word(FILE *to, const char *word)
{
    fputc(' ', to);
    mb_escape_shell(to, word);
}

void mb_quote_option(FILE *to, const char *name, const char *value)
{
    if (value == NULL)
        return;
    mb_quote_word(to, name);
    char *filtered = mb_secret_filter(value);
    mb_quote_word(to, filtered);
    free(filtered);
}

void mb_quote_site(FILE *to, const struct mb_site *site)
{
    mb_quote_option(to, "--launcher", site->launcher);
    mb_quote_option(to, "--mpicc", site->mpicc);
    mb_quote_option(to, "--device", site->device);
    const char *name = " --memory ";
    for (unsigned kind = 0; mb_memory_kind_words[kind] != NULL; kind++) {
        if ((site->memory & MB_KIND(kind)) == 0)
            continue;
        fprintf(to, "%s%s", name, mb_memory_kind_words[kind]);
        name = ",";
    }
    json_t *value;
    json_object_foreach (site->settings, name, value) {
        json_t *setting = mb_json_textf("%s=%s", name, json_string_value(value));
        mb_quote_option(to, "--with", json_string_value(setting));
        json_decref(setting);
    }
    if (site->timeout > 0)
        fprintf(to, " --timeout %g", site->timeout);
}

/* Whether a shell can assign to the name, and it bears on a result. */
static bool is_worth_carrying(const char *name)
{
    static const char *const others[] = {"*[!A-Za-z0-9_]*",   "MB_CACHE",       "MB_CONTROL_*",
                                         "MB_LAUNCH_TIMEOUT", "MB_RANK_OUTPUT", "OMPI_ALLOW_RUN_*",
                                         "OMPI_MATCHBENCH_*", "MB_REPRODUCERS"};
    for (size_t i = 0; i < MB_COUNT(others); i++)
        if (fnmatch(others[i], name, 0) == 0)
            return false;
    return true;
}

void mb_quote_settings(FILE *to, const json_t *target)
{
    const json_t *sources = json_object_get(target, "settings_from");
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(target, "settings"), name, value) {
        if (!is_worth_carrying(name) || mb_field_is(sources, name, MB_FROM_HARNESS) ||
            mb_field_is(sources, name, MB_FROM_LAUNCHER) ||
            mb_field_is(sources, name, MB_FROM_OPTION))
            continue;
        if (strstr(json_string_value(value), MB_WITHHELD) == NULL) {
            fprintf(to, "%s=", name);
            mb_escape_shell(to, json_string_value(value));
            fputc(' ', to);
        } else if (mb_field_is(sources, name, MB_FROM_ENVIRONMENT)) {
            fprintf(to, "%s=\"$%s\" ", name, name);
        }
    }
}
