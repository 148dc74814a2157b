/* Searching for the case that catches a planted fault, and for the fault that fails a case. Every
 * run is a default certify, narrowed to some of its cases, with the usual timeout. */
#ifndef MB_CONFORMANCE_RUNNER_SELFTEST_H
#define MB_CONFORMANCE_RUNNER_SELFTEST_H

#include "conformance/faults/fault.h"
#include "conformance/rank/case.h"
#include "conformance/runner/certify.h"

/* How a case did on the target with no fault. A later one outweighs an earlier one. */
enum mb_control { MB_CONTROL_NOT_RUN, MB_CONTROL_SKIP, MB_CONTROL_PASS, MB_CONTROL_FAIL };

struct mb_selftest {
    const struct mb_site *site;
    const char *target;
    const char *mpi_target; /* for the cases that call MPI, and their faults */
    uint64_t seed;
    bool thorough; /* try the faults of a case's own kind on it before the blunt ones */
    /* For each case, by mb_case_index(). Only one that passed so can catch anything. */
    enum mb_control *control;
    const char *variants; /* those of the control; NULL means all */
};

enum mb_catch_kind { MB_FAULT_ESCAPED, MB_FAULT_CAUGHT, MB_FAULT_SKIPPED };

struct mb_catch {
    enum mb_catch_kind kind;
    const struct mb_fault *fault; /* if it was caught: by which case, and how */
    const struct mb_case_def *def;
    char rule[96];
    enum mb_cause cause;
    char why_skipped[1024];
};

/* Compile what a fault in MPI calls needs, so that each worker need not. */
mb_status mb_selftest_prepare(const struct mb_selftest *selftest, const struct mb_fault *fault);

/* Run the chosen cases with no fault, and enter them in control. */
mb_status mb_selftest_control(const struct mb_selftest *selftest, const char *only,
                              enum mb_control *control);

/* Look for a case that catches the fault. It is skipped if it cannot show here. *result starts as
 * zeros, here and below. */
mb_status mb_selftest_fault(const struct mb_selftest *selftest, const struct mb_fault *fault,
                            struct mb_catch *result);

/* Look for a fault that fails a case which has passed the control. */
mb_status mb_selftest_case(const struct mb_selftest *selftest, const struct mb_case_def *def,
                           struct mb_catch *result);

#endif
