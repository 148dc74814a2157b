/* The searches of the selftest. */
#include "conformance/runner/selftest.h"
#include "support/json.h"
#include <stdlib.h>
#include <string.h>

static bool chooses(const char *only, const struct mb_case_def *def)
{
    return mb_certify_chooses(&(struct mb_certify){.only = only}, def, MB_OF_ALL);
}

/* A new array of records, or NULL. */
static json_t *certify(const struct mb_selftest *selftest, const struct mb_fault *fault,
                       const char *only)
{
    struct mb_certify options = {.site = selftest->site,
                                 .target = selftest->target,
                                 .layer = fault != NULL ? fault->name : NULL,
                                 .only = only,
                                 .seed = selftest->seed,
                                 .stop_at_failure = fault != NULL};
    json_t *records = NULL;
    if (mb_certify_target(&options, &records) == MB_OK)
        return records;
    json_decref(records);
    mb_fail(MB_ERR_TRANSPORT, "%s with %s: %s", selftest->target,
            fault != NULL ? fault->name : "no fault", mb_last_error());
    return NULL;
}

json_t *mb_selftest_control(const struct mb_selftest *selftest, const char *only)
{
    json_t *records = certify(selftest, NULL, only);
    json_t *control = records != NULL ? json_object() : NULL;
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (records, i, record) {
        const char *name = mb_field_text(record, "case");
        /* A case may have several records. A failure outweighs a pass, and that a skip. */
        if (mb_field_is(record, "type", "case") && !mb_field_is(control, name, "fail") &&
            !(mb_field_is(control, name, "pass") && mb_field_is(record, "outcome", "skip")))
            json_object_set(control, name, json_object_get(record, "outcome"));
    }
    json_decref(records);
    return control;
}

/* A catch or an escape. With required, only a failure that rejects the target is a catch. */
static json_t *try_fault(const struct mb_selftest *selftest, const struct mb_fault *fault,
                         const char *only, bool required)
{
    json_t *records = certify(selftest, fault, only);
    json_t *result = records != NULL ? json_object() : NULL;
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (records, i, record) {
        if (json_object_size(result) != 0 || !mb_field_is(record, "outcome", "fail") ||
            !mb_field_is(selftest->control, mb_field_text(record, "case"), "pass") ||
            (required && !json_is_true(json_object_get(record, "required"))))
            continue;
        json_object_set_new(result, "fault", json_string(fault->name));
        json_object_set(result, "case", json_object_get(record, "case"));
        json_object_set(result, "rule", json_object_get(record, "rule"));
        json_object_set(result, "cause", json_object_get(record, "cause"));
    }
    json_decref(records);
    return result;
}

static bool escaped(const json_t *result)
{
    return result != NULL && json_object_size(result) == 0;
}

typedef bool wanted_fn(const json_t *known, const char *name);

static bool is_unknown(const json_t *known, const char *name)
{
    return json_object_get(known, name) == NULL;
}

static bool has_passed(const json_t *known, const char *name)
{
    return mb_field_is(known, name, "pass");
}

/* A new string that names the wanted ones of the chosen cases, or NULL with no memory. */
static char *list_cases(const char *only, wanted_fn *wanted, const json_t *known)
{
    char *list = NULL;
    size_t len = 0;
    FILE *to = open_memstream(&list, &len);
    const char *comma = "";
    for (const struct mb_case_def *def = mb_cases(); to != NULL && def != NULL; def = def->next) {
        if (!chooses(only, def) || !wanted(known, def->name))
            continue;
        fprintf(to, "%s%s", comma, def->name);
        comma = ",";
    }
    if (to == NULL || fclose(to) != 0)
        mb_fail(MB_ERR_NOMEM, "no memory for a list of cases");
    return list;
}

static bool complete_control(const struct mb_selftest *selftest, const char *only)
{
    char *missing = list_cases(only, is_unknown, selftest->control);
    json_t *more = missing == NULL    ? NULL
                   : *missing == '\0' ? json_object()
                                      : mb_selftest_control(selftest, missing);
    bool complete = more != NULL && json_object_update(selftest->control, more) == 0;
    json_decref(more);
    free(missing);
    return complete;
}

/* Try the chosen cases that pass the control. *tried says whether there are any. */
static json_t *try_passing(const struct mb_selftest *selftest, const struct mb_fault *fault,
                           const char *only, bool *tried)
{
    char *passing =
        complete_control(selftest, only) ? list_cases(only, has_passed, selftest->control) : NULL;
    if (passing == NULL)
        return NULL;
    *tried |= *passing != '\0';
    json_t *result = *passing != '\0' ? try_fault(selftest, fault, passing, true) : json_object();
    free(passing);
    return result;
}

/* The suspects go one glob at a time, in the order given. Then come all the cases. */
static json_t *search(const struct mb_selftest *selftest, const struct mb_fault *fault)
{
    json_t *result = json_object();
    bool tried = false;
    for (const char *at = fault->suspects; escaped(result) && at != NULL && *at != '\0';) {
        char glob[128];
        size_t len = strcspn(at, ",");
        snprintf(glob, sizeof glob, "%.*s", (int)len, at);
        at += len + (at[len] == ',');
        json_decref(result);
        result = try_passing(selftest, fault, glob, &tried);
    }
    if (escaped(result) && fault->target == NULL) {
        json_decref(result);
        result = try_passing(selftest, fault, NULL, &tried);
    }
    if (escaped(result) && !tried)
        json_object_set_new(result, "skipped",
                            json_sprintf("none of its cases passes on %s", selftest->target));
    return result;
}

/* Why a fault cannot show on the target, as a result; an empty one if it can. */
static json_t *obstacle(const struct mb_selftest *selftest, const struct mb_fault *fault)
{
    struct mb_job_spec spec = {.site = selftest->site, .target = selftest->target, .ranks = 2};
    struct mb_job *job = NULL;
    mb_status status = mb_job_start(&spec, &job);
    if (status != MB_OK && (fault->target == NULL || !mb_job_was_refused(status)))
        return NULL;
    if (status != MB_OK)
        return json_pack("{s:s++}", "skipped", selftest->target, " cannot run: ", mb_last_error());
    uint64_t missing = fault->needs & ~mb_job_attr(job)->capabilities;
    mb_job_stop(job);
    if (missing == 0)
        return json_object();
    return json_pack("{s:s++}", "skipped", selftest->target, " lacks ",
                     mb_capability_name(missing & -missing));
}

json_t *mb_selftest_fault(const struct mb_selftest *selftest, const struct mb_fault *fault)
{
    struct mb_selftest own = *selftest;
    bool elsewhere = fault->target != NULL && strcmp(fault->target, selftest->target) != 0;
    own.target = elsewhere ? fault->target : selftest->target;
    own.control = elsewhere ? json_object() : json_incref(selftest->control);
    json_t *result = obstacle(&own, fault);
    if (escaped(result)) {
        json_decref(result);
        result = search(&own, fault);
    }
    json_decref(own.control);
    return result;
}

/* A fault of the case's own kind says the most, and a blunt one is quickest. */
enum kinship { RELATED, BLUNT, UNRELATED };

static enum kinship kinship_of(const struct mb_fault *fault, const struct mb_case_def *def)
{
    if (fault->blunt)
        return BLUNT;
    return fault->suspects != NULL && chooses(fault->suspects, def) ? RELATED : UNRELATED;
}

static json_t *try_kin(const struct mb_selftest *selftest, const struct mb_case_def *def,
                       enum kinship kinship)
{
    json_t *result = json_object();
    for (const struct mb_fault *fault = mb_fault_first(); fault != NULL && escaped(result);
         fault = fault->next) {
        if (kinship_of(fault, def) != kinship ||
            (fault->target != NULL && strcmp(fault->target, selftest->target) != 0))
            continue;
        json_decref(result);
        result = try_fault(selftest, fault, def->name, false);
    }
    return result;
}

json_t *mb_selftest_case(const struct mb_selftest *selftest, const struct mb_case_def *def)
{
    const enum kinship order[] = {selftest->thorough ? RELATED : BLUNT,
                                  selftest->thorough ? BLUNT : RELATED, UNRELATED};
    json_t *result = json_object();
    for (size_t i = 0; i < MB_COUNT(order) && escaped(result); i++) {
        json_decref(result);
        result = try_kin(selftest, def, order[i]);
    }
    return result;
}
