#include "results/compare/host_load.h"
#include "results/stats/states.h"
#include "support/json.h"
#include <math.h>

#define LEAST_BYTES 4194304 /* in a window, from which a figure is bound by memory */

/* What a busier host can explain. */
struct allowance {
    double gap;    /* the least, between two runs' shares of slowed paces */
    double factor; /* the largest change */
};

/* Identical runs were seen to differ by factors of 1.53 and 1.24. */
static const struct allowance bound_by_memory = {.gap = 0.1, .factor = 2};
static const struct allowance any_other = {.gap = 0.25, .factor = 1.3};

enum run { OLD, NEW };

/* The share of the run's paces that were slowed; NAN if its records have none. */
static double load_of(const struct mb_shift *shifts, size_t count, enum run run)
{
    struct mb_states states = {0};
    for (const struct mb_shift *shift = shifts; shift < shifts + count; shift++) {
        const json_t *rounds = json_object_get(run == OLD ? shift->old : shift->new, "paces");
        for (size_t round = 0; round < json_array_size(rounds); round++)
            mb_states_add_paces(&states, json_array_get(rounds, round));
    }
    mb_states_find(&states);
    double load = (mb_states_slowed_share(&states, 0) + mb_states_slowed_share(&states, 1)) / 2;
    mb_states_free(&states);
    return load;
}

static bool is_bound_by_memory(const json_t *measure)
{
    const json_t *params = json_object_get(measure, "params");
    double window = fmax(mb_field_number(json_object_get(measure, "method"), "window"), 1);
    return mb_field_is(params, "buffers", "rotated") ||
           mb_field_number(params, "bytes") * window >= LEAST_BYTES;
}

static void allow_for_target(struct mb_shift *shifts, size_t count)
{
    double gap = load_of(shifts, count, NEW) - load_of(shifts, count, OLD);
    for (struct mb_shift *shift = shifts; shift < shifts + count; shift++) {
        struct allowance allowance = is_bound_by_memory(shift->new) ? bound_by_memory : any_other;
        bool follows_load = (shift->kind == MB_SHIFT_SLOWER && gap > allowance.gap) ||
                            (shift->kind == MB_SHIFT_FASTER && gap < -allowance.gap);
        shift->by_load = follows_load && fabs(log(shift->ratio.value)) < log(allowance.factor);
        if (shift->by_load)
            shift->kind = MB_SHIFT_NOISY;
    }
}

void mb_host_load_allow_for(struct mb_shift *shifts, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *target = mb_field_text(shifts[first].new, "target");
        for (end = first + 1; end < count && mb_field_is(shifts[end].new, "target", target);)
            end++;
        allow_for_target(shifts + first, end - first);
    }
}
