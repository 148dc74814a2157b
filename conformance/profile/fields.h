/* What a profile holds, for the files that read one and judge by it. */
#ifndef MB_CONFORMANCE_PROFILE_FIELDS_H
#define MB_CONFORMANCE_PROFILE_FIELDS_H

#include "conformance/profile/profile.h"

struct mb_profile {
    uint64_t capabilities;
    int hosts;
    json_t *about;   /* "name", "origin", and if given "description" and "device" */
    json_t *rules;   /* names */
    json_t *limits;  /* each "bench", "params", "unit", "at_most" or "at_least", perhaps "target" */
    json_t *waivers; /* each "cases", "target", "reason", "expires" */
};

/* A waiver holds to the end of its last day, in UTC. */
bool mb_waiver_expired(const json_t *waiver);

bool mb_waiver_covers(const json_t *waiver, const json_t *case_record);

#endif
