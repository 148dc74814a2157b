#include "conformance/rank/flood.h"

#define DEEP_QUEUE 64

/* <matchbench.h> promises to queue or to push back. MPI lets a start fail when resources run out,
 * and names no error class for it, so there a deep queue is what tells that from a fault. */
static bool is_lawful(const struct mb_case *c, mb_status error, bool under_pressure)
{
    if (mb_case_is_of(c, MB_OF_REFERENCE | MB_OF_OTHER))
        return false;
    return error == MB_ERR_NOMEM ||
           (error == MB_ERR_TRANSPORT && under_pressure && mb_case_is_of(c, MB_OF_MPI));
}

struct mb_case_op *mb_flood_start(struct mb_case *c, struct mb_case_op_spec spec, size_t in_flight,
                                  struct mb_refusal *refusal)
{
    spec.may_fail = true;
    spec.try_once = true;
    struct mb_case_op *op = mb_case_op_start(c, &spec);
    if (op == NULL)
        return NULL;
    op->may_fail = false;
    mb_status error = op->done ? op->envelope.error : MB_OK;
    if (error == MB_OK) {
        refusal->since = 0;
        return op;
    }
    const char *what = spec.sends ? "a send to start with" : "a receive to start with";
    if (!is_lawful(c, error, in_flight >= DEEP_QUEUE || mb_refused(refusal)))
        mb_case_require_status(c, "start_result", what, error, MB_PENDING);
    /* Say so before the peer, which waits for this operation, is taken for hung. */
    if (refusal->since == 0)
        refusal->since = mb_clock_ns();
    if ((double)(mb_clock_ns() - refusal->since) > mb_case_view(c)->timeout / 2 * MB_SECOND)
        mb_case_require_status(c, MB_CHECK_TIMED "start_result", what, error, MB_PENDING);
    if (!mb_refused(refusal))
        snprintf(refusal->text, sizeof refusal->text, "%s", mb_last_error());
    mb_case_op_free(c, op);
    mb_progress(mb_case_ep(c));
    return NULL;
}

void mb_flood_end(struct mb_case *c, const struct mb_refusal *refusal)
{
    struct mb_refusal *all = mb_case_scratch(c, mb_case_ranks(c) * sizeof *all);
    mb_case_allgather(c, refusal, sizeof *refusal, all);
    for (int rank = 0; rank < mb_case_ranks(c); rank++) {
        if (mb_refused(&all[rank])) {
            mb_case_skip(c, "the library ran out of resources, and lost nothing: %s",
                         all[rank].text);
            return;
        }
    }
}
