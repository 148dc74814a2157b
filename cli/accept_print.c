#include "cli/accept_print.h"
#include "accept/report/report.h"
#include "cli/terminal.h"
#include <stdlib.h>

#define MOST_LINES 20 /* of one kind; the files have them all */

static void say(size_t indent, json_t *text)
{
    mb_terminal_paragraph(stdout, indent, json_string_value(text));
    json_decref(text);
}

void mb_accept_print_hosts(const struct mb_cluster *cluster)
{
    int *hosts = mb_cluster_alloc((size_t)cluster->host_count, sizeof *hosts);
    for (int s = 0; s < cluster->switch_count; s++) {
        size_t count = 0;
        for (int i = 0; i < cluster->host_count; i++)
            if (cluster->hosts[i].leaf == s)
                hosts[count++] = i;
        json_t *list = mb_cluster_list(cluster, hosts, count);
        if (count > 0)
            say(0, mb_json_textf("%s %s", json_string_value(list), cluster->switches[s].name));
        json_decref(list);
    }
    free(hosts);
}

void mb_accept_print_progress(const struct mb_course *course, const struct mb_round *round,
                              size_t done)
{
    mb_terminal_progress("round %zu, %s: %zu of %zu", course->rounds, round->title, done,
                         round->count);
    if (done == 0 && !mb_terminal_is_live())
        printf("round %zu, %s: %zu\n", course->rounds, round->title, round->count);
}

static void print_more(size_t count)
{
    if (count > MOST_LINES)
        printf("  and %zu more\n", count - MOST_LINES);
}

/* With many hosts, and one cause for all, the first few say enough. */
static void print_hosts(const struct mb_acceptance *acceptance, enum mb_host_verdict verdict,
                        const char *title)
{
    size_t most = verdict == MB_HOST_DRAIN ? MOST_LINES : 3;
    if (acceptance->counts[verdict] == 0)
        return;
    json_t *list = mb_acceptance_list(acceptance, verdict);
    mb_terminal_styled(verdict == MB_HOST_DRAIN ? MB_STYLE_BAD : MB_STYLE_WARN, title);
    printf(" %s\n", json_string_value(list));
    json_decref(list);
    for (size_t i = 0, shown = 0; i < (size_t)acceptance->cluster->host_count && shown < most;
         i++) {
        if (acceptance->hosts[i].verdict != verdict)
            continue;
        say(2, mb_json_textf("%s %.300s", acceptance->cluster->hosts[i].name,
                             json_string_value(json_array_get(acceptance->hosts[i].reasons, 0))));
        shown++;
    }
    if (acceptance->counts[verdict] > most)
        printf("  and %zu more\n", acceptance->counts[verdict] - most);
}

static void print_fabric(const struct mb_acceptance *acceptance)
{
    size_t index;
    json_t *item;
    json_array_foreach (acceptance->faults, index, item)
        if (index < MOST_LINES)
            say(0, mb_json_textf("Bad %s %s: %.400s", mb_field_text(item, "kind"),
                                 mb_field_text(item, "name"), mb_field_text(item, "text")));
    print_more(json_array_size(acceptance->faults));
    json_array_foreach (acceptance->doubts, index, item)
        if (index < MOST_LINES)
            say(0, mb_json_textf("In doubt: %.400s", json_string_value(item)));
    print_more(json_array_size(acceptance->doubts));
}

static void print_figures(const struct mb_acceptance *acceptance)
{
    size_t index, noted = 0;
    json_t *item;
    json_array_foreach (acceptance->figures, index, item)
        say(0, mb_json_textf("Usual for %s", mb_accept_figure_text(acceptance, item).text));
    json_array_foreach (acceptance->loads, index, item)
        if (index < MOST_LINES)
            say(0, mb_json_textf("Under load on %s", mb_accept_load_text(item).text));
    print_more(json_array_size(acceptance->loads));
    json_array_foreach (acceptance->notes, index, item)
        if (index < MOST_LINES)
            say(0, mb_json_textf("Note: %.400s", json_string_value(item)));
    for (int i = 0; i < acceptance->cluster->host_count; i++) {
        const char *note = json_string_value(json_array_get(acceptance->hosts[i].notes, 0));
        if (note != NULL && noted++ < MOST_LINES)
            say(0, mb_json_textf("Note: %s %.300s", acceptance->cluster->hosts[i].name, note));
    }
    print_more(noted);
}

void mb_accept_print_summary(const struct mb_acceptance *acceptance, const char *dir)
{
    const size_t *counts = acceptance->counts;
    mb_terminal_clear();
    putchar('\n');
    print_figures(acceptance);
    print_hosts(acceptance, MB_HOST_UNJUDGED, "Not judged:");
    print_fabric(acceptance);
    print_hosts(acceptance, MB_HOST_DRAIN, "To drain:");
    if (counts[MB_HOST_DRAIN] > 0)
        printf("These commands would drain them. They are in %s/" MB_SCONTROL_FILE
               ", and have not been run.\n",
               dir);
    for (int i = 0, shown = 0; i < acceptance->cluster->host_count && shown < MOST_LINES; i++) {
        if (acceptance->hosts[i].verdict != MB_HOST_DRAIN)
            continue;
        fputs("  ", stdout);
        mb_accept_print_scontrol(stdout, acceptance, i);
        shown++;
    }
    print_more(counts[MB_HOST_DRAIN]);
    printf("%d hosts: %zu cleared, %zu to drain, %zu not judged\n"
           "List:   %s/" MB_DRAIN_FILE "\nReport: %s/" MB_ACCEPT_PAGE "\n",
           acceptance->cluster->host_count, counts[MB_HOST_CLEARED], counts[MB_HOST_DRAIN],
           counts[MB_HOST_UNJUDGED], dir, dir);
}
