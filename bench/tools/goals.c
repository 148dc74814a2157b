#include "bench/tools/goals.h"
#include "support/json.h"
#include <math.h>

#define RISK 0.05

/* A peer whose time grows by more than this for each decoy is searching a list. */
#define LIST_NS_A_DECOY 0.25

enum peers { EVERY_PEER, HASHING_PEERS, SEARCHING_PEERS };

static json_t *params_of(const json_t *measure)
{
    return json_object_get(measure, "params");
}

/* The same target's record of the same figure, but with this value for one parameter. */
static json_t *sibling(json_t *measures, const json_t *measure, const char *name, double value)
{
    json_t *params = json_copy(params_of(measure));
    json_object_set_new(params, name, json_integer((json_int_t)value));
    json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(measures) && found == NULL; i++) {
        json_t *other = json_array_get(measures, i);
        if (mb_field_is(other, "target", mb_field_text(measure, "target")) &&
            mb_field_is(other, "bench", mb_field_text(measure, "bench")) &&
            json_equal(params_of(other), params))
            found = other;
    }
    json_decref(params);
    return found;
}

/* Whether other is a peer's measurement of our figure, over the same kind of path. A peer's
 * collectives are its own, so engines differ. */
static bool is_rival(const json_t *ours, const json_t *other)
{
    if (mb_field_is(other, "target", "shm") || mb_field_is(other, "target", "tcp") ||
        !mb_field_is(other, "bench", mb_field_text(ours, "bench")) ||
        isnan(mb_field_number(other, "median")) ||
        !mb_field_is(json_object_get(other, "method"), "floor",
                     mb_field_text(json_object_get(ours, "method"), "floor")))
        return false;
    json_t *params = json_copy(params_of(ours));
    if (json_object_get(params, "engine") != NULL)
        json_object_set_new(params, "engine", json_string("native"));
    bool same = json_equal(params, params_of(other));
    json_decref(params);
    return same;
}

static bool searches_a_list(json_t *measures, const json_t *measure)
{
    double shallow = mb_field_number(sibling(measures, measure, "depth", 0), "median");
    return mb_field_number(measure, "median") - shallow >
           LIST_NS_A_DECOY * mb_field_number(params_of(measure), "depth");
}

/* The best peer is the one that gives us the worst ratio. A peer that shares no floor with us
 * cannot be compared; that leaves the figure undecided unless the peer is plainly behind. */
static bool against_peers(const struct mb_goal *goal, json_t *measures, json_t *ours,
                          enum peers which, struct mb_goal_standing *standing)
{
    const char *best = NULL;
    const char *unmatched = NULL;
    bool matters = false;
    for (size_t i = 0; i < json_array_size(measures); i++) {
        json_t *other = json_array_get(measures, i);
        if (!is_rival(ours, other) ||
            (which != EVERY_PEER && searches_a_list(measures, other) != (which == SEARCHING_PEERS)))
            continue;
        struct mb_estimate ratio = mb_stats_ratio(ours, other, RISK);
        double rough = mb_field_number(ours, "median") / mb_field_number(other, "median");
        if (isnan(ratio.value)) {
            if (!matters)
                unmatched = mb_field_text(other, "target");
            matters |= mb_goal_is_worse(goal, goal->at_least ? rough / 2 : rough * 2, goal->limit);
        } else if (best == NULL || mb_goal_is_worse(goal, ratio.value, standing->estimate.value)) {
            standing->estimate = ratio;
            best = mb_field_text(other, "target");
        }
    }
    if (unmatched != NULL && (matters || best == NULL)) {
        standing->estimate.value = NAN;
        mb_label_add(&standing->where, ", no undisturbed blocks at like floors with ", unmatched);
    } else if (best != NULL) {
        mb_label_add(&standing->where, ", against ", best);
    }
    return best != NULL || unmatched != NULL;
}

static bool to_best_peer(const struct mb_goal *goal, json_t *measures, json_t *ours,
                         struct mb_goal_standing *standing)
{
    return against_peers(goal, measures, ours, EVERY_PEER, standing);
}

static bool to_hashing_peer(const struct mb_goal *goal, json_t *measures, json_t *ours,
                            struct mb_goal_standing *standing)
{
    return against_peers(goal, measures, ours, HASHING_PEERS, standing);
}

static bool to_searching_peer(const struct mb_goal *goal, json_t *measures, json_t *ours,
                              struct mb_goal_standing *standing)
{
    return against_peers(goal, measures, ours, SEARCHING_PEERS, standing);
}

/* Each block against the floors round it: their difference, or their ratio if the goal has no
 * unit. */
static bool to_floor(const struct mb_goal *goal, json_t *measures, json_t *ours,
                     struct mb_goal_standing *standing)
{
    (void)measures;
    const json_t *samples = json_object_get(ours, "samples");
    size_t count = json_array_size(samples);
    double *values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; values != NULL && i < count; i++) {
        const json_t *floors = json_array_get(json_object_get(ours, "floors"), i);
        double before = mb_json_as_number(json_array_get(floors, 0));
        double after = mb_json_as_number(json_array_get(floors, 1));
        double value = mb_json_as_number(json_array_get(samples, i));
        double floor = (before + after) / 2;
        values[i] = goal->unit[0] != '\0' ? value - floor : value / floor;
        if (fmax(before, after) > MB_FLOORS_AGREE * fmin(before, after) ||
            json_is_true(json_array_get(json_object_get(ours, "disturbed"), i)))
            values[i] = NAN;
    }
    if (values != NULL)
        standing->estimate = mb_stats_estimate(values, count);
    free(values);
    return true;
}

/* The ratio to our own time at depth 0, or the time beyond it if the goal has a unit. */
static bool to_depth_zero(const struct mb_goal *goal, json_t *measures, json_t *ours,
                          struct mb_goal_standing *standing)
{
    json_t *shallow = sibling(measures, ours, "depth", 0);
    struct mb_estimate ratio = mb_stats_ratio(ours, shallow, RISK);
    double base = mb_field_number(shallow, "median");
    standing->estimate = ratio;
    if (goal->unit[0] != '\0')
        standing->estimate = (struct mb_estimate){base * (ratio.value - 1), base * (ratio.low - 1),
                                                  base * (ratio.high - 1)};
    return true;
}

/* A curve has sizes one byte apart only at the edges that the target declares. */
static bool to_one_byte_less(const struct mb_goal *goal, json_t *measures, json_t *ours,
                             struct mb_goal_standing *standing)
{
    (void)goal;
    json_t *below = sibling(measures, ours, "bytes", mb_field_number(params_of(ours), "bytes") - 1);
    struct mb_estimate ratio = mb_stats_ratio(ours, below, RISK);
    standing->estimate = ratio;
    if (ratio.value < 1)
        standing->estimate = (struct mb_estimate){1 / ratio.value, 1 / ratio.high, 1 / ratio.low};
    return below != NULL;
}

static bool as_it_is(const struct mb_goal *goal, json_t *measures, json_t *ours,
                     struct mb_goal_standing *standing)
{
    (void)goal;
    (void)measures;
    standing->estimate = mb_figure_estimate(ours);
    return true;
}

#define SMALL "{\"bytes\": 8}"
#define ONE_STREAM "{\"bytes\": 8, \"pairs\": 1, \"threads\": 1}"
#define DEEP "{\"depth\": 16384}"

/* clang-format off */
const struct mb_goal mb_goals[] = {
    {"shm latency, 8 B", "shm", {"latency"}, SMALL, to_best_peer, false, 0.8, ""},
    {"shm latency, 8 B, above the floor", "shm", {"latency"}, SMALL, to_floor, false, 30, " ns"},
    {"shm latency, every size", "shm", {"latency"}, "{}", to_best_peer, false, 1, ""},
    {"shm latency, step at a protocol change", "shm", {"loggp"}, "{\"metric\": \"curve\"}",
     to_one_byte_less, false, 1.2, ""},
    {"shm rate, 8 B", "shm", {"rate"}, ONE_STREAM, to_best_peer, true, 2, ""},
    {"shm bandwidth, every size", "shm", {"bandwidth"}, "{}", to_best_peer, true, 1, ""},
    {"shm bandwidth, 64 KiB to 4 MiB", "shm", {"bandwidth"}, "{\"bytes\": [65536, 4194304]}",
     to_best_peer, true, 1.5, ""},
    {"depth 16,384, peers that hash", "shm", {"match", "probe"}, DEEP, to_hashing_peer, false, 1,
     ""},
    {"depth 16,384, peers that search", "shm", {"match", "probe"}, DEEP, to_searching_peer, false,
     0.01, ""},
    {"depth 16,384, to depth 0", "shm", {"match", "probe"}, DEEP, to_depth_zero, false, 2, ""},
    {"depth 1,000,000, beyond depth 0", "shm", {"match", "probe"}, "{\"depth\": 1000000}",
     to_depth_zero, false, 300, " ns"},
    {"an empty probe", "shm", {"probe"}, "{\"depth\": 0, \"result\": \"miss\"}", to_best_peer,
     false, 0.5, ""},
    {"allreduce on 2 ranks, 8 B", "shm", {"coll"},
     "{\"op\": \"allreduce\", \"engine\": \"host\", \"ranks\": 2, \"bytes\": 8}", to_best_peer,
     false, 0.8, ""},
    {"allreduce on 2 ranks, 1 MiB", "shm", {"coll"},
     "{\"op\": \"allreduce\", \"engine\": \"host\", \"ranks\": 2, \"bytes\": 1048576}",
     to_best_peer, false, 0.8, ""},
    {"tcp latency, 8 B", "tcp", {"latency"}, SMALL, to_best_peer, false, 1, ""},
    {"tcp latency, 8 B, to a bare socket", "tcp", {"latency"}, SMALL, to_floor, false, 1.1, ""},
    {"tcp rate, 8 B", "tcp", {"rate"}, ONE_STREAM, to_best_peer, true, 3, ""},
    {"tcp bandwidth, 4 MiB", "tcp", {"bandwidth"}, "{\"bytes\": 4194304}", to_best_peer, true, 1,
     ""},
    {"memory for an unexpected 8 B message", "shm", {"unexpected"},
     "{\"bytes\": 8, \"metric\": \"memory\"}", as_it_is, false, 192, " B"},
    {0},
};
/* clang-format on */
