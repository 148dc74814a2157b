/* What a "measure" record says: which figure it is, and its value. */
#ifndef MB_RESULTS_RECORD_FIGURE_H
#define MB_RESULTS_RECORD_FIGURE_H

#include "results/stats/stats.h"

/* Long texts are cut short after a word, so these are for people, and never a key. */
struct mb_label {
    char text[256];
};

/* Append to a label, after separator unless the label is empty. */
void mb_label_add(struct mb_label *label, const char *separator, const char *text);

/* An array of texts, with commas between. */
struct mb_label mb_label_of_list(const json_t *texts);

/* One parameter's value: "4 KiB", "16384" or "posted". */
struct mb_label mb_param_text(const char *name, const json_t *value);

/* All of them: "8 B, queue posted". */
struct mb_label mb_params_text(const json_t *params);

/* The benchmark with its parameters: "latency, 8 B". */
struct mb_label mb_figure_name(const json_t *measure);

/* A text that two records share if they measure the same thing, on any target, under params in
 * place of their own. The caller frees it. */
char *mb_figure_key(const json_t *measure, const json_t *params);

/* The median with its interval, "210 ns (190 ns to 250 ns)", or why there is none. */
struct mb_label mb_figure_text(const json_t *measure);

/* The median alone, "210 ns", or "unknown". */
struct mb_label mb_figure_value_text(const json_t *measure);

struct mb_estimate mb_figure_estimate(const json_t *measure);

/* Its ratio to the run's baseline; all NAN if it has none. */
struct mb_estimate mb_figure_ratio(const json_t *measure);

/* Whether the interval is so wide that the median is not to be shown. It takes a "baseline" too. */
bool mb_figure_is_unknown(const json_t *measure);

/* Whether two figures are for the same state of the machine, or one has no floor. */
bool mb_figure_floors_agree(const json_t *a, const json_t *b);

/* The share of its rounds in which other work kept a rank from its processor. */
double mb_figure_disturbed(const json_t *measure);

/* Whether rounds on a slowed core count towards it. */
bool mb_figure_is_slowed(const json_t *measure);

/* 1 if a higher value is better, -1 if a lower one is, and 0 if neither. */
int mb_figure_direction(const json_t *measure);

#endif
