/* The "target" record of a job. */
#include "harness/host/tuning.h"
#include "harness/supervisor/state.h"
#include "impl/util/clock.h"
#include "support/secret.h"

#define POLL_MS 100

static json_t *limit_of(uint64_t value)
{
    return json_integer(value > INT64_MAX ? INT64_MAX : (json_int_t)value);
}

static json_t *describe_limits(const struct mb_attr *attr)
{
    json_t *edges = json_array();
    for (size_t i = 0; i < MB_MAX_EDGES; i++)
        if (attr->edges[i] != 0)
            json_array_append_new(edges, limit_of(attr->edges[i]));
    return json_pack("{so so so so so}", "max_tag", limit_of(attr->max_tag), "max_context",
                     limit_of(attr->max_context), "max_message", limit_of(attr->max_message),
                     "max_iov", limit_of(attr->max_iov), "edges", edges);
}

static json_t *describe_capabilities(uint64_t capabilities)
{
    json_t *names = json_array();
    for (uint64_t bit = 1; bit != 0; bit <<= 1)
        if ((capabilities & bit) != 0 && mb_capability_name(bit) != NULL)
            json_array_append_new(names, json_string(mb_capability_name(bit)));
    return names;
}

/* Rank 0's mb_tuning_describe(), or NULL if it has gone or stays silent. */
static json_t *ask_for_tuning(const struct mb_job *job)
{
    if (!mb_job_usable(job))
        return NULL;
    struct mb_channel *rank = &job->members[0].rank;
    json_t *order = json_pack("{ss}", "task", MB_TUNING_QUERY);
    mb_channel_send_json(rank, MB_MSG_TASK, order);
    json_decref(order);
    uint64_t deadline = mb_clock_ns() + job->settings.launch_timeout * MB_SECOND;
    struct mb_frame answer;
    while (!mb_channel_take(rank, &answer)) {
        if (rank->fd < 0 || mb_interrupted() || mb_clock_ns() > deadline)
            return NULL;
        struct pollfd wanted = mb_channel_poll(rank);
        poll(&wanted, 1, POLL_MS);
        mb_channel_move(rank);
    }
    return mb_frame_json(&answer);
}

/* The first source to give a value keeps the credit for it. */
static void add_setting(json_t *record, const char *name, json_t *value, const char *from)
{
    json_t *settings = mb_json_table(record, "settings");
    if (json_equal(json_object_get(settings, name), value))
        return;
    json_object_set(settings, name, value);
    json_object_set_new(mb_json_table(record, "settings_from"), name, mb_json_text(from));
}

static void add_settings(json_t *record, const struct mb_job *job, const json_t *tuning)
{
    json_t *users = mb_tuning_variables(true);
    const char *name;
    json_t *value;
    json_object_foreach (users, name, value)
        add_setting(record, name, value, MB_FROM_ENVIRONMENT);
    json_object_foreach (job->site_settings, name, value)
        add_setting(record, name, value, MB_FROM_OPTION);
    json_object_foreach (job->environment, name, value)
        add_setting(record, name, value, MB_FROM_HARNESS);
    json_object_foreach (json_object_get(tuning, "settings"), name, value) {
        const char *file = mb_field_text(json_object_get(tuning, "files"), name);
        if (file[0] != '\0' || mb_tuning_is_setting(name))
            add_setting(record, name, value, file[0] != '\0' ? file : MB_FROM_LAUNCHER);
    }
    json_decref(users);
}

static json_t *describe_ranks(const struct mb_job *job)
{
    json_t *ranks = json_array();
    for (int i = 0; i < job->ranks; i++) {
        const struct mb_job_rank *member = &job->members[i];
        json_array_append_new(
            ranks, json_pack("{si ss so so}", "rank", i, "host", member->who.name.text, "device",
                             mb_json_text_or_null(member->opened.attr.device), "processor",
                             mb_json_text_or_null(member->opened.processors)));
    }
    return ranks;
}

json_t *mb_job_gpus(const struct mb_job *job)
{
    json_t *gpus = json_array();
    bool is_stand_in = false;
    for (int i = 0; i < job->ranks; i++) {
        const struct mb_job_rank *member = &job->members[i];
        const struct mb_rank_gpu *gpu = &member->opened.gpu;
        is_stand_in |= gpu->driver.is_stand_in;
        json_array_append_new(gpus, json_pack("{ss so so}", "host", member->who.name.text, "name",
                                              mb_json_text(gpu->device.name), "bus",
                                              mb_json_text(gpu->device.bus)));
    }
    return json_pack("{so sb so so}", "driver",
                     mb_json_text(job->members[0].opened.gpu.driver.name), "stand_in", is_stand_in,
                     "support", mb_json_text(mb_job_attr(job)->gpu_support), "gpus", gpus);
}

json_t *mb_target_record(const struct mb_job *job)
{
    const struct mb_attr *attr = mb_job_attr(job);
    json_t *tuning = ask_for_tuning(job);
    json_t *record = json_pack(
        "{ss so s{so so so} so so s{} s{} so so so si so}", "type", "target", "target",
        mb_json_text_or_null(job->target), "library", "name", mb_json_text_or_null(attr->library),
        "version", mb_json_text_or_null(attr->version), "file", mb_json_text_or_null(attr->file),
        "device", mb_json_text_or_null(attr->device), "path",
        mb_json_text_or_null(mb_field_text(tuning, "path")), "settings", "settings_from",
        "capabilities", describe_capabilities(attr->capabilities), "notes",
        mb_json_text_or_null(attr->notes), "limits", describe_limits(attr), "hosts", job->hosts,
        "ranks", describe_ranks(job));
    add_settings(record, job, tuning);
    json_decref(tuning);
    mb_secret_filter_record(record);
    return record;
}
