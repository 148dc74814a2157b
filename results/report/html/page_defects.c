/* A target's verdict and defects, in words. */
#include "results/report/html/page.h"
#include "results/verdict/areas.h"
#include "results/verdict/touches.h"

#define FIRST_REASONS 4

/* The first few are in sight, and the rest open on a click. */
static void print_sentences(FILE *out, const json_t *sentences, size_t first, const char *class)
{
    size_t count = json_array_size(sentences);
    if (count <= first)
        return;
    mb_markup(out, "<ul class=\"%s\">", class);
    for (size_t i = first; i < count; i++) {
        if (i == first + FIRST_REASONS)
            mb_markup(out, "</ul><details class=\"%s\"><summary>%zu more</summary><ul>", class,
                      count - i);
        fputs("<li>", out);
        mb_page_value(out, json_array_get(sentences, i));
        fputs("</li>\n", out);
    }
    fputs(count > first + FIRST_REASONS ? "</ul></details>\n" : "</ul>\n", out);
}

static void print_term(FILE *out, const char *name, const char *text)
{
    if (*text != '\0')
        mb_markup(out, "<dt>%s</dt><dd>%s</dd>\n", name, text);
}

static const char *class_of(const struct mb_defect *defect)
{
    if (!defect->record.rejects)
        return "warn";
    return defect->record.effect == MB_EFFECT_WRONG_DATA &&
                   defect->record.affects == MB_AFFECTS_CORRECT
               ? "grave"
               : "fail";
}

static void print_defect(FILE *out, const struct mb_view *view, const struct mb_column *column,
                         const struct mb_defect *defect)
{
    const struct mb_defect_record *record = &defect->record;
    mb_markup(
        out, "<details class=\"defect\"><summary><span class=\"badge %s\">%s</span>%s<small>%s",
        class_of(defect), mb_defect_kind(record).text, record->summary, mb_defect_standing(defect));
    mb_markup(out, "; in %s", mb_area_words[record->area]);
    if (*record->when != '\0')
        mb_markup(out, "; seen with %s", record->when);
    if (record->touches != NULL)
        mb_markup(out, "; touches <b>%s</b>", mb_touches_label(record).text);
    if (*record->workaround != '\0')
        mb_markup(out, "; avoided by <code>%s</code>", record->workaround);
    fputs("</small></summary><dl>\n", out);
    print_term(out, record->known ? "known as" : "name", record->name);
    mb_page_term(out, "calls", record->calls);
    mb_markup(out, "<dt>rule</dt><dd>%s (%s)</dd>\n", defect->failures[0]->statement,
              defect->failures[0]->source);
    mb_page_file(out, column->run, "reproducer", record->reproducer);
    if (*record->reproducer != '\0')
        mb_markup(out, "<dt></dt><dd>It %s.</dd>\n", mb_defect_reproduced(record));
    if (view->run_count == 1)
        mb_markup(out, "<dt>bug report</dt><dd><code>" MB_BUG_REPORT_DIR "/%s</code></dd>\n",
                  mb_bug_report_name(column, defect).text);
    fputs("<dt>failures</dt><dd>\n", out);
    for (size_t i = 0; i < defect->count; i++)
        mb_page_failure(out, column, mb_records_json_of(defect->failures[i]));
    fputs("</dd></dl></details>\n", out);
}

static void print_defects(FILE *out, const struct mb_view *view, const struct mb_column *column)
{
    size_t advisory = 0;
    MB_EACH_DEFECT (defect, &column->judgement.defects) {
        if (mb_defect_is_serious(defect))
            print_defect(out, view, column, defect);
        else
            advisory++;
    }
    if (advisory == 0)
        return;
    mb_markup(out,
              "<details class=\"advisory\"><summary>Advisory, since no specification promises "
              "otherwise: %zu</summary>\n",
              advisory);
    MB_EACH_DEFECT (defect, &column->judgement.defects)
        if (!mb_defect_is_serious(defect))
            print_defect(out, view, column, defect);
    fputs("</details>\n", out);
}

void mb_page_verdict(FILE *out, const struct mb_view *view, const struct mb_column *column)
{
    const char *verdict = mb_stored_run_verdict(column->run, column->target);
    const struct mb_defects *defects = &column->judgement.defects;
    json_t *areas = mb_areas_sentence(json_object_get(column->verdict, "areas"), defects);
    mb_markup(out,
              "<div class=\"card\" id=\"target-%zu\"><h3><span class=\"badge %s\">%s</span> "
              "%s</h3>\n<p><b>%s</b></p>\n<p class=\"dim\">%s",
              (size_t)(column - view->columns), verdict, verdict, json_string_value(column->name),
              json_string_value(areas), column->target);
    json_decref(areas);
    if (!mb_field_is(column->verdict, "profile", ""))
        mb_markup(out, "; profile %s", mb_field_text(column->verdict, "profile"));
    mb_markup(out, ". Cases: %s.</p>\n", mb_outcome_counts(column->cases).text);
    /* The first reasons are the defects, which follow in full. */
    print_sentences(out, json_object_get(column->verdict, "reasons"),
                    json_array_size(json_object_get(column->verdict, "defects")), "reasons");
    size_t index;
    json_t *application;
    json_array_foreach (column->applications, index, application) {
        json_t *sentence = mb_touches_sentence(defects, application);
        mb_markup(out, "<p><code>%s</code>: %s.</p>\n", mb_field_text(application, "name"),
                  json_string_value(sentence));
        json_decref(sentence);
    }
    print_defects(out, view, column);
    print_sentences(out, json_object_get(column->verdict, "notes"), 0, "dim");
    fputs("</div>\n", out);
}
