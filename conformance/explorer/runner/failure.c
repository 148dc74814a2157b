/* Repeating, shrinking and reporting a failed program. */
#include "conformance/explorer/runner/failure.h"
#include "conformance/explorer/feature.h"
#include "conformance/explorer/runner/reproducer.h"
#include "conformance/explorer/runner/shrink.h"
#include "conformance/explorer/trace.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdlib.h>

/* While shrinking, a wait this long passes for a hang. The supervisor's timeout confirms it. */
#define PATIENCE (250 * MB_MS)

enum { MOST_RUNS = 500, SHOWN_ACTIONS = 8 };

mb_status mb_explorer_repeat(struct mb_explorer_job *runner, const struct mb_program *program,
                             struct mb_repeat *repeat, struct mb_finding *finding)
{
    mb_status status = MB_OK;
    unsigned first = repeat->runs;
    do {
        /* A short program has each of its actions delayed in turn: long at first, to put the
         * ranks in another order, and then by any time, to meet a narrow race. */
        unsigned run = --repeat->runs;
        uint64_t lag = program->count <= 64 ? run : mb_random_mix(run);
        struct mb_pace pace = {(int)(lag % mb_max((size_t)program->count + 1, 1)),
                               first - run <= (unsigned)program->count + 1 ? MB_LONGEST_LAG
                                                                           : mb_pace_any_lag(run),
                               repeat->patience};
        status = mb_explorer_job_run(runner, program, NULL, pace, finding);
    } while (status == MB_OK && finding->symptom == MB_SYMPTOM_NONE && repeat->runs != 0 &&
             mb_clock_ns() < repeat->until);
    return status;
}

struct search {
    struct mb_explorer_job *runner;
    uint64_t until;
    unsigned runs;             /* that a candidate must pass */
    struct mb_finding finding; /* of the best candidate */
    mb_status status;
};

static enum mb_shrink_result try_candidate(void *context, const struct mb_program *candidate)
{
    struct search *search = context;
    if (mb_clock_ns() > search->until)
        return MB_TRIAL_STOP;
    struct mb_repeat repeat = {search->runs, search->until, PATIENCE};
    if (candidate->count < 32)
        repeat.runs = (unsigned)mb_max(repeat.runs, (size_t)candidate->count + 1);
    struct mb_finding finding;
    search->status = mb_explorer_repeat(search->runner, candidate, &repeat, &finding);
    if (search->status != MB_OK)
        return MB_TRIAL_STOP;
    /* A hang is often the late effect of a wrong match, which says more and is quicker to see. */
    if (finding.symptom == MB_SYMPTOM_NONE ||
        (finding.symptom != search->finding.symptom && search->finding.symptom != MB_SYMPTOM_HANG))
        return MB_TRIAL_PASSES;
    search->finding = finding;
    return MB_TRIAL_FAILS;
}

mb_status mb_explorer_shrink(struct mb_explorer_job *runner, uint64_t ns,
                             struct mb_explorer_failure *failure)
{
    struct search search = {.runner = runner, .until = mb_clock_ns() + ns};
    struct mb_repeat first = {MOST_RUNS, search.until - ns / 2, PATIENCE};
    mb_status status = mb_explorer_repeat(runner, failure->program, &first, &search.finding);
    if (status != MB_OK || search.finding.symptom == MB_SYMPTOM_NONE)
        return status;
    failure->recurs = search.finding.symptom == failure->finding.symptom;
    if (!failure->recurs && failure->finding.symptom != MB_SYMPTOM_HANG)
        search.finding = failure->finding;

    /* The rarer the failure, the more runs it takes to believe that a candidate is free of it. */
    search.runs = (unsigned)mb_min(4 + 4 * (MOST_RUNS - first.runs), MOST_RUNS);
    struct mb_program *small = mb_program_shrink(failure->program, try_candidate, &search);
    if (small == NULL)
        return MB_OK;
    if (search.status == MB_OK && search.finding.symptom == MB_SYMPTOM_HANG) {
        struct mb_repeat last = {MOST_RUNS, mb_clock_ns() + ns / 4, 0};
        search.status = mb_explorer_repeat(runner, small, &last, &search.finding);
    }
    if (search.status != MB_OK || search.finding.symptom == MB_SYMPTOM_NONE) {
        mb_program_free(small);
        return search.status;
    }
    mb_program_free(failure->program);
    failure->recurs |= search.finding.symptom != failure->finding.symptom;
    failure->program = small;
    failure->finding = search.finding;
    return MB_OK;
}

static uint64_t unused_tag(const struct mb_program *program)
{
    uint64_t tag = 0;
    for (int i = 0; i < program->body; i++) {
        if (mb_action_sends(&program->actions[i]) && program->actions[i].key.tag == tag) {
            tag++;
            i = -1;
        }
    }
    return tag;
}

/* Add a send and its receive, and return the number of the send. */
static int append_message(struct mb_program *program, int from, int to, uint64_t tag, size_t len)
{
    program->actions[program->body++] = (struct mb_action){.verb = MB_DO_SEND,
                                                           .rank = from,
                                                           .of = MB_NO_ACTION,
                                                           .key = mb_key_of(0, to, tag),
                                                           .len = len};
    program->actions[program->body++] = (struct mb_action){
        .verb = MB_DO_RECV, .rank = to, .of = MB_NO_ACTION, .key = mb_key_of(0, from, tag)};
    return program->body - 2;
}

/* A program's sends alone, then one more between each pair of ranks, which is received, and whose
 * send completes, first. */
static struct mb_program *passing_trial(const struct mb_program *program)
{
    int ranks = program->ranks;
    struct mb_program *trial = mb_program_new(ranks, program->body + 5 * ranks * ranks);
    if (trial == NULL)
        return NULL;
    bool talks[MB_PROGRAM_MAX_RANKS][MB_PROGRAM_MAX_RANKS] = {{false}};
    for (const struct mb_action *send = program->actions; send < program->actions + program->body;
         send++) {
        if (!mb_action_sends(send))
            continue;
        trial->actions[trial->body++] = *send;
        talks[send->rank][send->key.rank] = true;
    }
    uint64_t tag = unused_tag(program);
    for (int pair = 0; pair < ranks * ranks; pair++) {
        int from = pair / ranks;
        int to = pair % ranks;
        if (!talks[from][to])
            continue;
        int passing = append_message(trial, from, to, tag, mb_max(mb_program_longest(program), 8));
        trial->actions[trial->body++] =
            (struct mb_action){.verb = MB_DO_WAIT, .rank = from, .of = passing};
        append_message(trial, from, to, tag, 8); /* the others stay unreceived until this comes */
    }
    if (mb_program_settle(trial))
        return trial;
    mb_program_free(trial);
    return NULL;
}

mb_status mb_explorer_excuse(struct mb_explorer_job *runner, struct mb_explorer_failure *failure)
{
    if (failure->finding.symptom != MB_SYMPTOM_HANG || !failure->program->overtakes)
        return MB_OK;
    struct mb_program *trial = passing_trial(failure->program);
    if (trial == NULL)
        return mb_fail(MB_ERR_NOMEM, "explorer: no memory for a program");
    struct mb_finding finding;
    struct mb_pace pace = {.lag = MB_NO_ACTION, .patience = 4 * PATIENCE};
    mb_status status = mb_explorer_job_run(runner, trial, NULL, pace, &finding);
    mb_program_free(trial);
    if (status != MB_OK || finding.symptom == MB_SYMPTOM_HANG)
        failure->finding.symptom = MB_SYMPTOM_BLOCKED;
    return status;
}

/* Returns the path of a new file with the program's trace or its reproducer, or NULL. */
static char *attach(struct mb_case_result *r, const struct mb_explorer_failure *failure,
                    bool reproducer)
{
    char *text = NULL;
    size_t len = 0;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    if (reproducer)
        mb_reproducer_write(to, failure->program, failure->finding.symptom, mb_case_result_attr(r),
                            mb_case_result_options(r)->target);
    else
        mb_trace_write(to, failure->program);
    bool written = fclose(to) == 0 && len > 0;
    char *path = written ? mb_evidence_attach(r, reproducer ? ".c" : ".trace", text, len) : NULL;
    free(text);
    return path;
}

/* A new string: what was seen, and in which program. */
static char *seen_in(const struct mb_explorer_failure *failure)
{
    const struct mb_program *program = failure->program;
    char *text = NULL;
    size_t len = 0;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    fputs(failure->finding.seen, to);
    if (program->body > SHOWN_ACTIONS)
        fprintf(to, ", in a program of %d actions", program->body);
    for (int i = 0; i < program->body && program->body <= SHOWN_ACTIONS; i++)
        fprintf(to, "%s%d %s", i == 0 ? ", in: " : "; ", i,
                mb_action_text(&program->actions[i]).text);
    return mb_memory_or_exit(fclose(to) == 0 ? text : NULL);
}

void mb_explorer_report(const struct mb_explorer_job *runner,
                        const struct mb_explorer_failure *failure)
{
    struct mb_case_result *r = runner->r;
    const struct mb_program *program = failure->program;
    const struct mb_symptom_text *symptom = mb_symptom_text(failure->finding.symptom);
    char way[256];
    snprintf(way, sizeof way, "symptom=%s uses=%s", symptom->name,
             mb_features_text(mb_features_used(program)).text);
    char variant[320];
    snprintf(variant, sizeof variant, "%s ranks=%d size=%zu actions=%d", way, program->ranks,
             mb_program_longest(program), program->body);

    char *trace = attach(r, failure, false);
    char *reproducer = failure->recurs ? attach(r, failure, true) : NULL;
    char *seen = seen_in(failure);
    bool overrun = failure->finding.symptom == MB_SYMPTOM_BOUNDS;
    struct mb_failure report = {
        .signature = {symptom->rule, symptom->cause, overrun ? MB_CHECK_OVERRUN : symptom->name},
        .variant = variant,
        .way = way,
        .seen = seen,
        .trace = trace,
        .reproducer = reproducer,
        .recurs = failure->recurs ? MB_ANSWER_YES : MB_ANSWER_NO,
    };
    /* A truncation error in a program that truncates nothing is no matter of advice. */
    if (failure->finding.symptom == MB_SYMPTOM_TRUNCATION &&
        (mb_features_used(program) & MB_FEATURE_TRUNCATE) == 0)
        report.signature.rule = "message.data";
    /* Only a replay brings a discard to a target that need not complete its send. */
    if (failure->finding.symptom == MB_SYMPTOM_HANG &&
        !mb_case_result_owes(r, "discard.completes") &&
        (mb_features_used(program) & MB_FEATURE_DISCARD) != 0)
        report.signature.rule = "discard.completes";
    if (symptom->cause == MB_CAUSE_CRASH)
        mb_failure_from_outcome(&report, &runner->crash);
    else if (failure->finding.symptom == MB_SYMPTOM_HANG)
        report.stacks = &runner->hang;
    report.expected = symptom->expected;
    report.rank = failure->finding.rank;
    mb_case_result_fail(r, &report);
    free(seen);
    free(trace);
    free(reproducer);
}
