/* A rank's state while it runs a case, and how it reports to the supervisor. Not for cases. */
#ifndef MB_CONFORMANCE_RANK_TASK_H
#define MB_CONFORMANCE_RANK_TASK_H

#include "conformance/case_task.h"
#include "conformance/rank/messages.h"
#include "harness/rank.h"

enum mb_worst { MB_WORST_NONE, MB_WORST_ADVISORY, MB_WORST_REQUIRED };

struct mb_case {
    struct mb_rank *harness;
    struct mb_case_args args;
    struct mb_case_counts counts;
    struct mb_case_view view;
    const struct mb_case_def *def;
    uint64_t seed;
    bool stopped; /* by args.stop_at_failure */
    unsigned vain_awaits;
    uint64_t other_gpu_buffers; /* of mb_rank_gpu_buffers(), those that the body did not make */

    size_t number;
    char variant[MB_VARIANT_MAX];
    bool open; /* the variant has begun, and has not been finished */
    bool skipped;
    bool afterwards; /* ordinary messages are being exchanged after it */
    bool required_done;
    enum mb_worst worst; /* of its failures on this rank, and afterwards on any */
    const char *rule;
    const char *failed_rule; /* of its latest failure on this rank, or NULL */
    uint64_t random;
    uint64_t skews; /* as random, for choices that ranks need not agree on */
    uint64_t first_payload;
    uint64_t first_tag;
    uint32_t context;
    struct mb_list ops;
    struct mb_list buffers;
    struct mb_list lasting; /* buffers from before the first variant */
};

/* Fail the variant. */
void mb_case_report(struct mb_case *c, const char *check, const char *expected, const char *seen);

/* End the ranks for the cause in mb_last_error(), which leaves the run incomplete. */
_Noreturn void mb_case_give_up(struct mb_case *c);

/* Whether the variant has failed already, so that what goes wrong now tells nothing new. */
bool mb_case_is_spoilt(const struct mb_case *c);

/* Check the guards of a list of mb_case_buffer(), and free them. */
void mb_case_free_buffers(struct mb_case *c, struct mb_list *buffers);

/* Run the body for each variant on the axes that the case names. */
void mb_case_run_axes(struct mb_case *c);

#endif
