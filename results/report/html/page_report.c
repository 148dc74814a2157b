/* report.html: verdicts, rules, plots, and then the machine and the method. */
#include "results/report/html/page.h"

static const char method[] =
    "<h2 id=\"method\">Method</h2>\n<ul>\n"
    "<li>A run has rounds. Each round starts every target afresh, in shuffled order, on the same "
    "cores.</li>\n"
    "<li>The same ranks measure the floor before and after each block. Where the floor moves, the "
    "figures move with it, whatever the target does.</li>\n"
    "<li>A figure is the median over rounds. Where two intervals overlap, this run may be too "
    "noisy to tell the two apart.</li>\n"
    "<li>Payloads are checked outside the timed region, and a target that delivers wrong bytes "
    "gets no figure.</li>\n"
    "<li>The method of each benchmark is under its plots. The raw samples are in "
    "results.jsonl.</li>\n</ul>\n";

static void print_verdicts(FILE *out, const struct mb_view *view)
{
    mb_page_choice(out, view);
    fputs("<h2 id=\"verdicts\">Verdicts and defects</h2>\n<div class=\"cards\">\n", out);
    for (size_t i = 0; i < view->column_count; i++) {
        if (mb_stored_run_certifies(view->columns[i].run))
            mb_page_verdict(out, view, &view->columns[i]);
    }
    fputs("</div>\n", out);
}

static void print_machine(FILE *out, const struct mb_view *view)
{
    static const char *const run_fields[] = {"command", "version", "seed", "started", NULL};
    fputs("<h2 id=\"machine\">Machine and targets</h2>\n", out);
    for (const struct mb_stored_run *run = view->runs; run < view->runs + view->run_count; run++) {
        if (view->run_count > 1)
            mb_markup(out, "<h3>%s</h3>\n", run->dir);
        fputs("<dl>", out);
        mb_page_terms(out, run->head, run_fields);
        mb_page_term(out, "finished", json_object_get(run->end, "finished"));
        fputs("</dl>\n", out);
        mb_page_hosts(out, json_object_get(run->head, "hosts"));
    }
    for (const struct mb_column *column = view->columns;
         column < view->columns + view->column_count; column++) {
        const json_t *library = json_object_get(column->record, "library");
        json_t *shown = json_copy((json_t *)column->record);
        json_object_del(shown, "type");
        mb_markup(out, "<details><summary><b>%s</b> %s %s</summary>\n",
                  json_string_value(column->name), mb_field_text(library, "name"),
                  mb_field_text(library, "version"));
        mb_page_value(out, shown);
        fputs("</details>\n", out);
        json_decref(shown);
    }
}

void mb_page_report(FILE *out, const void *subject)
{
    const struct mb_view *view = subject;
    bool verdicts = false;
    bool rules = false;
    bool plots = view->charts.count > 0;
    for (size_t i = 0; i < view->run_count; i++) {
        verdicts |= mb_stored_run_certifies(&view->runs[i]);
        rules |= json_array_size(view->runs[i].cases) > 0;
    }
    mb_page_begin(out, view, "matchbench report");
    fprintf(out, "<nav>%s%s<a href=\"#machine\">Machine</a> %s</nav>\n",
            rules ? "<a href=\"#rules\">Rules</a> " : "",
            plots ? "<a href=\"#plots\">Plots</a> " : "",
            plots ? "<a href=\"#method\">Method</a>" : "");
    if (verdicts)
        print_verdicts(out, view);
    else
        fputs("<p class=\"dim\">No verdicts: only <code>matchbench certify</code> tells whether a "
              "target is correct.</p>\n",
              out);
    mb_page_glance(out, view);
    if (rules)
        mb_page_rules(out, view);
    if (plots)
        mb_page_plots(out, view);
    print_machine(out, view);
    fputs(plots ? method : "", out);
    mb_page_end(out);
}
