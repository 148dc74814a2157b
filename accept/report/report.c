/* The lists for the scheduler, and the records. */
#include "accept/report/report.h"
#include "results/record/unit.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/json.h"
#include <math.h>
#include <string.h>

static const struct mb_acceptance *acceptance_of(const void *subject)
{
    return ((const struct mb_accept_subject *)subject)->acceptance;
}

static void print_reasons(FILE *out, const struct mb_acceptance *acceptance,
                          enum mb_host_verdict verdict)
{
    for (int i = 0; i < acceptance->cluster->host_count; i++) {
        if (acceptance->hosts[i].verdict != verdict)
            continue;
        fputs(acceptance->cluster->hosts[i].name, out);
        size_t index;
        json_t *reason;
        json_array_foreach (acceptance->hosts[i].reasons, index, reason) {
            fputs(index == 0 ? " " : "; ", out);
            mb_escape_line(out, json_string_value(reason));
        }
        fputc('\n', out);
    }
}

static void print_drain(FILE *out, const void *subject)
{
    print_reasons(out, acceptance_of(subject), MB_HOST_DRAIN);
}

static void print_unjudged(FILE *out, const void *subject)
{
    print_reasons(out, acceptance_of(subject), MB_HOST_UNJUDGED);
}

static void print_list(FILE *out, const void *subject, enum mb_host_verdict verdict)
{
    json_t *list = mb_acceptance_list(acceptance_of(subject), verdict);
    if (json_string_length(list) > 0)
        fprintf(out, "%s\n", json_string_value(list));
    json_decref(list);
}

static void print_drain_list(FILE *out, const void *subject)
{
    print_list(out, subject, MB_HOST_DRAIN);
}

static void print_cleared_list(FILE *out, const void *subject)
{
    print_list(out, subject, MB_HOST_CLEARED);
}

/* sinfo shows little of a reason, so it gets the kind of fault: the words before the first ": ". */
void mb_accept_print_scontrol(FILE *out, const struct mb_acceptance *acceptance, int host)
{
    const char *first = json_string_value(json_array_get(acceptance->hosts[host].reasons, 0));
    struct mb_label reason;
    snprintf(reason.text, sizeof reason.text, "matchbench: %.*s",
             (int)((strstr(first, ": ") ?: strchr(first, '\0')) - first), first);
    fprintf(out, "scontrol update NodeName=%s State=DRAIN Reason=",
            acceptance->cluster->hosts[host].name);
    mb_escape_shell(out, reason.text);
    fputc('\n', out);
}

static void print_commands(FILE *out, const void *subject)
{
    const struct mb_acceptance *acceptance = acceptance_of(subject);
    for (int i = 0; i < acceptance->cluster->host_count; i++)
        if (acceptance->hosts[i].verdict == MB_HOST_DRAIN)
            mb_accept_print_scontrol(out, acceptance, i);
}

mb_status mb_accept_report(const struct mb_acceptance *acceptance, const json_t *head,
                           const char *dir)
{
    static const struct {
        const char *name;
        mb_print_fn *print;
    } files[] = {
        {MB_DRAIN_FILE, print_drain},           {"unjudged.txt", print_unjudged},
        {"drain.hostlist", print_drain_list},   {"cleared.hostlist", print_cleared_list},
        {MB_SCONTROL_FILE, print_commands},     {"junit.xml", mb_accept_print_junit},
        {MB_ACCEPT_PAGE, mb_accept_print_page},
    };
    struct mb_accept_subject subject = {acceptance, head};
    mb_status status = MB_OK;
    for (size_t i = 0; i < MB_COUNT(files) && status == MB_OK; i++)
        status = mb_file_write(dir, files[i].name, files[i].print, &subject);
    return status;
}

json_t *mb_accept_host_record(const struct mb_acceptance *acceptance, int index)
{
    const struct mb_host *host = &acceptance->cluster->hosts[index];
    const struct mb_host_finding *finding = &acceptance->hosts[index];
    const char *leaf = host->leaf > 0 ? acceptance->cluster->switches[host->leaf].name : NULL;
    return json_pack("{ss ss so ss sO sO sO sO? s{sO? sO?}}", "type", "host", "name", host->name,
                     "switch", mb_json_text(leaf), "verdict",
                     mb_host_verdict_words[finding->verdict], "reasons", finding->reasons, "notes",
                     finding->notes, "adapters", finding->adapters, "facts", host->facts, "errors",
                     "before", host->errors_before, "after", host->errors);
}

json_t *mb_accept_fabric_record(const struct mb_acceptance *acceptance)
{
    return json_pack("{ss sO sO sO sO sO}", "type", "fabric", "faults", acceptance->faults,
                     "doubts", acceptance->doubts, "notes", acceptance->notes, "figures",
                     acceptance->figures, "load", acceptance->loads);
}

static struct mb_label lead_of(const json_t *figure)
{
    struct mb_label lead = {""};
    if (!mb_field_is(figure, "adapter", ""))
        snprintf(lead.text, sizeof lead.text, "%.64s, ", mb_field_text(figure, "adapter"));
    return lead;
}

static struct mb_unit_text text_of(const json_t *object, const char *key, const char *unit)
{
    return mb_unit_text(mb_field_number(object, key), unit);
}

struct mb_label mb_accept_figure_text(const struct mb_acceptance *acceptance, const json_t *figure)
{
    json_int_t distance = mb_field_integer(figure, "distance");
    char where[48] = "a pair";
    if (acceptance->cluster->switch_count > 1)
        snprintf(where, sizeof where, "a pair over %lld switch%s", 2 * distance + 1,
                 distance > 0 ? "es" : "");
    struct mb_label label;
    snprintf(label.text, sizeof label.text, "%.70s%s: %s and %s", lead_of(figure).text, where,
             text_of(figure, "bandwidth", "B/s").text, text_of(figure, "latency", "ns").text);
    return label;
}

struct mb_label mb_accept_load_text(const json_t *load)
{
    const json_t *congestion = json_object_get(load, "congestion");
    double slowdown = mb_field_number(congestion, "loaded") / mb_field_number(congestion, "quiet");
    char more[64] = "";
    if (!isnan(slowdown))
        snprintf(more, sizeof more, "; congestion slows a quiet pair %.3g times", slowdown);
    struct mb_label label;
    snprintf(label.text, sizeof label.text, "%.70s%lld ranks: %s of bisection bandwidth%s",
             lead_of(load).text, mb_field_integer(load, "ranks"),
             text_of(load, "bisection", "B/s").text, more);
    return label;
}
