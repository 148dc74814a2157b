/* certificate.html: each verdict, with what it was reached on and what it leaves out. */
#include "results/page.h"
#include <string.h>

static void print_missing_capabilities(FILE *out, const struct mb_column *column)
{
    struct mb_label missing = {""};
    for (uint64_t bit = 1; mb_capability_name(bit) != NULL; bit <<= 1) {
        if (!mb_value_lists(json_object_get(column->record, "capabilities"),
                            mb_capability_name(bit)))
            mb_label_add(&missing, ", ", mb_capability_name(bit));
    }
    if (missing.text[0] != '\0' && json_is_object(column->record))
        mb_markup(out, "<li>Capabilities that the target lacks: %s.</li>\n", missing.text);
}

static void print_skipped(FILE *out, const struct mb_column *column)
{
    json_t *reasons = json_object();
    size_t index;
    json_t *record;
    json_array_foreach (column->cases, index, record) {
        const char *name = mb_field_text(record, "case");
        if (mb_outcome_of(record) == MB_OUTCOME_SKIP)
            json_object_set(mb_value_table(reasons, mb_field_text(record, "detail")), name,
                            json_true());
        size_t k;
        json_t *reason;
        json_array_foreach (
            mb_outcome_of(record) == MB_OUTCOME_SKIP ? NULL : json_object_get(record, "skipped"), k,
            reason) {
            if (json_is_string(reason))
                json_object_set(mb_value_table(reasons, json_string_value(reason)), name,
                                json_true());
        }
    }
    const char *reason;
    json_t *cases;
    json_object_foreach (reasons, reason, cases)
        mb_markup(out, "<li>All or part of %zu case%s: %s</li>\n", json_object_size(cases),
                  json_object_size(cases) == 1 ? "" : "s", reason);
    json_decref(reasons);
}

static void print_not_covered(FILE *out, const struct mb_column *column)
{
    fputs("<h3>What this does not cover</h3>\n<ul>\n", out);
    if (!mb_field_is(column->verdict, "narrowed", ""))
        mb_markup(out, "<li>All that %s left out. This is not a full run.</li>\n",
                  mb_field_text(column->verdict, "narrowed"));
    if (!(mb_field_number(column->verdict, "hosts") > 1))
        fputs("<li>A second host, and so the network: the ranks were not on several hosts.</li>\n",
              out);
    else if (!json_is_true(
                 json_object_get(json_object_get(column->run->traffic, column->target), "crossed")))
        fputs("<li>The network, for certain: no port's counters show that the traffic crossed "
              "it.</li>\n",
              out);
    fputs("<li>GPU memory: every buffer was in host memory.</li>\n", out);
    if (json_array_size(json_object_get(column->verdict, "limits")) == 0)
        fputs("<li>Speed: no limit on a figure was judged.</li>\n", out);
    if (strstr(mb_field_text(column->run->head, "command"), " --thorough") == NULL)
        fputs("<li>Messages over 2 GiB, which need --thorough.</li>\n", out);
    print_missing_capabilities(out, column);
    print_skipped(out, column);
    fputs("<li>Other hosts, devices, firmware, library versions or settings than those named "
          "here.</li>\n</ul>\n",
          out);
}

static void print_target(FILE *out, const struct mb_column *column)
{
    static const char *const fields[] = {"library", "device", "capabilities", "settings", "notes",
                                         "ranks",   NULL};
    mb_markup(out, "<h2>%s</h2>\n", column->target);
    mb_page_verdict(out, column);
    if (!json_is_object(column->record))
        return;
    fputs("<h3>What was tested</h3>\n<dl>\n", out);
    mb_page_terms(out, column->record, fields);
    json_t *advertised = json_object_get(column->record, "advertised");
    if (!json_equal(advertised, json_object_get(column->record, "capabilities")))
        mb_page_term(out, "advertised", advertised);
    const json_t *traffic = json_object_get(column->run->traffic, column->target);
    mb_page_term(out, "traffic", json_object_get(traffic, "detail"));
    mb_page_term(out, "ports", json_object_get(traffic, "ports"));
    fputs("</dl>\n<h3>What was required</h3>\n<dl>\n", out);
    mb_page_term(out, "profile",
                 json_object_get(column->verdict,
                                 json_object_get(column->verdict, "requires") != NULL ? "requires"
                                                                                      : "profile"));
    mb_page_term(out, "limits", json_object_get(column->verdict, "limits"));
    mb_page_term(out, "waivers", json_object_get(column->verdict, "waivers"));
    if (json_array_size(json_object_get(column->verdict, "waivers")) == 0)
        fputs("<dt>waivers</dt><dd>none</dd>\n", out);
    fputs("</dl>\n", out);
    print_not_covered(out, column);
}

void mb_page_certificate(FILE *out, const void *subject)
{
    static const char *const run_fields[] = {"version", "seed", "started", NULL};
    const struct mb_view *view = subject;
    const struct mb_run *run = &view->runs[0];
    mb_page_begin(out, view, "matchbench certificate");
    fputs("<dl>\n", out);
    mb_page_terms(out, run->head, run_fields);
    mb_page_term(out, "finished", json_object_get(run->end, "finished"));
    for (size_t i = 0; view->column_count > 1 && i < view->column_count; i++) {
        const char *verdict = mb_run_verdict(run, view->columns[i].target);
        mb_markup(out, "<dt>%s</dt><dd><span class=\"badge %s\">%s</span></dd>\n",
                  view->columns[i].target, verdict, verdict);
    }
    fputs("</dl>\n", out);
    for (size_t i = 0; i < view->column_count; i++)
        print_target(out, &view->columns[i]);
    fputs("<h2>Hosts, devices and firmware</h2>\n", out);
    mb_page_hosts(out, run);
    mb_page_end(out);
}
