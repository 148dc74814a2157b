/* The "target" record of a job. */
#include "harness/crew.h"
#include "results/secret.h"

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

static json_t *describe_settings(const struct mb_job *job)
{
    json_t *settings = mb_launch_tuning(true);
    json_object_update(settings, job->environment);
    return settings;
}

static json_t *describe_ranks(const struct mb_job *job)
{
    json_t *ranks = json_array();
    for (int i = 0; i < job->ranks; i++) {
        const struct mb_member *member = &job->members[i];
        json_array_append_new(
            ranks, json_pack("{si ss so so}", "rank", i, "host", mb_field_text(member->who, "name"),
                             "device", mb_json_text(member->opened.attr.device), "processor",
                             mb_json_text(member->opened.processors)));
    }
    return ranks;
}

json_t *mb_job_target_record(const struct mb_job *job)
{
    const struct mb_attr *attr = mb_job_attr(job);
    json_t *record = json_pack(
        "{ss so s{so so so} so so so so so si so}", "type", "target", "target",
        mb_json_text(job->target), "library", "name", mb_json_text(attr->library), "version",
        mb_json_text(attr->version), "file", mb_json_text(attr->file), "device",
        mb_json_text(attr->device), "settings", describe_settings(job), "capabilities",
        describe_capabilities(attr->capabilities), "notes", mb_json_text(attr->notes), "limits",
        describe_limits(attr), "hosts", job->hosts, "ranks", describe_ranks(job));
    mb_secret_filter_record(record);
    return record;
}
