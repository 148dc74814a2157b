/* results.csv: one row for each verdict, case and figure. */
#include "results/report/view.h"
#include "support/escape.h"
#include <math.h>

static const char *const param_columns[] = {"bytes", "depth", "metric", "op", "engine"};

static void print_text(FILE *out, const char *text)
{
    fputc(',', out);
    mb_escape_csv(out, text);
}

static void print_number(FILE *out, double number)
{
    fputc(',', out);
    if (!isnan(number))
        fprintf(out, "%.12g", number);
}

static void print_params(FILE *out, json_t *params)
{
    struct mb_label all = {""};
    const char *name;
    json_t *value;
    json_object_foreach (params, name, value) {
        mb_label_add(&all, " ", name);
        mb_label_add(&all, "=", mb_param_text("", value).text);
    }
    print_text(out, all.text);
    for (size_t i = 0; i < MB_COUNT(param_columns); i++) {
        value = json_object_get(params, param_columns[i]);
        if (json_is_number(value))
            print_number(out, json_number_value(value));
        else
            print_text(out, mb_field_text(params, param_columns[i]));
    }
}

static void print_row(FILE *out, const struct mb_stored_run *run, const json_t *record)
{
    bool is_case = mb_field_is(record, "type", "case");
    bool is_verdict = mb_field_is(record, "type", "verdict");
    struct mb_estimate figure = mb_figure_estimate(record);
    const json_t *samples = json_object_get(record, "samples");
    const json_t *required = json_object_get(record, "required");
    mb_escape_csv(out, mb_field_text(record, "type"));
    print_text(out, mb_field_text(record, "target"));
    print_text(out, mb_field_text(record, is_case ? "case" : is_verdict ? "profile" : "bench"));
    print_params(out, json_object_get(record, is_case ? "variant" : "params"));
    print_text(out, mb_field_text(record, "unit"));
    print_number(out, figure.value);
    print_number(out, figure.low);
    print_number(out, figure.high);
    print_number(out, mb_field_number(record, "p99"));
    print_number(out, mb_field_number(record, "floor"));
    print_number(out, samples != NULL ? (double)json_array_size(samples) : NAN);
    print_text(out, mb_field_text(record, is_verdict ? "verdict" : "outcome"));
    print_text(out, mb_field_text(record, "rule"));
    print_text(out, required == NULL ? "" : json_is_true(required) ? "yes" : "no");
    const char *reason = json_string_value(json_array_get(json_object_get(record, "reasons"), 0));
    print_text(out, reason != NULL ? reason : mb_field_text(record, "detail"));
    print_text(out, run->dir);
    print_text(out,
               mb_outcome_of(record) > MB_OUTCOME_PASS ? mb_outcome_signature(record).text : "");
    print_number(out, mb_field_number(record, "planned"));
    print_number(out, mb_field_number(record, "ran"));
    print_text(out, mb_figure_is_unknown(record) ? "yes" : "");
    print_text(out, mb_field_text(json_object_get(record, "baseline"), "target"));
    struct mb_estimate ratio = mb_figure_ratio(record);
    print_number(out, ratio.value);
    print_number(out, ratio.low);
    print_number(out, ratio.high);
    fputc('\n', out);
}

void mb_csv_print(FILE *out, const void *subject)
{
    const struct mb_view *view = subject;
    fputs("type,target,name,params", out);
    for (size_t i = 0; i < MB_COUNT(param_columns); i++)
        print_text(out, param_columns[i]);
    fputs(",unit,median,ci95_low,ci95_high,p99,floor_ns,rounds,outcome,rule,required,detail,run,"
          "signature,planned,ran,unknown,baseline,ratio,ratio_low,ratio_high\n",
          out);
    for (const struct mb_stored_run *run = view->runs; run < view->runs + view->run_count; run++) {
        const char *target;
        size_t index;
        json_t *record;
        json_object_foreach (run->verdicts, target, record)
            print_row(out, run, record);
        json_array_foreach (run->cases, index, record)
            print_row(out, run, record);
        json_array_foreach (run->measures, index, record)
            print_row(out, run, record);
    }
}
