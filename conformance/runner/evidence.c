/* What a failure leaves for its reader: files beside the results, and a command to run it again. */
#include "conformance/defects/reproducer.h"
#include "conformance/runner/state.h"
#include "harness/supervisor/quote.h"
#include "support/file.h"
#include "support/memory.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct bytes {
    const char *text;
    size_t len;
};

static void print_bytes(FILE *out, const void *subject)
{
    const struct bytes *bytes = subject;
    fwrite(bytes->text, 1, bytes->len, out);
}

char *mb_evidence_attach(struct mb_case_result *r, const char *suffix, const char *text, size_t len)
{
    const struct mb_certify *options = r->run->options;
    if (options->dir == NULL)
        return NULL;
    char stem[160], name[256], path[PATH_MAX];
    snprintf(stem, sizeof stem, "%.64s-%s", options->target, r->def->name);
    for (char *at = stem; *at != '\0'; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            *at = '-';
    for (unsigned number = 1;; number++) {
        snprintf(name, sizeof name, "%s-%u%s", stem, number, suffix);
        if (mb_file_path(options->dir, name, path) != MB_OK)
            return NULL;
        if (access(path, F_OK) != 0)
            break;
    }
    if (mb_file_write(options->dir, name, print_bytes, &(struct bytes){text, len}) != MB_OK)
        return NULL;
    return mb_memory_or_exit(strdup(name));
}

char *mb_evidence_reproducer(const struct mb_certify *options, const char *name)
{
    char path[PATH_MAX];
    if (options->defects_dir == NULL || mb_file_path(options->defects_dir, name, path) != MB_OK)
        return mb_memory_or_exit(strdup(name));
    char *slash = strrchr(path, '/');
    *slash = '\0';
    bool brought = options->dir != NULL && mb_reproducer_copy(path, slash + 1, options->dir);
    *slash = '/';
    return mb_memory_or_exit(strdup(brought ? slash + 1 : path));
}

/* The trace that recurs, or else the one that was replayed, or the cases that led to the failure.
 */
static void quote_subject(FILE *to, const struct mb_case_result *r,
                          const struct mb_failure *failure)
{
    const struct mb_certify *options = r->run->options;
    char path[PATH_MAX];
    if (failure->recurs == MB_ANSWER_YES && failure->trace != NULL) {
        bool fits = mb_file_path(options->dir, failure->trace, path) == MB_OK;
        mb_quote_option(to, "--replay", fits ? path : failure->trace);
        return;
    }
    mb_quote_option(to, "--replay", options->replay);
    if (options->replay != NULL)
        return;
    /* The names of cases need no quotes. */
    fprintf(to, " --only %s", json_array_size(failure->after) == 0 ? r->def->name : "");
    size_t i;
    json_t *name;
    json_array_foreach (failure->after, i, name)
        fprintf(to, "%s%s", i > 0 ? "," : "", json_string_value(name));
}

char *mb_evidence_rerun(const struct mb_case_result *r, const struct mb_failure *failure)
{
    const struct mb_certify *options = r->run->options;
    char *text = NULL;
    size_t len;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    mb_quote_settings(to, r->run->target);
    fputs("matchbench certify", to);
    mb_quote_word(to, options->target);
    quote_subject(to, r, failure);
    fprintf(to, " --seed %" PRIu64 "%s%s", options->seed, options->quick ? " --quick" : "",
            options->thorough ? " --thorough" : "");
    if (options->soak > 0)
        fprintf(to, " --soak %g", options->soak);
    if (options->ranks > 0)
        fprintf(to, " -n %d", options->ranks);
    mb_quote_option(to, "--engine", options->engines);
    mb_quote_option(to, "--variant", options->variants);
    mb_quote_option(to, "--plant", options->layer);
    mb_quote_site(to, options->site);
    fputs(" --verbose", to);
    return mb_memory_or_exit(fclose(to) == 0 ? text : NULL);
}
