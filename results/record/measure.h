/* From the blocks of one point on one target to its "measure" records. */
#ifndef MB_RESULTS_RECORD_MEASURE_H
#define MB_RESULTS_RECORD_MEASURE_H

#include "impl/util/compiler.h"
#include "results/stats/states.h"

#define MB_MAX_WARNINGS 16 /* more kinds than there are */

/* The warning of a block that is marked as disturbed. */
#define MB_DISTURBED "shared cores: other threads or programs kept a rank from running"

/* That of a figure for which blocks on a slowed core count. */
#define MB_SLOWED "slowed cores: too few rounds were at the usual pace"

/* Different sentences, in order of appearance, and how often each was added. */
struct mb_measure_warnings {
    const char *texts[MB_MAX_WARNINGS];
    size_t times[MB_MAX_WARNINGS];
    size_t count;
};

/* Borrows text, and returns its times so far. */
size_t mb_measure_warn(struct mb_measure_warnings *warnings, const char *text);

/* When a block was run. Targets that take turns give their blocks the same. */
struct mb_measure_turn {
    int round; /* each is a launch of its own */
    int pass;
};

/* What one block gave for one figure. A number that it lacks is NAN, and a pointer NULL. */
struct mb_measure_round {
    struct mb_sample sample;
    double p99;
    const char *detail; /* why there is no value */
    double paces[2];    /* of ranks 0 and 1, in ns; release 1.0 stored neither these nor: */
    bool disturbed;
    json_t *kernel;
    struct mb_measure_turn turn;
    /* Set by mb_measured_sum_up(): */
    int state; /* MB_NO_STATE also if it was disturbed, or has no value */
    enum mb_block_pace pace;
    bool counted; /* towards the median */
};

/* One figure of a point. */
struct mb_measure {
    json_t *params; /* the point's, and the figure's own */
    struct mb_measure_round *rounds;
    size_t round_count;
    /* From the latest round: */
    const char *unit;
    const char *better;
    json_t *method;
    /* Set by mb_measured_sum_up(): */
    struct mb_estimate median;
    size_t counted;          /* the rounds behind it */
    int state;               /* that those were in, or MB_NO_STATE if they are all its rounds */
    enum mb_block_pace pace; /* that they had */
    double floor;
    double p99;
    const char *detail;
    struct mb_measure_warnings warnings;
};

/* One point on one target. Set the first six, which are borrowed, and leave the rest zero. */
struct mb_measured {
    const char *target;
    const char *bench;
    const char *what; /* the benchmark's summary, or NULL */
    const char *unit; /* of each figure that names none */
    json_t *params;
    const struct mb_states *states; /* of the whole run, or NULL */

    struct mb_measure *figures; /* in order of appearance */
    size_t count;
    size_t blocks;
    struct mb_measure_warnings warnings; /* of its blocks */
    char *why_not;                       /* once this is set, the point has no figure */
    bool drop_is_logged;                 /* a "round" record has said so */
    json_t *replies;                     /* they hold the texts, and "round" records quote them */
    json_t *places;                      /* in figures, by their own params as text */
};

/* Take in rank 0's reply to a block, as bench/rank/block.c describes it. */
void mb_measured_add(struct mb_measured *point, struct mb_measure_turn turn, json_t *reply);

/* Say why the point has no figure. The first reason stands. */
void mb_measured_drop(struct mb_measured *point, const char *why);

/* Add its votes for the states in which it has figures. Between mb_states_find() and summing up,
 * every point of the run votes, so that the state which prevails is the one that tells most. */
void mb_measured_vote(struct mb_measured *point, struct mb_states *states);

/* Add its blocks of this round and later ones to the count of each state. */
void mb_measured_count_states(const struct mb_measured *point, int from_round,
                              size_t blocks[MB_MOST_STATES]);

/* Sum up each figure's rounds so far. */
void mb_measured_sum_up(struct mb_measured *point);

/* The same, for the last time. A point with no figure gets one that says why. */
void mb_measured_finish(struct mb_measured *point);

void mb_measured_free(struct mb_measured *point);

/* Whether a summed-up point needs no more rounds: each figure that can be better or worse is known
 * to within this share of itself. */
bool mb_measured_is_settled(const struct mb_measured *point, double share);

/* The same, for its timings in one state. Every point is settled in MB_NO_STATE. */
bool mb_measured_is_settled_in(const struct mb_measured *point, int state, double share);

/* The same, for the ratios of its figures to those of the same point on another target. */
bool mb_measured_ratios_are_settled(const struct mb_measured *point,
                                    const struct mb_measured *baseline, double share);

/* A new "measure" record for one of a finished point's figures. */
json_t *mb_measure_record(const struct mb_measured *point, const struct mb_measure *figure);

/* Set that record's "baseline", if the same point on that target has the figure too. */
void mb_measure_record_ratio(const struct mb_measure *figure, const struct mb_measured *baseline,
                             json_t *record);

#endif
