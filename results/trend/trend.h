/* Following figures and verdicts over many stored runs. One run at a time is in memory; of the
 * others only a few numbers for each figure are kept. */
#ifndef MB_RESULTS_TREND_TREND_H
#define MB_RESULTS_TREND_TREND_H

#include "results/record/figure.h"
#include "results/verdict/exit_status.h"
#include "support/file.h"
#include <stdint.h>

#define MB_TREND_PAGE "trend.html"
#define MB_TREND_MAX_POINTS 8000000

struct mb_trend_request {
    const char *const *paths; /* runs, or directories of runs */
    size_t path_count;
    const char *const *pairs; /* each OLD=NEW: two names of one target */
    size_t pair_count;
    const char *only;  /* names and globs of benchmarks, with commas between; NULL for all */
    const char *since; /* a date or time that mb_trend_is_time() takes; NULL for all runs */
    double tolerance;
};

struct mb_trend_run {
    char *path;
    char started[sizeof "2030-01-31T23:59:59Z"];
    json_t *identity; /* what it shares with a copy of itself */
    json_t *judged;   /* when it was judged again, or "" */
    size_t place;     /* among the paths */
    bool certifies, whole, named;
};

/* One figure in one run. */
struct mb_trend_point {
    float value, low, high;
    float floor;
    float level; /* the median of the runs between the changes on either side */
    uint32_t run;
    unsigned layout : 15; /* numbers its mb_compare_layout() */
    unsigned slowed : 1;
    uint16_t state; /* points are compared if they share it: 0 is that of the last one */
};

/* What is known of a figure's last point. */
enum mb_trend_standing {
    MB_TREND_UNJUDGED,
    MB_TREND_SHORT, /* too few runs are like it for its history to find a small change */
    MB_TREND_NOISY,
    MB_TREND_COMPARED, /* it is short, and it or its rounds agree with the earlier runs */
    MB_TREND_JUDGED,
};

struct mb_trend_figure {
    json_t *about; /* as much of a "measure" record as names it */
    struct mb_trend_point *points;
    size_t count, room;
    enum mb_trend_standing standing;
    bool changed, regressed;
};

/* A later one is better. */
enum mb_trend_verdict {
    MB_TREND_NO_VERDICT, /* in a run of bench */
    MB_TREND_REJECTED,
    MB_TREND_INCOMPLETE,
    MB_TREND_PASSED, /* all that ran did, in a narrowed run */
    MB_TREND_CERTIFIED,
};
extern const char *const mb_trend_verdict_words[];

/* One target in one run. Its texts are borrowed from the trend. */
struct mb_trend_entry {
    uint32_t run;
    const char *name;
    bool has_figures;
    enum mb_trend_verdict verdict;
    const char *scope; /* the same in runs that planned the same; "" unless it was narrowed */
    json_t *failures;  /* an array of names; NULL if the records cannot tell them apart */
};

struct mb_trend_target {
    json_t *record; /* its latest "target" record, or null */
    struct mb_trend_entry *entries;
    size_t entry_count;
    struct mb_trend_figure *figures;
    size_t figure_count;
    struct mb_trend_figure floor;
    json_t *places; /* by mb_figure_key(): the index in figures */
};

struct mb_trend {
    const struct mb_trend_request *request;
    struct mb_trend_run *runs; /* oldest first */
    size_t run_count;
    struct mb_trend_target *targets;
    size_t target_count;
    size_t point_count;
    json_t *texts;        /* each text that entries have, under itself */
    json_t *intermittent; /* the set of failures that are known to come and go */
    json_t *layouts;      /* numbers, by their texts */

    /* Oldest first, for each target and run at which something changed: the "target", the
     * "run" and the "previous" one (each its "number", "path" and "started"), the "changes" (each a
     * "text" and a "result", and for a figure more), and the "differences" between the two runs. */
    json_t *events;
    /* Arrays of sentences. */
    json_t *regressions; /* of the newest run */
    json_t *doubts;
    json_t *noisy;      /* figures that look worse in it, as they may by chance */
    json_t *warnings;   /* runs that are left out, and verdicts that are overruled */
    bool newest_unread; /* a run that could not be read may be the newest */
};

/* Read the runs and judge them. The request must outlive the trend. Free it after an error too.
 * MB_ERR_ARG if no run can be read, a pair is wrong, or there are too many figures. */
mb_status mb_trend_make(const struct mb_trend_request *request, struct mb_trend *trend);
void mb_trend_free(struct mb_trend *trend);

enum mb_exit mb_trend_exit(const struct mb_trend *trend);

/* The last line of a summary. */
const char *mb_trend_conclusion(const struct mb_trend *trend);

/* Whether text is a date, 2030-01-31, or a time in UTC, 2030-01-31T23:59:59Z. */
bool mb_trend_is_time(const char *text);

/* A target's latest name. */
const char *mb_trend_name(const struct mb_trend_target *target);

/* The page. Its subject is the trend. */
mb_print_fn mb_trend_page;

#endif
