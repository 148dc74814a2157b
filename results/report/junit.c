/* junit.xml: a suite for each target, with a test for each case and one for the verdict. */
#include "results/report/view.h"
#include "support/escape.h"
#include <math.h>

enum element { PASSED, SKIPPED, FAILURE, ERROR, ELEMENT_COUNT };

static const char *const element_names[] = {"", "skipped", "failure", "error"};

/* Only what keeps the target from being certified fails the CI job. */
static enum element element_of_case(const json_t *record)
{
    enum mb_outcome outcome = mb_outcome_of(record);
    if (outcome == MB_OUTCOME_FAIL)
        return FAILURE;
    return mb_outcome_fell_short(record) ? ERROR : outcome == MB_OUTCOME_PASS ? PASSED : SKIPPED;
}

static enum element element_of_verdict(const struct mb_column *column)
{
    struct mb_verdict_record record = mb_record_as(MB_RECORD_VERDICT, column->verdict).verdict;
    if (record.verdict != MB_VERDICT_INCOMPLETE)
        return record.verdict == MB_VERDICT_CERTIFIED ? PASSED : FAILURE;
    return record.passed ? SKIPPED : ERROR;
}

static double seconds_of(const json_t *record)
{
    return fmax(mb_field_number(record, "seconds"), 0);
}

static void print_lines(FILE *out, const json_t *lines)
{
    size_t index;
    json_t *line;
    json_array_foreach (lines, index, line)
        mb_markup(out, "%s\n", json_is_string(line) ? json_string_value(line) : "");
}

static void print_stacks(FILE *out, const json_t *stacks)
{
    size_t index;
    json_t *stack;
    json_array_foreach (stacks, index, stack) {
        mb_markup(out, "stack of rank %s:\n",
                  mb_param_text("", json_object_get(stack, "rank")).text);
        print_lines(out, json_object_get(stack, "frames"));
    }
}

static void print_case(FILE *out, const json_t *record)
{
    static const char *const fields[] = {"rule", "statement", "cause",      "expected",
                                         "seen", "known",     "reproducer", "rerun"};
    enum element element = element_of_case(record);
    mb_markup(out, "    <testcase classname=\"%s\" name=\"%s\"", mb_field_text(record, "target"),
              mb_outcome_title(record).text);
    fprintf(out, " time=\"%.3f\"%s>\n", seconds_of(record), element == PASSED ? "/" : "");
    if (element == PASSED)
        return;
    mb_markup(out, "      <%s message=\"%s: %s\">", element_names[element],
              element == ERROR ? "did not run whole" : mb_outcome_name(mb_outcome_of(record)),
              mb_field_text(record, "detail"));
    if (mb_outcome_of(record) > MB_OUTCOME_PASS)
        mb_markup(out, "signature: %s\n", mb_outcome_signature(record).text);
    print_lines(out, element == ERROR ? json_object_get(record, "skipped") : NULL);
    for (size_t i = 0; i < MB_COUNT(fields); i++) {
        if (!mb_field_is(record, fields[i], ""))
            mb_markup(out, "%s: %s\n", fields[i], mb_field_text(record, fields[i]));
    }
    if (json_object_get(record, "waiver") != NULL)
        mb_markup(out, "waiver: %s\n", mb_field_text(json_object_get(record, "waiver"), "reason"));
    print_stacks(out, json_object_get(record, "stacks"));
    mb_markup(out, "</%s>\n    </testcase>\n", element_names[element]);
}

static void print_verdict(FILE *out, const struct mb_column *column)
{
    enum element element = element_of_verdict(column);
    mb_markup(out, "    <testcase classname=\"%s\" name=\"verdict\" time=\"0\">\n", column->target);
    if (element != PASSED) {
        mb_markup(out, "      <%s message=\"%s\">", element_names[element],
                  mb_stored_run_verdict(column->run, column->target));
        print_lines(out, json_object_get(column->verdict, "reasons"));
        mb_markup(out, "</%s>\n", element_names[element]);
    }
    fputs("    </testcase>\n", out);
}

static void print_suite(FILE *out, const struct mb_column *column)
{
    size_t counts[ELEMENT_COUNT] = {0};
    double seconds = 0;
    size_t index;
    json_t *record;
    json_array_foreach (column->cases, index, record) {
        counts[element_of_case(record)]++;
        seconds += seconds_of(record);
    }
    counts[element_of_verdict(column)]++;
    mb_markup(
        out,
        "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
        column->target, json_array_size(column->cases) + 1, counts[FAILURE], counts[ERROR],
        counts[SKIPPED]);
    fprintf(out, " time=\"%.3f\">\n", seconds);
    const json_t *library = json_object_get(column->record, "library");
    mb_markup(out,
              "    <properties>\n      <property name=\"profile\" value=\"%s\"/>\n"
              "      <property name=\"library\" value=\"%s %s\"/>\n"
              "      <property name=\"command\" value=\"%s\"/>\n    </properties>\n",
              mb_field_text(column->verdict, "profile"), mb_field_text(library, "name"),
              mb_field_text(library, "version"), mb_field_text(column->run->head, "command"));
    json_array_foreach (column->cases, index, record)
        print_case(out, record);
    print_verdict(out, column);
    fputs("  </testsuite>\n", out);
}

void mb_junit_print(FILE *out, const void *subject)
{
    const struct mb_view *view = subject;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"matchbench\">\n", out);
    for (size_t i = 0; i < view->column_count; i++)
        print_suite(out, &view->columns[i]);
    fputs("</testsuites>\n", out);
}
