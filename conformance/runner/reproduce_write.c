/* Writing reproducers for failures that came with none. */
#include "conformance/defects/extract.h"
#include "conformance/runner/reproduce_state.h"
#include "conformance/variant.h"
#include "harness/mpi/find.h"
#include "harness/supervisor/quote.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/globs.h"
#include "support/json.h"
#include "support/memory.h"
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define SITE "conformance/cases/mpi/site/"
#define STANDALONE "conformance/rank/standalone/"
#define COLUMNS 96

struct variant {
    char text[2 * MB_VARIANT_MAX];
};

static struct variant variant_of(const struct mb_case_record *failure)
{
    struct variant variant = {""};
    const char *key;
    json_t *value;
    json_object_foreach (failure->variant, key, value) {
        char number[32];
        snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        size_t used = strlen(variant.text);
        snprintf(variant.text + used, sizeof variant.text - used, "%s%s=%s", used > 0 ? " " : "",
                 key, json_string_value(value) ?: number);
    }
    return variant;
}

/* Lines of a comment, which no library's words can end. */
static void write_remark(FILE *to, const char *lead, json_t *text)
{
    size_t column = 0;
    for (const char *at = json_string_value(text); *at != '\0'; at += strspn(at, " \n")) {
        size_t len = strcspn(at, " \n");
        if (column == 0 || column + len >= COLUMNS)
            column = (size_t)fprintf(to, "%s%s", column > 0 ? "\n" : "", lead);
        column += (size_t)fprintf(to, " ") + len;
        for (; len > 0; len--, at++)
            fputc((unsigned char)*at < ' ' || *at == '*' || *at == '\\' ? '_' : *at, to);
    }
    fputc('\n', to);
    json_decref(text);
}

static void write_subject(FILE *to, const char *lead, const struct mb_reproduction *r)
{
    const struct mb_case_record *failure = r->failure;
    const json_t *library = json_object_get(r->target, "library");
    struct variant variant = variant_of(failure);
    write_remark(to, lead,
                 mb_json_textf("Written by matchbench for a failure of %s (%s %s) in %s%s%s.",
                               r->options->target, mb_field_text(library, "name"),
                               mb_field_text(library, "version"), failure->name,
                               *variant.text ? ", with " : "", variant.text));
    write_remark(to, lead, mb_json_textf("Rule: %s (%s)", failure->statement, failure->source));
    write_remark(to, lead, mb_json_textf("Expected %s.", failure->expected));
    write_remark(to, lead, mb_json_textf("Seen: %s.", failure->seen));
    if (r->options->layer != NULL)
        write_remark(to, lead, mb_json_textf("The fault %s is planted.", r->options->layer));
    fprintf(to, "%s\n", lead);
}

static void write_heading(FILE *to, const struct mb_reproduction *r, const char *flags,
                          const char *const *env, int ranks)
{
    fputs("/*\n", to);
    write_subject(to, " *", r);
    fprintf(to, " *   mpicc THIS_FILE.c -o reproducer%s\n *  ", flags);
    for (; env != NULL && *env != NULL; env++)
        fprintf(to, " %s", *env);
    fprintf(to,
            " mpiexec -n %d ./reproducer\n *\n"
            " * It exits with 1 on that failure, with 0 if all is well, and with 2 if it cannot "
            "tell.\n",
            ranks);
}

/* ---- An MPI case ---- */

static void write_string(FILE *to, const char *field, const char *text)
{
    fprintf(to, "    .%s = \"", field);
    for (; *text != '\0'; text++)
        fprintf(to, "%s%c", strchr("\"\\?", *text) != NULL ? "\\" : "", *text);
    fputs("\",\n", to);
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void write_failure(FILE *to, const struct mb_reproduction *r, const struct mb_case_def *def,
                          const char *body)
{
    const struct mb_certify *options = r->options;
    const struct mb_case_record *failure = r->failure;
    const char *thresholds = mb_field_text(failure->notes, MB_NOTE_THRESHOLDS);
    fprintf(to,
            "#include \"" STANDALONE "subject.h\"\n"
            "static const size_t protocol_limits[] = {%s%s0};\n\n"
            "const struct mb_subject mb_subject = {\n    .body = %s,\n",
            thresholds, *thresholds != '\0' ? ", " : "", body);
    write_string(to, "name", def->name);
    write_string(to, "variant", variant_of(failure).text);
    write_string(to, "check", failure->cause == MB_CAUSE_MISMATCH ? failure->check : "");
    fprintf(to, "    .hangs = %s,\n    .threads = %s,\n    .seed = %" PRIu64 "U,\n",
            truth(failure->cause == MB_CAUSE_TIMEOUT), truth(def->threads), options->seed);
    fprintf(to,
            "    .view = {.ranks = %d, .quick = %s, .thorough = %s, .soak = %g, .timeout = %g,\n"
            "             .thresholds = protocol_limits, .size = 8},\n",
            mb_certify_ranks(options, def), truth(options->quick), truth(options->thorough),
            options->soak, mb_site_timeout(options->site));
    write_string(to, "view.planted", options->layer ?: "");
    fputs("};\n", to);
}

bool mb_reproduce_write_case(FILE *to, const struct mb_reproduction *r)
{
    const struct mb_case_def *def = mb_case_find(r->failure->name);
    struct mb_path top, own, faults, body;
    if (def == NULL || def->site == NULL || def->body == NULL ||
        mb_path_data("mpi-cases", ".", &top) != MB_OK)
        return false;
    const char *id = strchr(def->name, '/') + 1;
    mb_path_format(&own, SITE "%s/*.c", def->site);
    mb_path_format(&faults, SITE "%s/faults/*.c", def->site);
    mb_path_format(&body, "mb_mpi_body_%s", id);
    const char *const globs[] = {own.text,
                                 SITE "*.c",
                                 "conformance/cases/mpi/model/*.c",
                                 "support/buffers.c",
                                 STANDALONE "main.c",
                                 mb_site_cases_are_planted(r->options, def->site) ? faults.text
                                                                                  : NULL,
                                 NULL};
    char *last;
    size_t len;
    FILE *out = mb_memory_or_exit(open_memstream(&last, &len));
    write_failure(out, r, def, body.text);
    mb_memory_or_exit(fclose(out) == 0 ? last : NULL);
    write_heading(to, r, " -std=gnu11 -w -pthread -ldl -lm", def->env,
                  mb_certify_ranks(r->options, def));
    fprintf(to,
            " * It is cut from matchbench (BSD-3-Clause). The test is MB_MPI_BODY(%s).\n"
            " */\n#define _GNU_SOURCE\n",
            id);
    bool whole = mb_extract(to, top.text, globs, last, MB_ENV("main", body.text));
    free(last);
    return whole;
}

/* ---- One message ---- */

/* Its name in standalone/message.c, or NULL. */
static const char *symptom_of(const struct mb_case_record *failure)
{
    static const char *const checks[][2] = {{"receive_result.*", "RESULT"},
                                            {MB_CHECK_OVERRUN, "OVERRUN"},
                                            {"data, data.*", "DATA"},
                                            {"source, tag, length", "ENVELOPE"}};
    if (failure->cause != MB_CAUSE_MISMATCH)
        return failure->cause == MB_CAUSE_CRASH ? "CRASH" : "HANG";
    for (size_t i = 0; i < MB_COUNT(checks); i++)
        if (mb_globs_fit(checks[i][0], failure->check))
            return checks[i][1];
    return NULL;
}

bool mb_reproduce_write_message(FILE *to, const struct mb_reproduction *r)
{
    const struct mb_case_def *def = mb_case_find(r->failure->name);
    const json_t *variant = r->failure->variant;
    const char *symptom = symptom_of(r->failure);
    json_int_t size = json_object_get(variant, "size") ? mb_field_integer(variant, "size") : 8;
    struct mb_path path;
    char *text;
    size_t len;
    if (!mb_mpi_is_target(r->options->target) || r->options->layer != NULL || def == NULL ||
        def->vary == 0 || def->engine != NULL || symptom == NULL || size < 0 ||
        size > INT_MAX / 2 ||
        mb_path_data("mpi-cases/" STANDALONE "message.c", STANDALONE "message.c", &path) != MB_OK ||
        mb_file_read(path.text, 1 << 20, &text, &len) != MB_OK)
        return false;
    json_int_t room = !mb_glob_selects("truncate", def->name)       ? size
                      : mb_field_is(variant, "room", "all_but_one") ? size - 1
                      : mb_field_is(variant, "room", "none")        ? 0
                                                                    : size / 2;
    write_heading(to, r, "", def->env, 2);
    fprintf(to,
            " */\n%s\nconst struct message message = {\n"
            "    .size = %d, .room = %d, .symptom = %s,\n"
            "    .unexpected = %d, .any_source = %d, .any_tag = %d, .synchronous = %d,\n};\n",
            text, (int)size, (int)room, symptom,
            def->unexpected || mb_field_is(variant, "arrival", "unexpected"),
            mb_variant_object_fits(variant, "wildcard=source|both"),
            mb_variant_object_fits(variant, "wildcard=tag|both"),
            def->synchronous || mb_field_is(variant, "mode", "synchronous"));
    free(text);
    return true;
}

/* ---- Scripts ---- */

static void write_script(FILE *to, const struct mb_reproduction *r, const char *variants)
{
    const struct mb_case_record *failure = r->failure;
    struct mb_certify options = *r->options;
    options.variants = variants;
    fputs("#!/bin/sh\n", to);
    write_subject(to, "#", r);
    fputs(
        "# This is no standalone program: it has matchbench, or $MATCHBENCH, run the test again.\n"
        "# It exits with 1 on that failure, with 0 without it, and with 2 if it cannot tell.\n"
        "matchbench() {\n    MB_REPRODUCERS=write command \"${MATCHBENCH:-matchbench}\" \"$@\"\n}\n"
        "work=$(mktemp -d) || exit 2\n"
        "trap 'rm -rf \"$work\"' EXIT\n",
        to);
    mb_evidence_quote_start(to, &options, r->target);
    if (mb_reproduce_replays(failure)) {
        fputs(" --replay \"$(dirname \"$0\")\"/", to);
        mb_escape_shell(to, failure->trace);
    } else {
        mb_evidence_quote_cases(to, &options, failure->name, failure->after);
    }
    mb_evidence_quote_options(to, &options);
    fputs(" --out \"$work/results\"\nstatus=$?\ngrep -Fq", to);
    json_t *signature =
        mb_json_textf("\"rule\":\"%s\",\"cause\":\"%s\",\"check\":\"%s\"", failure->rule,
                      mb_cause_words[failure->cause], failure->check);
    mb_quote_word(to, json_string_value(signature));
    json_decref(signature);
    fputs(" \"$work/results/results.jsonl\" && exit 1\n[ $status -le 1 ] || exit 2\n", to);
}

bool mb_reproduce_write_variant_script(FILE *to, const struct mb_reproduction *r)
{
    const struct mb_case_def *def = mb_case_find(r->failure->name);
    struct variant variant = variant_of(r->failure);
    if (def == NULL || def->body == NULL || def->proves != 0 || *variant.text == '\0' ||
        json_array_size(r->failure->after) > 0 || mb_variant_pattern_check(variant.text) != MB_OK)
        return false;
    write_script(to, r, variant.text);
    return true;
}

bool mb_reproduce_write_script(FILE *to, const struct mb_reproduction *r)
{
    write_script(to, r, r->options->variants);
    return true;
}
