/* What `matchbench certify` shows on standard output. */
#include "cli/certify_print.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "conformance/rank/case.h"
#include "results/record/outcome.h"
#include "support/escape.h"
#include "support/json.h"
#include <string.h>

#define MAX_REASONS 8

/* Text from a library or a rank must not move the cursor or start a line of its own. */
static void print_text(const char *text)
{
    mb_escape_line(stdout, text);
}

static void print_styled(enum mb_style style, const char *text)
{
    fputs(mb_terminal_style(style), stdout);
    print_text(text);
    fputs(mb_terminal_style(MB_STYLE_PLAIN), stdout);
}

static void print_field(const char *label, const char *text)
{
    if (*text == '\0')
        return;
    printf("      %-12s ", label);
    print_text(text);
    putchar('\n');
}

static void print_variant(const json_t *record)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(record, "variant"), key, value) {
        if (json_is_integer(value))
            printf(" %s=%" JSON_INTEGER_FORMAT, key, json_integer_value(value));
        else
            printf(" %s=%s", key, json_string_value(value));
    }
}

static void print_target(const json_t *record)
{
    const json_t *library = json_object_get(record, "library");
    print_styled(MB_STYLE_BOLD, mb_field_text(record, "target"));
    printf(": %s ", mb_field_text(library, "name"));
    print_text(mb_field_text(library, "version"));
    if (*mb_field_text(record, "device") != '\0') {
        fputs(" on ", stdout);
        print_text(mb_field_text(record, "device"));
    }
    fputs("\n  capabilities:", stdout);
    size_t i;
    json_t *name;
    json_array_foreach (json_object_get(record, "capabilities"), i, name)
        printf(" %s", json_string_value(name));
    json_array_foreach (json_object_get(record, "untested"), i, name)
        printf("%s %s", i == 0 ? "\n  not tested:" : "", json_string_value(name));
    if (*mb_field_text(record, "path") != '\0') {
        fputs("\n  path: ", stdout);
        print_text(mb_field_text(record, "path"));
    }
    putchar('\n');
}

static void print_failure(const json_t *record)
{
    bool waived = mb_field_is(record, "outcome", "waived");
    bool required = json_is_true(json_object_get(record, "required"));
    fputs("  ", stdout);
    print_styled(required && !waived ? MB_STYLE_BAD : MB_STYLE_WARN, waived     ? "waived"
                                                                     : required ? "FAIL"
                                                                                : "advisory");
    printf(" %s", mb_field_text(record, "case"));
    print_variant(record);
    size_t more = json_array_size(json_object_get(record, "also"));
    if (more > 0)
        printf(" (and %zu more variant%s)", more, more == 1 ? "" : "s");
    printf("\n      %-12s %s: %s\n", "rule", mb_field_text(record, "rule"),
           mb_field_text(record, "statement"));
    print_field("source", mb_field_text(record, "source"));
    print_field("expected", mb_field_text(record, "expected"));
    print_field("seen", mb_field_text(record, "seen"));
    printf("      %-12s %s", "cause", mb_field_text(record, "cause"));
    if (json_is_integer(json_object_get(record, "rank")))
        printf(", on rank %.0f", mb_field_number(record, "rank"));
    puts(json_is_true(json_object_get(record, "intermittent")) ? "; it comes and goes" : "");
    struct mb_signature signature = mb_signature_of(record);
    print_field("check", signature.check);
    print_field("frame", signature.frame);
    print_field("known defect", mb_field_text(record, "known"));
    print_field("reproducer", mb_field_text(record, "reproducer"));
    print_field("rerun", mb_field_text(record, "rerun"));
}

static void print_pass_or_skip(const json_t *record)
{
    printf("  %s %s", mb_field_text(record, "outcome"), mb_field_text(record, "case"));
    print_variant(record);
    if (mb_field_is(record, "outcome", "skip")) {
        fputs(": ", stdout);
        print_text(mb_field_text(record, "detail"));
        putchar('\n');
    } else {
        printf(" (%.0f checks, %.2f s)\n", mb_field_number(record, "checks"),
               mb_field_number(record, "seconds"));
    }
}

void mb_certify_print_record(const json_t *record)
{
    mb_terminal_clear();
    if (mb_field_is(record, "type", "target"))
        print_target(record);
    else if (json_object_get(record, "cause") != NULL)
        print_failure(record);
    else if (mb_field_is(record, "outcome", "skip") ||
             (mb_field_is(record, "outcome", "pass") && !mb_terminal_is_live()))
        print_pass_or_skip(record);
    fflush(stdout);
}

void mb_certify_print_new_failures(const json_t *records)
{
    const json_t *library = NULL;
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        if (mb_field_is(record, "type", "target"))
            library = json_object_get(record, "library");
        if (mb_outcome_of(record) == MB_OUTCOME_FAIL && json_object_get(record, "defect") == NULL)
            mb_complain(0, "a new failure of %s %s (target %s) in %s: %s",
                        mb_field_text(library, "name"), mb_field_text(library, "version"),
                        mb_field_text(record, "target"), mb_field_text(record, "case"),
                        mb_field_text(record, "detail"));
    }
}

static void print_counts(const char *target, const json_t *records)
{
    size_t passed = 0, failed = 0, known = 0, advisory = 0, waived = 0, skipped = 0, i;
    json_t *record;
    json_array_foreach (records, i, record) {
        if (!mb_field_is(record, "type", "case") || !mb_field_is(record, "target", target))
            continue;
        bool fails = mb_field_is(record, "outcome", "fail");
        bool required = json_is_true(json_object_get(record, "required"));
        passed += mb_field_is(record, "outcome", "pass");
        waived += mb_field_is(record, "outcome", "waived");
        skipped += mb_field_is(record, "outcome", "skip");
        failed += fails && required;
        known += fails && required && json_object_get(record, "known") != NULL;
        advisory += fails && !required;
    }
    printf(" (%zu passed, %zu failed", passed, failed);
    if (known > 0)
        printf(" with %zu known", known);
    if (advisory > 0)
        printf(", %zu advisory", advisory);
    if (waived > 0)
        printf(", %zu waived", waived);
    printf(", %zu skipped)\n", skipped);
}

static void print_sentences(const json_t *sentences)
{
    size_t count = json_array_size(sentences);
    for (size_t i = 0; i < count && i < MAX_REASONS; i++) {
        fputs("  ", stdout);
        print_text(json_string_value(json_array_get(sentences, i)));
        putchar('\n');
    }
    if (count > MAX_REASONS)
        printf("  and %zu more, which the report lists\n", count - MAX_REASONS);
}

void mb_certify_print_verdict(const json_t *verdict, const json_t *records)
{
    print_styled(MB_STYLE_BOLD, mb_field_text(verdict, "target"));
    fputs(": ", stdout);
    print_styled(mb_field_is(verdict, "verdict", "certified")  ? MB_STYLE_GOOD
                 : mb_field_is(verdict, "verdict", "rejected") ? MB_STYLE_BAD
                                                               : MB_STYLE_WARN,
                 mb_field_text(verdict, "verdict"));
    fputs(" under profile ", stdout);
    print_text(mb_field_text(verdict, "profile"));
    print_counts(mb_field_text(verdict, "target"), records);
    print_sentences(json_object_get(verdict, "reasons"));
    print_sentences(json_object_get(verdict, "notes"));
}

static void print_families(unsigned families)
{
    static const char *const names[] = {
        [MB_FAMILY_REFERENCE] = "reference", [MB_FAMILY_MPI] = "MPI",
        [MB_FAMILY_LIBFABRIC] = "libfabric", [MB_FAMILY_UCX] = "UCX",
        [MB_FAMILY_OTHER] = "plug-in",
    };
    if (families == 0 || families == MB_OF_ALL) {
        fputs(families == 0 ? "none" : "all", stdout);
        return;
    }
    const char *separator = "";
    for (size_t family = 0; family < MB_COUNT(names); family++) {
        if ((families & 1U << family) != 0) {
            printf("%s%s", separator, names[family]);
            separator = ", ";
        }
    }
}

void mb_certify_print_list(const struct mb_certify *options)
{
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next) {
        if (!mb_certify_chooses(options, def, MB_OF_ALL))
            continue;
        printf("%-48s %s", def->name, def->rule);
        if (def->also != NULL)
            printf(" %s", def->also);
        if (def->only != MB_OF_ALL) {
            fputs(" (for ", stdout);
            print_families(def->only);
            putchar(')');
        }
        putchar('\n');
    }
}

static void print_rule(const struct mb_rule *rule)
{
    printf("| `%s` | %s | %s | ", rule->id, rule->text, rule->cites);
    print_families(rule->required);
    puts(" |");
}

void mb_certify_print_rules(void)
{
    puts("# Rules\n\n"
         "`matchbench certify --rules` prints this page from the table that the cases use, and\n"
         "`make update-rules` stores it. `matchbench certify --list` gives the rule of each "
         "case.\n\n"
         "A rule is required of a target only where the target's own specification promises it.\n"
         "For other targets it is advisory: it is checked and reported, and rejects only if a\n"
         "profile asks for it. \"reference\" is the reference stack over any link, and \"plug-in\" "
         "is\n"
         "a plug-in that does its own matching; both answer to `<matchbench.h>`.");
    const char *topic = "";
    for (const struct mb_rule *rule = mb_rules(); rule != NULL; rule = rule->next) {
        int len = (int)strcspn(rule->id, ".");
        if (strncmp(topic, rule->id, len + 1) != 0)
            printf("\n## %.*s\n\n| Rule | Statement | Source | Required of |\n|---|---|---|---|\n",
                   len, rule->id);
        topic = rule->id;
        print_rule(rule);
    }
}
