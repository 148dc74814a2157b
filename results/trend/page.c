/* The page of a trend. Like a report, it has no script and loads nothing. */
#include "results/report/html/page.h"
#include "results/record/label.h"
#include "results/record/unit.h"
#include "results/trend/trend_parts.h"
#include <string.h>

#define MOST_PLOTS 3000 /* of all targets together; a browser is slow beyond that */
#define OPEN_ITEMS 8
#define OPEN_PLOTS 60

static const char style[] =
    ".series{display:grid;gap:14px 18px;margin:.5em 0;"
    "grid-template-columns:repeat(auto-fill,minmax(min(340px,100%),1fr))}\n"
    ".series figure{display:flex;flex-direction:column;justify-content:space-between}\n"
    "svg{width:100%;height:auto}svg text{font-size:10.5px;fill:#59626d}svg path{fill:none}\n"
    ".grid{stroke:#e4e7eb}.like{stroke:#0a5c9e}.unlike{stroke:#a3abb5}\n"
    ".value{stroke-width:4;stroke-linecap:round}.interval{opacity:.45}\n"
    ".level{stroke:#1c2026}.change{stroke:#c2410c;stroke-width:2;stroke-dasharray:4 3}\n"
    ".verdict1{stroke:#c2410c}.verdict2{stroke:#b58900}.verdict3,.verdict4{stroke:#0b7a57}\n"
    ".events{width:100%}.events td{overflow-wrap:anywhere;min-width:9em}.events ul{margin:0}\n"
    ".worse{color:#8a2b00}.better{color:#07543c}\n"
    ".well{background:#dcf1e7;color:#07543c}.regressed{background:#fbdfd0;color:#8a2b00}\n";

/* Sentences, or changes. All but the first few are folded away. */
static void print_items(FILE *out, const json_t *items)
{
    size_t index, count = json_array_size(items);
    json_t *item;
    fputs("<ul>", out);
    json_array_foreach (items, index, item) {
        if (index == OPEN_ITEMS)
            mb_markup(out, "</ul><details><summary>%zu more</summary><ul>", count - index);
        mb_markup(out, "<li class=\"%s\">%s</li>\n", mb_field_text(item, "result"),
                  json_is_string(item) ? json_string_value(item) : mb_field_text(item, "text"));
    }
    fputs(count > OPEN_ITEMS ? "</ul></details>" : "</ul>", out);
}

static void print_list(FILE *out, const char *heading, const json_t *sentences)
{
    if (json_array_size(sentences) == 0)
        return;
    mb_markup(out, "<h3>%s</h3>\n", heading);
    print_items(out, sentences);
}

static void print_events(FILE *out, const json_t *events)
{
    fputs("<h2>Changes</h2>\n", out);
    if (json_array_size(events) == 0) {
        fputs("<p>No figure or verdict has changed.</p>\n", out);
        return;
    }
    fputs("<div class=\"scroll\"><table class=\"events\"><thead><tr><th>Run</th><th>Target</th>"
          "<th>What changed</th><th>What else changed then</th></tr></thead><tbody>\n",
          out);
    for (size_t i = json_array_size(events); i-- > 0;) {
        const json_t *event = json_array_get(events, i), *run = json_object_get(event, "run");
        const json_t *differences = json_object_get(event, "differences");
        mb_markup(out, "<tr><td>%s<small>%s, after %s</small></td><td>%s</td><td>",
                  mb_field_text(run, "started"), mb_field_text(run, "path"),
                  mb_field_text(json_object_get(event, "previous"), "path"),
                  mb_field_text(event, "target"));
        print_items(out, json_object_get(event, "changes"));
        fputs("</td><td>", out);
        if (json_array_size(differences) > 0)
            print_items(out, differences);
        else
            fputs("<span class=\"dim\">Nothing that the records show</span>", out);
        fputs("</td></tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}

static void print_figure(FILE *out, const struct mb_trend *trend,
                         const struct mb_trend_figure *figure)
{
    static const char *const directions[] = {"lower is better", "not judged", "higher is better"};
    mb_markup(
        out, "<figure><figcaption>%s%s<small>last %s; %s</small></figcaption>",
        mb_figure_name(figure->about).text, figure->regressed ? ": regressed" : "",
        mb_unit_text(figure->points[figure->count - 1].value, mb_field_text(figure->about, "unit"))
            .text,
        directions[mb_figure_direction(figure->about) + 1]);
    mb_trend_plot_figure(out, trend, figure);
    fputs("</figure>\n", out);
}

/* Those that changed, or the others. Returns how many were left out for want of room. */
static size_t print_figures(FILE *out, const struct mb_trend *trend,
                            const struct mb_trend_target *target, bool changed, size_t *room)
{
    size_t left_out = 0;
    MB_EACH_TREND_FIGURE (figure, target) {
        if (figure->changed != changed)
            continue;
        if (*room == 0) {
            left_out++;
            continue;
        }
        print_figure(out, trend, figure);
        --*room;
    }
    return left_out;
}

static void print_heading(FILE *out, const struct mb_trend_target *target)
{
    mb_markup(out, "<h2>%s</h2>\n<p class=\"dim\">In %zu run%s, as ",
              mb_target_label(mb_trend_name(target), target->record).text, target->entry_count,
              target->entry_count == 1 ? "" : "s");
    for (size_t i = 0; i < target->entry_count; i++) {
        size_t first = 0;
        while (strcmp(target->entries[first].name, target->entries[i].name) != 0)
            first++;
        if (first == i)
            mb_markup(out, "%s<code>%s</code>", i > 0 ? ", then " : "", target->entries[i].name);
    }
    fputs("</p>\n", out);
}

static void print_target(FILE *out, const struct mb_trend *trend,
                         const struct mb_trend_target *target)
{
    enum mb_trend_verdict verdict = MB_TREND_NO_VERDICT;
    for (size_t i = target->entry_count; verdict == MB_TREND_NO_VERDICT && i-- > 0;)
        verdict = target->entries[i].verdict;
    size_t room = mb_max(MOST_PLOTS / trend->target_count, 1), others = 0;
    MB_EACH_TREND_FIGURE (figure, target)
        others += !figure->changed;
    print_heading(out, target);
    fputs("<div class=\"series\">\n", out);
    if (verdict != MB_TREND_NO_VERDICT) {
        mb_markup(out, "<figure><figcaption>verdict<small>last %s</small></figcaption>",
                  mb_trend_verdict_words[verdict]);
        mb_trend_plot_verdicts(out, trend, target);
        fputs("</figure>\n", out);
    }
    size_t left_out = print_figures(out, trend, target, true, &room);
    if (target->floor.count > 0)
        print_figure(out, trend, &target->floor);
    fputs("</div>\n", out);
    if (others > 0) {
        mb_markup(out,
                  "<details%s><summary>%zu figure%s in which no change was found</summary>"
                  "<div class=\"series\">\n",
                  others * trend->target_count <= OPEN_PLOTS ? " open" : "", others,
                  others == 1 ? "" : "s");
        left_out += print_figures(out, trend, target, false, &room);
        fputs("</div></details>\n", out);
    }
    if (left_out > 0)
        mb_markup(out,
                  "<p class=\"notice\">%zu more figures were judged and are not plotted. Choose "
                  "among them with <code>--only</code>.</p>\n",
                  left_out);
}

void mb_trend_page(FILE *out, const void *subject)
{
    const struct mb_trend *trend = subject;
    enum mb_exit status = mb_trend_exit(trend);
    mb_page_open(out, "matchbench trend", style);
    mb_markup(out, "<p class=\"dim\">%zu run%s, from %s to %s</p>\n<p class=\"notice%s\">%s</p>\n",
              trend->run_count, trend->run_count == 1 ? "" : "s", mb_trend_run_label(trend, 0).text,
              mb_trend_run_label(trend, trend->run_count - 1).text,
              status == MB_EXIT_OK         ? " well"
              : status == MB_EXIT_REJECTED ? " regressed"
                                           : "",
              mb_trend_conclusion(trend));
    print_list(out, "Regressed", trend->regressions);
    print_list(out, "In doubt", trend->doubts);
    print_list(out, "Looks worse, and is too noisy to tell", trend->noisy);
    print_list(out, "Records", trend->warnings);
    print_events(out, trend->events);
    fputs(
        "<p class=\"dim\">In the plots, runs are evenly spaced. A dot is a run's median, with its "
        "95% interval; a grey one had another floor than the last. A black line is the median "
        "between changes, and a dashed one marks a change.</p>\n",
        out);
    MB_EACH_TREND_TARGET (target, trend)
        print_target(out, trend, target);
    mb_page_end(out);
}
