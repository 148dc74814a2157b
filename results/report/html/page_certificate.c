/* certificate.html: each verdict, with what it was reached on and what it leaves out. */
#include "results/report/html/page.h"
#include "results/verdict/verdict.h"

/* The one case that sends more than 2 GiB. */
#define HUGE_CASE "huge/message_arrives_whole"

static void print_capability_gaps(FILE *out, const struct mb_column *column)
{
    const json_t *offered = json_object_get(column->record, "capabilities");
    const json_t *untested = json_object_get(column->record, "untested");
    struct mb_label lacking = {""};
    for (uint64_t bit = 1; mb_capability_name(bit) != NULL; bit <<= 1) {
        const char *name = mb_capability_name(bit);
        if (!mb_json_lists(offered, name) && !mb_json_lists(untested, name))
            mb_label_add(&lacking, ", ", name);
    }
    if (json_array_size(untested) > 0) {
        fputs("<li>Capabilities that are not tested on this kind of target: ", out);
        mb_page_value(out, untested);
        fputs(".</li>\n", out);
    }
    /* Without that list, the records do not say whose gap it is. */
    if (lacking.text[0] != '\0')
        mb_markup(out, "<li>Capabilities that %s: %s.</li>\n",
                  untested != NULL ? "the target lacks" : "were not tested", lacking.text);
}

/* Why cases were skipped, in whole or in part. What was required and did not run is no mere gap. */
static void print_skipped(FILE *out, const struct mb_column *column)
{
    json_t *reasons = json_object();
    size_t index;
    json_t *record;
    json_array_foreach (column->cases, index, record) {
        const char *name = mb_field_text(record, "case");
        if (mb_outcome_fell_short(record))
            continue;
        if (mb_outcome_of(record) == MB_OUTCOME_SKIP) {
            json_object_set(mb_json_table(reasons, mb_field_text(record, "detail")), name,
                            json_true());
            continue;
        }
        size_t k;
        json_t *reason;
        json_array_foreach (json_object_get(record, "skipped"), k, reason) {
            if (json_is_string(reason))
                json_object_set(mb_json_table(reasons, json_string_value(reason)), name,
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

static bool sent_huge_messages(const struct mb_column *column)
{
    size_t index;
    json_t *record;
    json_array_foreach (column->cases, index, record) {
        if (mb_field_is(record, "case", HUGE_CASE) && mb_outcome_of(record) != MB_OUTCOME_SKIP)
            return true;
    }
    return false;
}

static void print_not_covered(FILE *out, const struct mb_column *column,
                              const struct mb_judgement *judgement, size_t hosts)
{
    if (judgement->coverage.memory != NULL) {
        fputs("<h3>Device memory</h3>\n", out);
        mb_page_value(out, judgement->coverage.memory);
    }
    fputs("<h3>What this does not cover</h3>\n<ul>\n", out);
    if (!mb_field_is(column->verdict, "narrowed", ""))
        mb_markup(out, "<li>All that %s left out. This is not a full run.</li>\n",
                  mb_field_text(column->verdict, "narrowed"));
    if (hosts <= 1)
        fputs("<li>The network. One host does not test the NIC: a library may go through shared "
              "memory or loopback there, whatever device it names.</li>\n",
              out);
    else if (!mb_judgement_crossed(judgement))
        fputs("<li>The network, for certain: the ports' counters do not show that all the traffic "
              "crossed it.</li>\n",
              out);
    if (json_array_size(json_object_get(judgement->coverage.memory, "tested")) == 0)
        fputs("<li>GPU memory: every buffer was in host memory.</li>\n", out);
    else
        fputs("<li>Other kinds of GPU memory than those tested, and kernels that run beside a "
              "transfer.</li>\n",
              out);
    if (json_array_size(json_object_get(column->verdict, "limits")) == 0)
        fputs("<li>Speed: no limit on a figure was judged.</li>\n", out);
    if (!sent_huge_messages(column))
        mb_markup(out, "<li>Messages over 2 GiB%s.</li>\n",
                  judgement->coverage.thorough ? "" : ", which need --thorough");
    print_capability_gaps(out, column);
    print_skipped(out, column);
    fputs("<li>Other hosts, devices, firmware, library versions or settings than those named "
          "here.</li>\n</ul>\n",
          out);
}

static void print_shortfalls(FILE *out, const struct mb_column *column,
                             const struct mb_judgement *judgement)
{
    json_t *rows = json_array();
    json_t *recorded = mb_json_group_by(column->cases, "case");
    const char *name;
    json_t *records;
    size_t index;
    json_t *item;
    json_object_foreach (recorded, name, records) {
        json_array_foreach (records, index, item) {
            if (!mb_outcome_fell_short(item))
                continue;
            json_array_append_new(rows,
                                  json_pack("{ss sO? sO? sO?}", "case", name, "variants planned",
                                            json_object_get(item, "planned"), "run",
                                            json_object_get(item, "ran"), "why",
                                            json_object_get(item, "skipped")));
            break;
        }
    }
    json_array_foreach (judgement->coverage.cases, index, item) {
        if (json_is_string(item) && json_object_get(recorded, json_string_value(item)) == NULL)
            json_array_append_new(rows,
                                  json_pack("{sO ss}", "case", item, "why", "it has no record"));
    }
    if (json_array_size(rows) > 0) {
        fputs("<h3>What had to run, and did not</h3>\n", out);
        mb_page_value(out, rows);
    }
    json_decref(recorded);
    json_decref(rows);
}

static void print_tested(FILE *out, const struct mb_column *column,
                         const struct mb_judgement *judgement, const json_t *hosts)
{
    static const char *const fields[] = {"library", "path", "device", "capabilities", NULL};
    static const char *const later_fields[] = {"settings", "notes", "ranks", NULL};
    fputs("<h3>What was tested</h3>\n<dl>\n", out);
    mb_page_term(out, "hosts", hosts);
    mb_page_terms(out, column->record, fields);
    json_t *advertised = json_object_get(column->record, "advertised");
    if (!json_equal(advertised, json_object_get(column->record, "capabilities")))
        mb_page_term(out, "advertised", advertised);
    mb_page_terms(out, column->record, later_fields);
    MB_EACH_RECORD (record, MB_RECORD_TRAFFIC, &judgement->records) {
        mb_page_term(out, "traffic", json_object_get(record->json, "detail"));
        mb_page_term(out, "ports", record->traffic.ports);
    }
    fputs("</dl>\n", out);
}

static void print_required(FILE *out, const json_t *verdict)
{
    const json_t *requires = json_object_get(verdict, "requires");
    const json_t *waivers = json_object_get(verdict, "waivers");
    fputs("<h3>What was required</h3>\n<dl>\n", out);
    mb_page_term(out, "profile", requires != NULL ? requires : json_object_get(verdict, "profile"));
    mb_page_term(out, "limits", json_object_get(verdict, "limits"));
    size_t index;
    json_t *waiver;
    json_array_foreach (waivers, index, waiver) {
        fputs("<dt>waiver</dt><dd class=\"card\">", out);
        mb_page_value(out, waiver);
        fputs("</dd>\n", out);
    }
    if (json_array_size(waivers) == 0)
        fputs("<dt>waivers</dt><dd>none</dd>\n", out);
    fputs("</dl>\n", out);
}

static void print_target(FILE *out, const struct mb_view *view, const struct mb_column *column)
{
    mb_markup(out, "<h2>%s</h2>\n", json_string_value(column->name));
    mb_page_verdict(out, view, column);
    if (!json_is_object(column->record))
        return;
    json_t *hosts = mb_stored_run_hosts(column->run, column->target);
    print_shortfalls(out, column, &column->judgement);
    print_tested(out, column, &column->judgement, hosts);
    print_required(out, column->verdict);
    print_not_covered(out, column, &column->judgement, json_array_size(hosts));
    json_decref(hosts);
}

static void print_signature(FILE *out, const json_t *head)
{
    mb_markup(out,
              "<h2>Signature</h2>\n<dl "
              "class=\"sign\"><dt>site</dt><dd>%s</dd><dt>operator</dt><dd>%s</dd>\n"
              "<dt>date</dt><dd></dd><dt>signature</dt><dd></dd></dl>\n",
              mb_field_text(head, "site"), mb_field_text(head, "operator"));
}

void mb_page_certificate(FILE *out, const void *subject)
{
    static const char *const run_fields[] = {"site", "operator", "version",
                                             "seed", "started",  NULL};
    const struct mb_view *view = subject;
    const struct mb_stored_run *run = &view->runs[0];
    mb_page_begin(out, view, "matchbench certificate");
    fputs("<dl>\n", out);
    mb_page_terms(out, run->head, run_fields);
    mb_page_term(out, "finished", json_object_get(run->end, "finished"));
    for (size_t i = 0; view->column_count > 1 && i < view->column_count; i++) {
        const char *verdict = mb_stored_run_verdict(run, view->columns[i].target);
        mb_markup(out, "<dt>%s</dt><dd><span class=\"badge %s\">%s</span></dd>\n",
                  json_string_value(view->columns[i].name), verdict, verdict);
    }
    fputs("</dl>\n", out);
    for (size_t i = 0; i < view->column_count; i++)
        print_target(out, view, &view->columns[i]);
    fputs("<h2>The hosts that ran cases</h2>\n", out);
    json_t *hosts = mb_page_hosts_of(run);
    mb_page_hosts(out, hosts);
    fputs(json_array_size(hosts) == 0 ? "<p>None.</p>\n" : "", out);
    json_decref(hosts);
    print_signature(out, run->head);
    mb_page_end(out);
}
