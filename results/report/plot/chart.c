/* What a chart holds. */
#include "results/report/plot/chart.h"
#include "support/json.h"

const char *mb_chart_text(const struct mb_chart *chart, const char *field)
{
    return mb_field_text(json_array_get(chart->measures, 0), field);
}

bool mb_chart_has_figure(const struct mb_chart *chart)
{
    for (size_t i = 0; i < json_array_size(chart->measures); i++) {
        if (json_is_number(json_object_get(json_array_get(chart->measures, i), "median")))
            return true;
    }
    return false;
}

struct mb_label mb_chart_series(const json_t *measure)
{
    struct mb_label label = {""};
    mb_label_add(&label, "", mb_field_text(measure, "series"));
    mb_label_add(&label, ", ", mb_field_text(json_object_get(measure, "params"), "engine"));
    return label;
}

struct mb_label mb_chart_place(const struct mb_chart *chart, const json_t *measure)
{
    json_t *own = json_copy(json_object_get(measure, "params"));
    const char *name;
    json_t *value;
    json_object_foreach (chart->shared, name, value)
        json_object_del(own, name);
    json_object_del(own, "engine");
    struct mb_label label = mb_params_text(own);
    json_decref(own);
    return label;
}

static json_t *group_chart(const struct mb_chart *chart, bool by_series)
{
    json_t *groups = json_object();
    size_t index;
    json_t *measure;
    json_array_foreach (chart->measures, index, measure) {
        struct mb_label key = by_series ? mb_chart_series(measure) : mb_chart_place(chart, measure);
        json_array_append(mb_json_group(groups, key.text), measure);
    }
    return groups;
}

json_t *mb_chart_by_series(const struct mb_chart *chart)
{
    return group_chart(chart, true);
}

json_t *mb_chart_by_place(const struct mb_chart *chart)
{
    return group_chart(chart, false);
}
