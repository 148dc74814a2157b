/* Searching a library's settings for a small change under which its failing cases pass. */
#ifndef MB_CONFORMANCE_ADVICE_SEARCH_H
#define MB_CONFORMANCE_ADVICE_SEARCH_H

#include "conformance/runner/certify.h"
#include "results/verdict/verdict.h"

/* The caller sets the first three, and leaves the rest zero. */
struct mb_search {
    const struct mb_certify *options;
    const struct mb_judgement *before; /* of the run under those options */
    void (*on_trial)(const struct mb_defect *defect, const json_t *change);

    json_t *change;   /* the settings that were found, beyond those of options */
    json_t *cures;    /* under each defect's name, those of them that avoid it */
    json_t *refused;  /* remedies that bring defects of their own */
    json_t *outcomes; /* of the trials so far, so that none is run twice */
};

/* Find change and cures, anew. Each defect gets the first remedy under which its cases pass, unless
 * that of a worse one serves. */
void mb_search_run(struct mb_search *search);

/* Whether a whole run under the change shows no sign of a defect, in cases that did run. */
bool mb_search_avoided(const struct mb_defect *defect, const struct mb_judgement *after);

/* Refuse the remedies that gave that run a defect which the first did not have. Returns the worst
 * such defect, or NULL. */
const struct mb_defect *mb_search_refuse_harm(struct mb_search *search,
                                              const struct mb_judgement *after);

/* A new object of the options' settings with a change. */
json_t *mb_search_settings(const struct mb_search *search, const json_t *change);

void mb_search_free(struct mb_search *search);

#endif
