/* From the blocks of one point on one target to its "measure" records. */
#ifndef MB_RESULTS_RECORD_MEASURE_H
#define MB_RESULTS_RECORD_MEASURE_H

#include <jansson.h>

/* All is borrowed. */
struct mb_measured {
    const char *target;
    const char *bench;
    const char *what; /* the benchmark's summary, or NULL */
    const char *unit; /* of each figure that names none */
    json_t *params;
    json_t *
        replies; /* rank 0's reply to each block, as bench/rank/block.c describes it; may be NULL */
    json_t *why_not; /* if this text is set, the point has no figure */
};

/* Append a record for each of the point's figures, or else one that says why it has none. */
void mb_measure_records(const struct mb_measured *point, json_t *measures);

#endif
