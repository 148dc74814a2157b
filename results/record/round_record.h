/* What "round" records hold, so that a run which is killed keeps its figures. */
#ifndef MB_RESULTS_RECORD_ROUND_RECORD_H
#define MB_RESULTS_RECORD_ROUND_RECORD_H

#include "results/record/measure.h"
#include "results/record/reader.h"

/* A new entry of "blocks" for the point's latest reply: [bench, params, values, floors, more].
 * more has those other fields of the reply that differ from the one before. */
json_t *mb_round_record_block(const struct mb_measured *point);

/* A new entry of "dropped" for a point that has no figure: [bench, params, unit, why]. */
json_t *mb_round_record_dropped(const struct mb_measured *point);

/* If the run has no end, add to its measures each figure that only its rounds hold. */
void mb_round_record_recover(struct mb_stored_run *run);

#endif
