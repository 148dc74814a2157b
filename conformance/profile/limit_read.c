/* Reading a [limit], and holding it against the figures that its benchmark gives. */
#include "conformance/profile/parser.h"
#include "harness/job.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "support/globs.h"
#include "support/json.h"
#include <inttypes.h>
#include <matchbench/transport.h>
#include <string.h>

#define MOST_COMBINATIONS 256

static mb_status read_benches(struct mb_parser *parser, const char *key, const char *value)
{
    if (json_object_get(parser->item, key) != NULL)
        return mb_fail(MB_ERR_ARG, "'%s' is given twice", key);
    return mb_parser_choose("benchmark", value, parser->words->benches,
                            mb_json_group(parser->item, key));
}

static mb_status read_bound(struct mb_parser *parser, const char *key, const char *value)
{
    double bound;
    const char *unit;
    mb_status status = mb_unit_parse(value, &bound, &unit);
    if (status != MB_OK)
        return status;
    if (json_object_get(parser->item, "unit") != NULL)
        return mb_fail(MB_ERR_ARG, "a [limit] has one bound; start another [limit] for this one");
    json_object_set_new(parser->item, "unit", json_string(unit));
    json_object_set_new(parser->item, "line", json_integer(parser->line));
    return mb_parser_store(parser->item, key, json_real(bound));
}

/* "4,096" and "65,536" may each be one number. "8,256" is not, since both are powers of two. */
static bool may_group_thousands(const char *text)
{
    bool powers = true;
    for (const char *at = text;; at++) {
        size_t digits = strspn(at, "0123456789");
        if (digits == 0 || digits > 3 || (at != text && digits != 3))
            return false;
        unsigned long number = strtoul(at, NULL, 10);
        powers &= (number & (number - 1)) == 0 && (*at != '0' || at == text);
        at += digits;
        if (*at != ',')
            return !powers && at != text + digits && strchr(at, ',') == NULL;
    }
}

/* Whether typed is a range, such as 8..4K, ..4K or 1M.., and its ends. An open end is 0 or
 * UINT64_MAX. */
static bool read_range(const char *typed, uint64_t ends[2])
{
    const char *dots = strstr(typed, "..");
    if (dots == NULL)
        return false;
    struct mb_name first;
    size_t length = (size_t)(dots - typed);
    while (length > 0 && typed[length - 1] == ' ')
        length--;
    snprintf(first.text, sizeof first.text, "%.*s", (int)length, typed);
    const char *last = dots + 2 + strspn(dots + 2, " ");
    ends[0] = 0;
    ends[1] = UINT64_MAX;
    return (length == 0 || (mb_text_parse_size(first.text, &ends[0]) && ends[0] <= INT64_MAX)) &&
           (*last == '\0' || (mb_text_parse_size(last, &ends[1]) && ends[1] <= INT64_MAX));
}

/* A benchmark takes any number for these, so its figures would not show a wrong one. */
static mb_status check_number(const char *name, const char *typed)
{
    static const struct {
        const char *name;
        uint64_t least, most;
    } numbers[] = {
        {"bytes", 0, INT64_MAX},
        {"depth", 0, INT64_MAX},
        {"ranks", 2, MB_JOB_MAX_RANKS},
        {"pairs", 1, MB_JOB_MAX_RANKS / 2},
    };
    uint64_t ends[2];
    bool is_size = strcmp(name, "bytes") == 0;
    if (is_size && read_range(typed, ends))
        return ends[0] <= ends[1]
                   ? MB_OK
                   : mb_fail(MB_ERR_ARG, "the range '%.60s' ends before it starts", typed);
    for (size_t i = 0; i < MB_COUNT(numbers); i++) {
        uint64_t number;
        if (strcmp(name, numbers[i].name) != 0)
            continue;
        if (!mb_text_parse_size(typed, &number))
            return mb_fail(MB_ERR_ARG, "%s takes whole numbers, such as 8 or 4K, %snot '%.60s'",
                           name, is_size ? "or a range such as 8..4K, " : "", typed);
        if (number < numbers[i].least || number > numbers[i].most)
            return mb_fail(MB_ERR_ARG, "%s is from %" PRIu64 " to %" PRIu64 ", not %.60s", name,
                           numbers[i].least, numbers[i].most, typed);
    }
    return MB_OK;
}

/* The item's "params" is an array of {"name", "line", "values"}, and the values are as typed. */
static mb_status add_param(struct mb_parser *parser, const char *name, const char *list)
{
    if (may_group_thousands(list))
        return mb_fail(MB_ERR_ARG,
                       "'%.60s' may be one number or several: drop the comma, or put a space "
                       "after it",
                       list);
    name = strcmp(name, "size") == 0 ? "bytes" : name;
    json_t *params = mb_json_group(parser->item, "params");
    for (size_t i = 0; i < json_array_size(params); i++)
        if (mb_field_is(json_array_get(params, i), "name", name))
            return mb_fail(MB_ERR_ARG, "'%.60s' is given twice", name);
    json_t *values = json_array();
    json_array_append_new(params, json_pack("{so si so}", "name", mb_json_text(name), "line",
                                            parser->line, "values", values));
    for (struct mb_name value; mb_names_next(&list, MB_BY_COMMAS, &value);) {
        if (check_number(name, value.text) != MB_OK)
            return MB_ERR_ARG;
        json_array_append_new(values, mb_json_text(value.text));
    }
    return json_array_size(values) > 0 ? MB_OK : mb_fail(MB_ERR_ARG, "'%.60s' has no value", name);
}

static mb_status read_where(struct mb_parser *parser, const char *key, const char *value)
{
    mb_status status = MB_OK;
    for (struct mb_name term; status == MB_OK && mb_names_next(&value, MB_BY_WORDS, &term);) {
        char *equals = strchr(term.text, '=');
        if (equals == NULL)
            return mb_fail(MB_ERR_ARG, "%s takes NAME=VALUE, not '%.60s'", key, term.text);
        *equals = '\0';
        status = add_param(parser, term.text, equals + 1);
    }
    return status;
}

/* Any other key is a parameter of the benchmark. */
static const struct mb_profile_key keys[] = {
    {"bench", read_benches, "benchmark"},     {"at_most", read_bound}, {"at_least", read_bound},
    {"target", mb_parser_targets, "targets"}, {"where", read_where},   {NULL},
};

static mb_status read_entries(struct mb_parser *parser, const json_t *section)
{
    mb_status status = MB_OK;
    const json_t *entries = json_object_get(section, "entries");
    for (size_t i = 0; status == MB_OK && i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        struct mb_nearest nearest = {.typed = mb_field_text(entry, "key")};
        parser->line = (int)mb_field_number(entry, "line");
        /* No parameter is near a key, so what is near one is a slip. */
        status = mb_parser_find_key(keys, &nearest) != NULL || nearest.near != NULL
                     ? mb_parser_entry(parser, keys, entry)
                     : add_param(parser, nearest.typed, mb_field_text(entry, "value"));
    }
    if (status != MB_OK)
        return status;
    parser->line = (int)mb_field_number(section, "line");
    if (!json_object_get(parser->item, "bench") || !json_object_get(parser->item, "unit"))
        return mb_fail(MB_ERR_ARG, "a [limit] needs 'bench', and 'at most' or 'at least'");
    return MB_OK;
}

/* ---- Against the benchmark's figures ---- */

static json_t *param_of(const json_t *figure, const char *name)
{
    return json_object_get(json_object_get(figure, "params"), name);
}

static mb_status unknown_param(const char *bench, const json_t *figures, const char *name)
{
    json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(figures); i++)
        json_object_update(names, json_object_get(json_array_get(figures, i), "params"));
    struct mb_nearest nearest = {.typed = name};
    struct mb_label all = {""};
    const char *own;
    json_t *value;
    json_object_foreach (names, own, value) {
        mb_nearest_offer(&nearest, own);
        mb_label_add(&all, ", ", own);
    }
    mb_fail(MB_ERR_ARG, "%s has no parameter '%.60s', only %s%s", bench, name, all.text,
            mb_nearest_hint(&nearest).text);
    json_decref(names);
    return MB_ERR_ARG;
}

static mb_status unknown_value(const char *bench, const json_t *figures, const char *name,
                               const char *typed)
{
    json_t *seen = json_array();
    struct mb_nearest nearest = {.typed = typed};
    struct mb_label all = {""};
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *value = param_of(json_array_get(figures, i), name);
        struct mb_label text = mb_param_text(name, value);
        if (value == NULL || mb_json_lists(seen, text.text))
            continue;
        json_array_append_new(seen, mb_json_text(text.text));
        mb_label_add(&all, ", ", text.text);
        if (json_is_string(value))
            mb_nearest_offer(&nearest, json_string_value(value));
    }
    json_decref(seen);
    return mb_fail(MB_ERR_ARG, "%s has no figure with %s '%.60s', only with %s%s", bench, name,
                   typed, all.text, mb_nearest_hint(&nearest).text);
}

static json_t *as_typed(const char *typed)
{
    uint64_t number;
    return mb_text_parse_size(typed, &number) && number <= INT64_MAX
               ? json_integer((json_int_t)number)
               : mb_json_text(typed);
}

/* A new value: the one that the figures have for what was typed, or NULL. Letter case counts
 * only where it has to, as between LogGP's g and G. */
static json_t *value_among(const json_t *figures, const char *name, const char *typed)
{
    json_t *exact = as_typed(typed);
    json_t *loose = NULL;
    for (size_t i = 0; i < json_array_size(figures); i++) {
        json_t *value = param_of(json_array_get(figures, i), name);
        if (json_is_null(value) || json_equal(value, exact))
            return exact;
        if (json_is_string(value) && strpbrk(typed, "*?[") == NULL &&
            mb_parser_means(typed, json_string_value(value)))
            loose = value;
    }
    json_decref(exact);
    return json_incref(loose);
}

static bool any_has(const json_t *figures, const char *name)
{
    for (size_t i = 0; i < json_array_size(figures); i++)
        if (param_of(json_array_get(figures, i), name) != NULL)
            return true;
    return false;
}

/* Give the limit a parameter, and keep only the figures that have it. */
static mb_status narrow(json_t *limit, json_t *figures, const char *name, const char *typed)
{
    const char *bench = mb_field_text(limit, "bench");
    if (!any_has(figures, name))
        return unknown_param(bench, figures, name);
    json_t *value = value_among(figures, name, typed);
    if (value == NULL)
        return unknown_value(bench, figures, name, typed);
    for (size_t i = json_array_size(figures); i-- > 0;) {
        json_t *own = param_of(json_array_get(figures, i), name);
        if (!json_is_null(own) && !json_equal(own, value))
            json_array_remove(figures, i);
    }
    return mb_parser_store(json_object_get(limit, "params"), name, value);
}

/* A limit on "8 B latency" means the plain form of it, unless it asks for another. */
static mb_status assume_plain_form(json_t *limit, json_t *figures)
{
    static const char *const plain[][2] = {{"buffers", "reused"}, {"pairs", "1"}, {"threads", "1"}};
    mb_status status = MB_OK;
    for (size_t i = 0; status == MB_OK && i < MB_COUNT(plain); i++)
        if (param_of(limit, plain[i][0]) == NULL && any_has(figures, plain[i][0]))
            status = narrow(limit, figures, plain[i][0], plain[i][1]);
    if (param_of(limit, "engine") == NULL && any_has(figures, "engine"))
        json_object_set_new(limit, "own_engine", json_true());
    return status;
}

static mb_status check_bound(struct mb_parser *parser, const json_t *limit, const json_t *figures)
{
    json_t *by_unit = mb_json_group_by(figures, "unit");
    struct mb_label units = {""};
    const char *unit;
    json_t *bound;
    json_object_foreach (by_unit, unit, bound)
        mb_label_add(&units, " or ", unit);
    unit = mb_field_text(limit, "unit");
    bound = json_object_get(by_unit, unit);
    int wanted = json_object_get(limit, "at_most") != NULL ? -1 : 1;
    bool reversed = false;
    for (size_t i = 0; i < json_array_size(bound); i++)
        reversed |= mb_figure_direction(json_array_get(bound, i)) == -wanted;
    bool found = bound != NULL;
    json_decref(by_unit);
    if (!found)
        return mb_fail(MB_ERR_ARG, "the figure '%s' is in %s, not in %s",
                       mb_figure_name(limit).text, units.text, unit);
    json_t *warning = mb_json_textf(
        "%s, line %d: this limit points the wrong way: for %s, %s is better, so you may mean '%s'",
        parser->origin, parser->line, mb_field_text(limit, "bench"),
        wanted < 0 ? "higher" : "lower", wanted < 0 ? "at least" : "at most");
    if (reversed && !mb_json_lists(parser->profile->warnings, json_string_value(warning)))
        json_array_append(parser->profile->warnings, warning);
    json_decref(warning);
    return MB_OK;
}

/* The value of the index-th parameter in one combination of them all. */
static const char *chosen_value(const json_t *params, size_t index, size_t combination)
{
    const json_t *values = json_object_get(json_array_get(params, index), "values");
    for (size_t i = index + 1; i < json_array_size(params); i++)
        combination /= json_array_size(json_object_get(json_array_get(params, i), "values"));
    return json_string_value(json_array_get(values, combination % json_array_size(values)));
}

/* chosen has the value of each of the item's parameters, as typed. */
static mb_status fill_limit(struct mb_parser *parser, json_t *limit, const json_t *chosen)
{
    const json_t *params = json_object_get(parser->item, "params");
    json_t *wishes = json_object();
    size_t index;
    json_t *param;
    json_array_foreach (params, index, param)
        json_object_set_new(wishes, mb_field_text(param, "name"),
                            as_typed(json_string_value(json_array_get(chosen, index))));
    mb_limit_size_job(wishes);
    json_t *figures = parser->words->figures(mb_field_text(limit, "bench"), wishes);
    mb_status status = MB_OK;
    parser->line = (int)mb_field_number(limit, "line");
    json_array_foreach (params, index, param)
        if (mb_field_is(param, "name", "bytes"))
            parser->line = (int)mb_field_number(param, "line");
    if (json_array_size(figures) == 0)
        status = mb_fail(MB_ERR_ARG, "%s has no figure with %s", mb_field_text(limit, "bench"),
                         mb_params_text(wishes).text);
    json_decref(wishes);
    for (index = 0; status == MB_OK && index < json_array_size(params); index++) {
        param = json_array_get(params, index);
        parser->line = (int)mb_field_number(param, "line");
        status = narrow(limit, figures, mb_field_text(param, "name"),
                        json_string_value(json_array_get(chosen, index)));
    }
    if (status == MB_OK)
        status = assume_plain_form(limit, figures);
    if (status == MB_OK) {
        parser->line = (int)mb_field_number(limit, "line");
        status = check_bound(parser, limit, figures);
    }
    json_decref(figures);
    return status;
}

static mb_status add_limit(struct mb_parser *parser, json_t *bench, const json_t *chosen)
{
    json_t *limit = json_copy(parser->item);
    json_object_set(limit, "bench", bench);
    json_object_set_new(limit, "params", json_object());
    mb_status status = fill_limit(parser, limit, chosen);
    if (status == MB_OK)
        json_array_append(parser->profile->limits, limit);
    json_decref(limit);
    return status;
}

/* The least size from this one on that is an end of the range, or one that a figure has. */
static uint64_t next_size(const json_t *figures, const uint64_t ends[2], uint64_t from)
{
    uint64_t next = from == ends[0] && from > 0 ? from : ends[1];
    for (size_t i = 0; i < json_array_size(figures); i++) {
        json_int_t own =
            mb_field_integer(json_object_get(json_array_get(figures, i), "params"), "bytes");
        if (own >= 0 && (uint64_t)own >= from)
            next = mb_min(next, (uint64_t)own);
    }
    return next;
}

/* One limit for each size in the range that is chosen[index]. A size that the other parameters rule
 * out is passed over, as long as one remains. */
static mb_status add_range(struct mb_parser *parser, json_t *bench, json_t *chosen, size_t index,
                           const uint64_t ends[2])
{
    json_t *figures = parser->words->figures(json_string_value(bench), NULL);
    const json_t *param = json_array_get(json_object_get(parser->item, "params"), index);
    parser->line = (int)mb_field_number(param, "line");
    mb_fail(MB_ERR_ARG, "%s has no size of its own in this range", json_string_value(bench));
    bool any = false;
    for (uint64_t size = ends[0];
         size <= ends[1] && (size = next_size(figures, ends, size)) != UINT64_MAX; size++) {
        json_array_set_new(chosen, index, mb_json_textf("%" PRIu64, size));
        any |= add_limit(parser, bench, chosen) == MB_OK;
    }
    json_decref(figures);
    return any ? MB_OK : MB_ERR_ARG;
}

/* Only a size can be a range. */
static mb_status add_combination(struct mb_parser *parser, json_t *bench, size_t combination)
{
    const json_t *params = json_object_get(parser->item, "params");
    json_t *chosen = json_array(), *param;
    uint64_t ends[2];
    size_t index, range = SIZE_MAX;
    json_array_foreach (params, index, param) {
        const char *typed = chosen_value(params, index, combination);
        json_array_append_new(chosen, json_string(typed));
        if (mb_field_is(param, "name", "bytes") && read_range(typed, ends))
            range = index;
    }
    mb_status status = range != SIZE_MAX ? add_range(parser, bench, chosen, range, ends)
                                         : add_limit(parser, bench, chosen);
    json_decref(chosen);
    return status;
}

/* Lists make one limit for each benchmark and each combination of values. */
static mb_status add_limits(struct mb_parser *parser)
{
    const json_t *benches = json_object_get(parser->item, "bench");
    size_t count = json_array_size(benches), index;
    json_t *param;
    json_array_foreach (json_object_get(parser->item, "params"), index, param) {
        count *= json_array_size(json_object_get(param, "values"));
        if (count > MOST_COMBINATIONS)
            return mb_fail(MB_ERR_ARG, "the lists of a [limit] make at most %d combinations",
                           MOST_COMBINATIONS);
    }
    mb_status status = MB_OK;
    for (size_t i = 0; status == MB_OK && i < count; i++)
        status = add_combination(parser, json_array_get(benches, i % json_array_size(benches)),
                                 i / json_array_size(benches));
    return status;
}

mb_status mb_limit_read(struct mb_parser *parser, const json_t *section)
{
    parser->item = json_object();
    mb_status status = read_entries(parser, section);
    if (status == MB_OK)
        status = add_limits(parser);
    json_decref(parser->item);
    return status;
}
