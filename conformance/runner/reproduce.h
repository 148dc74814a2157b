/* Giving a defect a reproducer that has been seen to fail. */
#ifndef MB_CONFORMANCE_RUNNER_REPRODUCE_H
#define MB_CONFORMANCE_RUNNER_REPRODUCE_H

#include "conformance/runner/certify.h"
#include "results/verdict/defect.h"

/* Set the defect's reproducer, a file in options->dir, and whether it failed when it was built and
 * run as the target's ranks were. A log beside it has each try. Nothing is run with
 * --quick or MB_REPRODUCERS=write, or after an interrupt. */
void mb_reproduce(const struct mb_certify *options, const json_t *target_record,
                  struct mb_defects *defects, struct mb_defect *defect);

#endif
