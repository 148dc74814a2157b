/* What the supervisor does for cases that the site's mpicc builds. */
#include "conformance/faults/fault.h"
#include "conformance/runner/state.h"
#include "harness/mpi/find.h"
#include <string.h>

mb_status mb_site_cases_build(const struct mb_certify_state *run, const char *folder,
                              struct mb_path *object)
{
    const struct mb_certify *options = run->options;
    const struct mb_fault *fault = NULL;
    if (options->layer != NULL)
        mb_fault_find(options->layer, &fault);
    bool planted = fault != NULL && fault->site != NULL && strcmp(fault->site, folder) == 0;
    return mb_mpi_compile_cases(options->target, options->site, folder, planted, object);
}
