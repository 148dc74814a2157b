/* Searching for the case that catches a planted fault, and for the fault that fails a case. Every
 * run is a default certify, narrowed to some of its cases, with the usual timeout. */
#ifndef MB_CONFORMANCE_RUNNER_SELFTEST_H
#define MB_CONFORMANCE_RUNNER_SELFTEST_H

#include "conformance/faults/fault.h"
#include "conformance/rank/case.h"
#include "conformance/runner/certify.h"

struct mb_selftest {
    const struct mb_site *site;
    const char *target;
    uint64_t seed;
    bool thorough; /* try the faults of a case's own kind on it before the blunt ones */
    /* An object that says, for each case that has run on the target with no fault, "pass", "fail"
     * or "skip". Only a case that passed so can catch anything. */
    json_t *control;
};

/* Each of these returns a new object, or NULL with the cause in mb_last_error(). A catch is
 * {"fault", "case", "rule", "cause"}, and an escape is {}. */

/* Run the chosen cases with no fault. The result is in the form of mb_selftest.control. */
json_t *mb_selftest_control(const struct mb_selftest *selftest, const char *only);

/* A catch, an escape, or {"skipped": why} if the fault cannot show here. */
json_t *mb_selftest_fault(const struct mb_selftest *selftest, const struct mb_fault *fault);

/* A catch or an escape, for a case that has passed the control. */
json_t *mb_selftest_case(const struct mb_selftest *selftest, const struct mb_case_def *def);

#endif
