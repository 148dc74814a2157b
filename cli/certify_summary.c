#include "cli/certify_summary.h"
#include "cli/terminal.h"
#include "results/record/label.h"
#include "results/record/outcome.h"
#include "results/verdict/areas.h"
#include "results/verdict/touches.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/secret.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The lines that each part may reach. Each may add one to say what it has left out. */
enum { REASONS_END = 8, APPLICATIONS_END = 12, DEFECTS_END = 21, NOTES_END = 24 };

#define FIRST_CALLS 2

struct summary {
    const struct mb_judgement *judgement;
    size_t lines;
    bool verbose;
};

/* Print a paragraph if it ends by that line, and say whether it did. */
static bool MB_PRINTF(4, 5)
    say(struct summary *summary, size_t end, size_t indent, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        mb_memory_exhausted();
    va_end(args);
    char *filtered = mb_secret_filter(text);
    size_t lines = mb_terminal_paragraph(NULL, indent, filtered);
    bool fits = summary->verbose || summary->lines + lines <= end;
    if (fits)
        summary->lines += mb_terminal_paragraph(stdout, indent, filtered);
    free(filtered);
    free(text);
    return fits;
}

static void say_rest(struct summary *summary, size_t count, const char *what)
{
    if (count > 0)
        say(summary, SIZE_MAX, 2, "The report has %zu more %s%s.", count, what,
            count == 1 ? "" : "s");
}

/* The first reason is always given, however long it is. */
static void print_sentences(struct summary *summary, const json_t *sentences, size_t first,
                            size_t end, const char *what)
{
    size_t at = first;
    while (at < json_array_size(sentences) &&
           say(summary, at == first && end == REASONS_END ? SIZE_MAX : end, 2, "%s",
               json_string_value(json_array_get(sentences, at))))
        at++;
    say_rest(summary, json_array_size(sentences) - at, what);
}

static void print_heading(const struct mb_judgement *judgement)
{
    static const enum mb_style styles[] = {MB_STYLE_GOOD, MB_STYLE_WARN, MB_STYLE_BAD};
    const struct mb_verdict_record *record = &judgement->result.verdict;
    struct mb_label label = mb_target_label(judgement->target, judgement->described);
    json_t *cases = json_array();
    MB_EACH_RECORD (of_case, MB_RECORD_CASE, &judgement->records)
        json_array_append_new(cases, mb_record_to_json(of_case));
    /* A provider's label ends with its name, which its target gives again. */
    const char *colon = strchr(judgement->target, ':');
    char *last = strrchr(label.text, ' ');
    if (colon != NULL && last != NULL && strcmp(last + 1, colon + 1) == 0)
        *last = '\0';
    if (strcmp(label.text, judgement->target) != 0) {
        mb_terminal_styled(MB_STYLE_BOLD, label.text);
        fputs(", ", stdout);
    }
    mb_terminal_styled(MB_STYLE_BOLD, judgement->target);
    fputs(": ", stdout);
    mb_terminal_styled(styles[record->verdict], mb_verdict_words[record->verdict]);
    fputs(" under profile ", stdout);
    mb_terminal_text(record->profile);
    printf(" (%s)\n", mb_outcome_counts(cases).text);
    json_decref(cases);
}

static bool print_defect(struct summary *summary, const struct mb_defect *defect)
{
    const struct mb_defect_record *record = &defect->record;
    struct mb_label touches = mb_touches_label(record);
    if (!say(summary, DEFECTS_END - 1, 2, "- [%s: %s] %s", mb_defect_standing(defect),
             mb_defect_kind(record).text, record->summary))
        return false;
    struct mb_label where = {""};
    size_t calls = json_array_size(record->calls);
    for (size_t i = 0; i < mb_min(calls, FIRST_CALLS); i++)
        mb_label_add(&where, ", ", json_string_value(json_array_get(record->calls, i)));
    mb_label_add(&where, " ", calls > FIRST_CALLS ? "and more" : "");
    mb_label_add(&where, "", calls == 0 ? defect->failures[0]->name : "");
    say(summary, DEFECTS_END + 2, 4, "Seen in %s%s%s%s%s%s%s", where.text,
        *record->when != '\0' ? ", with " : "", record->when,
        *touches.text != '\0' ? "; touches " : "", touches.text,
        *record->workaround != '\0' ? "; avoided by " : "", record->workaround);
    return true;
}

/* Of the advisory ones, only those that spoil data are worth a place. */
static void print_defects(struct summary *summary)
{
    size_t serious = 0, advisory = 0;
    bool room = true;
    MB_EACH_DEFECT (defect, &summary->judgement->defects) {
        bool wanted = summary->verbose || mb_defect_is_serious(defect) ||
                      defect->record.effect == MB_EFFECT_WRONG_DATA;
        if (!wanted || !(room = room && print_defect(summary, defect)))
            ++*(mb_defect_is_serious(defect) ? &serious : &advisory);
    }
    if (serious > 0 && advisory > 0)
        say(summary, SIZE_MAX, 2, "The report has %zu more of its defects, and %zu advisory.",
            serious, advisory);
    else
        say_rest(summary, serious + advisory, serious > 0 ? "defect" : "advisory finding");
}

static void print_applications(struct summary *summary, const json_t *applications)
{
    size_t shown = 0, index;
    json_t *application;
    json_array_foreach (applications, index, application) {
        json_t *sentence = mb_touches_sentence(&summary->judgement->defects, application);
        shown += say(summary, APPLICATIONS_END, 2, "%s: %s.", mb_field_text(application, "name"),
                     json_string_value(sentence));
        json_decref(sentence);
    }
    say_rest(summary, json_array_size(applications) - shown, "application");
}

void mb_certify_summary_print(const struct mb_judgement *judgement, const json_t *applications,
                              bool verbose)
{
    const struct mb_verdict_record *record = &judgement->result.verdict;
    struct summary summary = {judgement, 1, verbose};
    print_heading(judgement);
    json_t *areas = mb_areas_sentence(record->areas, &judgement->defects);
    if (judgement->described != NULL)
        say(&summary, SIZE_MAX, 2, "%s", json_string_value(areas));
    json_decref(areas);
    print_sentences(&summary, record->reasons, verbose ? 0 : json_array_size(record->defects),
                    REASONS_END, "reason");
    print_applications(&summary, applications);
    print_defects(&summary);
    print_sentences(&summary, record->notes, 0, NOTES_END, "note");
}
