/* waivers.ini: a waiver for each defect, as narrow as its records allow, and none approved. */
#include "results/report/view.h"
#include "results/verdict/signature.h"
#include "support/escape.h"
#include "support/globs.h"
#include <string.h>
#include <time.h>

#define DRAFT_DAYS 180

static void print_key(FILE *out, const char *key, const char *value)
{
    fprintf(out, "%s = ", key);
    mb_escape_line(out, value);
    fputc('\n', out);
}

static void add_once(json_t *list, const char *text)
{
    if (*text != '\0' && !mb_json_lists(list, text))
        json_array_append_new(list, mb_json_text(text));
}

/* An indented line continues a value, so no list makes a line too long. */
static void print_list(FILE *out, const char *key, json_t *list)
{
    size_t index;
    json_t *item;
    json_array_foreach (list, index, item) {
        fprintf(out, index == 0 ? "%s = " : ",\n    ", key);
        mb_escape_line(out, json_string_value(item));
    }
    fputs(index > 0 ? "\n" : "", out);
}

/* A defect that no list has is known only by how it failed. */
static void print_signatures(FILE *out, const struct mb_defect *defect)
{
    json_t *rules = json_array(), *causes = json_array(), *checks = json_array();
    for (size_t i = 0; i < defect->count; i++) {
        const struct mb_case_record *failure = defect->failures[i];
        struct mb_signature signature = mb_signature_of(failure);
        bool overrun = failure->cause == MB_CAUSE_MISMATCH && mb_signature_is_grave(&signature);
        add_once(rules, failure->rule);
        add_once(causes, overrun ? "overrun" : mb_cause_words[failure->cause]);
        add_once(checks, failure->check);
    }
    print_list(out, "case", defect->record.cases);
    print_list(out, "rule", rules);
    print_list(out, "cause", causes);
    print_list(out, "check", checks);
    if (*defect->record.condition != '\0')
        print_key(out, "variants", defect->record.condition);
    json_decref(rules);
    json_decref(causes);
    json_decref(checks);
}

static void print_waiver(FILE *out, const struct mb_column *column, const struct mb_defect *defect,
                         const char *expires)
{
    const json_t *library = json_object_get(column->record, "library");
    struct mb_label release = {""};
    mb_label_add(&release, "", mb_field_text(library, "name"));
    mb_label_add(&release, " ", mb_field_text(library, "version"));
    fprintf(out, "\n# %s%s.\n[waiver]\n",
            defect->record.rejects ? "It rejects the target: " : "It does not reject the target: ",
            mb_defect_kind(&defect->record).text);
    if (defect->record.known)
        print_key(out, "defect", defect->record.name);
    else
        print_signatures(out, defect);
    if (strpbrk(column->target, " #*?[\"'") == NULL)
        print_key(out, "target", column->target);
    if (*release.text != '\0')
        print_key(out, "library", release.text);
    print_key(out, "reason", defect->record.summary);
    fprintf(out, "approved by =\nexpires = %s\n", expires);
}

void mb_waiver_draft_print(FILE *out, const void *subject)
{
    const struct mb_view *view = subject;
    char expires[32];
    time_t end = time(NULL) + (time_t)DRAFT_DAYS * 86400;
    struct tm parts;
    strftime(expires, sizeof expires, "%Y-%m-%d", gmtime_r(&end, &parts));
    fputs("# A draft: each waiver does nothing while its 'approved by' is empty. To accept a "
          "defect,\n"
          "# say why in 'reason', and name who approves. Add the waiver to the site's profile, or\n"
          "# judge these records again with: matchbench report . --profile waivers.ini\n\n"
          "[profile]\nname = waivers\n",
          out);
    const json_t *required =
        view->column_count > 0 ? json_object_get(view->columns[0].verdict, "requires") : NULL;
    if (mb_field_is(required, "origin", "shipped"))
        print_key(out, "base", mb_field_text(required, "name"));
    for (size_t i = 0; i < view->column_count; i++)
        MB_EACH_DEFECT (defect, &view->columns[i].judgement.defects)
            print_waiver(out, &view->columns[i], defect, expires);
}
