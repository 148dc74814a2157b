/* The listings of `matchbench certify`: records as they come, cases and rules. */
#include "cli/certify_print.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "conformance/rank/case.h"
#include "support/json.h"
#include "support/secret.h"
#include <inttypes.h>
#include <string.h>

static void print_field(const char *label, const char *text)
{
    if (*text == '\0')
        return;
    printf("      %-12s ", label);
    mb_terminal_text(text);
    putchar('\n');
}

static void print_variant(json_t *variant)
{
    const char *key;
    json_t *value;
    json_object_foreach (variant, key, value) {
        if (json_is_integer(value))
            printf(" %s=%" JSON_INTEGER_FORMAT, key, json_integer_value(value));
        else
            printf(" %s=%s", key, json_string_value(value));
    }
}

static void print_target(const json_t *record)
{
    const json_t *library = json_object_get(record, "library");
    mb_terminal_styled(MB_STYLE_BOLD, mb_field_text(record, "target"));
    printf(": %s ", mb_field_text(library, "name"));
    mb_terminal_text(mb_field_text(library, "version"));
    if (*mb_field_text(record, "device") != '\0') {
        fputs(" on ", stdout);
        mb_terminal_text(mb_field_text(record, "device"));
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
        mb_terminal_text(mb_field_text(record, "path"));
    }
    putchar('\n');
}

static void print_failure(const struct mb_case_record *record)
{
    enum mb_outcome outcome = mb_record_outcome(record);
    fputs("  ", stdout);
    if (outcome == MB_OUTCOME_FAIL)
        mb_terminal_styled(MB_STYLE_BAD, "FAIL");
    else
        mb_terminal_styled(MB_STYLE_WARN, outcome == MB_OUTCOME_WAIVED ? "waived" : "advisory");
    printf(" %s", record->name);
    print_variant(record->variant);
    size_t more = json_array_size(record->also);
    if (more > 0)
        printf(" (and %zu more variant%s)", more, more == 1 ? "" : "s");
    printf("\n      %-12s %s: %s\n", "rule", record->rule, record->statement);
    print_field("source", record->source);
    print_field("expected", record->expected);
    print_field("seen", record->seen);
    printf("      %-12s %s", "cause", mb_cause_words[record->cause]);
    if (record->rank >= 0)
        printf(", on rank %" PRId64, record->rank);
    puts(record->intermittent == MB_ANSWER_YES ? "; it comes and goes" : "");
    print_field("check", record->check);
    print_field("frame", record->frame);
    print_field("known defect", record->known);
    print_field("reproducer", record->reproducer);
    print_field("rerun", record->rerun);
}

static void print_pass_or_skip(const struct mb_case_record *record)
{
    printf("  %s %s", mb_outcome_words[record->outcome], record->name);
    print_variant(record->variant);
    if (record->outcome == MB_OUTCOME_SKIP) {
        fputs(": ", stdout);
        mb_terminal_text(record->detail);
        putchar('\n');
    } else {
        printf(" (%" PRId64 " checks, %.2f s)\n", record->checks, record->seconds);
    }
}

void mb_certify_print_record(const struct mb_record *record)
{
    const struct mb_case_record *of_case = record->type == MB_RECORD_CASE ? &record->of_case : NULL;
    mb_terminal_clear();
    if (record->type == MB_RECORD_TARGET)
        print_target(record->json);
    else if (of_case != NULL && of_case->outcome > MB_OUTCOME_PASS)
        print_failure(of_case);
    else if (of_case != NULL)
        print_pass_or_skip(of_case);
    fflush(stdout);
}

void mb_certify_print_new_failures(const struct mb_judgement *judgement)
{
    const json_t *library = json_object_get(judgement->described, "library");
    MB_EACH_CASE (record, &judgement->records) {
        if (mb_record_outcome(record) != MB_OUTCOME_FAIL || *record->defect != '\0')
            continue;
        char *detail = mb_secret_filter(record->detail);
        mb_complain(0, "a new failure of %s %s (target %s) in %s: %s",
                    mb_field_text(library, "name"), mb_field_text(library, "version"),
                    record->target, record->name, detail);
        free(detail);
    }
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
    printf("| `%s` | %s | %s", rule->id, rule->text, rule->cites);
    printf(rule->since != NULL ? ", since MPI %s | " : " | ", rule->since);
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
