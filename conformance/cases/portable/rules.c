/* The rules of point-to-point messages. */
#include "conformance/rule.h"

/* These answer to <matchbench.h>, which promises more than other specifications do. */
#define OURS (MB_OF_REFERENCE | MB_OF_OTHER)

#define RULE(id_, required_, cites_, text_)                                                        \
    {                                                                                              \
        .id = (id_), .text = (text_), .cites = (cites_), .required = (required_)                   \
    }

/* UCX's design document gives its tag matching the semantics of MPI's sends and receives, so what
 * ucp.h leaves out, such as order, is MPI's. */

/* clang-format off */
MB_RULES(
RULE("capability.works", MB_OF_ALL & ~MB_OF_LIBFABRIC, "MPI 4.1 §3.2 to §3.8; ucp.h, UCP_FEATURE_TAG",
     "A capability that the target advertises works in its simplest use."),

RULE("message.data", MB_OF_ALL, "MPI 4.1 §3.2.4; fi_tagged(3), fi_tsend",
     "A receive gets exactly the bytes of one message, whatever its size and alignment."),
RULE("message.envelope", MB_OF_ALL, "MPI 4.1 §3.2.5; fi_cq(3), COMPLETION FIELDS",
     "A receive reports the source, tag and length of the message that it got."),
RULE("message.bounds", MB_OF_ALL, "MPI 4.1 §3.2.4; fi_cq(3), len",
     "A message that is shorter than the buffer changes only the bytes that it fills."),
RULE("message.once", MB_OF_ALL, "MPI 4.1 §2.8; fi_endpoint(3), FI_EP_RDM",
     "Every message is received once: none is lost, and none is repeated."),
RULE("message.empty", MB_OF_ALL, "MPI 4.1 §3.2.2; fi_tagged(3), ARGUMENTS",
     "A message of no bytes needs no buffer, and matches and completes like any other."),
RULE("message.self", MB_OF_ALL, "MPI 4.1 §3.2.4; fi_getinfo(3), FI_LOCAL_COMM",
     "A rank's messages to itself follow the same rules as others."),
RULE("message.huge", MB_OF_ALL, "MPI 4.1 §2.5.8; fi_endpoint(3), max_msg_size",
     "Lengths past 31 and 32 bits work, up to the limit that the target declares."),
RULE("message.iovec", MB_OF_ALL, "MPI 4.1 §5.1.11; fi_tagged(3), fi_tsendv; ucp.h, ucp_dt_iov",
     "A message is the bytes of its iovec entries in a row, however either side cuts them."),
RULE("message.empty_entry", MB_OF_ALL & ~MB_OF_LIBFABRIC, "MPI 4.1 §5.1.2; ucp.h, ucp_dt_iov",
     "An iovec entry of no bytes counts for nothing, wherever it stands in the list."),

RULE("order.sends", MB_OF_ALL, "MPI 4.1 §3.5 and §3.7.4, Order; fi_endpoint(3), FI_ORDER_SAS",
     "When two messages from one rank fit a receive, it gets the one that was sent first."),
RULE("order.receives", MB_OF_ALL, "MPI 4.1 §3.5 and §3.7.4, Order; fi_tagged(3), fi_trecv",
     "When a message fits two receives, it goes to the one that was posted first."),

RULE("match.selects", MB_OF_ALL, "MPI 4.1 §3.2.4; fi_tagged(3), DESCRIPTION",
     "A receive gets only a message with the source and the whole tag that it names."),
RULE("match.wildcard", MB_OF_ALL, "MPI 4.1 §3.2.4; fi_tagged(3), DESCRIPTION",
     "A wildcard source or tag matches any value of that field, and leaves the other fields binding."),
RULE("match.context", MB_OF_ALL, "MPI 4.1 §3.2.3; fi_tagged(3), DESCRIPTION",
     "A message never matches a receive or probe in another context."),
RULE("match.private", MB_OF_ALL, "MPI 4.1 §3.2.4 and §7.1.2; fi_tagged(3), DESCRIPTION",
     "The target's own traffic, such as acknowledgements, never matches a receive or probe."),

RULE("progress.completes", MB_OF_ALL, "MPI 4.1 §2.9 and §3.7.4, Progress; fi_domain(3), Progress Models",
     "Once a send and a receive that fits it have both started, both complete."),
RULE("progress.flood", MB_OF_ALL, "MPI 4.1 §2.8, §3.5, Resource limitations, and §3.7; fi_domain(3), Resource Management",
     "A flood may meet back-pressure or a library's resource error, but loses nothing, and moves again once receives are posted."),
RULE("progress.passes", MB_OF_ALL & ~MB_OF_LIBFABRIC, "MPI 4.1 §3.5 and §3.7.4, Progress",
     "A message is delivered although an earlier one from its sender is still unexpected."),
RULE("progress.overtakes", OURS | MB_OF_MPI, "MPI 4.1 §3.5 and §3.7.4, Progress",
     "A receive completes although thousands of earlier sends have started and wait for theirs."),

RULE("complete.reuse", MB_OF_ALL, "MPI 4.1 §3.7.3; fi_cq(3), COMPLETION EVENT SEMANTICS",
     "Once a send has completed, its buffer may be changed without changing the message."),
RULE("complete.calls", MB_OF_ALL, "MPI 4.1 §3.7.3, §3.7.5 and §3.7.6; fi_cq(3), fi_cq_read",
     "Every way to wait for or look at an operation reports that operation's own result."),
RULE("complete.close", OURS | MB_OF_MPI, "MPI 4.1 §11.2.2",
     "A message whose send has completed arrives although its sender closes at once."),

RULE("close.clean", MB_OF_ALL, "MPI 4.1 §11.2.2; fi_endpoint(3), fi_close",
     "Once all its operations have completed, a rank closes the target and exits with no hang or crash."),

RULE("probe.envelope", MB_OF_ALL, "MPI 4.1 §3.8.1; fi_tagged(3), FI_PEEK",
     "A probe that hits reports the message's source, tag and whole length."),
RULE("probe.order", MB_OF_ALL, "MPI 4.1 §3.8.1; fi_tagged(3), DESCRIPTION, and FI_PEEK, which is a receive",
     "A probe finds the message that a receive with the same key would get."),
RULE("probe.keeps", MB_OF_ALL, "MPI 4.1 §3.8.1; fi_tagged(3), FI_PEEK",
     "A probe changes nothing: the message stays in its place, and no receive is left behind."),
RULE("probe.miss", MB_OF_ALL, "MPI 4.1 §3.8.1; fi_tagged(3), FI_PEEK",
     "A probe misses when no unexpected message matches it."),
RULE("probe.progress", MB_OF_ALL, "MPI 4.1 §2.9 and §3.8.1; fi_domain(3), Progress Models",
     "A loop of probes alone finds a message that has been sent."),

RULE("claim.removes", MB_OF_ALL, "MPI 4.1 §3.8.2; fi_tagged(3), FI_CLAIM",
     "A matched probe takes the earliest fitting message, and no other, out of matching."),
RULE("claim.receives", MB_OF_ALL, "MPI 4.1 §3.8.3; fi_tagged(3), FI_CLAIM",
     "Receiving a claimed message gives that message, whatever has happened since."),
RULE("discard.drops", OURS | MB_OF_LIBFABRIC, "fi_tagged(3), FI_DISCARD and FI_MATCH_COMPLETE",
     "A discard drops the claimed message and no other, and completes a synchronous send."),
RULE("discard.completes", OURS, "matchbench.h, mb_message_discard; fi_tagged(3) is silent on it",
     "Any send completes when its message is discarded, and gives back what it held."),

RULE("cancel.pending", MB_OF_ALL, "MPI 4.1 §3.8.4; fi_endpoint(3), fi_cancel; ucp.h, ucp_request_cancel",
     "Cancelling a receive that has not matched ends it, and no other, with its buffer untouched."),
RULE("cancel.atomic", MB_OF_ALL, "MPI 4.1 §3.8.4; fi_endpoint(3), fi_cancel and FI_EP_RDM; ucp.h, ucp_request_cancel",
     "A receive that is cancelled as its message arrives gets it whole, or leaves it for a later one."),
RULE("cancel.untouched", OURS | MB_OF_MPI, "MPI 4.1 §3.8.4",
     "A receive that ends as cancelled has an untouched buffer, even if its message was arriving."),
RULE("cancel.send", OURS, "matchbench.h, mb_cancel; MPI 4.1 §3.8.4 deprecates it",
     "A cancelled send is either received whole or not at all, as its result says."),

RULE("ssend.waits", MB_OF_ALL, "MPI 4.1 §3.4; fi_tagged(3), FI_MATCH_COMPLETE; ucp.h, ucp_tag_send_sync_nbx",
     "A synchronous send completes when a receive has matched it, and not before."),

RULE("truncate.ends", OURS | MB_OF_LIBFABRIC | MB_OF_UCX, "fi_cq(3), olen; ucp.h, ucp_tag_recv_nbx",
     "A receive whose message is longer than its buffer ends, with no hang or crash."),
RULE("truncate.error", OURS | MB_OF_UCX, "MPI 4.1 §3.2.4, advice to implementors; ucp.h, ucp_tag_recv_nbx",
     "A receive whose message is longer than its buffer ends with a truncation error."),
RULE("truncate.bounds", MB_OF_ALL & ~MB_OF_MPI, "MPI 4.1 §3.2.4, advice to implementors; fi_cq(3), olen",
     "A truncated receive writes nothing outside its buffer."),
RULE("truncate.length", OURS, "fi_cq(3), len and olen",
     "A truncated receive reports the bytes that it stored, and no wrong full length."),
RULE("truncate.envelope", OURS, "MPI 4.1 §3.2.4, advice to implementors",
     "A truncated receive reports the message's source and tag."),
RULE("truncate.data", OURS, "fi_cq(3), olen",
     "A truncated receive fills its buffer with the start of the message."),
RULE("truncate.sender", OURS, "fi_domain(3), Rx Buffer Overrun",
     "The send of a message that is truncated completes without an error."),
RULE("error.continues", OURS, "MPI 4.1 §2.8 leaves it open; fi_domain(3), Rx Buffer Overrun, leaves it to the provider",
     "After a truncation, the message is gone and other messages flow as before."),

RULE("memory.remap", MB_OF_ALL, "MPI 4.1 §3.2.2 and §3.2.4; fi_tagged(3), fi_tsend; fi_mr(3), MEMORY REGISTRATION CACHE",
     "A transfer uses the pages that are at its address now, after the C library has replaced them."),
RULE("memory.raw_remap", OURS, "matchbench.h, mb_send and mb_recv",
     "A transfer uses the pages that are at its address now, however they were replaced."),
RULE("memory.fork", OURS, "matchbench.h, mb_send and mb_recv",
     "A fork beside a buffer that has been used leaves later transfers intact."),
RULE("memory.growth", OURS, "matchbench.h, mb_test; MPI 4.1 §3.5, Resource limitations, only advises it",
     "Repeating the same traffic does not make a rank's memory grow."),
RULE("memory.bounded", MB_OF_REFERENCE, "docs/architecture.md, Protocols",
     "Unexpected messages past MB_UNEXPECTED_LIMIT hold the sender back, and none is lost."),
RULE("host.restricted", MB_OF_REFERENCE, "docs/architecture.md, Shared memory",
     "Messages arrive on a host that refuses copies between processes."),
RULE("host.leftovers", MB_OF_REFERENCE, "docs/architecture.md, Shared memory",
     "Shared memory has no name that would outlive a job that is killed."),

RULE("death.survives", OURS, "matchbench.h, MB_ERR_PEER; MPI 4.1 §2.8 promises nothing",
     "When a rank dies, the others live and still serve each other."),
RULE("death.ends", OURS, "matchbench.h, MB_ERR_PEER; MPI 4.1 §2.8 promises nothing",
     "Every operation with a rank that has died ends, and never with false success."),

RULE("threads.safe", MB_OF_ALL, "MPI 4.1 §11.6.1; fi_domain(3), FI_THREAD_SAFE; ucp.h, thread_mode",
     "Calls from several threads at once act as if they were made in some order."))
/* clang-format on */
