/* The explorer's case: which programs it runs and for how long, and how it gets past a defect. */
#include "conformance/explorer/feature.h"
#include "conformance/explorer/runner/failure.h"
#include "conformance/explorer/trace.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include <matchbench/transport.h>

MB_RULES({.id = "model.history",
          .text = "A valid program of sends, receives, probes, claims and cancels runs without an "
                  "error, and what it sees follows from some order of events that the matching "
                  "rules allow.",
          .cites = "MPI 4.1 §3.5",
          .required = MB_OF_ALL})

/* A stage ends at its goal or at either of its limits. Processor time is what stops a slow target,
 * so that a busy machine does not cut the wide stages short. */
static const struct stage {
    int ranks;
    enum mb_explorer_shape shape;
    int messages;
    uint64_t goal;    /* operations */
    uint64_t busy_ms; /* of the busiest rank's processor time */
    uint64_t wall_ms;
} stages[] = {
    {2, MB_SHAPE_TIGHT, 48, 40000, 1000, 1500},     {2, MB_SHAPE_BULKY, 12, 800, 1000, 3000},
    {2, MB_SHAPE_WIDE, 2000, 1000000, 8000, 28000}, {3, MB_SHAPE_TIGHT, 48, 10000, 500, 700},
    {3, MB_SHAPE_WIDE, 2000, 80000, 1000, 3000},    {4, MB_SHAPE_TIGHT, 48, 10000, 500, 700},
    {4, MB_SHAPE_WIDE, 2000, 50000, 800, 3000},
};

enum {
    MOST_FAILURES = 6,
    SHRINK_SECONDS = 6, /* for one failure */
    LOST_SECONDS = 10,  /* to failures and their shrinking, after which the explorer stops */
    REPLAY_RUNS = 2000,
    REPLAY_SECONDS = 10,
    /* A bare library may push back on a deep queue, where a program would wait for ever. */
    BARE_MESSAGES = 48,
    MPI_MESSAGES = 500,
};

struct explorer {
    struct mb_case_result *r;
    const struct mb_certify *options;
    struct mb_explorer_job runner;
    unsigned features;
    size_t longest;
    bool in_line;
    uint64_t programs;
    uint64_t operations;
    uint64_t lost; /* nanoseconds */
    int failures;
    bool finished;
};

static struct mb_recipe recipe_for(const struct explorer *e, const struct stage *stage,
                                   uint64_t number)
{
    const struct mb_attr *attr = mb_job_attr(e->runner.job);
    size_t messages = attr->family == MB_FAMILY_REFERENCE ? (size_t)stage->messages
                      : attr->family == MB_FAMILY_MPI     ? MPI_MESSAGES
                                                          : BARE_MESSAGES;
    /* The first programs are the smallest, so that a common failure needs little shrinking. */
    messages = mb_min(messages, stage->shape == MB_SHAPE_WIDE ? SIZE_MAX : 2 + number / 4);
    struct mb_recipe recipe = {
        .seed = mb_random_mix(mb_random_mix(e->options->seed) + (number << 8) +
                              (uint64_t)(stage - stages)),
        .shape = stage->shape,
        .ranks = stage->ranks,
        .messages = (int)mb_min(messages, (size_t)stage->messages),
        .features = e->features,
        .longest = mb_min(e->longest, attr->max_message),
        .in_line = e->in_line,
        .no_empty_entries = !mb_case_result_owes(e->r, "message.empty_entry"),
        .max_tag = attr->max_tag,
        .max_context = attr->max_context,
        .max_iov = attr->max_iov,
    };
    for (int i = 0; i < MB_MAX_EDGES; i++)
        recipe.edges[i] = attr->edges[i];
    return recipe;
}

/* Give up one thing that a shrunken failure needs, so that later programs can find other ones. */
static void avoid(struct explorer *e, const struct mb_program *program)
{
    unsigned used = mb_features_used(program);
    unsigned first = used & -used;
    size_t longest = mb_program_longest(program);
    if (first == MB_FEATURE_LARGE && longest > MB_SMALL_MESSAGE)
        e->longest = longest - 1;
    else if (first != 0)
        e->features &= ~first;
    else
        e->finished = true;
}

/* A libfabric provider may lawfully hold up all that follows a message which has no receive. */
static mb_status report(struct explorer *e, struct mb_explorer_failure *failure)
{
    mb_status status = mb_case_result_owes(e->r, "progress.passes")
                           ? MB_OK
                           : mb_explorer_excuse(&e->runner, failure);
    mb_explorer_report(&e->runner, failure);
    return status;
}

static mb_status handle_failure(struct explorer *e, struct mb_explorer_failure *failure,
                                uint64_t began)
{
    mb_status status = MB_OK;
    if (!e->options->stop_at_failure) {
        uint64_t seconds = mb_budget_may_cut(e->r) ? SHRINK_SECONDS / 3 : SHRINK_SECONDS;
        status = mb_explorer_shrink(&e->runner, seconds * MB_SECOND, failure);
    }
    mb_status reported = report(e, failure);
    status = status != MB_OK ? status : reported;
    /* A lawful hold-up costs the programs that follow nothing. */
    if (failure->finding.symptom == MB_SYMPTOM_BLOCKED && !e->in_line) {
        e->in_line = true;
        return status;
    }
    e->lost += mb_clock_ns() - began;
    if (failure->recurs)
        avoid(e, failure->program);
    e->finished |= ++e->failures == MOST_FAILURES || e->options->stop_at_failure ||
                   e->lost > LOST_SECONDS * MB_SECOND / (e->options->quick ? 2 : 1);
    return status;
}

/* What the programs of a stage have come to, leaving out restarts and shrinking. */
struct totals {
    uint64_t operations;
    uint64_t busy;
    uint64_t wall;
};

static mb_status run_program(struct explorer *e, const struct stage *stage, uint64_t number,
                             struct totals *totals)
{
    mb_status status = mb_explorer_job_start(&e->runner, stage->ranks);
    if (status != MB_OK)
        return status;
    uint64_t began = mb_clock_ns();
    struct mb_recipe recipe = recipe_for(e, stage, number);
    struct mb_explorer_failure failure = {.program = mb_program_generate(&recipe)};
    if (failure.program == NULL)
        return mb_fail(MB_ERR_NOMEM, "explorer: no memory for a program");
    /* In one program of three, a rank falls behind for a moment. */
    struct mb_pace pace = {.lag = (int)(recipe.seed % (3 * (uint64_t)failure.program->count + 1)),
                           .lag_ns = mb_pace_any_lag(recipe.seed)};
    e->runner.operations = e->runner.busy = 0;
    status = mb_explorer_job_run(&e->runner, failure.program, &recipe, pace, &failure.finding);
    e->programs++;
    e->operations += e->runner.operations;
    totals->operations += e->runner.operations;
    totals->busy += e->runner.busy;
    if (status == MB_OK && failure.finding.symptom != MB_SYMPTOM_NONE)
        status = handle_failure(e, &failure, began);
    else
        totals->wall += mb_clock_ns() - began;
    mb_program_free(failure.program);
    return status;
}

static mb_status run_stage(struct explorer *e, const struct stage *stage)
{
    double scale = e->options->quick ? 0.1 : e->options->thorough ? 10 : 1;
    double time_scale = scale * (double)MB_MS;
    if (stage->shape == MB_SHAPE_WIDE && mb_case_result_attr(e->r)->family != MB_FAMILY_REFERENCE)
        time_scale /= 4;
    struct totals totals = {0};
    mb_status status = MB_OK;
    for (uint64_t number = 0; status == MB_OK && !e->finished &&
                              (double)totals.operations < scale * (double)stage->goal &&
                              (double)totals.busy < time_scale * (double)stage->busy_ms &&
                              (double)totals.wall < time_scale * (double)stage->wall_ms;
         number++)
        status = run_program(e, stage, number, &totals);
    return status;
}

static mb_status explore(struct explorer *e)
{
    /* A program waits for all its sends, and has no way to leave out one that is discarded. */
    if (!mb_case_result_owes(e->r, "discard.completes"))
        e->features &= ~(unsigned)MB_FEATURE_DISCARD;
    unsigned offered = e->features;
    mb_status status = MB_OK;
    size_t ran = 0;
    for (size_t i = 0; i < MB_COUNT(stages) && status == MB_OK && !e->finished; i++) {
        if (e->options->ranks != 0 && stages[i].ranks > e->options->ranks) {
            mb_case_result_skip(e->r, "it needs %d ranks, and -n allows %d", stages[i].ranks,
                                e->options->ranks);
            continue;
        }
        status = run_stage(e, &stages[i]);
        ran += status == MB_OK && !e->finished;
    }
    if (e->finished)
        mb_case_result_skip(e->r, "not run: further programs, after so many failures");
    mb_case_result_progress(e->r, MB_COUNT(stages), ran);
    if (e->features != offered)
        mb_case_result_note_text(e->r, "avoided", mb_features_text(offered & ~e->features).text);
    if (e->finished)
        mb_case_result_note_flag(e->r, "stopped_early", true);
    if (e->in_line)
        mb_case_result_note_flag(e->r, "avoided_passing", true);
    if (e->longest != MB_PROGRAM_MAX_LENGTH)
        mb_case_result_note_number(e->r, "avoided_above", (int64_t)e->longest);
    return status;
}

static bool within_limits(const struct mb_program *program, const struct mb_attr *attr)
{
    for (int i = 0; i < program->body; i++) {
        const struct mb_action *action = &program->actions[i];
        if ((action->key.tag > attr->max_tag && action->key.tag != MB_ANY_TAG) ||
            action->key.context > attr->max_context || action->len > attr->max_message ||
            action->pieces > attr->max_iov)
            return false;
    }
    return true;
}

static mb_status replay_program(struct explorer *e, struct mb_explorer_failure *failure)
{
    mb_case_result_progress(e->r, 0, 0);
    unsigned missing = mb_features_used(failure->program) & ~e->features;
    if (missing != 0) {
        mb_case_result_skip(e->r, "the trace needs %s", mb_features_text(missing).text);
        return MB_OK;
    }
    mb_status status = mb_explorer_job_start(&e->runner, failure->program->ranks);
    if (status != MB_OK)
        return status;
    if (!within_limits(failure->program, mb_job_attr(e->runner.job))) {
        mb_case_result_skip(e->r,
                            "the trace has a tag, context, length or iovec beyond this target's");
        return MB_OK;
    }
    mb_case_result_progress(e->r, 1, 1);
    struct mb_repeat repeat = {REPLAY_RUNS, mb_clock_ns() + REPLAY_SECONDS * MB_SECOND, 0};
    status = mb_explorer_repeat(&e->runner, failure->program, &repeat, &failure->finding);
    e->programs = REPLAY_RUNS - repeat.runs;
    e->operations = e->runner.operations;
    if (status == MB_OK && failure->finding.symptom != MB_SYMPTOM_NONE)
        status = report(e, failure);
    return status;
}

static mb_status replay(struct explorer *e)
{
    struct mb_explorer_failure failure = {.recurs = true};
    mb_status status = mb_trace_read(e->options->replay, &failure.program);
    if (status == MB_OK)
        status = replay_program(e, &failure);
    mb_program_free(failure.program);
    return status;
}

MB_SUPERVISOR_CASE(explorer, random_programs, .rule = "model.history", .needs = MB_CAP_ORDER,
                   .role = MB_CASE_REPLAYS_TRACES)
{
    struct explorer e = {
        .r = r,
        .options = mb_case_result_options(r),
        .runner = {.r = r},
        .features = mb_features_offered(mb_case_result_attr(r)),
        .longest = MB_PROGRAM_MAX_LENGTH,
    };
    if ((e.options->replay != NULL ? replay(&e) : explore(&e)) != MB_OK)
        mb_case_result_give_up(r);
    mb_explorer_job_stop(&e.runner);
    mb_case_result_count(r, e.operations);
    mb_case_result_note_number(r, "programs", (int64_t)e.programs);
    mb_case_result_note_number(r, "operations", (int64_t)e.operations);
}
