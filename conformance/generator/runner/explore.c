/* The generator's case: how many programs it runs, and how it reports a failure and gets past it.
 */
#include "conformance/defects/known.h"
#include "conformance/generator/runner/job.h"
#include "conformance/runner/state.h"
#include "conformance/variant.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "support/globs.h"
#include "support/json.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A stage ends at its goal of steps, or when its time is up and it has passed its floor. So a seed
 * fixes which programs can run, however fast the machine is. */
static const struct stage {
    uint32_t ranks;
    double seconds;
    double floor, goal;
    bool long_runs_only;
} stages[] = {
    {2, 6, 4000, 30000},    {3, 2, 100, 6000},      {4, 2, 100, 4000},
    {5, 1, 50, 2000, true}, {7, 1, 50, 1000, true},
};

enum {
    MOST_FAILURES = 6,   /* that are not known defects, in a default run */
    SHRINK_TIMEOUTS = 3, /* for one failure, likewise */
    FEW_STEPS = 3,
    MOST_EMPTY = 20000, /* programs in a row with no step that may run */
};

struct explorer {
    struct mb_generator g;
    const struct mb_certify *options;
    bool is_long;
    uint64_t programs, steps;
    int failures;
    bool has_failed, finished;
};

static bool entry_has(const json_t *entry, const char *key, const char *text)
{
    size_t i;
    json_t *globs;
    json_array_foreach (json_object_get(entry, key), i, globs)
        if (mb_globs_fit(json_string_value(globs), text))
            return true;
    return false;
}

/* With --expect-known, time is better spent on what is not known. Entries for every case are about
 * other variants. */
static void avoid_known(struct explorer *e)
{
    const struct mb_attr *attr = mb_case_result_attr(e->g.r);
    size_t i;
    json_t *entry;
    json_array_foreach (e->options->defects, i, entry)
        if (entry_has(entry, "case", e->g.r->def->name) && !entry_has(entry, "case", "") &&
            entry_has(entry, "library", attr->library) &&
            entry_has(entry, "versions", attr->version) &&
            entry_has(entry, "target", e->options->target))
            json_array_extend(e->g.avoided, json_object_get(entry, "variants"));
}

static char *attach_reproducer(struct explorer *e, const struct mb_mpi_trial *trial)
{
    const struct mb_attr *attr = mb_case_result_attr(e->g.r);
    char library[sizeof attr->library + sizeof attr->version], *text = NULL;
    size_t len;
    snprintf(library, sizeof library, "%s %s", attr->library, attr->version);
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    mb_generator_print(to, trial, library);
    char *path = fclose(to) == 0 ? mb_evidence_attach(e->g.r, ".c", text, len) : NULL;
    free(text);
    return path;
}

static const char *rule_of(const struct mb_mpi_trial *trial, const struct mb_script *script)
{
    const char *function = script->lines[trial->complaint.line].name;
    enum mb_mpi_area area = mb_mpi_step_verb(&trial->program.steps[trial->step])->area;
    if (mb_globs_fit("MPI_Comm_*, MPI_Group_*, MPI_Cart_*, MPI_Dist_*", function))
        return "mpi_explore.communicators";
    if (mb_globs_fit("MPI_Type_*", function) ||
        (area <= MB_MPI_SHIFT &&
         mb_variant_fits(script->steps[trial->step].variant, "layout=derived")))
        return "mpi_explore.datatypes";
    return area == MB_MPI_ACCESS ? "mpi_explore.windows"
           : area >= MB_MPI_MOVE ? "mpi_explore.collectives"
                                 : "mpi_explore.requests";
}

/* A failed trial in the runner's terms. It borrows from the trial. */
struct finding {
    struct mb_script_step step;
    char seen[sizeof((struct mb_job_outcome){0}.detail) + 256];
    struct mb_failure failure;
};

static void describe(const struct mb_mpi_trial *trial, uint32_t step, struct finding *found)
{
    struct mb_script *script = mb_script_of(&trial->program, false);
    const struct mb_mpi_complaint *complaint = &trial->complaint;
    bool stopped = trial->cause != MB_CAUSE_MISMATCH;
    found->step = script->steps[step];
    snprintf(found->seen, sizeof found->seen, "%s%s%s, in a program of %u step%s on %u ranks",
             stopped ? trial->outcome.detail : complaint->seen, stopped ? " at " : "",
             stopped ? complaint->check : "", trial->program.count,
             trial->program.count == 1 ? "" : "s", trial->program.ranks);
    found->failure = (struct mb_failure){
        .signature = {rule_of(trial, script), trial->cause, complaint->check, ""},
        .variant = found->step.variant,
        .expected = complaint->expected,
        .seen = found->seen,
        .rank = trial->rank,
    };
    if (stopped)
        mb_failure_from_outcome(&found->failure, &trial->outcome);
    mb_script_free(script);
}

static bool is_known(const struct explorer *e, const struct mb_failure *failure)
{
    const struct mb_attr *attr = mb_case_result_attr(e->g.r);
    struct mb_symptom symptom = {attr->library,     attr->version,    e->options->target,
                                 e->g.r->def->name, failure->variant, failure->signature,
                                 failure->seen};
    if (symptom.signature.frame == NULL)
        symptom.signature.frame = "";
    return mb_known_match(e->options->defects, &symptom, &(struct mb_known){0});
}

/* A shrunken program needs each of its steps, so the defect may lie in one that did not fail. */
static uint32_t culprit(const struct explorer *e, const struct mb_mpi_trial *trial)
{
    struct finding found;
    for (uint32_t i = 0; i < trial->program.count && trial->program.count <= FEW_STEPS; i++) {
        describe(trial, i, &found);
        if (is_known(e, &found.failure))
            return i;
    }
    return trial->step;
}

static mb_status shrink(struct explorer *e, double scale, struct mb_mpi_trial *trial)
{
    double seconds = scale * SHRINK_TIMEOUTS * mb_site_timeout(e->options->site);
    return mb_generator_shrink(&e->g, (uint64_t)(seconds * MB_SECOND), trial);
}

/* A known defect has a reproducer already, so it is not shrunk. Nor does it bring the end nearer,
 * since all its variants are avoided from then on. */
static mb_status handle_failure(struct explorer *e, struct mb_mpi_trial *trial)
{
    const struct mb_certify *options = e->options;
    double scale = e->is_long ? 10 : options->quick ? 0.5 : 1;
    mb_status status = MB_OK;
    char *reproducer = NULL;
    struct finding found;
    describe(trial, trial->step, &found);
    if (!options->stop_at_failure && !is_known(e, &found.failure)) {
        status = shrink(e, scale, trial);
        describe(trial, culprit(e, trial), &found);
        found.failure.way = found.step.kind;
        found.failure.recurs = trial->runs > 0 ? MB_ANSWER_YES : MB_ANSWER_NO;
        found.failure.reproducer = reproducer = attach_reproducer(e, trial);
    }
    const char *known = mb_case_result_record(e->g.r, &found.failure).known;
    mb_case_result_count(e->g.r, 1);
    if (known != NULL || trial->runs > 0)
        json_array_append_new(e->g.avoided, mb_json_text(known != NULL ? known : found.step.kind));
    free(reproducer);
    mb_generator_stop(&e->g);
    e->failures += known == NULL;
    e->has_failed = true;
    e->finished = e->failures >= scale * MOST_FAILURES || options->stop_at_failure;
    return status;
}

static struct mb_mpi_program draw(const struct explorer *e, uint32_t ranks, uint64_t number)
{
    uint64_t seed = mb_random_mix(mb_random_mix(e->options->seed) + (number << 8) + ranks);
    struct mb_mpi_program program = mb_mpi_program_draw(seed, (int)ranks);
    for (int step; (step = mb_generator_objection(&e->g, &program)) >= 0;)
        mb_mpi_program_drop(&program, (uint32_t)step);
    return program;
}

static double time_scale(const struct explorer *e)
{
    double all = 0;
    for (size_t i = 0; i < MB_COUNT(stages); i++)
        all += stages[i].seconds;
    return e->options->soak > 0   ? e->options->soak / all
           : e->options->thorough ? 10
           : e->options->quick    ? 0.1
                                  : 1;
}

/* Starting ranks and shrinking do not count towards its time. */
static mb_status run_stage(struct explorer *e, const struct stage *stage)
{
    double left = time_scale(e) * stage->seconds * MB_SECOND;
    double floor = e->options->soak > 0 ? 1 : stage->floor * (e->options->quick ? 0.1 : 1);
    double goal = e->options->soak > 0 ? INFINITY : time_scale(e) * stage->goal;
    uint64_t steps_before = e->steps;
    mb_status status = MB_OK;
    for (uint64_t number = 0, empty = 0; status == MB_OK && !e->finished; number++) {
        /* A pattern from --variant may fit few steps, so as many programs will do for the floor. */
        double steps = (double)(e->steps - steps_before);
        if (steps >= goal || (left <= 0 && (steps >= floor || (double)number >= floor)))
            break;
        status = mb_generator_start(&e->g, stage->ranks);
        uint64_t began = mb_clock_ns();
        struct mb_mpi_trial trial = {draw(e, stage->ranks, number)};
        empty = trial.program.count == 0 ? empty + 1 : 0;
        e->finished = empty == MOST_EMPTY && e->options->variants == NULL;
        if (status == MB_OK && empty == 0)
            status = mb_generator_run(&e->g, 0, &trial);
        if (status == MB_OK && trial.failed) {
            status = handle_failure(e, &trial);
            continue;
        }
        e->programs += empty == 0;
        e->steps += trial.program.count;
        left -= (double)(mb_clock_ns() - began);
    }
    return status;
}

static mb_status explore(struct explorer *e)
{
    struct mb_case_result *r = e->g.r;
    mb_status status = mb_site_cases_build(r->run, r->def->site, &e->g.object);
    size_t planned = 0, ran = 0;
    for (const struct stage *stage = stages; stage < stages + MB_COUNT(stages); stage++) {
        bool allowed = e->options->ranks == 0 || (int)stage->ranks <= e->options->ranks;
        if (stage->long_runs_only && !(e->is_long && allowed))
            continue;
        planned++;
        if (!allowed)
            mb_case_result_skip(r, "it needs %u ranks, and -n allows %d", stage->ranks,
                                e->options->ranks);
        else if (status == MB_OK)
            status = run_stage(e, stage);
        ran += allowed && status == MB_OK && !e->finished;
    }
    if (e->finished)
        mb_case_result_skip(r, "not run: further programs, after the failures so far");
    bool none_chosen = e->options->variants != NULL && e->steps == 0 && !e->has_failed;
    mb_case_result_progress(r, none_chosen ? 0 : planned, none_chosen ? 0 : ran);
    return status;
}

MB_SUPERVISOR_CASE(mpi_explore, random_programs, .rule = "mpi_explore.requests", .only = MB_OF_MPI,
                   .site = "explore")
{
    const struct mb_certify *options = mb_case_result_options(r);
    struct explorer e = {
        .g = {.r = r, .lacking = json_object(), .avoided = json_array()},
        .options = options,
        .is_long = options->thorough || options->soak > 0,
    };
    if (options->expect_known)
        avoid_known(&e);
    if (explore(&e) != MB_OK)
        mb_case_result_give_up(r);
    mb_generator_stop(&e.g);
    mb_case_result_count(r, e.g.checks);
    mb_case_result_note_number(r, "programs", (int64_t)e.programs);
    mb_case_result_note_number(r, "steps", (int64_t)e.steps);
    size_t i;
    json_t *pattern;
    json_array_foreach (e.g.avoided, i, pattern)
        mb_case_result_skip(r, "not run: steps with %s", json_string_value(pattern));
    json_decref(e.g.avoided);
    json_decref(e.g.lacking);
}
