/* The table of rules by target, and the evidence of a failure. */
#include "results/report/html/page.h"
#include <string.h>

#define MOST_SHOWN (64 << 10)

static const char *const classes[] = {"skip", "pass", "warn", "warn", "fail"};

void mb_page_file(FILE *out, const struct mb_stored_run *run, const char *term, const char *name)
{
    if (*name == '\0')
        return;
    char *text = mb_view_attachment(run, name);
    mb_markup(out, "<dt>%s</dt><dd>", term);
    if (text != NULL && strlen(text) <= MOST_SHOWN)
        mb_markup(out, "<details><summary><code>%s</code></summary><pre>%s</pre></details>", name,
                  text);
    else
        mb_markup(out, "<code>%s</code>", name);
    fputs("</dd>\n", out);
    free(text);
}

static void print_stacks(FILE *out, const json_t *stacks)
{
    size_t index;
    json_t *stack;
    json_array_foreach (stacks, index, stack) {
        mb_markup(out, "<dt>stack of rank %s</dt><dd><pre>",
                  mb_param_text("", json_object_get(stack, "rank")).text);
        size_t depth;
        json_t *frame;
        json_array_foreach (json_object_get(stack, "frames"), depth, frame) {
            mb_page_value(out, frame);
            fputc('\n', out);
        }
        fputs("</pre></dd>\n", out);
    }
}

void mb_page_failure(FILE *out, const struct mb_column *column, const json_t *record)
{
    static const char *const fields[] = {"expected", "seen",   "rank", "also",
                                         "source",   "waiver", NULL};
    enum mb_outcome outcome = mb_outcome_of(record);
    mb_markup(out,
              "<details><summary><span class=\"badge %s\">%s</span>"
              "%s<small>%s</small></summary><dl>\n",
              classes[outcome], mb_outcome_name(outcome), mb_outcome_title(record).text,
              mb_field_text(record, "detail"));
    if (json_object_get(record, "seen") == NULL)
        mb_page_term(out, "detail", json_object_get(record, "detail"));
    mb_markup(out, "<dt>signature</dt><dd><code>%s</code></dd>\n",
              mb_outcome_signature(record).text);
    mb_page_terms(out, record, fields);
    print_stacks(out, json_object_get(record, "stacks"));
    mb_page_term(out, "variants failed", json_object_get(record, "variants"));
    mb_page_term(out, "variants planned", json_object_get(record, "planned"));
    mb_page_term(out, "variants run", json_object_get(record, "ran"));
    if (mb_field_number(record, "presumed") > 0)
        mb_page_term(out, "presumed to fail", json_object_get(record, "presumed"));
    mb_page_term(out, "comes and goes", json_object_get(record, "intermittent"));
    if (!mb_field_is(record, "rerun", ""))
        mb_markup(out, "<dt>rerun</dt><dd><code>%s</code></dd>\n", mb_field_text(record, "rerun"));
    mb_page_file(out, column->run, "trace", mb_field_text(record, "trace"));
    fputs("</dl></details>\n", out);
}

static void print_cell(FILE *out, const json_t *cases)
{
    enum mb_outcome worst = mb_outcome_worst(cases);
    bool fell_short = false;
    for (size_t i = 0; i < json_array_size(cases); i++)
        fell_short |= mb_outcome_fell_short(json_array_get(cases, i));
    if (cases == NULL)
        fputs("<td class=\"skip\">-</td>", out);
    else if (fell_short && worst <= MB_OUTCOME_PASS)
        fputs("<td class=\"warn\">did not run whole</td>", out);
    else
        mb_markup(out, "<td class=\"%s\" title=\"%s\">%s</td>", classes[worst],
                  worst == MB_OUTCOME_SKIP ? mb_field_text(json_array_get(cases, 0), "detail")
                                           : mb_outcome_counts(cases).text,
                  mb_outcome_name(worst));
}

static void print_rule(FILE *out, const struct mb_view *view, const char *rule, const json_t *cases)
{
    json_t *by_series = mb_json_group_by(cases, "series");
    mb_markup(out, "<tr><th>%s<small>%s</small></th>", rule,
              mb_field_text(json_array_get(cases, 0), "statement"));
    for (size_t i = 0; i < view->column_count; i++) {
        if (json_array_size(view->columns[i].cases) > 0)
            print_cell(out, json_object_get(by_series, json_string_value(view->columns[i].name)));
    }
    fputs("</tr>\n", out);
    json_decref(by_series);
}

static void print_table(FILE *out, const struct mb_view *view, json_t *rules, bool broken)
{
    fputs("<div class=\"scroll\"><table class=\"rules\"><thead><tr><th>Rule</th>", out);
    for (size_t i = 0; i < view->column_count; i++) {
        if (json_array_size(view->columns[i].cases) > 0)
            mb_markup(out, "<th>%s</th>", json_string_value(view->columns[i].name));
    }
    fputs("</tr></thead><tbody>\n", out);
    const char *rule;
    json_t *cases;
    json_object_foreach (rules, rule, cases) {
        if ((mb_outcome_worst(cases) > MB_OUTCOME_PASS) == broken)
            print_rule(out, view, rule, cases);
    }
    fputs("</tbody></table></div>\n", out);
}

static void print_skips(FILE *out, const struct mb_column *column)
{
    json_t *reasons = json_object();
    size_t index;
    json_t *record;
    json_array_foreach (column->cases, index, record) {
        if (mb_outcome_of(record) == MB_OUTCOME_SKIP)
            json_array_append_new(mb_json_group(reasons, mb_field_text(record, "detail")),
                                  mb_json_text(mb_outcome_title(record).text));
    }
    if (json_object_size(reasons) > 0) {
        mb_markup(out, "<details><summary>What was skipped on %s, and why</summary>",
                  json_string_value(column->name));
        mb_page_value(out, reasons);
        fputs("</details>\n", out);
    }
    json_decref(reasons);
}

static void print_findings(FILE *out, const struct mb_column *column)
{
    json_t *notes = json_object();
    size_t index;
    json_t *record;
    json_array_foreach (column->cases, index, record) {
        if (json_object_size(json_object_get(record, "notes")) > 0)
            json_object_set_nocheck(notes, mb_outcome_title(record).text,
                                    json_object_get(record, "notes"));
    }
    if (json_object_size(notes) > 0) {
        mb_markup(out, "<details><summary>What the cases recorded about %s</summary>",
                  json_string_value(column->name));
        mb_page_value(out, notes);
        fputs("</details>\n", out);
    }
    json_decref(notes);
}

void mb_page_rules(FILE *out, const struct mb_view *view)
{
    json_t *all = json_array();
    for (size_t i = 0; i < view->column_count; i++)
        json_array_extend(all, view->columns[i].cases);
    json_t *rules = mb_json_group_by(all, "rule");
    size_t broken = 0;
    const char *rule;
    json_t *cases;
    json_object_foreach (rules, rule, cases)
        broken += mb_outcome_worst(cases) > MB_OUTCOME_PASS;
    fputs("<h2 id=\"rules\">Rules</h2>\n", out);
    if (broken > 0) {
        mb_markup(out, "<details><summary>Rules that a target broke: %zu</summary>\n", broken);
        print_table(out, view, rules, true);
        fputs("</details>\n", out);
    }
    if (broken < json_object_size(rules)) {
        mb_markup(out, "<details><summary>Rules with no failure: %zu</summary>\n",
                  json_object_size(rules) - broken);
        print_table(out, view, rules, false);
        fputs("</details>\n", out);
    }
    for (size_t i = 0; i < view->column_count; i++) {
        print_skips(out, &view->columns[i]);
        print_findings(out, &view->columns[i]);
    }
    json_decref(rules);
    json_decref(all);
}
