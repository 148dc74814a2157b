/* The page: what to act on, the map by switch, the figures, and the notes. */
#include "results/report/html/page.h"
#include "accept/report/report.h"
#include "results/record/unit.h"
#include "support/json.h"
#include <stdlib.h>
#include <string.h>

static const char style[] =
    ".map{display:flex;flex-wrap:wrap;gap:3px}.map>*{padding:1px 6px;border-radius:3px;"
    "text-decoration:none;font:12px/1.5 ui-monospace,monospace}.map "
    ".noted{text-decoration:underline dotted}\n"
    ".switches th{white-space:nowrap}td p{margin:0}\n";

/* Colour is never the only sign. */
static const char *const classes[] = {"pass", "warn", "fail"};
static const char *const signs[] = {"", "? ", "\xc3\x97 "};

static void print_sentences(FILE *out, const json_t *sentences, const char *form)
{
    size_t index;
    json_t *sentence;
    json_array_foreach (sentences, index, sentence)
        mb_markup(out, "<p class=\"%s\">%s</p>\n", form, json_string_value(sentence));
}

static void print_hosts(FILE *out, const struct mb_acceptance *acceptance,
                        enum mb_host_verdict verdict, const char *title)
{
    if (acceptance->counts[verdict] == 0)
        return;
    json_t *list = mb_acceptance_list(acceptance, verdict);
    mb_markup(out, "<h2>%s</h2>\n<p><code>%s</code></p>\n<table>\n", title,
              json_string_value(list));
    json_decref(list);
    for (int i = 0; i < acceptance->cluster->host_count; i++) {
        const char *name = acceptance->cluster->hosts[i].name;
        if (acceptance->hosts[i].verdict != verdict)
            continue;
        mb_markup(out, "<tr id=\"host-%s\"><th>%s</th><td>", name, name);
        print_sentences(out, acceptance->hosts[i].reasons, "");
        fputs("</td></tr>\n", out);
    }
    fputs("</table>\n", out);
}

static void print_faults(FILE *out, const struct mb_acceptance *acceptance)
{
    size_t index;
    json_t *fault;
    if (json_array_size(acceptance->faults) == 0)
        return;
    fputs("<h2>Links, switches and the fabric</h2>\n<table>\n", out);
    json_array_foreach (acceptance->faults, index, fault)
        mb_markup(out, "<tr><th>%s %s</th><td>%s</td></tr>\n", mb_field_text(fault, "kind"),
                  mb_field_text(fault, "name"), mb_field_text(fault, "text"));
    fputs("</table>\n", out);
}

static struct mb_unit_text text_of(const json_t *object, const char *key, const char *unit)
{
    return mb_unit_text(mb_field_number(object, key), unit);
}

static void print_cell(FILE *out, const struct mb_acceptance *acceptance, int host)
{
    const struct mb_host_finding *finding = &acceptance->hosts[host];
    const char *name = acceptance->cluster->hosts[host].name;
    size_t index;
    json_t *figures;
    mb_markup(out, "<a class=\"%s%s\"", classes[finding->verdict],
              json_array_size(finding->notes) > 0 ? " noted" : "");
    if (finding->verdict != MB_HOST_CLEARED)
        mb_markup(out, " href=\"#host-%s\"", name);
    fputs(" title=\"", out);
    json_array_foreach (finding->adapters, index, figures)
        mb_markup(out, "%s sends %s, receives %s, %s\n", mb_field_text(figures, "port"),
                  text_of(figures, "sent", "B/s").text, text_of(figures, "received", "B/s").text,
                  text_of(figures, "latency", "ns").text);
    mb_markup(out, "\">%s%s</a>", signs[finding->verdict], name);
}

static bool is_blamed(const struct mb_acceptance *acceptance, const char *name)
{
    size_t index;
    json_t *fault;
    json_array_foreach (acceptance->faults, index, fault)
        if (mb_field_is(fault, "kind", "switch") && mb_field_is(fault, "name", name))
            return true;
    return false;
}

static void print_map(FILE *out, const struct mb_acceptance *acceptance)
{
    const struct mb_cluster *cluster = acceptance->cluster;
    /* Each switch's hosts as a chain, which counts from 1. */
    int *first = mb_cluster_alloc((size_t)cluster->switch_count, sizeof *first);
    int *next = mb_cluster_alloc((size_t)cluster->host_count, sizeof *next);
    for (int i = cluster->host_count - 1; i >= 0; i--) {
        next[i] = first[cluster->hosts[i].leaf];
        first[cluster->hosts[i].leaf] = i + 1;
    }
    fputs("<h2>Map by switch</h2>\n<p class=\"dim\">\xc3\x97 is to drain, and ? is not judged. A "
          "host with notes is underlined. Point at one for its figures.</p>\n"
          "<table class=\"switches\">\n",
          out);
    for (int s = 0; s < cluster->switch_count; s++) {
        const struct mb_switch *leaf = &cluster->switches[s];
        if (first[s] == 0)
            continue;
        bool is_bad = is_blamed(acceptance, leaf->name);
        mb_markup(out, "<tr><th class=\"%s\">%s%s", is_bad ? "fail" : "",
                  is_bad ? signs[MB_HOST_DRAIN] : "", leaf->name);
        if (leaf->parent >= 0)
            mb_markup(out, "<small>under %s</small>", cluster->switches[leaf->parent].name);
        fputs("</th><td><div class=\"map\">", out);
        for (int at = first[s]; at > 0; at = next[at - 1])
            print_cell(out, acceptance, at - 1);
        fputs("</div></td></tr>\n", out);
    }
    fputs("</table>\n", out);
    free(first);
    free(next);
}

static void print_load(FILE *out, const json_t *load)
{
    const json_t *congestion = json_object_get(load, "congestion");
    size_t index;
    json_t *step;
    mb_markup(out, "<details><summary>%s</summary>\n<p><code>%s</code></p>\n",
              mb_accept_load_text(load).text, mb_field_text(load, "hosts"));
    if (congestion != NULL)
        mb_markup(out,
                  "<p>The quiet pair's latency goes from %s to %s, and its 99th percentile from %s "
                  "to %s.</p>\n",
                  text_of(congestion, "quiet", "ns").text, text_of(congestion, "loaded", "ns").text,
                  text_of(congestion, "quiet_p99", "ns").text,
                  text_of(congestion, "loaded_p99", "ns").text);
    if (json_object_get(load, "soaked") != NULL)
        mb_markup(out, "<p>A soak checked %s.</p>\n", text_of(load, "soaked", "B").text);
    fputs("<table class=\"figures\"><thead><tr><th>Hosts</th><th>Allreduce, 8 B</th>"
          "<th>Alltoall, 1 KiB</th></tr></thead>\n",
          out);
    json_array_foreach (json_object_get(load, "collectives"), index, step)
        mb_markup(out, "<tr><td>%d</td><td>%s</td><td>%s</td></tr>\n",
                  (int)mb_field_integer(step, "hosts"), text_of(step, "allreduce", "ns").text,
                  text_of(step, "alltoall", "ns").text);
    fputs("</table></details>\n", out);
}

/* Hosts with the same note share a line. */
static void print_notes(FILE *out, const struct mb_acceptance *acceptance)
{
    const struct mb_cluster *cluster = acceptance->cluster;
    json_t *by_note = json_object(), *item;
    int *hosts = mb_cluster_alloc((size_t)cluster->host_count, sizeof *hosts);
    const char *note;
    size_t index;
    for (int i = 0; i < cluster->host_count; i++) {
        json_array_foreach (acceptance->hosts[i].notes, index, item) {
            json_t *group = mb_json_group(by_note, json_string_value(item));
            size_t count = json_array_size(group);
            if (count == 0 || json_integer_value(json_array_get(group, count - 1)) != i)
                json_array_append_new(group, json_integer(i));
        }
    }
    if (json_object_size(by_note) + json_array_size(acceptance->notes) > 0)
        fputs("<h2>Notes</h2>\n", out);
    print_sentences(out, acceptance->notes, "");
    json_object_foreach (by_note, note, item) {
        for (index = 0; index < json_array_size(item); index++)
            hosts[index] = (int)json_integer_value(json_array_get(item, index));
        json_t *list = mb_cluster_list(cluster, hosts, index);
        mb_markup(out, "<p><code>%s</code> %s</p>\n", json_string_value(list), note);
        json_decref(list);
    }
    free(hosts);
    json_decref(by_note);
}

void mb_accept_print_page(FILE *out, const void *subject)
{
    const struct mb_accept_subject *about = subject;
    const struct mb_acceptance *acceptance = about->acceptance;
    enum mb_exit status = mb_acceptance_exit(acceptance);
    const char *form = status == MB_EXIT_OK         ? "certified"
                       : status == MB_EXIT_REJECTED ? "rejected"
                                                    : "incomplete";
    size_t index;
    json_t *item;
    mb_page_open(out, "Cluster acceptance", style);
    mb_markup(out,
              "<p class=\"dim\">%s: <code>%s</code></p>\n<p><b class=\"badge %s\">%s</b>"
              "%d hosts: %zu cleared, %zu to drain, %zu not judged.</p>\n",
              mb_field_text(about->head, "started"), mb_field_text(about->head, "command"), form,
              status == MB_EXIT_OK ? "accepted" : form, acceptance->cluster->host_count,
              acceptance->counts[MB_HOST_CLEARED], acceptance->counts[MB_HOST_DRAIN],
              acceptance->counts[MB_HOST_UNJUDGED]);
    print_sentences(out, acceptance->doubts, "notice");
    print_hosts(out, acceptance, MB_HOST_DRAIN, "To drain");
    print_faults(out, acceptance);
    print_hosts(out, acceptance, MB_HOST_UNJUDGED, "Not judged");
    print_map(out, acceptance);
    fputs("<h2>Usual figures</h2>\n", out);
    json_array_foreach (acceptance->figures, index, item)
        mb_markup(out, "<p>%s</p>\n", mb_accept_figure_text(acceptance, item).text);
    json_array_foreach (acceptance->loads, index, item)
        print_load(out, item);
    print_notes(out, acceptance);
    mb_page_end(out);
}
