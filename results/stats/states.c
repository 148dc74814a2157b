#include "results/stats/states.h"
#include "support/memory.h"
#include <math.h>
#include <string.h>

static bool agree(double a, double b)
{
    return a <= MB_FLOORS_AGREE * b && b <= MB_FLOORS_AGREE * a;
}

void mb_states_add(struct mb_states *states, const json_t *floors)
{
    double floor_before = json_number_value(json_array_get(floors, 0));
    double floor_after = json_number_value(json_array_get(floors, 1));
    if (!(floor_before > 0) || !agree(floor_before, floor_after))
        return;
    states->floors =
        mb_memory_or_exit(reallocarray(states->floors, states->blocks + 1, sizeof *states->floors));
    states->floors[states->blocks++] = (floor_before + floor_after) / 2;
}

/* The median of the longest stretch in which all floors agree. */
static double commonest(const double *sorted, size_t count)
{
    size_t best = 0, most = 0;
    for (size_t first = 0, end = 0; first < count; first++) {
        while (end < count && agree(sorted[first], sorted[end]))
            end++;
        if (end - first > most)
            best = first, most = end - first;
    }
    return mb_stats_percentile(sorted + best, most, 0.5);
}

void mb_states_find(struct mb_states *states)
{
    size_t count = mb_stats_sort(states->floors, states->blocks);
    double *left = mb_memory_or_exit(calloc(count + 1, sizeof *left));
    if (count > 0)
        memcpy(left, states->floors, count * sizeof *left);
    for (states->count = 0; count > 0 && states->count < MB_MOST_STATES;) {
        double usual = states->usual[states->count++] = commonest(left, count);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            if (!agree(left[i], usual))
                left[kept++] = left[i];
        }
        count = kept;
    }
    free(left);
}

int mb_states_of(const struct mb_states *states, struct mb_sample block)
{
    for (int i = 0; states != NULL && i < states->count; i++) {
        if (agree(block.floor_before, states->usual[i]) &&
            agree(block.floor_after, states->usual[i]))
            return i;
    }
    return MB_NO_STATE;
}

void mb_states_free(struct mb_states *states)
{
    free(states->floors);
    *states = (struct mb_states){0};
}
