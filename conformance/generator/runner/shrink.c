/* Shrinking a failed MPI program. A crash or a hang costs new ranks and a pass costs next to
 * nothing, so the boldest change is always tried first. */
#include "conformance/generator/runner/job.h"
#include "impl/util/clock.h"
#include <string.h>

enum { MOST_RUNS = 100 };

struct search {
    struct mb_generator *g;
    struct mb_mpi_trial best;
    uint64_t until;
    uint64_t patience;
    unsigned runs; /* that a candidate must pass */
    unsigned gains;
    mb_status status;
};

static bool goes_on(const struct search *s)
{
    return s->status == MB_OK && mb_clock_ns() < s->until;
}

/* Run it until it fails, and count the runs. */
static void repeat(struct search *s, unsigned most, uint64_t patience, struct mb_mpi_trial *trial)
{
    trial->runs = 0;
    do
        s->status = mb_generator_run(s->g, patience, trial);
    while (++trial->runs < most && !trial->failed && goes_on(s));
}

/* Whether the candidate is the best program now. */
static bool attempt(struct search *s, struct mb_mpi_program candidate)
{
    for (uint32_t i = 0; i < candidate.count; i++)
        mb_mpi_step_settle(&candidate.steps[i]);
    if (memcmp(&candidate, &s->best.program, sizeof candidate) == 0)
        return true;
    if (!goes_on(s) || candidate.count == 0 || mb_generator_objection(s->g, &candidate) >= 0)
        return false;
    struct mb_mpi_trial trial = {candidate};
    repeat(s, s->runs, s->patience, &trial);
    if (s->status != MB_OK || !trial.failed ||
        (trial.cause == MB_CAUSE_TIMEOUT && s->best.cause != MB_CAUSE_TIMEOUT))
        return false;
    s->best = trial;
    s->gains++;
    return true;
}

static bool keep_steps(struct search *s, uint32_t one, uint32_t other)
{
    struct mb_mpi_program candidate = s->best.program;
    for (uint32_t i = candidate.count; i-- > 0;)
        if (i != one && i != other)
            mb_mpi_program_drop(&candidate, i);
    return attempt(s, candidate);
}

static void shrink_steps(struct search *s)
{
    uint32_t count = s->best.program.count, failing = s->best.step;
    for (uint32_t i = 0; i < count; i++)
        if (keep_steps(s, (failing + count - i) % count, UINT32_MAX))
            return;
    for (uint32_t i = 0; i < count; i++)
        if (i != failing && keep_steps(s, i, failing))
            return;
    for (uint32_t i = count; i-- > 0;) {
        struct mb_mpi_program candidate = s->best.program;
        mb_mpi_program_drop(&candidate, i);
        attempt(s, candidate);
    }
}

static void shrink_ranks(struct search *s)
{
    struct mb_mpi_program candidate = s->best.program;
    for (candidate.ranks = 2; candidate.ranks < s->best.program.ranks; candidate.ranks++)
        attempt(s, candidate);
}

/* Clear as many of these fields as can be, by halves. They are offsets in a program. */
static void clear(struct search *s, const size_t *fields, size_t count)
{
    struct mb_mpi_program candidate = s->best.program;
    for (size_t i = 0; i < count; i++)
        memset((char *)&candidate + fields[i], 0, sizeof(uint32_t));
    if (attempt(s, candidate) || count == 1)
        return;
    clear(s, fields, count / 2);
    clear(s, fields + count / 2, count - count / 2);
}

static void clear_step(struct search *s, uint32_t step)
{
#define FIELD(name) offsetof(struct mb_mpi_step, name)
    /* What a failure is most likely to need comes last, so that the first half clears at once. */
    size_t fields[] = {FIELD(frees_comm),
                       FIELD(delay),
                       FIELD(polled),
                       FIELD(joins),
                       FIELD(comm),
                       FIELD(root),
                       FIELD(peer),
                       FIELD(via),
                       FIELD(any_source),
                       FIELD(frees_types),
                       FIELD(large),
                       FIELD(repeats),
                       FIELD(empty),
                       FIELD(swapped),
                       FIELD(in_place),
                       FIELD(form),
                       FIELD(sync),
                       FIELD(elements),
                       FIELD(layouts[0].features),
                       FIELD(layouts[1].features),
                       FIELD(layouts[1].elements),
                       FIELD(layouts[0].elements),
                       FIELD(op),
                       FIELD(basic),
                       FIELD(verb)};
    for (size_t i = 0; i < MB_COUNT(fields); i++)
        fields[i] += offsetof(struct mb_mpi_program, steps) + step * sizeof(struct mb_mpi_step);
    clear(s, fields, MB_COUNT(fields));
}

static void clear_objects(struct search *s)
{
#define OBJECT(name) offsetof(struct mb_mpi_program, name)
    static const size_t fields[] = {
        OBJECT(window.comm),    OBJECT(window.unit),     OBJECT(window.skew),
        OBJECT(window.flavor),  OBJECT(comms[2].parent), OBJECT(comms[3].parent),
        OBJECT(comms[1].maker), OBJECT(comms[2].maker),  OBJECT(comms[3].maker)};
    clear(s, fields, MB_COUNT(fields));
}

/* Bring a number within an eighth of the least that fails, by the halves of its logarithm. */
static void lessen(struct search *s, const uint32_t *number)
{
    size_t field = (size_t)((const char *)number - (const char *)&s->best.program);
    for (uint32_t passes = 0; goes_on(s) && *number > passes + passes / 8 + 1;) {
        uint32_t value = passes + 1;
        while (4 * (uint64_t)value * value <= (uint64_t)(passes + 1) * *number)
            value *= 2;
        value = value == passes + 1 && *number < 4 * value ? (passes + *number) / 2 : value;
        struct mb_mpi_program candidate = s->best.program;
        memcpy((char *)&candidate + field, &value, sizeof value);
        if (!attempt(s, candidate))
            passes = value;
    }
}

static size_t line_count(const struct mb_mpi_program *program)
{
    struct mb_script *script = mb_script_of(program, false);
    size_t count = script->line_count;
    mb_script_free(script);
    return count;
}

static void shrink_tree(struct search *s, uint32_t step, int side)
{
    const struct mb_mpi_layout *layout = &s->best.program.steps[step].layouts[side];
    lessen(s, &layout->elements);
    for (int node = MB_TYPEMAP_NODES - 1; node >= 0 && layout->elements != 0; node--) {
        struct mb_mpi_program candidate = s->best.program;
        candidate.steps[step].layouts[side].bypassed |= 1U << node;
        if (line_count(&candidate) < line_count(&s->best.program))
            attempt(s, candidate);
    }
}

static void shrink_once(struct search *s)
{
    shrink_steps(s);
    shrink_ranks(s);
    for (uint32_t i = 0; i < s->best.program.count; i++)
        clear_step(s, i);
    clear_objects(s);
    for (uint32_t i = 0; i < s->best.program.count; i++) {
        shrink_tree(s, i, 0);
        shrink_tree(s, i, 1);
        lessen(s, &s->best.program.steps[i].elements);
    }
}

/* Only what fails on fresh ranks, and with the usual timeout, can be a reproducer. */
static bool confirm(struct search *s, uint64_t patience)
{
    struct mb_mpi_trial trial = {s->best.program};
    mb_generator_stop(s->g);
    repeat(s, MOST_RUNS, patience, &trial);
    if (s->status != MB_OK || !trial.failed)
        return false;
    s->best = trial;
    return true;
}

mb_status mb_generator_shrink(struct mb_generator *g, uint64_t ns, struct mb_mpi_trial *trial)
{
    struct search s = {g, *trial, mb_clock_ns() + ns / 3};
    bool hung = trial->cause == MB_CAUSE_TIMEOUT;
    s.patience = (uint64_t)(mb_site_timeout(mb_case_result_options(g->r)->site) * MB_SECOND / 6);
    if (!confirm(&s, hung ? s.patience : 0))
        return s.status;
    if (hung && s.best.cause == MB_CAUSE_TIMEOUT)
        trial->runs = s.best.runs;
    else
        *trial = s.best;
    /* The rarer the failure, the more runs it takes to believe that a candidate is free of it. */
    s.runs = (unsigned)mb_min(3 * s.best.runs - 1, MOST_RUNS);
    s.until += ns - ns / 3;
    unsigned gains;
    do {
        gains = s.gains;
        shrink_once(&s);
    } while (s.gains > gains && goes_on(&s));
    s.until = mb_clock_ns() + ns / 3;
    if (s.gains > 0 && s.status == MB_OK && confirm(&s, 0))
        *trial = s.best;
    return s.status;
}
