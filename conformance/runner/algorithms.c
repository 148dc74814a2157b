/* Collectives under each algorithm that an MPI library lets one choose. The site does not run them
 * so, and a failure is therefore advisory. */
#include "conformance/runner/state.h"
#include "conformance/variant.h"
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define TRIED_CASE "mpi_coll/algorithms"

static const struct library {
    const char *before, *after; /* what surrounds the collective in a variable's name */
    const char *prefix;         /* makes that name the environment's */
    const char *enabler;        /* without which the choice is ignored */
} libraries[] = {
    {"coll_tuned_", "_algorithm=", "OMPI_MCA_", "OMPI_MCA_coll_tuned_use_dynamic_rules=1"},
    {"MPIR_CVAR_", "_INTRA_ALGORITHM=", "", "MPIR_CVAR_DEVICE_COLLECTIVES=none"},
};

struct choice {
    char pattern[96];  /* "call=MPI_Bcast" */
    char setting[192]; /* for the environment */
    const char *algorithm, *enabler;
};

static bool read_choice(const char *note, struct choice *choice)
{
    for (const struct library *l = libraries; l < libraries + MB_COUNT(libraries); l++) {
        const char *end = strstr(note, l->after);
        if (end == NULL || strncmp(note, l->before, strlen(l->before)) != 0)
            continue;
        const char *name = note + strlen(l->before);
        int start = snprintf(choice->pattern, sizeof choice->pattern, "call=MPI_");
        snprintf(choice->pattern + start, sizeof choice->pattern - start, "%.*s", (int)(end - name),
                 name);
        for (char *at = choice->pattern + start; *at != '\0'; at++)
            *at = (char)(at == choice->pattern + start ? toupper(*at) : tolower(*at));
        snprintf(choice->setting, sizeof choice->setting, "%s%s", l->prefix, note);
        choice->algorithm = end + strlen(l->after);
        choice->enabler = l->enabler;
        return true;
    }
    return false;
}

static void report(struct mb_case_result *r, const struct choice *choice,
                   const struct mb_case_record *found)
{
    /* Some algorithms serve only some numbers of ranks, and say so. A truncation is no refusal. */
    if (fnmatch("*.error", found->check, 0) == 0 && strcasestr(found->seen, "truncat") == NULL) {
        mb_case_result_skip(r, "with %s, %s", choice->setting, found->seen);
        return;
    }
    char variant[MB_VARIANT_MAX], seen[1536];
    snprintf(variant, sizeof variant, "%s algorithm=%s",
             json_string_value(json_array_get(found->also, 0)), choice->algorithm);
    snprintf(seen, sizeof seen, "%s, with %s %s, which is not the default", found->seen,
             choice->enabler, choice->setting);
    mb_case_result_fail(
        r, &(struct mb_failure){
               .signature = {.cause = found->cause, .check = found->check, .frame = found->frame},
               .variant = variant,
               .way = choice->setting,
               .expected = found->expected,
               .seen = seen,
               .rank = (int)found->rank,
           });
}

/* Returns whether the case has variants for that collective. */
static bool try_choice(struct mb_case_result *r, const struct choice *choice)
{
    struct mb_certify_state *run = r->run;
    const struct mb_certify *usual = run->options;
    struct mb_certify options = *usual;
    struct mb_case_def def = *mb_case_find(TRIED_CASE);
    options.variants = choice->pattern;
    options.thorough = false;
    options.defects = NULL;
    options.stop_at_failure = true; /* a broken algorithm may hang in many variants */
    def.env = MB_ENV(choice->enabler, choice->setting);
    run->options = &options;
    struct mb_case_result trial;
    bool failed = run->failed;
    run->failed = false;
    mb_site_cases_try(&trial, run, &def);
    run->failed = failed;
    run->options = usual;
    MB_EACH_CASE (failure, &trial.failures)
        report(r, choice, failure);
    if (trial.unfinished)
        mb_case_result_skip(r, "the library does not run with %s", choice->setting);
    mb_case_result_count(r, trial.checks);
    bool ran = trial.ran > 0 || trial.failures.count > 0;
    mb_case_result_drop(&trial);
    return ran;
}

/* Whether the user's --variant, if any, leaves room for this choice. */
static bool is_wanted(const char *pattern, const struct choice *choice)
{
    char variant[MB_VARIANT_MAX];
    snprintf(variant, sizeof variant, "%s algorithm=%s", choice->pattern, choice->algorithm);
    return pattern == NULL || mb_variant_fits(variant, pattern);
}

MB_SUPERVISOR_CASE(mpi_coll, forced_algorithms, .rule = "mpi_coll.forced_algorithm", .ranks = 4,
                   .only = MB_OF_MPI, .thorough = true)
{
    json_t *variables = (json_t *)mb_site_cases_variables(r->run), *value;
    char absent[96] = ""; /* the latest collective that the case does not try */
    size_t ran = 0;
    const char *note;
    json_object_foreach (variables, note, value) {
        struct choice choice;
        if (mb_budget_over(r->run) || !read_choice(note, &choice) ||
            !is_wanted(r->run->options->variants, &choice) || strcmp(absent, choice.pattern) == 0)
            continue;
        if (try_choice(r, &choice))
            ran++;
        else
            snprintf(absent, sizeof absent, "%s", choice.pattern);
    }
    if (ran == 0)
        mb_case_result_skip(r, "the library lists no algorithms to choose from");
    mb_case_result_note_number(r, "algorithms", (int64_t)ran);
    mb_case_result_progress(r, ran, ran);
}
