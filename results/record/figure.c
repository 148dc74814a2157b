/* What a "measure" record says: which figure it is, and its value. */
#include "results/record/figure.h"
#include "impl/util/text.h"
#include "results/record/measure.h"
#include "results/record/unit.h"
#include "support/json.h"
#include <math.h>
#include <string.h>

#define CUT " …"

static void append(struct mb_label *label, const char *text)
{
    size_t used = strlen(label->text), room = sizeof label->text - sizeof CUT;
    if (used >= strlen(CUT) && strcmp(label->text + used - strlen(CUT), CUT) == 0)
        return;
    size_t length = strnlen(text, used > room ? 0 : room - used + 1);
    memcpy(label->text + used, text, length);
    label->text[used + length] = '\0';
    if (used + length <= room)
        return;
    char *space = strrchr(label->text, ' ');
    memcpy(space != NULL && space > label->text + room / 2 ? space : label->text + room, CUT,
           sizeof CUT);
}

void mb_label_add(struct mb_label *label, const char *separator, const char *text)
{
    if (*text != '\0' && label->text[0] != '\0')
        append(label, separator);
    append(label, text);
}

struct mb_label mb_label_of_list(const json_t *texts)
{
    struct mb_label label = {""};
    for (size_t i = 0; i < json_array_size(texts); i++)
        mb_label_add(&label, ", ", mb_param_text("", json_array_get(texts, i)).text);
    return label;
}

struct mb_label mb_param_text(const char *name, const json_t *value)
{
    struct mb_label label = {""};
    double number = mb_json_as_number(value);
    if (strcmp(name, "bytes") == 0 && number >= 0 && number < 0x1p63)
        mb_label_add(&label, "", mb_text_size((uint64_t)number).text);
    else if (json_is_number(value))
        snprintf(label.text, sizeof label.text, "%.15g", number);
    else if (json_is_string(value))
        mb_label_add(&label, "", json_string_value(value));
    else
        mb_label_add(&label, "", json_is_true(value) ? "yes" : json_is_false(value) ? "no" : "-");
    return label;
}

struct mb_label mb_params_text(const json_t *params)
{
    struct mb_label label = {""};
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)params, name, value) {
        bool speaks_for_itself =
            strcmp(name, "bytes") == 0 || strcmp(name, "op") == 0 || strcmp(name, "metric") == 0;
        if (!speaks_for_itself)
            mb_label_add(&label, ", ", name);
        mb_label_add(&label, speaks_for_itself ? ", " : " ", mb_param_text(name, value).text);
    }
    return label;
}

struct mb_label mb_figure_name(const json_t *measure)
{
    struct mb_label label = {""};
    mb_label_add(&label, "", mb_field_text(measure, "bench"));
    mb_label_add(&label, ", ", mb_params_text(json_object_get(measure, "params")).text);
    return label;
}

char *mb_figure_key(const json_t *measure, const json_t *params)
{
    json_t *parts = json_pack("[ssO?]", mb_field_text(measure, "bench"),
                              mb_field_text(measure, "unit"), params);
    char *key = json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(parts);
    return key;
}

static struct mb_estimate estimate_in(const json_t *object, const char *key)
{
    const json_t *interval = json_object_get(object, "ci95");
    return (struct mb_estimate){mb_field_number(object, key),
                                mb_json_as_number(json_array_get(interval, 0)),
                                mb_json_as_number(json_array_get(interval, 1))};
}

struct mb_estimate mb_figure_estimate(const json_t *measure)
{
    return estimate_in(measure, "median");
}

struct mb_estimate mb_figure_ratio(const json_t *measure)
{
    return estimate_in(json_object_get(measure, "baseline"), "ratio");
}

bool mb_figure_is_unknown(const json_t *measure)
{
    return json_is_true(json_object_get(measure, "unknown"));
}

struct mb_label mb_figure_value_text(const json_t *measure)
{
    struct mb_label label = {""};
    struct mb_unit_text value =
        mb_unit_text(mb_field_number(measure, "median"), mb_field_text(measure, "unit"));
    mb_label_add(&label, "", mb_figure_is_unknown(measure) ? "unknown" : value.text);
    return label;
}

struct mb_label mb_figure_text(const json_t *measure)
{
    struct mb_label label = {""};
    struct mb_estimate estimate = mb_figure_estimate(measure);
    const char *unit = mb_field_text(measure, "unit");
    if (isnan(estimate.value)) {
        mb_label_add(&label, "", "not measured");
        mb_label_add(&label, ": ", mb_field_text(measure, "detail"));
    } else if (isnan(estimate.low) || isnan(estimate.high)) {
        snprintf(label.text, sizeof label.text, "%s (no interval)",
                 mb_unit_text(estimate.value, unit).text);
    } else {
        snprintf(label.text, sizeof label.text, "%s (%s to %s)",
                 mb_unit_text(estimate.value, unit).text, mb_unit_text(estimate.low, unit).text,
                 mb_unit_text(estimate.high, unit).text);
    }
    return label;
}

bool mb_figure_floors_agree(const json_t *a, const json_t *b)
{
    return !mb_floors_differ(mb_field_number(a, "floor"), mb_field_number(b, "floor"));
}

double mb_figure_disturbed(const json_t *measure)
{
    const json_t *flags = json_object_get(measure, "disturbed");
    return (double)mb_json_count_true(flags) / (double)mb_max(json_array_size(flags), 1);
}

bool mb_figure_is_slowed(const json_t *measure)
{
    return mb_json_lists(json_object_get(measure, "warnings"), MB_SLOWED);
}

int mb_figure_direction(const json_t *measure)
{
    const char *better = mb_field_text(measure, "better");
    const char *unit = mb_field_text(measure, "unit");
    if (*better != '\0')
        return (strcmp(better, "higher") == 0) - (strcmp(better, "lower") == 0);
    if (strcmp(unit, "ns") == 0 || strcmp(unit, "B") == 0)
        return -1;
    return strcmp(unit, "B/s") == 0 || strcmp(unit, "msg/s") == 0 || strcmp(unit, "%") == 0;
}
