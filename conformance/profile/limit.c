/* What has to be measured for a limit, and which figures it binds.
 * A collective with no engine is the target's own: native, or else the default engine over it. */
#include "conformance/profile/fields.h"
#include "harness/mpi/find.h"
#include "support/json.h"
#include <math.h>

void mb_limit_size_job(json_t *params)
{
    json_int_t pairs = json_integer_value(json_object_get(params, "pairs"));
    if (pairs > 1)
        json_object_set_new(params, "ranks", json_integer(2 * pairs));
}

/* engine may be NULL. */
static void want(json_t *wanted, const json_t *limit, const char *engine)
{
    json_t *entry = json_deep_copy(limit);
    json_t *params = json_object_get(entry, "params");
    mb_limit_size_job(params);
    if (engine != NULL)
        json_object_set_new(params, "engine", json_string(engine));
    json_array_append_new(wanted, entry);
}

json_t *mb_profile_wanted(const struct mb_profile *profile, const char *target)
{
    json_t *wanted = json_array();
    size_t index;
    json_t *limit;
    json_array_foreach (profile->limits, index, limit) {
        bool own = json_object_get(limit, "own_engine") != NULL;
        if (!mb_profile_is_for(limit, target))
            continue;
        want(wanted, limit, own ? "native" : NULL);
        if (own && !mb_mpi_is_target(target))
            want(wanted, limit, "host");
    }
    return wanted;
}

static bool has_value(const json_t *measure)
{
    return !isnan(mb_field_number(measure, "median"));
}

static bool has_native_twin(const json_t *measure, const json_t *measures)
{
    json_t *params = json_copy(json_object_get(measure, "params"));
    json_object_set_new(params, "engine", json_string("native"));
    bool found = false;
    size_t index;
    json_t *other;
    json_array_foreach (measures, index, other)
        found |= has_value(other) && mb_field_is(other, "bench", mb_field_text(measure, "bench")) &&
                 json_equal(json_object_get(other, "params"), params);
    json_decref(params);
    return found;
}

/* An MPI library has every collective, so nothing stands in for one that gave no figure. */
static bool is_own_collective(const json_t *measure, const json_t *measures)
{
    const json_t *params = json_object_get(measure, "params");
    bool mpi = mb_mpi_is_target(mb_field_text(measure, "target"));
    if (mb_field_is(params, "engine", "native") || mb_field_is(params, "engine", "own"))
        return mpi || has_value(measure);
    return !mpi && mb_field_is(params, "engine", "host") && !has_native_twin(measure, measures);
}

/* A point that could not run has one record for all its figures, without their own parameters. */
bool mb_limit_binds(const json_t *limit, const json_t *measure, const json_t *measures)
{
    const json_t *params = json_object_get(measure, "params");
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(limit, "params"), name, value) {
        json_t *own = json_object_get(params, name);
        if (own != NULL ? !json_equal(value, own) : has_value(measure))
            return false;
    }
    bool whole_point = !has_value(measure) && json_object_get(params, "metric") == NULL;
    return mb_field_is(measure, "bench", mb_field_text(limit, "bench")) &&
           (whole_point || mb_field_is(measure, "unit", mb_field_text(limit, "unit"))) &&
           (json_object_get(limit, "own_engine") == NULL || is_own_collective(measure, measures));
}
