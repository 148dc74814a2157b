/* The settings of each library that steer it round a part of its own code. */
#ifndef MB_CONFORMANCE_ADVICE_REMEDY_H
#define MB_CONFORMANCE_ADVICE_REMEDY_H

#include "results/verdict/defect.h"

/* A new array of the changes that might avoid a defect, the smallest first. Each is an object of
 * settings. target is the "target" record. */
json_t *mb_remedies_for(const json_t *target, const struct mb_defect *defect);

/* A new object: settings, with a remedy added. Two lists that exclude components, such as ^a and
 * ^b, are joined, and so is one in force. NULL if they give one variable two other values. */
json_t *mb_remedy_add(const json_t *settings, const json_t *remedy, const json_t *in_force);

#endif
