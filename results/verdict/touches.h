/* Which applications make the calls in which a defect shows. */
#ifndef MB_RESULTS_VERDICT_TOUCHES_H
#define MB_RESULTS_VERDICT_TOUCHES_H

#include "results/verdict/defect.h"

/* Set each defect's touches and unread. An application has a "name", the MPI "calls" that it
 * imports, and "unread" if it may make others. Such a one may touch any defect, and every
 * application may touch a defect that lies below MPI. With no application this does nothing. */
void mb_touches_find(struct mb_defects *defects, const json_t *applications);

/* A new text about one of them: "touched by 2 of the 5 defects". */
json_t *mb_touches_sentence(const struct mb_defects *defects, const json_t *application);

/* A defect's applications, with those marked of which it cannot be told. */
struct mb_label mb_touches_label(const struct mb_defect_record *record);

#endif
