/* The rules of the cases that call UCP. */
#include "conformance/rule.h"

#define RULE(id_, cites_, text_)                                                                   \
    {                                                                                              \
        .id = (id_), .text = (text_), .cites = "ucp.h, " cites_, .required = MB_OF_UCX             \
    }

/* clang-format off */
MB_RULES(
RULE("ucx_request.flags", "ucp_op_attr_t, ucp_tag_send_nbx and ucp_tag_recv_nbx",
     "With any flags and datatype, a tagged operation moves its data, and reports its completion, "
     "tag and length as the flags ask."),
RULE("ucx_request.erroneous_truncation", "ucp_tag_recv_nbx_callback_t",
     "A receive of any datatype that is too short ends with UCS_ERR_MESSAGE_TRUNCATED, and writes "
     "nothing outside its buffer."),
RULE("ucx_request.cancel", "ucp_request_cancel",
     "A cancelled receive ends with UCS_ERR_CANCELED whatever its flags, and takes no message."),
RULE("ucx_request.free", "ucp_request_free",
     "An operation whose request is freed goes on to its end, and calls back no more."),

RULE("ucx_datatype.pairs", "ucp_dt_make_contig, ucp_dt_iov and ucp_generic_dt_ops",
     "A message of any size arrives whole, whatever the datatype on either side."),
RULE("ucx_datatype.unpack_error", "ucp_generic_dt_ops and ucp_tag_recv_nbx_callback_t",
     "A receive does not report success if its datatype's unpack routine has failed."),

RULE("ucx_am.flags", "ucp_op_attr_t, ucp_am_send_nbx and ucp_am_recv_data_nbx",
     "With any flags and datatype, an active message moves its data, and each side reports its "
     "completion as the flags ask."),
RULE("ucx_am.delivery", "ucp_am_send_nbx, ucp_send_am_flags and ucp_am_recv_attr_t",
     "A handler is called once for each message, with its header and data, by the protocol that "
     "was forced, and with an endpoint for the reply if one was asked for."),
RULE("ucx_am.alignment", "ucp_worker_params_t, am_alignment",
     "A handler gets its data at the worker's alignment."),
RULE("ucx_am.answers", "ucp_am_recv_callback_t and ucp_am_data_release",
     "A handler may drop, refuse, hold or receive a message, and the send ends with the status "
     "that it chose."),
RULE("ucx_am.ids", "ucp_worker_set_am_recv_handler",
     "A message goes to the handler that was last set for its id."),

RULE("ucx_stream.flags", "ucp_op_attr_t, ucp_stream_send_nbx and ucp_stream_recv_nbx",
     "With any flags and datatype, a stream operation moves its data, and reports its completion "
     "and length as the flags ask."),
RULE("ucx_stream.bytes", "ucp_stream_recv_nbx and ucp_stream_recv_data_nb",
     "A stream's bytes arrive in order and in whole elements, however either side cuts them, and "
     "UCP_STREAM_RECV_FLAG_WAITALL fills the buffer."),
RULE("ucx_stream.poll", "ucp_stream_worker_poll",
     "Each endpoint has its own stream, and a poll gives those that have data."),

RULE("ucx_atomic.operations", "ucp_atomic_op_nbx",
     "With any flags, an atomic operation changes its word alone, and fetches what was there."),
RULE("ucx_atomic.contention", "ucp_atomic_op_nbx",
     "Atomic operations from several ranks on one word take effect one at a time."),

RULE("ucx_rma.flags", "ucp_op_attr_t, ucp_put_nbx and ucp_get_nbx",
     "With any flags, a put or get moves exactly its bytes, and reports its completion as the "
     "flags ask."),
RULE("ucx_rma.flush", "ucp_ep_flush_nbx and ucp_worker_flush_nbx",
     "When a flush is complete, so is every earlier access, at its origin and at its target."),
RULE("ucx_rma.fence", "ucp_worker_fence",
     "An access before a fence takes effect before one after it on the same endpoint."),

RULE("ucx_mem.mappings", "ucp_mem_map, ucp_mem_query and ucp_rkey_ptr",
     "Memory that is registered or allocated in any way is where it was asked for, and its key "
     "reaches it."),

RULE("ucx_wakeup.events", "ucp_worker_arm, ucp_worker_get_efd and ucp_worker_wait",
     "A program that sleeps only after progress has found nothing is woken for each arrival and "
     "completion."),
RULE("ucx_wakeup.signal", "ucp_worker_signal",
     "A signal from any thread wakes the worker."),

RULE("ucx_ep.close", "ucp_ep_close_nbx",
     "Closing an endpoint delivers what was sent on it, and reports its completion as the flags "
     "ask."),
RULE("ucx_ep.forced_close", "UCP_EP_CLOSE_FLAG_FORCE",
     "Closing an endpoint by force needs no peer, and ends its outstanding requests with "
     "UCS_ERR_CANCELED."),
RULE("ucx_ep.peer_failure", "UCP_ERR_HANDLING_MODE_PEER and ucp_err_handler_cb_t",
     "With UCP_ERR_HANDLING_MODE_PEER, a peer's death ends every send request, calls the error "
     "handler, and fails later operations."),
RULE("ucx_ep.listener", "ucp_listener_create and ucp_listener_reject",
     "A client that is accepted can send, and one that is rejected gets UCS_ERR_REJECTED."),

{.id = "ucx_protocol.other", .cites = "ucx_info -f, UCX_PROTO_ENABLE",
 .text = "The version of UCX's protocols that the site has not chosen keeps the other ucx_ rules "
         "too."})
/* clang-format on */
