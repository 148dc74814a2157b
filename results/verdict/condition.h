/* What the variants in which a defect showed have in common. */
#ifndef MB_RESULTS_VERDICT_CONDITION_H
#define MB_RESULTS_VERDICT_CONDITION_H

#include "results/verdict/defect.h"

/* A new array of the MPI functions that a failure's variants name, or that its rule is about. It is
 * empty for other targets. */
json_t *mb_condition_calls(const struct mb_case_record *failure);

/* Fill in a defect's calls, sizes, condition and when. */
void mb_condition_describe(struct mb_defects *defects, struct mb_defect *defect);

#endif
