/* The searches of the selftest. */
#include "conformance/runner/selftest.h"
#include "harness/mpi/find.h"
#include "support/globs.h"
#include "support/memory.h"
#include <stdlib.h>
#include <string.h>

static bool chooses(const char *only, const struct mb_case_def *def)
{
    return mb_certify_chooses(&(struct mb_certify){.only = only}, def, MB_OF_ALL);
}

/* A fault in MPI calls shows only in the cases of its own folder, and no other fault does there. */
static bool can_show(const struct mb_fault *fault, const struct mb_case_def *def)
{
    if (fault->on_device != def->on_device)
        return false;
    return fault->site == NULL || def->site == NULL ? fault->site == def->site
                                                    : strcmp(fault->site, def->site) == 0;
}

static const char *target_of(const struct mb_selftest *selftest, const char *only)
{
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next)
        if (def->site != NULL && chooses(only, def))
            return selftest->mpi_target;
    return selftest->target;
}

/* The other faults touch buffers as host memory. */
static struct mb_site site_of(const struct mb_selftest *selftest, const char *only)
{
    struct mb_site site = *selftest->site;
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next)
        if (def->on_device && chooses(only, def))
            return site;
    site.memory = 0;
    return site;
}

mb_status mb_selftest_prepare(const struct mb_selftest *selftest, const struct mb_fault *fault)
{
    const char *target = selftest->mpi_target;
    const char *variables = mb_case_in_role(MB_CASE_READS_VARIABLES)->site;
    struct mb_mpi_library mpi;
    struct mb_path file;
    if (fault->site == NULL)
        return MB_OK;
    mb_status status = mb_mpi_find(target, selftest->site, &mpi);
    if (status == MB_OK)
        status = mb_mpi_compile_adapter(&mpi, selftest->site, &file);
    for (int planted = 0; status == MB_OK && planted <= 1; planted++)
        status = mb_mpi_compile_cases(target, selftest->site, fault->site, planted, &file);
    if (status == MB_OK)
        mb_mpi_compile_cases(target, selftest->site, variables, false, &file);
    return status;
}

static mb_status certify(const struct mb_selftest *selftest, const struct mb_fault *fault,
                         const char *only, struct mb_records *records)
{
    struct mb_site site = site_of(selftest, only);
    struct mb_certify options = {.site = &site,
                                 .target = target_of(selftest, only),
                                 .layer = fault != NULL ? fault->name : NULL,
                                 .only = only,
                                 .variants = fault != NULL ? fault->variants : selftest->variants,
                                 .seed = selftest->seed,
                                 .stop_at_failure = fault != NULL};
    if (mb_certify_run(&options, records) == MB_OK)
        return MB_OK;
    return mb_fail(MB_ERR_TRANSPORT, "%s with %s: %s", options.target,
                   fault != NULL ? fault->name : "no fault", mb_last_error());
}

mb_status mb_selftest_control(const struct mb_selftest *selftest, const char *only,
                              enum mb_control *control)
{
    struct mb_records records = {0};
    mb_status status = certify(selftest, NULL, only, &records);
    MB_EACH_CASE (record, &records) {
        enum mb_control *entry = &control[mb_case_index(mb_case_find(record->name))];
        *entry = mb_max(*entry, record->outcome == MB_OUTCOME_SKIP   ? MB_CONTROL_SKIP
                                : record->outcome == MB_OUTCOME_PASS ? MB_CONTROL_PASS
                                                                     : MB_CONTROL_FAIL);
    }
    mb_records_free(&records);
    return status;
}

/* With required, only a failure that rejects the target is a catch. */
static mb_status try_fault(const struct mb_selftest *selftest, const struct mb_fault *fault,
                           const char *only, bool required, struct mb_catch *result)
{
    struct mb_records records = {0};
    mb_status status = certify(selftest, fault, only, &records);
    MB_EACH_CASE (record, &records) {
        const struct mb_case_def *def = mb_case_find(record->name);
        if (record->outcome != MB_OUTCOME_FAIL || (required && !record->required) ||
            selftest->control[mb_case_index(def)] != MB_CONTROL_PASS)
            continue;
        *result = (struct mb_catch){MB_FAULT_CAUGHT, fault, def, .cause = record->cause};
        snprintf(result->rule, sizeof result->rule, "%s", record->rule);
        break;
    }
    mb_records_free(&records);
    return status;
}

static bool escaped(mb_status status, const struct mb_catch *result)
{
    return status == MB_OK && result->kind == MB_FAULT_ESCAPED;
}

static void skip(struct mb_catch *result, const char *first, const char *second, const char *third)
{
    result->kind = MB_FAULT_SKIPPED;
    snprintf(result->why_skipped, sizeof result->why_skipped, "%s%s%s", first, second, third);
}

/* A new string that names those of the chosen cases that stand so in the control. */
static char *list_cases(const struct mb_selftest *selftest, const struct mb_fault *fault,
                        const char *only, enum mb_control wanted)
{
    char *list = NULL;
    size_t len = 0;
    FILE *to = mb_memory_or_exit(open_memstream(&list, &len));
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next)
        if (chooses(only, def) && can_show(fault, def) &&
            selftest->control[mb_case_index(def)] == wanted)
            fprintf(to, "%s%s", ftell(to) > 0 ? "," : "", def->name);
    return mb_memory_or_exit(fclose(to) == 0 ? list : NULL);
}

/* Try the chosen cases that pass the control. *tried says whether there are any. */
static mb_status try_passing(const struct mb_selftest *selftest, const struct mb_fault *fault,
                             const char *only, bool *tried, struct mb_catch *result)
{
    char *missing = list_cases(selftest, fault, only, MB_CONTROL_NOT_RUN);
    mb_status status =
        *missing != '\0' ? mb_selftest_control(selftest, missing, selftest->control) : MB_OK;
    char *passing = list_cases(selftest, fault, only, MB_CONTROL_PASS);
    *tried |= *passing != '\0';
    if (status == MB_OK && *passing != '\0')
        status = try_fault(selftest, fault, passing, true, result);
    free(passing);
    free(missing);
    return status;
}

/* The suspects go one glob at a time, in the order given. Then come all the cases. */
static mb_status search(const struct mb_selftest *selftest, const struct mb_fault *fault,
                        struct mb_catch *result)
{
    mb_status status = MB_OK;
    bool tried = false;
    const char *suspects = fault->suspects != NULL ? fault->suspects : "";
    for (struct mb_name glob;
         escaped(status, result) && mb_names_next(&suspects, MB_BY_COMMAS, &glob);)
        status = try_passing(selftest, fault, glob.text, &tried, result);
    if (escaped(status, result) && fault->target == NULL)
        status = try_passing(selftest, fault, NULL, &tried, result);
    if (escaped(status, result) && !tried)
        skip(result, "none of its cases passes on ",
             fault->site != NULL ? selftest->mpi_target : selftest->target, "");
    return status;
}

static mb_status skip_if_it_cannot_show(const struct mb_selftest *selftest,
                                        const struct mb_fault *fault, struct mb_catch *result)
{
    struct mb_job_spec spec = {.site = selftest->site, .target = selftest->target, .ranks = 2};
    struct mb_job *job = NULL;
    mb_status status = mb_job_start(&spec, &job);
    if (status != MB_OK && (fault->target == NULL || !mb_job_was_refused(status)))
        return status;
    uint64_t missing = status == MB_OK ? fault->needs & ~mb_job_attr(job)->capabilities : 0;
    if (status != MB_OK)
        skip(result, selftest->target, " cannot run: ", mb_last_error());
    else if (missing != 0)
        skip(result, selftest->target, " lacks ", mb_capability_name(missing & -missing));
    mb_job_stop(job);
    return MB_OK;
}

mb_status mb_selftest_fault(const struct mb_selftest *selftest, const struct mb_fault *fault,
                            struct mb_catch *result)
{
    if (fault->on_device && (selftest->site->memory & MB_GPU_KINDS) == 0) {
        skip(result, "it needs --memory with a kind of device memory", "", "");
        return MB_OK;
    }
    struct mb_selftest own = *selftest;
    bool elsewhere = fault->target != NULL &&
                     (strcmp(fault->target, selftest->target) != 0 || fault->variants != NULL);
    if (elsewhere) {
        own.target = fault->target;
        own.variants = fault->variants;
        own.control = mb_memory_or_exit(calloc(mb_case_index(NULL), sizeof *own.control));
    }
    mb_status status = fault->site == NULL ? skip_if_it_cannot_show(&own, fault, result) : MB_OK;
    if (escaped(status, result))
        status = search(&own, fault, result);
    if (elsewhere)
        free(own.control);
    return status;
}

/* A fault of the case's own kind says the most, and a blunt one is quickest. */
enum kinship { RELATED, BLUNT, UNRELATED };

static enum kinship kinship_of(const struct mb_fault *fault, const struct mb_case_def *def)
{
    if (fault->blunt)
        return BLUNT;
    return fault->suspects != NULL && chooses(fault->suspects, def) ? RELATED : UNRELATED;
}

mb_status mb_selftest_case(const struct mb_selftest *selftest, const struct mb_case_def *def,
                           struct mb_catch *result)
{
    const enum kinship order[] = {selftest->thorough ? RELATED : BLUNT,
                                  selftest->thorough ? BLUNT : RELATED, UNRELATED};
    mb_status status = MB_OK;
    for (size_t i = 0; i < MB_COUNT(order); i++) {
        for (const struct mb_fault *fault = mb_fault_first();
             fault != NULL && escaped(status, result); fault = fault->next)
            if (kinship_of(fault, def) == order[i] && can_show(fault, def) &&
                (fault->target == NULL || strcmp(fault->target, selftest->target) == 0))
                status = try_fault(selftest, fault, def->name, false, result);
    }
    return status;
}
