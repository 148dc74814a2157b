/* The cases that call UCP, and the planted faults that show that each can fail. */
#include "conformance/cases/ucx/declare.h"

#define OF_UCX .only = MB_OF_UCX, .many_calls = true, .no_exchange_after = true

/* The case ucx_AREA/id, whose body is MB_UCP_BODY(area, id), with the protocols that the site's
 * programs get. ucx_protocol/AREA_id has the other version, which must not cost it its verdict. */
#define CASE(area, id, rule_id, options, ...)                                                      \
    void mb_ucp_##area##_##id(struct mb_ucp_pair *p);                                              \
    MB_CASE(ucx_##area, id, .rule = "ucx_" #area "." #rule_id, OF_UCX, __VA_ARGS__)                \
    {                                                                                              \
        mb_ucp_run(c, options, mb_ucp_##area##_##id);                                              \
    }                                                                                              \
    MB_CASE(ucx_protocol, area##_##id, .rule = "ucx_protocol.other", OF_UCX, .slow = true,         \
            __VA_ARGS__)                                                                           \
    {                                                                                              \
        mb_ucp_run(c, (options) | MB_UCP_OTHER_PROTOCOL, mb_ucp_##area##_##id);                    \
    }

CASE(request, send_flags, flags, 0, .ranks = 2)
CASE(request, receive_flags, flags, 0, .ranks = 2)
CASE(request, truncation, erroneous_truncation, 0, .ranks = 2)
CASE(request, cancel, cancel, 0, .ranks = 2)
CASE(request, freed_early, free, 0, .ranks = 2)
CASE(datatype, pairs, pairs, 0, .ranks = 2)
CASE(datatype, edges, pairs, 0, .ranks = 2)
CASE(datatype, to_self, pairs, 0, .ranks = 2)
CASE(datatype, failed_unpack, unpack_error, 0, .ranks = 2)
CASE(am, send_flags, flags, 0, .ranks = 2)
CASE(am, receive_flags, flags, 0, .ranks = 2)
CASE(am, delivery, delivery, 0, .ranks = 2)
CASE(am, long_headers, delivery, 0, .ranks = 2)
CASE(am, bursts, delivery, 0, .ranks = 2)
CASE(am, alignment, alignment, MB_UCP_ALIGNED, .ranks = 2)
CASE(am, handler_answers, answers, 0, .ranks = 2)
CASE(am, ids, ids, 0, .ranks = 2)
CASE(stream, send_flags, flags, 0, .ranks = 2)
CASE(stream, receive_flags, flags, 0, .ranks = 2)
CASE(stream, pieces, bytes, 0, .ranks = 2)
CASE(stream, poll, poll, 0, .ranks = 2)
CASE(atomic, operations, operations, 0, .ranks = 2)
CASE(atomic, contention, contention, 0, .ranks = 3)
CASE(rma, flags, flags, 0, .ranks = 2)
CASE(rma, flush, flush, 0, .ranks = 2)
CASE(rma, fence, fence, 0, .ranks = 2)
CASE(mem, mappings, mappings, 0, .ranks = 2)
CASE(wakeup, descriptor, events, MB_UCP_WAKEUP, .ranks = 2)
CASE(wakeup, own_epoll, events, MB_UCP_WAKEUP | MB_UCP_OWN_EPOLL, .ranks = 2)
CASE(wakeup, edge, events, MB_UCP_WAKEUP | MB_UCP_OWN_EPOLL | MB_UCP_EDGE, .ranks = 2)
CASE(wakeup, wait, events, MB_UCP_WAKEUP, .ranks = 2)
CASE(wakeup, signal, signal, MB_UCP_WAKEUP, .ranks = 2)
CASE(ep, close, close, 0, .ranks = 2)
CASE(ep, forced_close, forced_close, 0, .ranks = 2)
CASE(ep, peer_failure, peer_failure, MB_UCP_PEER_ERRORS, .fresh_ranks = true)
CASE(ep, listener, listener, 0, .ranks = 2)

/* The fault ucx_AREA/id, which is PLANTED(id) in faults.c, and fails these variants of a case. */
#define FAULT(area, id, case_id, pattern, sentence)                                                \
    {                                                                                              \
        .name = "ucx_" #area "/" #id, .what = (sentence),                                          \
        .suspects = "ucx_" #area "/" #case_id ",ucx_protocol/" #area "_" #case_id,                 \
        .variants = (pattern), .target = "ucx", .plant = mb_ucp_plant                              \
    }

static struct mb_fault faults[] = {
    FAULT(request, hint_loses_request, send_flags, "flags=request+no_imm+fast type=bytes",
          "ucp_tag_send_nbx ignores the caller's request if it is to complete fast"),
    FAULT(request, half_tag, receive_flags, "flags=none type=bytes",
          "ucp_tag_recv_request_test reports 32 bits of the tag"),
    FAULT(request, silent_truncation, truncation, "flags=none type=bytes arrival=expected",
          "a truncated receive's request reports success"),
    FAULT(request, silent_cancel, cancel, "flags=none",
          "a cancelled receive's request reports success"),
    FAULT(request, free_ignored, freed_early, "call=ucp_tag_send_sync_nbx",
          "ucp_request_free leaves a request in flight as it is, so it still calls back"),
    FAULT(datatype, sixty_four_entries, pairs, "call=ucp_tag_send_nbx type=iov_many into=bytes",
          "ucp_tag_send_nbx sends 64 entries of a longer list"),
    FAULT(datatype, one_size_short, edges, "call=ucp_tag_send_nbx type=bytes size=8180..8200",
          "ucp_tag_send_nbx of 8,190 bytes leaves out the last"),
    FAULT(datatype, lost_element, to_self, "call=ucp_tag_send_nbx type=words",
          "ucp_tag_send_nbx of 250 elements leaves out the last"),
    FAULT(datatype, silent_unpack_error, failed_unpack, "size=8",
          "a receive's request reports success though its unpack routine failed"),
    FAULT(am, hint_loses_byte, send_flags, "flags=multi type=bytes",
          "ucp_am_send_nbx with UCP_OP_ATTR_FLAG_MULTI_SEND leaves out the last byte"),
    FAULT(am, no_length, receive_flags, "flags=recv_info type=bytes",
          "ucp_am_recv_data_nbx does not fill in recv_info"),
    FAULT(am, rendezvous_ignored, delivery, "via=rendezvous type=bytes header=24 size=2000",
          "ucp_am_send_nbx ignores UCP_AM_SEND_FLAG_RNDV"),
    FAULT(am, short_header, long_headers, "via=eager type=bytes flags=none",
          "ucp_am_send_nbx leaves out the last byte of a header of over 64"),
    FAULT(am, repeats, bursts, "via=eager type=bytes flags=none size=0",
          "ucp_am_send_nbx sends an empty message twice if its header has 77 bytes"),
    FAULT(am, unaligned, alignment, "via=eager type=bytes handler=persistent",
          "ucp_worker_create ignores am_alignment"),
    FAULT(am, silent_refusal, handler_answers, "handler=refuse type=bytes",
          "a send that the handler refused reports success"),
    FAULT(am, short_id, ids, "size=8", "ucp_am_send_nbx keeps 8 bits of the id 256"),
    FAULT(stream, hint_shifts_data, send_flags, "flags=fast type=bytes",
          "ucp_stream_send_nbx with UCP_OP_ATTR_FLAG_FAST_CMPL starts a byte late"),
    FAULT(stream, length_in_elements, receive_flags, "flags=none type=words",
          "ucp_stream_recv_request_test reports an eighth of the length"),
    FAULT(stream, wait_all_ignored, pieces, "by=queued type=bytes",
          "ucp_stream_recv_nbx ignores UCP_STREAM_RECV_FLAG_WAITALL"),
    FAULT(stream, no_user_data, poll, "size=8", "ucp_stream_worker_poll leaves out the user data"),
    FAULT(atomic, narrow_or, operations, "flags=none memory=registered",
          "an atomic or of 32 bits is an exclusive or"),
    FAULT(atomic, lost_addition, contention, "op=add size=8", "every 97th atomic addition is lost"),
    FAULT(rma, typed_put_short, flags, "flags=memory_type type=bytes",
          "ucp_put_nbx with a memory type leaves out the last byte"),
    FAULT(rma, empty_flush, flush, "call=ucp_worker_flush_nbx flags=none memory=registered",
          "ucp_worker_flush_nbx returns at once"),
    FAULT(rma, late_put, fence, "op=short_put-*",
          "a put of 8 bytes before a fence lands again at the next flush"),
    FAULT(mem, short_mapping, mappings, "memory=allocated",
          "ucp_mem_query reports half of a mapping's length"),
    FAULT(wakeup, dead_descriptor, descriptor, "call=ucp_tag_send_nbx size=8 arrival=expected",
          "ucp_worker_get_efd gives a descriptor that is never signalled"),
    FAULT(wakeup, no_event_data, own_epoll, "call=ucp_tag_send_nbx size=8",
          "events in the caller's epoll set lack the worker's user data"),
    FAULT(wakeup, cannot_arm, edge, "call=ucp_tag_send_nbx size=8",
          "ucp_worker_arm fails on a worker with UCP_WAKEUP_EDGE"),
    FAULT(wakeup, wait_fails, wait, "call=ucp_tag_send_nbx size=8", "ucp_worker_wait fails"),
    FAULT(wakeup, lost_signal, signal, "by=caller via=descriptor",
          "ucp_worker_signal does nothing"),
    FAULT(ep, close_fails, close, "op=ucp_tag_send_nbx flags=none errors=none",
          "ucp_ep_close_nbx reports a timeout"),
    FAULT(ep, wrong_cancel_status, forced_close, "op=ucp_stream_recv_nbx",
          "a stream receive that is closed by force reports UCS_ERR_IO_ERROR"),
    FAULT(ep, handler_told_ok, peer_failure, "call=ucp_tag_send_nbx",
          "the error handler gets UCS_OK for a dead peer"),
    FAULT(ep, rejection_misnamed, listener, "call=ucp_listener_reject",
          "a rejected client's error handler gets UCS_ERR_UNREACHABLE"),
};
MB_FAULTS(faults)
