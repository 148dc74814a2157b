/* A bug report for each defect, in Markdown, for the library's tracker. */
#include "results/report/view.h"
#include "support/escape.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct subject {
    const struct mb_column *column;
    const struct mb_defect *defect;
};

static void print_text(FILE *out, const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        bool in_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
                       isalnum((unsigned char)at[1]);
        if (!in_word && strchr("\\`*_[]<>&|~#", *at) != NULL)
            fputc('\\', out);
        fputc(iscntrl((unsigned char)*at) ? ' ' : *at, out);
    }
}

static void print_row(FILE *out, const char *name, const char *text)
{
    if (*text == '\0')
        return;
    fprintf(out, "| %s | ", name);
    print_text(out, text);
    fputs(" |\n", out);
}

/* An indented block has no fence that its text could close. */
static void print_code(FILE *out, const char *text)
{
    while (*text != '\0') {
        int length = (int)strcspn(text, "\r\n");
        fprintf(out, "%s%.*s\n", length > 0 ? "    " : "", length, text);
        text += length + (text[length] != '\0');
    }
}

static void print_versions(FILE *out, const struct mb_column *column)
{
    const json_t *library = json_object_get(column->record, "library");
    const json_t *host = json_array_get(json_object_get(column->run->head, "hosts"), 0);
    fputs("\n## Versions\n\n| | |\n|---|---|\n", out);
    print_row(out, "Library", mb_field_text(library, "name"));
    print_row(out, "Version", mb_field_text(library, "version"));
    print_row(out, "File", mb_field_text(library, "file"));
    print_row(out, "Path", mb_field_text(column->record, "path"));
    print_row(out, "Device", mb_field_text(column->record, "device"));
    print_row(out, "Hosts", mb_param_text("", json_object_get(column->record, "hosts")).text);
    print_row(out, "System", mb_field_text(host, "system"));
    print_row(out, "Kernel", mb_field_text(host, "kernel"));
    print_row(out, "Processor", mb_field_text(host, "cpu"));
    print_row(out, "matchbench", mb_field_text(column->run->head, "version"));
    json_t *settings = json_object_get(column->record, "settings"), *value;
    fputs(json_object_size(settings) > 0 ? "\n## Settings\n\n| | |\n|---|---|\n"
                                         : "\n## Settings\n\nThe defaults.\n",
          out);
    const char *name;
    json_object_foreach (settings, name, value) {
        fputs("| ", out);
        print_text(out, name);
        fputs(" | ", out);
        print_text(out, mb_param_text("", value).text);
        fputs(" |\n", out);
    }
}

static void print_reproducer(FILE *out, const struct subject *subject)
{
    const struct mb_defect_record *record = &subject->defect->record;
    char *text = mb_view_attachment(subject->column->run, record->reproducer);
    fputs("\n## Reproducer\n\n", out);
    if (text != NULL) {
        print_text(out, record->reproducer);
        fprintf(out, " %s:\n\n", mb_defect_reproduced(record));
        print_code(out, text);
        fputc('\n', out);
    }
    free(text);
    fputs("With matchbench:\n\n", out);
    print_code(out, subject->defect->failures[0]->rerun);
}

static void print_stacks(FILE *out, const struct mb_defect *defect)
{
    const json_t *stacks = NULL;
    for (size_t i = 0; i < defect->count && json_array_size(stacks) == 0; i++)
        stacks = defect->failures[i]->stacks;
    size_t index, depth;
    json_t *stack, *frame;
    json_array_foreach (stacks, index, stack) {
        fprintf(out, "%s\nRank %" JSON_INTEGER_FORMAT ":\n\n", index == 0 ? "\n## Stacks\n" : "",
                mb_field_integer(stack, "rank"));
        json_array_foreach (json_object_get(stack, "frames"), depth, frame)
            print_code(out, mb_param_text("", frame).text);
    }
}

static void print_report(FILE *out, const void *context)
{
    const struct subject *subject = context;
    const struct mb_defect_record *record = &subject->defect->record;
    const struct mb_case_record *worst = subject->defect->failures[0];
    fputs("# ", out);
    print_text(out, record->summary);
    fputs("\n\n| | |\n|---|---|\n", out);
    print_row(out, "Effect", mb_defect_kind(record).text);
    print_row(out, "Calls", mb_label_of_list(record->calls).text);
    print_row(out, "Seen with", record->when);
    print_row(out, "Expected", worst->expected);
    print_row(out, "Seen", *worst->seen != '\0' ? worst->seen : worst->detail);
    print_row(out, "Rule", worst->rule);
    print_row(out, "It says", worst->statement);
    print_row(out, "Source", worst->source);
    print_row(out, "Avoided by", record->workaround);
    print_versions(out, subject->column);
    print_reproducer(out, subject);
    print_stacks(out, subject->defect);
}

struct mb_label mb_bug_report_name(const struct mb_column *column, const struct mb_defect *defect)
{
    struct mb_label name;
    int length = snprintf(name.text, sizeof name.text, "%.80s-%.120s",
                          json_string_value(column->name), defect->record.name);
    for (char *at = name.text; at < name.text + length; at++)
        *at = isalnum((unsigned char)*at) || (*at == '.' && at > name.text) ? *at : '-';
    mb_label_add(&name, "", ".md");
    return name;
}

mb_status mb_bug_reports_write(const struct mb_view *view, const char *dir)
{
    char folder[PATH_MAX];
    mb_status status = mb_file_path(dir, MB_BUG_REPORT_DIR, folder);
    for (const struct mb_column *column = view->columns;
         column < view->columns + view->column_count; column++) {
        MB_EACH_DEFECT (defect, &column->judgement.defects) {
            if (status == MB_OK)
                status = mb_file_make_dir(folder);
            if (status == MB_OK)
                status = mb_file_write(folder, mb_bug_report_name(column, defect).text,
                                       print_report, &(struct subject){column, defect});
        }
    }
    return status;
}
