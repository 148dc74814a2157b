/* What the blocks so far say of each target: which points can go on, and which state prevails. */
#include "bench/runner/state.h"

bool mb_targets_can_run(const struct mb_target_state *tested, size_t index)
{
    return !tested->retired && tested->ruled_out == NULL && tested->points[index].why_not == NULL;
}

void mb_targets_count_states(const struct mb_rounds *runner, const struct mb_target_state *tested,
                             int from_round, size_t blocks[MB_MOST_STATES])
{
    for (size_t i = 0; i < runner->plan.count; i++)
        mb_measured_count_states(&tested->points[i], from_round, blocks);
}

void mb_targets_find_states(struct mb_rounds *runner)
{
    struct mb_target_state *end = runner->tested + runner->request->target_count;
    mb_states_find(&runner->states);
    for (struct mb_target_state *tested = runner->tested; tested < end; tested++) {
        for (size_t i = 0; tested->ruled_out == NULL && i < runner->plan.count; i++)
            mb_measured_vote(&tested->points[i], &runner->states);
    }
    for (struct mb_target_state *tested = runner->tested; tested < end; tested++) {
        size_t blocks[MB_MOST_STATES] = {0};
        mb_targets_count_states(runner, tested, 0, blocks);
        tested->prevailing = mb_states_prevailing(&runner->states, blocks, 1);
    }
}
