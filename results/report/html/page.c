/* The frame and style of the pages, and the parts that both of them have. */
#include "results/report/html/page.h"
#include "results/record/unit.h"
#include "support/memory.h"
#include <string.h>

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2026;background:#fff;max-width:1240px;"
    "margin:0 auto;padding:12px 16px 48px;overflow-wrap:break-word}\n"
    "h1{font-size:1.6em;margin:.5em 0 .1em}h3{font-size:1.08em;margin:1.1em 0 .35em}\n"
    "h2{font-size:1.25em;margin:1.6em 0 .6em;padding-bottom:.2em;border-bottom:1px solid #d5d9de}\n"
    "p,ul{margin:.4em 0}ul{padding-left:1.2em}a{color:#0a5c9e}nav a{margin-right:.9em}\n"
    ".dim{color:#59626d}small{display:block;font-size:.85em;color:#59626d;font-weight:400}\n"
    "code,pre{font:13px/1.4 ui-monospace,monospace}code{overflow-wrap:anywhere}\n"
    "pre{background:#f4f5f7;padding:8px;overflow:auto;max-height:28em;margin:.3em 0}\n"
    ".cards,.plots{display:grid;gap:12px;align-items:start}.cards{grid-template-columns:100%}\n"
    ".plots{grid-template-columns:repeat(auto-fit,minmax(min(520px,100%),1fr));gap:20px}\n"
    ".card{border:1px solid #d5d9de;border-radius:6px;padding:10px 14px}.card h3{margin:0}\n"
    ".badge{display:inline-block;padding:1px 9px;margin-right:.4em;border-radius:4px;"
    "font-size:.85em;text-transform:uppercase}\n"
    ".certified,.pass,.best{background:#dcf1e7;color:#07543c}.best{font-weight:600}\n"
    ".rejected,.fail{background:#fbdfd0;color:#8a2b00;font-weight:600}\n"
    ".incomplete,.warn,.notice{background:#fdf1cc;color:#5c4400}.skip{color:#59626d}\n"
    ".notice{margin:.6em 0;padding:8px 12px;border-radius:4px}\n"
    ".scroll{overflow-x:auto}table{border-collapse:collapse;font-size:.93em;margin:.4em 0}\n"
    "th,td{text-align:left;vertical-align:top;padding:4px 10px;border-bottom:1px solid #e4e7eb}\n"
    "thead th{border-bottom:2px solid #c3c9d0;vertical-align:bottom}tbody th{font-weight:500}\n"
    ".figures td,.figures th{white-space:nowrap}.rules{width:100%}.rules tbody th{min-width:13em}\n"
    ".choice{width:100%;font-size:.88em;line-height:1.3}.choice thead th{font-size:1.1em}\n"
    ".choice td,.choice th{padding:2px 8px}.choice td{min-width:9em}.choice code{font-size:11px}\n"
    "td.best::before{content:'best: '}td.worst::before{content:'worst: '}\n"
    ".worst{background:#fbdfd0;color:#8a2b00}.grave{background:#8a2b00;color:#fff}\n"
    ".defect{margin:.3em 0}.defect>dl{margin-left:1.1em}.defect .badge{text-transform:none}\n"
    ".sign dd{border-bottom:1px solid #59626d;min-height:2.2em;max-width:30em;align-content:end}\n"
    ".sign dt{align-self:end}\n"
    ".swatch{display:inline-block;width:.7em;height:.7em;margin-right:.35em;border-radius:2px}\n"
    "summary small{margin-left:1.1em}\n"
    "summary{cursor:pointer;padding:2px 0}\n"
    "figure{margin:0;max-width:760px}img{width:100%;height:auto}\n"
    "figcaption{font-size:.9em}\n"
    "dl{display:grid;grid-template-columns:fit-content(40%) minmax(0,1fr);gap:2px 14px;"
    "margin:.4em 0}\n"
    "dt{color:#59626d}dd{margin:0}dd>dl,dd>ul,dd table{margin:0}\n"
    "@media(max-width:600px){dl dl{display:block}dl dl dd{margin-left:1em}}\n"
    "@media print{nav{display:none}figure,.card,tr{break-inside:avoid}}\n";

static void print_notices(FILE *out, const struct mb_stored_run *run)
{
    if (run->end == NULL)
        mb_markup(out,
                  "<p class=\"notice\">The run in %s is <b>incomplete</b>: it was cut short. "
                  "This page shows what it had finished.</p>\n",
                  run->dir);
    const json_t *const lists[] = {run->damage, run->overruled};
    for (size_t i = 0; i < MB_COUNT(lists); i++) {
        size_t index;
        json_t *sentence;
        json_array_foreach (lists[i], index, sentence)
            mb_markup(out, "<p class=\"notice\">%s</p>\n", json_string_value(sentence));
    }
}

json_t *mb_page_hosts_of(const struct mb_stored_run *run)
{
    json_t *surveyed = json_object_get(run->head, "hosts");
    if (!mb_stored_run_certifies(run))
        return json_incref(surveyed);
    json_t *described = mb_json_group_by(surveyed, "name");
    json_t *listed = json_object();
    json_t *hosts = json_array();
    const char *target;
    json_t *record;
    json_object_foreach (run->targets, target, record) {
        json_t *names = mb_stored_run_hosts(run, target);
        size_t index;
        json_t *name;
        json_array_foreach (names, index, name) {
            const char *text = json_string_value(name);
            json_t *host = json_array_get(json_object_get(described, text), 0);
            if (json_object_get(listed, text) == NULL)
                json_array_append_new(hosts, host != NULL ? json_incref(host)
                                                          : json_pack("{sO}", "name", name));
            json_object_set(listed, text, json_true());
        }
        json_decref(names);
    }
    json_decref(described);
    json_decref(listed);
    return hosts;
}

/* The two ends of a run's line in the heading. Its start and its command tell it from others. */
static void print_start(FILE *out, const struct mb_stored_run *run)
{
    mb_markup(out, "<p class=\"dim\">%s", mb_field_text(run->head, "started"));
}

static void print_command(FILE *out, const struct mb_stored_run *run)
{
    mb_markup(out, ": <code>%s</code></p>\n", mb_field_text(run->head, "command"));
}

static bool holds(const char *page, void (*print)(FILE *, const struct mb_stored_run *),
                  const struct mb_stored_run *run)
{
    char *text;
    size_t length;
    FILE *out = mb_memory_or_exit(open_memstream(&text, &length));
    print(out, run);
    bool found = fclose(out) == 0 && strstr(page, text) != NULL;
    free(text);
    return found;
}

bool mb_page_shows(const char *page, const struct mb_stored_run *run)
{
    return holds(page, print_start, run) && holds(page, print_command, run);
}

void mb_page_open(FILE *out, const char *title, const char *more_style)
{
    mb_markup(out,
              "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" "
              "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
              "<title>%s</title>\n",
              title);
    fprintf(out, "<style>\n%s%s</style>\n</head>\n<body>\n", style, more_style);
    mb_markup(out, "<h1>%s</h1>\n", title);
}

void mb_page_begin(FILE *out, const struct mb_view *view, const char *title)
{
    mb_page_open(out, title, "");
    for (const struct mb_stored_run *run = view->runs; run < view->runs + view->run_count; run++) {
        json_t *hosts = mb_page_hosts_of(run);
        print_start(out, run);
        if (json_array_size(hosts) > 0)
            mb_markup(out, " on %s", mb_field_text(json_array_get(hosts, 0), "name"));
        if (json_array_size(hosts) > 1)
            mb_markup(out, " and %zu more", json_array_size(hosts) - 1);
        print_command(out, run);
        const json_t *judged = json_object_get(run->head, "judged");
        if (judged != NULL)
            mb_markup(
                out, "<p class=\"dim\">Judged again at %s, with nothing run: <code>%s</code></p>\n",
                mb_field_text(judged, "started"), mb_field_text(judged, "command"));
        print_notices(out, run);
        json_decref(hosts);
    }
}

void mb_page_end(FILE *out)
{
    fputs("</body>\n</html>\n", out);
}

static bool is_empty(const json_t *value)
{
    return value == NULL || json_is_null(value) ||
           (json_is_string(value) && json_string_length(value) == 0) ||
           (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_object(value) && json_object_size(value) == 0);
}

void mb_page_term(FILE *out, const char *name, const json_t *value)
{
    static const char *const sizes[] = {"memory", "L1d", "L2", "L3"};
    if (is_empty(value))
        return;
    mb_markup(out, "<dt>%s</dt><dd>", name);
    bool size = false;
    for (size_t i = 0; i < MB_COUNT(sizes); i++)
        size |= json_is_number(value) && strcmp(name, sizes[i]) == 0;
    if (size)
        mb_escape_markup(out, mb_unit_text(json_number_value(value), "B").text);
    else
        mb_page_value(out, value);
    fputs("</dd>\n", out);
}

void mb_page_terms(FILE *out, const json_t *record, const char *const *names)
{
    for (; *names != NULL; names++)
        mb_page_term(out, *names, json_object_get(record, *names));
}

/* There is a column for each field that any row has. */
static void print_table(FILE *out, const json_t *rows)
{
    const char *name;
    json_t *value;
    json_t *columns = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_update_missing(columns, json_array_get(rows, i));
    fputs("<div class=\"scroll\"><table><thead><tr>", out);
    json_object_foreach (columns, name, value)
        mb_markup(out, "<th>%s</th>", name);
    fputs("</tr></thead><tbody>\n", out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        fputs("<tr>", out);
        json_object_foreach (columns, name, value) {
            fputs("<td>", out);
            mb_page_value(out, json_object_get(json_array_get(rows, i), name));
            fputs("</td>", out);
        }
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>", out);
    json_decref(columns);
}

void mb_page_value(FILE *out, const json_t *value)
{
    const char *name;
    size_t index;
    json_t *item;
    if (json_is_object(value)) {
        fputs("<dl>", out);
        json_object_foreach ((json_t *)value, name, item)
            mb_page_term(out, name, item);
        fputs("</dl>", out);
    } else if (json_is_object(json_array_get(value, 0))) {
        print_table(out, value);
    } else if (json_is_array(value)) {
        json_array_foreach (value, index, item) {
            fputs(index == 0 ? "" : json_string_length(item) > 40 ? "<br>" : ", ", out);
            mb_page_value(out, item);
        }
    } else if (json_is_integer(value)) {
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else {
        mb_escape_markup(out, json_is_string(value) ? json_string_value(value)
                                                    : mb_param_text("", value).text);
    }
}

void mb_page_hosts(FILE *out, const json_t *hosts)
{
    json_t *kinds = json_object();
    size_t index;
    json_t *host;
    json_array_foreach (hosts, index, host) {
        json_t *nameless = json_copy(host);
        json_object_del(nameless, "name");
        char *key = json_dumps(nameless, JSON_COMPACT | JSON_ENCODE_ANY);
        json_t *kind = mb_json_table(kinds, key);
        json_array_append(mb_json_group(kind, "host"), json_object_get(host, "name"));
        json_object_update_missing(kind, nameless);
        json_decref(nameless);
        free(key);
    }
    const char *key;
    json_t *kind;
    json_object_foreach (kinds, key, kind) {
        fputs("<div class=\"card\">", out);
        mb_page_value(out, kind);
        fputs("</div>\n", out);
    }
    json_decref(kinds);
}
