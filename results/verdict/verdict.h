/* The verdict on one target. It is earned: records have to show that all that was planned ran and
 * passed. certify judges them as it goes, and report judges them again. */
#ifndef MB_RESULTS_VERDICT_VERDICT_H
#define MB_RESULTS_VERDICT_VERDICT_H

#include "impl/util/compiler.h"
#include "results/record/schema.h"
#include "results/verdict/defect.h"
#include "results/verdict/exit_status.h"

/* What a finding does to the verdict. Its reasons come in this order. */
enum mb_ground {
    MB_GROUND_FAULT,        /* rejects, as each of its defects may */
    MB_GROUND_DOUBT,        /* something that is required did not run, or cannot be told */
    MB_GROUND_KNOWN_DEFECT, /* rejects, and --expect-known excuses it */
    MB_GROUND_CUT_SHORT,    /* a doubt that follows from a rejection */
    MB_GROUND_ABSENT,       /* the target refused to open */
    MB_GROUND_NARROWED,     /* the user left checks out */
    MB_GROUND_NOTE,         /* decides nothing */
    MB_GROUND_COUNT,
};

/* The caller sets the first three, and leaves the rest zero. */
struct mb_judgement {
    const char *target;
    struct mb_records records; /* all that are about it; they are freed with the judgement */
    unsigned areas;            /* the set that the site requires; 0 means all */
    struct mb_defects defects;
    size_t local_doubts;     /* those of its doubts that concern one case, and so one area */
    const json_t *described; /* its latest "target" record, or NULL */
    struct mb_coverage_record coverage;
    json_t *measures;                  /* an array of records */
    json_t *findings[MB_GROUND_COUNT]; /* arrays of sentences */
    struct mb_record result;           /* its "verdict" record, once it is concluded */
};

/* Find in the records all that needs no profile. */
void mb_judgement_begin(struct mb_judgement *judgement);
void mb_judgement_free(struct mb_judgement *judgement);

void mb_judgement_add(struct mb_judgement *judgement, enum mb_ground ground, const char *format,
                      ...) MB_PRINTF(3, 4);

/* How many hosts ran cases. */
int mb_judgement_hosts(const struct mb_judgement *judgement);

/* Whether counters show that the traffic took the network, or the device that was asked for. */
bool mb_judgement_crossed(const struct mb_judgement *judgement);

/* The verdict on one area, whether or not the site requires it. */
enum mb_verdict mb_judgement_area(const struct mb_judgement *judgement, enum mb_area area);

enum mb_verdict mb_judgement_verdict(const struct mb_judgement *judgement);
enum mb_standing mb_judgement_standing(const struct mb_judgement *judgement);

/* Make its "verdict" record, without the fields that come from a profile. Call this once. */
struct mb_verdict_record *mb_judgement_conclude(struct mb_judgement *judgement);

/* A new "verdict" record for a stored run: the one among the records, unless the others earn less.
 * stored may be NULL. whole says that the run reached its end, and that no line is damaged. */
json_t *mb_verdict_review(const char *target, const json_t *records, const json_t *stored,
                          bool whole);

#endif
