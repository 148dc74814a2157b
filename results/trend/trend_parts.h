/* What the files of a trend share, in the order of their use. */
#ifndef MB_RESULTS_TREND_TREND_PARTS_H
#define MB_RESULTS_TREND_TREND_PARTS_H

#include "results/compare/compare.h"
#include "results/trend/trend.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): name is declared here. */
#define MB_EACH_TREND_TARGET(name, trend)                                                          \
    for (struct mb_trend_target *name = (trend)->targets;                                          \
         name && name < (trend)->targets + (trend)->target_count; name++)
#define MB_EACH_TREND_FIGURE(name, target)                                                         \
    for (struct mb_trend_figure *name = (target)->figures;                                         \
         name && name < (target)->figures + (target)->figure_count; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- runs.c ---- */

/* Fill trend->runs from their "run" records alone. */
void mb_trend_find_runs(struct mb_trend *trend);
void mb_trend_run_free(struct mb_trend_run *run);

/* Read a run with the figures that the request follows. */
mb_status mb_trend_load(const struct mb_trend *trend, size_t run, struct mb_stored_run *stored);

/* Whether it is the newest run of certify, or of bench. */
bool mb_trend_is_newest(const struct mb_trend *trend, size_t run);

/* ---- gather.c ---- */

/* Read each run into targets, one for each name, and drop those that are damaged. */
mb_status mb_trend_gather(struct mb_trend *trend);
void mb_trend_target_free(struct mb_trend_target *target);

/* Move all that one target has into another. */
void mb_trend_merge(struct mb_trend_target *into, struct mb_trend_target *from);

/* A target's figure that a "measure" record is of, or NULL. */
struct mb_trend_figure *mb_trend_figure_of(const struct mb_trend_target *target,
                                           const json_t *measure);

/* A target's entry for a run, or NULL. */
const struct mb_trend_entry *mb_trend_entry_at(const struct mb_trend_target *target, size_t run);

/* ---- upgrades.c ---- */

/* Make one target of those that are one library under several names. */
mb_status mb_trend_join(struct mb_trend *trend);

/* ---- figures.c, verdicts.c and newest.c ---- */

/* Find the changes, and the regressions that the histories show. */
void mb_trend_judge_figures(struct mb_trend *trend);
void mb_trend_judge_verdicts(struct mb_trend *trend);

/* Add what takes the newest run's own records: what it lost, and figures with a short history. */
void mb_trend_judge_newest(struct mb_trend *trend, size_t run);

/* Take compare's finding that a figure's last point differs from that of an earlier run, unless the
 * other runs speak against it. Returns whether it was taken. */
bool mb_trend_take_shift(struct mb_trend *trend, const struct mb_trend_target *target,
                         struct mb_trend_figure *figure, const struct mb_shift *shift,
                         size_t earlier);

/* ---- events.c ---- */

/* Note a change at a run, since an earlier one. Takes the reference to text. result is "worse",
 * "better" or "changed". Returns the change, for more fields. */
json_t *mb_trend_note(struct mb_trend *trend, const struct mb_trend_target *target, size_t previous,
                      size_t run, const char *result, json_t *text);

/* "2030-01-31T23:59:59Z in nightly/0131". */
struct mb_label mb_trend_run_label(const struct mb_trend *trend, size_t run);

/* Find what else differs between the two runs of each event. */
void mb_trend_explain(struct mb_trend *trend);

/* ---- plot.c ---- */

void mb_trend_plot_figure(FILE *out, const struct mb_trend *trend,
                          const struct mb_trend_figure *figure);
void mb_trend_plot_verdicts(FILE *out, const struct mb_trend *trend,
                            const struct mb_trend_target *target);

#endif
