/* Writing a program as a C file that uses nothing but the library under test. */
#ifndef MB_CONFORMANCE_EXPLORER_RUNNER_REPRODUCER_H
#define MB_CONFORMANCE_EXPLORER_RUNNER_REPRODUCER_H

#include "conformance/explorer/finding.h"
#include "conformance/explorer/program.h"
#include <stdio.h>

/* Write a settled program for the target of this name and attr. False, with nothing written, if
 * that is neither an MPI library nor a libfabric provider. */
bool mb_reproducer_write(FILE *to, const struct mb_program *program,
                         enum mb_explorer_symptom symptom, const struct mb_attr *attr,
                         const char *target);

#endif
