/* What a rule is about, in terms that an application would recognise. It follows from the rule's
 * id, so the records of any release can be read so. */
#ifndef MB_RESULTS_VERDICT_TOPIC_H
#define MB_RESULTS_VERDICT_TOPIC_H

#include "results/record/schema.h"

#define MB_ALL_AREAS ((1U << MB_AREA_COUNT) - 1)

struct mb_topic {
    const char *rules; /* globs */
    enum mb_area area;
    const char *subject; /* of a sentence about a failure that names no call */
    const char *calls;   /* through which an MPI program meets it, with spaces between */
};

const struct mb_topic *mb_topic_of(const char *rule);

/* Whether only a program that is already wrong can meet a breach of the rule. */
bool mb_topic_is_erroneous(const char *rule);

/* Whether a rule counts for a site that requires a set of areas, each 1 << its mb_area. How the
 * target closes always does. */
bool mb_topic_counts(const char *rule, unsigned areas);

/* Whether a target of this kind can have cases in the area at all. */
bool mb_area_suits(enum mb_area area, const char *target);

/* The set that an array of names gives. Without an array it is all. */
unsigned mb_areas_named(const json_t *names);

#endif
