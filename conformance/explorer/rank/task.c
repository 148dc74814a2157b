/* The task that runs a program on a rank. */
#include "conformance/explorer/bytes.h"
#include "conformance/explorer/generate.h"
#include "conformance/explorer/rank/execute.h"
#include "conformance/explorer/trace.h"
#include "impl/util/clock.h"
#include <stdlib.h>

static struct mb_program *program_of(const json_t *args)
{
    struct mb_recipe recipe;
    if (mb_bytes_decode(json_object_get(args, "recipe"), &recipe, sizeof recipe))
        return mb_program_generate(&recipe);
    const json_t *trace = json_object_get(args, "trace");
    struct mb_program *program = NULL;
    mb_trace_parse(json_string_value(trace), json_string_length(trace), &program);
    return program;
}

/* Move a rank's own outcomes to the front, and count them. */
static size_t keep_own(const struct mb_program *program, int rank, mb_outcome *history)
{
    size_t count = 0;
    for (int i = 0; i < program->count; i++)
        if (program->actions[i].rank == rank)
            history[count++] = history[i];
    return count;
}

MB_TASK(explorer_program)
{
    uint64_t began = mb_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    struct mb_pace pace = {(int)json_integer_value(json_object_get(args, "lag")),
                           (uint64_t)json_integer_value(json_object_get(args, "lag_ns")),
                           (uint64_t)json_integer_value(json_object_get(args, "patience"))};
    struct mb_finding finding = {0};
    struct mb_program *program = program_of(args);
    mb_outcome *history = program != NULL ? calloc(program->count + 1, sizeof *history) : NULL;
    if (history == NULL || !mb_program_execute(program, pace, rank, history, &finding))
        mb_rank_abandon(rank);
    if (finding.symptom != MB_SYMPTOM_NONE) {
        mb_rank_emit(rank,
                     json_pack("{s:o}", "finding", mb_bytes_encode(&finding, sizeof finding)));
        mb_rank_abandon(rank);
    }
    uint64_t busy = mb_clock_read(CLOCK_PROCESS_CPUTIME_ID) - began;
    /* Another rank may still need this one's progress. */
    mb_rank_barrier(rank);
    size_t count = keep_own(program, mb_rank_id(rank), history);
    json_t *result =
        json_pack("{s:o, s:I}", "history", mb_bytes_encode(history, count * sizeof *history),
                  "busy", (json_int_t)busy);
    free(history);
    mb_program_free(program);
    return result;
}
