/* Defects: the failures of one target, grouped by their root, and worst first. */
#ifndef MB_RESULTS_VERDICT_DEFECT_H
#define MB_RESULTS_VERDICT_DEFECT_H

#include "results/record/figure.h"
#include "results/record/schema.h"

struct mb_defect {
    struct mb_defect_record record;
    const struct mb_case_record **failures; /* the worst is first */
    size_t count;
};

struct mb_defects {
    struct mb_defect *items;
    size_t count;
    json_t *held; /* what their records point to */
};

/* Group the failures among one target's records, which must then stay as they are. areas is the set
 * that the site requires. What only a run can find out, such as whether a reproducer failed, is
 * taken from any "defect" record of the same name. */
void mb_defects_find(const struct mb_records *records, unsigned areas, struct mb_defects *defects);
void mb_defects_free(struct mb_defects *defects);

/* Take the reference to a value, so that a record may point to it. A text's is returned. */
const char *mb_defects_hold(struct mb_defects *defects, json_t *value);

/* How many have a failure of a required rule in an area, which no waiver covers. */
size_t mb_defects_in_area(const struct mb_defects *defects, enum mb_area area);

/* Whether it breaks a required rule, even if it is waived or its area is not required. */
bool mb_defect_is_serious(const struct mb_defect *defect);

/* "rejects", "waived", "advisory" or the like. */
const char *mb_defect_standing(const struct mb_defect *defect);

/* What became of its reproducer: "was run here, and failed". */
const char *mb_defect_reproduced(const struct mb_defect_record *record);

/* "wrong data in correct programs" */
struct mb_label mb_defect_kind(const struct mb_defect_record *record);

/* NOLINTBEGIN(bugprone-macro-parentheses): name is declared here. */
#define MB_EACH_DEFECT(name, defects)                                                              \
    for (struct mb_defect *name = (defects)->items;                                                \
         name && name < (defects)->items + (defects)->count; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
