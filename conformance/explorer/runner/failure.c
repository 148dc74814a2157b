/* Repeating, shrinking and reporting a failed program. */
#include "conformance/explorer/runner/failure.h"
#include "conformance/explorer/feature.h"
#include "conformance/explorer/runner/reproducer.h"
#include "conformance/explorer/runner/shrink.h"
#include "conformance/explorer/trace.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include <matchbench/transport.h>
#include <stdlib.h>

/* While shrinking, a wait this long passes for a hang. The supervisor's timeout confirms it. */
#define PATIENCE (250 * MB_MS)

enum { MOST_RUNS = 500, SHOWN_ACTIONS = 8 };

mb_status mb_exhibit_repeat(struct mb_explorer_job *runner, const struct mb_program *program,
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
    search->status = mb_exhibit_repeat(search->runner, candidate, &repeat, &finding);
    if (search->status != MB_OK)
        return MB_TRIAL_STOP;
    /* A hang is often the late effect of a wrong match, which says more and is quicker to see. */
    if (finding.symptom == MB_SYMPTOM_NONE ||
        (finding.symptom != search->finding.symptom && search->finding.symptom != MB_SYMPTOM_HANG))
        return MB_TRIAL_PASSES;
    search->finding = finding;
    return MB_TRIAL_FAILS;
}

mb_status mb_exhibit_shrink(struct mb_explorer_job *runner, uint64_t ns, struct mb_exhibit *exhibit)
{
    struct search search = {.runner = runner, .until = mb_clock_ns() + ns};
    struct mb_repeat first = {MOST_RUNS, search.until - ns / 2, PATIENCE};
    mb_status status = mb_exhibit_repeat(runner, exhibit->program, &first, &search.finding);
    if (status != MB_OK || search.finding.symptom == MB_SYMPTOM_NONE)
        return status;
    exhibit->recurs = search.finding.symptom == exhibit->finding.symptom;
    if (!exhibit->recurs && exhibit->finding.symptom != MB_SYMPTOM_HANG)
        search.finding = exhibit->finding;

    /* The rarer the failure, the more runs it takes to believe that a candidate is free of it. */
    search.runs = (unsigned)mb_min(4 + 4 * (MOST_RUNS - first.runs), MOST_RUNS);
    struct mb_program *small = mb_program_shrink(exhibit->program, try_candidate, &search);
    if (small == NULL)
        return MB_OK;
    if (search.status == MB_OK && search.finding.symptom == MB_SYMPTOM_HANG) {
        struct mb_repeat last = {MOST_RUNS, mb_clock_ns() + ns / 4, 0};
        search.status = mb_exhibit_repeat(runner, small, &last, &search.finding);
    }
    if (search.status != MB_OK || search.finding.symptom == MB_SYMPTOM_NONE) {
        mb_program_free(small);
        return search.status;
    }
    mb_program_free(exhibit->program);
    exhibit->recurs |= search.finding.symptom != exhibit->finding.symptom;
    exhibit->program = small;
    exhibit->finding = search.finding;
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

mb_status mb_exhibit_excuse(struct mb_explorer_job *runner, struct mb_exhibit *exhibit)
{
    if (exhibit->finding.symptom != MB_SYMPTOM_HANG || !exhibit->program->overtakes)
        return MB_OK;
    struct mb_program *trial = passing_trial(exhibit->program);
    if (trial == NULL)
        return mb_fail(MB_ERR_NOMEM, "explorer: no memory for a program");
    struct mb_finding finding;
    struct mb_pace pace = {.lag = MB_NO_ACTION, .patience = 4 * PATIENCE};
    mb_status status = mb_explorer_job_run(runner, trial, NULL, pace, &finding);
    mb_program_free(trial);
    if (status != MB_OK || finding.symptom == MB_SYMPTOM_HANG)
        exhibit->finding.symptom = MB_SYMPTOM_BLOCKED;
    return status;
}

typedef bool writer_fn(FILE *to, const struct mb_case_result *r, const struct mb_exhibit *exhibit);

static bool write_trace(FILE *to, const struct mb_case_result *r, const struct mb_exhibit *exhibit)
{
    (void)r;
    mb_trace_write(to, exhibit->program);
    return true;
}

static bool write_reproducer(FILE *to, const struct mb_case_result *r,
                             const struct mb_exhibit *exhibit)
{
    struct mb_job_spec spec = mb_jobs_spec(r, exhibit->program->ranks);
    return exhibit->recurs && mb_reproducer_write(to, exhibit->program, exhibit->finding.symptom,
                                                  mb_case_result_attr(r), spec.target);
}

static bool write_seen(FILE *to, const struct mb_case_result *r, const struct mb_exhibit *exhibit)
{
    (void)r;
    const struct mb_program *program = exhibit->program;
    fputs(exhibit->finding.seen, to);
    if (program->body > SHOWN_ACTIONS) {
        fprintf(to, ", in a program of %d actions", program->body);
        return true;
    }
    for (int i = 0; i < program->body; i++)
        fprintf(to, "%s%d %s", i == 0 ? ", in: " : "; ", i,
                mb_action_text(&program->actions[i]).text);
    return true;
}

/* A new string, or NULL. */
static char *text_of(writer_fn *write, const struct mb_case_result *r,
                     const struct mb_exhibit *exhibit, size_t *len)
{
    char *text = NULL;
    FILE *to = open_memstream(&text, len);
    if (to == NULL)
        return NULL;
    bool written = write(to, r, exhibit);
    if (fclose(to) == 0 && written)
        return text;
    free(text);
    return NULL;
}

static char *attach(writer_fn *write, struct mb_case_result *r, const struct mb_exhibit *exhibit,
                    const char *suffix)
{
    size_t len = 0;
    char *text = text_of(write, r, exhibit, &len);
    char *path = text != NULL ? mb_evidence_attach(r, suffix, text, len) : NULL;
    free(text);
    return path;
}

void mb_exhibit_report(const struct mb_explorer_job *runner, const struct mb_exhibit *exhibit)
{
    struct mb_case_result *r = runner->r;
    const struct mb_program *program = exhibit->program;
    const struct mb_symptom_text *symptom = mb_symptom_text(exhibit->finding.symptom);
    char way[256];
    snprintf(way, sizeof way, "symptom=%s uses=%s", symptom->name,
             mb_features_text(mb_features_used(program)).text);
    char variant[320];
    snprintf(variant, sizeof variant, "%s ranks=%d size=%zu actions=%d", way, program->ranks,
             mb_program_longest(program), program->body);

    char *trace = attach(write_trace, r, exhibit, ".trace");
    char *reproducer = attach(write_reproducer, r, exhibit, ".c");
    size_t len = 0;
    char *seen = text_of(write_seen, r, exhibit, &len);
    bool overrun = exhibit->finding.symptom == MB_SYMPTOM_BOUNDS;
    struct mb_failure failure = {
        .signature = {symptom->rule, symptom->cause, overrun ? MB_CHECK_OVERRUN : symptom->name},
        .variant = variant,
        .way = way,
        .seen = seen != NULL ? seen : exhibit->finding.seen,
        .trace = trace,
        .reproducer = reproducer,
        .recurs = exhibit->recurs ? MB_ANSWER_YES : MB_ANSWER_NO,
    };
    /* Only a replay brings a discard to a target that need not complete its send. */
    if (exhibit->finding.symptom == MB_SYMPTOM_HANG &&
        !mb_case_result_owes(r, "discard.completes") &&
        (mb_features_used(program) & MB_FEATURE_DISCARD) != 0)
        failure.signature.rule = "discard.completes";
    if (symptom->cause == MB_CAUSE_CRASH)
        mb_failure_from_outcome(&failure, &runner->crash);
    failure.expected = symptom->expected;
    failure.rank = exhibit->finding.rank;
    mb_case_result_fail(r, &failure);
    free(seen);
    free(trace);
    free(reproducer);
}
