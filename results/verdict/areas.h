/* The verdicts on a target's areas, in words. */
#ifndef MB_RESULTS_VERDICT_AREAS_H
#define MB_RESULTS_VERDICT_AREAS_H

#include "results/verdict/defect.h"

/* An area's verdict in the "areas" of a "verdict" record. */
enum mb_verdict mb_areas_verdict(const json_t *areas, enum mb_area area);

/* A new text: "Sound for messages and collectives; windows have one defect." */
json_t *mb_areas_sentence(const json_t *areas, const struct mb_defects *defects);

#endif
