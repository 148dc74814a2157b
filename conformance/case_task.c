#include "conformance/case_task.h"
#include "support/json.h"
#include "support/memory.h"
#include <stdlib.h>
#include <string.h>

#define COPY_TEXT(array, value, key) snprintf(array, sizeof(array), "%s", mb_field_text(value, key))

/* 0 if it is absent, as is all of the result of a rank that has died. */
static uint64_t integer(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static bool flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

void mb_case_args_omit(struct mb_case_args *args, enum mb_fate fate, size_t from,
                       const char *pattern)
{
    args->omissions = mb_memory_or_exit(
        reallocarray(args->omissions, args->omission_count + 1, sizeof *args->omissions));
    args->omissions[args->omission_count++] =
        (struct mb_omission){fate, from, mb_memory_or_exit(strdup(pattern))};
}

void mb_case_args_free(struct mb_case_args *args)
{
    for (size_t i = 0; i < args->omission_count; i++)
        free(args->omissions[i].pattern);
    free(args->omissions);
}

json_t *mb_case_args_pack(const struct mb_case_args *args)
{
    json_t *omissions = json_array(), *thresholds = json_array();
    for (const size_t *size = args->thresholds; *size != 0; size++)
        json_array_append_new(thresholds, json_integer((json_int_t)*size));
    for (size_t i = 0; i < args->omission_count; i++)
        json_array_append_new(omissions,
                              json_pack("{si sI so}", "fate", args->omissions[i].fate, "from",
                                        (json_int_t)args->omissions[i].from, "pattern",
                                        mb_json_text(args->omissions[i].pattern)));
    return json_pack(
        "{ss sI sI sb sb sf sf ss so sO? so so sO? sI sb sb sb so so}", "name", args->name, "seed",
        (json_int_t)args->seed, "capabilities", (json_int_t)args->capabilities, "quick",
        args->quick, "thorough", args->thorough, "soak", args->soak, "timeout", args->timeout,
        "keys", args->keys, "pattern", mb_json_text(args->pattern), "asked", args->asked, "planted",
        mb_json_text(args->planted), "object", mb_json_text(args->object), "object_bytes",
        args->object_bytes, "from", (json_int_t)args->from, "stop_at_failure",
        args->stop_at_failure, "may_be_waived", args->may_be_waived, "required_only",
        args->required_only, "omissions", omissions, "thresholds", thresholds);
}

struct mb_case_args mb_case_args_unpack(const json_t *value)
{
    struct mb_case_args args = {
        .name = mb_field_text(value, "name"),
        .seed = integer(value, "seed"),
        .capabilities = integer(value, "capabilities"),
        .quick = flag(value, "quick"),
        .thorough = flag(value, "thorough"),
        .soak = mb_field_number(value, "soak"),
        .timeout = mb_field_number(value, "timeout"),
        .keys = mb_field_text(value, "keys"),
        .pattern = mb_field_text(value, "pattern"),
        .asked = json_object_get(value, "asked"),
        .planted = mb_field_text(value, "planted"),
        .object = mb_field_text(value, "object"),
        .object_bytes = json_object_get(value, "object_bytes"),
        .from = integer(value, "from"),
        .stop_at_failure = flag(value, "stop_at_failure"),
        .may_be_waived = flag(value, "may_be_waived"),
        .required_only = flag(value, "required_only"),
    };
    size_t i;
    json_t *each;
    for (i = 0; i < MB_MAX_THRESHOLDS; i++)
        args.thresholds[i] =
            json_integer_value(json_array_get(json_object_get(value, "thresholds"), i));
    json_array_foreach (json_object_get(value, "omissions"), i, each)
        mb_case_args_omit(&args, integer(each, "fate") % MB_FATE_COUNT, integer(each, "from"),
                          mb_field_text(each, "pattern"));
    return args;
}

json_t *mb_case_event_pack(const struct mb_case_event *event)
{
    return json_pack("{si sI so so sI so so so}", "kind", event->kind, "number",
                     (json_int_t)event->number, "name", mb_json_text(event->name), "text",
                     mb_json_text(event->text), "value", (json_int_t)event->value, "rule",
                     mb_json_text(event->rule), "variant", mb_json_text(event->variant), "expected",
                     mb_json_text(event->expected));
}

struct mb_case_event mb_case_event_unpack(const json_t *value)
{
    struct mb_case_event event = {.kind = integer(value, "kind"),
                                  .number = integer(value, "number"),
                                  .value = (int64_t)integer(value, "value")};
    COPY_TEXT(event.name, value, "name");
    COPY_TEXT(event.text, value, "text");
    COPY_TEXT(event.rule, value, "rule");
    COPY_TEXT(event.variant, value, "variant");
    COPY_TEXT(event.expected, value, "expected");
    return event;
}

json_t *mb_case_counts_pack(const struct mb_case_counts *counts)
{
    json_t *fates = json_array();
    for (size_t fate = 0; fate < MB_FATE_COUNT; fate++)
        json_array_append_new(fates, json_integer((json_int_t)counts->fates[fate]));
    return json_pack("{sI sI so sI}", "checks", (json_int_t)counts->checks, "gpu_buffers",
                     (json_int_t)counts->gpu_buffers, "fates", fates, "left_at",
                     (json_int_t)counts->left_at);
}

struct mb_case_counts mb_case_counts_unpack(const json_t *value)
{
    struct mb_case_counts counts = {.checks = integer(value, "checks"),
                                    .gpu_buffers = integer(value, "gpu_buffers"),
                                    .left_at = integer(value, "left_at")};
    const json_t *fates = json_object_get(value, "fates");
    for (size_t fate = 0; fate < MB_FATE_COUNT; fate++)
        counts.fates[fate] = (size_t)json_integer_value(json_array_get(fates, fate));
    return counts;
}
