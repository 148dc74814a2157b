/* The rules of collectives and of triggered operations. */
#include "conformance/rule.h"

#define PROMISED (MB_OF_REFERENCE | MB_OF_MPI | MB_OF_LIBFABRIC | MB_OF_OTHER)
#define TRIGGERS (MB_OF_LIBFABRIC | MB_OF_OTHER)

MB_RULES(
    {.id = "coll.barrier",
     .text = "No member leaves a barrier before every member has entered it.",
     .cites = "MPI 4.1 §6.3; fi_collective(3), Barrier",
     .required = PROMISED},
    {.id = "coll.moves",
     .text = "A broadcast, gather, scatter, allgather or alltoall puts every block in its place "
             "and writes nothing else, for any group, root and length, in place or not. A "
             "library's own v forms are not tested.",
     .cites = "MPI 4.1 §6.4 to §6.8; fi_collective(3)",
     .required = PROMISED},
    {.id = "coll.reduces",
     .text = "A reduction gives the serial result, for every operator on every type that it takes. "
             "A library's own scans and uneven reduce-scatter are not tested.",
     .cites = "MPI 4.1 §6.9.1, §6.9.2, §6.9.6 and §6.10.1; fi_collective(3)",
     .required = PROMISED},
    {.id = "coll.wraps",
     .text = "An unsigned sum or product that overflows wraps round, as it does in C.",
     .cites = "MPI 4.1 §6.9.2, which is silent on overflow",
     .required = MB_OF_REFERENCE},
    {.id = "coll.agrees",
     .text = "An allreduce leaves the same bits on every member, also where it has to round.",
     .cites = "MPI 4.1 §6.9.6",
     .required = MB_OF_REFERENCE | MB_OF_MPI},
    {.id = "coll.user",
     .text = "A user's operator that is not commutative is applied in the order of the ranks.",
     .cites = "matchbench/coll.h; an MPI library's own user operators are not tested",
     .required = MB_OF_REFERENCE | MB_OF_OTHER},
    {.id = "coll.late",
     .text = "A collective waits for a member that comes late, and still gives the right result.",
     .cites = "MPI 4.1 §6.1 and §6.14; fi_collective(3), DESCRIPTION",
     .required = PROMISED},
    {.id = "coll.concurrent",
     .text = "Several collectives may be in flight at once, and be waited for in any order.",
     .cites = "MPI 4.1 §6.12",
     .required = MB_OF_REFERENCE | MB_OF_MPI | MB_OF_OTHER},
    {.id = "coll.isolated",
     .text = "A collective and the point-to-point messages beside it never match each other.",
     .cites = "MPI 4.1 §6.1",
     .required = MB_OF_REFERENCE | MB_OF_MPI | MB_OF_OTHER},
    {.id = "coll.failure",
     .text = "When a member dies, a collective ends with an error on every member that depends on "
             "it, and the others can go on without it.",
     .cites = "matchbench/coll.h, MB_ERR_PEER; MPI 4.1 §2.8 promises nothing",
     .required = MB_OF_REFERENCE},
    {.id = "coll.driven",
     .text = "A collective that the caller's progress runs stands still while nobody calls the "
             "library, and then finishes.",
     .cites = "matchbench/coll.h, MB_ENGINE_HOST",
     .required = MB_OF_REFERENCE},
    {.id = "coll.independent",
     .text = "A collective of many steps finishes while no member calls the library.",
     .cites = "matchbench/coll.h, MB_ENGINE_THREAD; MPI 4.1 §2.9 does not promise it",
     .required = MB_OF_REFERENCE},
    {.id = "coll.offloaded",
     .text = "A collective finishes while no member calls the library, and next to no processor "
             "time is spent on it.",
     .cites = "fi_collective(3), which allows offload and does not promise it",
     .required = 0},
    {.id = "trigger.once",
     .text = "A deferred operation that was accepted starts exactly once, also if it is queued "
             "while its counter rises.",
     .cites = "fi_trigger(3), DEFERRED WORK QUEUES",
     .required = TRIGGERS},
    {.id = "trigger.chains",
     .text = "The counter on which one deferred operation finishes can release the next.",
     .cites = "fi_trigger(3), DEFERRED WORK QUEUES",
     .required = TRIGGERS},
    {.id = "trigger.early",
     .text = "A deferred operation neither starts nor reads its buffer before its counter reaches "
             "the threshold.",
     .cites = "fi_trigger(3), DEFERRED WORK QUEUES",
     .required = TRIGGERS},
    {.id = "trigger.order",
     .text = "Deferred operations start in the order of their thresholds, however far the counter "
             "jumps, and those with equal thresholds in the order of queueing.",
     .cites = "fi_trigger(3), FI_TRIGGER_THRESHOLD, of which deferred work is a form",
     .required = TRIGGERS},
    {.id = "trigger.passed",
     .text = "A deferred operation whose threshold has already been reached starts at once.",
     .cites = "fi_trigger(3), DEFERRED WORK QUEUES",
     .required = TRIGGERS})
