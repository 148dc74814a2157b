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

char *mb_evidence_write(const struct mb_certify *options, const char *case_name, const char *suffix,
                        const char *text, size_t len)
{
    if (options->dir == NULL)
        return NULL;
    char stem[160], name[256], path[PATH_MAX];
    snprintf(stem, sizeof stem, "%.64s-%s", options->target, case_name);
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

char *mb_evidence_attach(struct mb_case_result *r, const char *suffix, const char *text, size_t len)
{
    return mb_evidence_write(r->run->options, r->def->name, suffix, text, len);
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

void mb_evidence_quote_start(FILE *to, const struct mb_certify *options, const json_t *target)
{
    mb_quote_settings(to, target);
    fputs("matchbench certify", to);
    mb_quote_word(to, options->target);
}

void mb_evidence_quote_cases(FILE *to, const struct mb_certify *options, const char *case_name,
                             const json_t *after)
{
    mb_quote_option(to, "--replay", options->replay);
    if (options->replay != NULL)
        return;
    /* The names of cases need no quotes. */
    fprintf(to, " --only %s", json_array_size(after) == 0 ? case_name : "");
    size_t i;
    json_t *name;
    json_array_foreach (after, i, name)
        fprintf(to, "%s%s", i > 0 ? "," : "", json_string_value(name));
}

void mb_evidence_quote_options(FILE *to, const struct mb_certify *options)
{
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
}

char *mb_evidence_rerun(const struct mb_case_result *r, const struct mb_failure *failure)
{
    const struct mb_certify *options = r->run->options;
    char *text = NULL, path[PATH_MAX];
    size_t len;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    mb_evidence_quote_start(to, options, r->run->target);
    if (failure->recurs == MB_ANSWER_YES && failure->trace != NULL) {
        bool fits = mb_file_path(options->dir, failure->trace, path) == MB_OK;
        mb_quote_option(to, "--replay", fits ? path : failure->trace);
    } else {
        mb_evidence_quote_cases(to, options, r->def->name, failure->after);
    }
    mb_evidence_quote_options(to, options);
    return mb_memory_or_exit(fclose(to) == 0 ? text : NULL);
}
