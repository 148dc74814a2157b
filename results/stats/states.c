#include "results/stats/states.h"
#include "impl/util/compiler.h"
#include "support/memory.h"
#include <math.h>
#include <string.h>

#define USUAL_PACE 0.1 /* the percentile: other work only ever slows a core */
#define SLOWED 1.15    /* times that */

static bool agree(double a, double b)
{
    return a <= MB_FLOORS_AGREE * b && b <= MB_FLOORS_AGREE * a;
}

static void keep(struct mb_state_readings *readings, double value)
{
    if (!(value > 0))
        return;
    readings->at =
        mb_memory_or_exit(reallocarray(readings->at, readings->count + 1, sizeof *readings->at));
    readings->at[readings->count++] = value;
}

void mb_states_add_floors(struct mb_states *states, const json_t *floors)
{
    double before = json_number_value(json_array_get(floors, 0));
    double after = json_number_value(json_array_get(floors, 1));
    if (agree(before, after))
        keep(&states->floors, (before + after) / 2);
}

void mb_states_add_paces(struct mb_states *states, const json_t *paces)
{
    for (size_t rank = 0; rank < 2; rank++)
        keep(&states->all_paces[rank], json_number_value(json_array_get(paces, rank)));
}

void mb_states_add(struct mb_states *states, const json_t *reply)
{
    mb_states_add_floors(states, json_object_get(reply, "floors"));
    mb_states_add_paces(states, json_object_get(reply, "paces"));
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

double mb_states_usual_floor(double *floors, size_t count)
{
    return commonest(floors, mb_stats_sort(floors, count));
}

void mb_states_find(struct mb_states *states)
{
    memset(states->votes, 0, sizeof states->votes);
    for (size_t rank = 0; rank < 2; rank++) {
        struct mb_state_readings paces = states->all_paces[rank];
        states->paces[rank] =
            mb_stats_percentile(paces.at, mb_stats_sort(paces.at, paces.count), USUAL_PACE);
    }
    size_t count = mb_stats_sort(states->floors.at, states->floors.count);
    double *left = mb_memory_or_exit(calloc(count + 1, sizeof *left));
    if (count > 0)
        memcpy(left, states->floors.at, count * sizeof *left);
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

enum mb_block_pace mb_states_prevailing_pace(const struct mb_states *states)
{
    size_t usual = 0, slowed = 0;
    for (int i = 0; states != NULL && i < states->count; i++) {
        usual = mb_max(usual, states->votes[MB_PACE_USUAL][i]);
        slowed = mb_max(slowed, states->votes[MB_PACE_SLOWED][i]);
    }
    return slowed > usual ? MB_PACE_SLOWED : MB_PACE_USUAL;
}

int mb_states_prevailing(const struct mb_states *states, const size_t blocks[MB_MOST_STATES],
                         size_t fewest)
{
    int best = MB_NO_STATE;
    for (int i = 0; states != NULL && i < states->count; i++) {
        const size_t *votes = states->votes[mb_states_prevailing_pace(states)];
        if (blocks[i] >= fewest && (best == MB_NO_STATE || votes[i] > votes[best]))
            best = i;
    }
    return best;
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

static bool is_slowed(const struct mb_states *states, size_t rank, double pace)
{
    return pace > SLOWED * states->paces[rank];
}

enum mb_block_pace mb_states_pace_of(const struct mb_states *states, const double paces[2])
{
    bool slowed =
        states != NULL && (is_slowed(states, 0, paces[0]) || is_slowed(states, 1, paces[1]));
    return slowed ? MB_PACE_SLOWED : MB_PACE_USUAL;
}

double mb_states_slowed_share(const struct mb_states *states, size_t rank)
{
    struct mb_state_readings paces = states->all_paces[rank];
    double slowed = 0;
    for (size_t i = 0; i < paces.count; i++)
        slowed += is_slowed(states, rank, paces.at[i]);
    return paces.count > 0 ? slowed / (double)paces.count : NAN;
}

void mb_states_free(struct mb_states *states)
{
    free(states->floors.at);
    free(states->all_paces[0].at);
    free(states->all_paces[1].at);
    *states = (struct mb_states){0};
}
