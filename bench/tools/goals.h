/* The reference stack's goals, each of which is judged by its worst case among a run's figures. */
#ifndef MB_BENCH_TOOLS_GOALS_H
#define MB_BENCH_TOOLS_GOALS_H

#include "results/record/figure.h"

struct mb_goal;

/* One comparison. Without a value, where says what is missing. */
struct mb_goal_standing {
    struct mb_estimate estimate;
    struct mb_label where;
};

/* Judge ours, which is one of measures. False if the goal does not apply to it. */
typedef bool mb_judge_fn(const struct mb_goal *goal, json_t *measures, json_t *ours,
                         struct mb_goal_standing *standing);

struct mb_goal {
    const char *title;
    const char *target;
    const char *benches[3]; /* ends with NULL */
    const char *params;     /* JSON: what a figure's params must hold; [a, b] is a range */
    mb_judge_fn *judge;
    bool at_least; /* otherwise the limit is the most */
    double limit;
    const char *unit; /* of the limit; "" for a ratio */
};

/* Ends with a NULL title. */
extern const struct mb_goal mb_goals[];

static inline bool mb_goal_is_worse(const struct mb_goal *goal, double value, double than)
{
    return goal->at_least ? value < than : value > than;
}

#endif
