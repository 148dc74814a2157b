/* Faults in untagged messages, multi-receive buffers, RMA and atomics. */
#include "conformance/cases/ofi/faults/overlay.h"

/* ---- Messages ---- */

ssize_t mb_fi_sendv_drops_last(struct fid_ep *ep, const struct iovec *iov, void **desc,
                               size_t count, fi_addr_t to, void *context)
{
    return SOUND(ep->msg)->sendv(ep, iov, desc, count - (count > 1), to, context);
}

ssize_t mb_fi_send_shortens_long(struct fid_ep *ep, const void *buf, size_t len, void *desc,
                                 fi_addr_t to, void *context)
{
    return SOUND(ep->msg)->send(ep, buf, len - (len > 65536), desc, to, context);
}

static ssize_t recvv_reversed(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
                              fi_addr_t from, void *context)
{
    struct iovec reversed[MB_FI_PIECES];
    for (size_t i = 0; i < count; i++)
        reversed[i] = iov[count - 1 - i];
    return SOUND(ep->msg)->recvv(ep, reversed, desc, count, from, context);
}

static void narrow_cq_data(struct fi_cq_tagged_entry *entry)
{
    entry->data &= UINT32_MAX;
}

static ssize_t sendmsg_copies_late(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
    return SOUND(ep->msg)->sendmsg(ep, msg, flags & ~FI_INJECT);
}

static char held_bytes[4096];
static size_t held_len;

static ssize_t inject_holds(struct fid_ep *ep, const void *buf, size_t len, fi_addr_t to)
{
    (void)ep, (void)to;
    memcpy(held_bytes, buf, held_len = mb_min(len, sizeof held_bytes));
    return 0;
}

static ssize_t sendv_overtakes(struct fid_ep *ep, const struct iovec *iov, void **desc,
                               size_t count, fi_addr_t to, void *context)
{
    ssize_t result = SOUND(ep->msg)->sendv(ep, iov, desc, count, to, context);
    return result != 0 ? result : SOUND(ep->msg)->inject(ep, held_bytes, held_len, to);
}

static ssize_t recv_from_any(struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t from,
                             void *context)
{
    (void)from;
    return SOUND(ep->msg)->recv(ep, buf, len, desc, FI_ADDR_UNSPEC, context);
}

static ssize_t send_as_tagged(struct fid_ep *ep, const void *buf, size_t len, void *desc,
                              fi_addr_t to, void *context)
{
    return fi_tsend(ep, buf, len, desc, to, MB_FI_TAG, context);
}

static ssize_t readerr_as_success(struct fid_cq *cq, struct fi_cq_err_entry *entry, uint64_t flags)
{
    ssize_t got = SOUND(cq->ops)->readerr(cq, entry, flags);
    entry->err = 0;
    return got;
}

static void add_header_length(struct fi_cq_tagged_entry *entry)
{
    entry->len += 8;
}

MB_FI_FAULT(ofi_msg, short_gather, sends, "call=fi_sendv size=60",
            "fi_sendv leaves out its last entry", .msg.sendv = mb_fi_sendv_drops_last)
MB_FI_FAULT(ofi_msg, reversed_scatter, receives, "call=fi_recvv size=60",
            "fi_recvv fills its entries from the last", .msg.recvv = recvv_reversed)
MB_FI_FAULT(ofi_msg, narrow_data, cq_data, "arrival=expected size=8",
            "CQ data loses its upper 32 bits", .completion = narrow_cq_data)
MB_FI_FAULT(ofi_msg, late_copy, flags, "flags=inject size=60", "fi_sendmsg ignores FI_INJECT",
            .msg.sendmsg = sendmsg_copies_late)
MB_FI_FAULT(ofi_msg, overtaken_inject, order, "size=1024",
            "an inject goes after the fi_sendv that follows it", .msg.inject = inject_holds,
            .msg.sendv = sendv_overtakes)
MB_FI_FAULT(ofi_msg, any_source, directed, "size=60", "fi_recv ignores its source",
            .msg.recv = recv_from_any)
MB_FI_FAULT(ofi_msg, sent_as_tagged, apart_from_tagged, "size=60", "fi_send sends a tagged message",
            .msg.send = send_as_tagged)
MB_FI_FAULT(ofi_msg, cancel_succeeds, cancel, "endpoint=rdm",
            "a cancelled receive ends as a success", .cq.readerr = readerr_as_success)
MB_FI_FAULT(ofi_msg, counted_header, to_self, "size=60", "a message's length includes a header",
            .completion = add_header_length)
MB_FI_FAULT(ofi_msg, short_long, between_ranks, "size=200000",
            "a message over 64 KiB loses its last byte", .msg.send = mb_fi_send_shortens_long)

/* ---- Multi-receive buffers ---- */

static void shift_place(struct fi_cq_tagged_entry *entry)
{
    entry->buf = (char *)entry->buf + (entry->buf != NULL);
}

static void release_always(struct fi_cq_tagged_entry *entry)
{
    entry->flags |= (entry->flags & FI_RECV) != 0 ? FI_MULTI_RECV : 0;
}

static void release_never(struct fi_cq_tagged_entry *entry)
{
    entry->flags &= ~FI_MULTI_RECV;
}

static ssize_t readerr_keeps_buffer(struct fid_cq *cq, struct fi_cq_err_entry *entry,
                                    uint64_t flags)
{
    ssize_t got = SOUND(cq->ops)->readerr(cq, entry, flags);
    entry->flags &= ~FI_MULTI_RECV;
    return got;
}

static ssize_t recvmsg_takes_one(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
    return SOUND(ep->msg)->recvmsg(ep, msg, flags & ~FI_MULTI_RECV);
}

MB_FI_FAULT(ofi_multi_recv, wrong_place, packs, "arrival=expected size=61",
            "a message's place in a multi-receive buffer is reported one byte on",
            .completion = shift_place)
MB_FI_FAULT(ofi_multi_recv, early_release, release, "shape=full size=128",
            "a multi-receive buffer is released with its first message",
            .completion = release_always)
MB_FI_FAULT_ON("net", ofi_multi_recv, silent_release, selective, "size=128",
               "the release of a multi-receive buffer is not reported", .completion = release_never)
MB_FI_FAULT_ON("shm", ofi_multi_recv, kept_on_cancel, cancel, "shape=unused",
               "a cancelled multi-receive buffer is not reported as released",
               .cq.readerr = readerr_keeps_buffer)
MB_FI_FAULT(ofi_multi_recv, one_message, among_receives, "size=128",
            "a multi-receive buffer takes only one message", .msg.recvmsg = recvmsg_takes_one)

/* ---- RMA ---- */

static ssize_t read_one_on(struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t from,
                           uint64_t at, uint64_t key, void *context)
{
    return SOUND(ep->rma)->read(ep, buf, len, desc, from, at + 1, key, context);
}

static ssize_t read_shortens(struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t from,
                             uint64_t at, uint64_t key, void *context)
{
    return SOUND(ep->rma)->read(ep, buf, len - 1, desc, from, at, key, context);
}

static ssize_t readv_drops_last(struct fid_ep *ep, const struct iovec *iov, void **desc,
                                size_t count, fi_addr_t from, uint64_t at, uint64_t key,
                                void *context)
{
    return SOUND(ep->rma)->readv(ep, iov, desc, count - (count > 1), from, at, key, context);
}

static ssize_t readmsg_contiguous(struct fid_ep *ep, const struct fi_msg_rma *msg, uint64_t flags)
{
    struct fi_rma_iov whole = msg->rma_iov[0];
    struct fi_msg_rma joined = *msg;
    for (size_t i = 1; i < msg->rma_iov_count; i++)
        whole.len += msg->rma_iov[i].len;
    joined.rma_iov = &whole;
    joined.rma_iov_count = 1;
    return SOUND(ep->rma)->readmsg(ep, &joined, flags);
}

static void lose_write_flag(struct fi_cq_tagged_entry *entry)
{
    entry->flags &= ~FI_REMOTE_WRITE;
}

static struct fi_msg_rma held_write;
static struct iovec held_source;
static struct fi_rma_iov held_target;

static ssize_t writemsg_holds(struct fid_ep *ep, const struct fi_msg_rma *msg, uint64_t flags)
{
    (void)ep, (void)flags;
    held_write = *msg;
    held_source = msg->msg_iov[0];
    held_target = msg->rma_iov[0];
    held_write.msg_iov = &held_source;
    held_write.rma_iov = &held_target;
    return 0;
}

static ssize_t readmsg_overtakes(struct fid_ep *ep, const struct fi_msg_rma *msg, uint64_t flags)
{
    ssize_t result = SOUND(ep->rma)->readmsg(ep, msg, flags);
    return result != 0 ? result : SOUND(ep->rma)->writemsg(ep, &held_write, 0);
}

static ssize_t writemsg_completes_early(struct fid_ep *ep, const struct fi_msg_rma *msg,
                                        uint64_t flags)
{
    return SOUND(ep->rma)->writemsg(ep, msg, flags & ~FI_DELIVERY_COMPLETE);
}

MB_FI_FAULT(ofi_rma, shifted_read, transfers, "call=fi_read size=60", "fi_read starts one byte on",
            .rma.read = read_one_on)
MB_FI_FAULT(ofi_rma, joined_targets, iovecs, "call=fi_readmsg size=60",
            "fi_readmsg takes its remote entries for adjacent", .rma.readmsg = readmsg_contiguous)
MB_FI_FAULT(ofi_rma, unmarked_data, cq_data, "size=60",
            "the target's completion of a write lacks FI_REMOTE_WRITE",
            .completion = lose_write_flag)
MB_FI_FAULT_ON("net", ofi_rma, early_delivery, delivery, "call=fi_writemsg size=8",
               "fi_writemsg ignores FI_DELIVERY_COMPLETE", .rma.writemsg = writemsg_completes_early)
MB_FI_FAULT(ofi_rma, read_passes_write, order, "order=raw size=8",
            "a read goes before the write that it follows", .rma.writemsg = writemsg_holds,
            .rma.readmsg = readmsg_overtakes)
MB_FI_FAULT(ofi_rma, fence_passes_write, fence, "order=raw size=8",
            "a fenced read goes before the write that it follows", .rma.writemsg = writemsg_holds,
            .rma.readmsg = readmsg_overtakes)
MB_FI_FAULT(ofi_rma, short_read, first_contact, "call=fi_read", "fi_read leaves out its last byte",
            .rma.read = read_shortens)
MB_FI_FAULT(ofi_rma, short_scatter, between_ranks, "call=fi_readv size=60",
            "fi_readv leaves out its last entry", .rma.readv = readv_drops_last)
MB_FI_FAULT(ofi_mr, shifted_offsets, modes, "flavor=offsets",
            "offsets in a region are one too great for a read", .rma.read = read_one_on)

/* ---- Atomics ---- */

static ssize_t atomic_as_signed(struct fid_ep *ep, const void *buf, size_t count, void *desc,
                                fi_addr_t to, uint64_t at, uint64_t key, enum fi_datatype type,
                                enum fi_op op, void *context)
{
    return SOUND(ep->atomic)
        ->write(ep, buf, count, desc, to, at, key, type == FI_UINT16 ? FI_INT16 : type, op,
                context);
}

static ssize_t atomic_shortens_long(struct fid_ep *ep, const void *buf, size_t count, void *desc,
                                    fi_addr_t to, uint64_t at, uint64_t key, enum fi_datatype type,
                                    enum fi_op op, void *context)
{
    return SOUND(ep->atomic)
        ->write(ep, buf, mb_min(count, 64), desc, to, at, key, type, op, context);
}

static ssize_t atomicv_drops_last(struct fid_ep *ep, const struct fi_ioc *iov, void **desc,
                                  size_t count, fi_addr_t to, uint64_t at, uint64_t key,
                                  enum fi_datatype type, enum fi_op op, void *context)
{
    return SOUND(ep->atomic)
        ->writev(ep, iov, desc, count - (count > 1), to, at, key, type, op, context);
}

static ssize_t fetch_bitwise(struct fid_ep *ep, const void *buf, size_t count, void *desc,
                             void *result, void *result_desc, fi_addr_t to, uint64_t at,
                             uint64_t key, enum fi_datatype type, enum fi_op op, void *context)
{
    return SOUND(ep->atomic)
        ->readwrite(ep, buf, count, desc, result, result_desc, to, at, key, type,
                    op == FI_LXOR ? FI_BXOR : op, context);
}

static ssize_t fetch_loses_one(struct fid_ep *ep, const void *buf, size_t count, void *desc,
                               void *result, void *result_desc, fi_addr_t to, uint64_t at,
                               uint64_t key, enum fi_datatype type, enum fi_op op, void *context)
{
    static unsigned accepted;
    ssize_t error = SOUND(ep->atomic)
                        ->readwrite(ep, buf, count, desc, result, result_desc, to, at, key, type,
                                    accepted == 9 ? FI_ATOMIC_READ : op, context);
    accepted += error == 0;
    return error;
}

static ssize_t compare_strictly(struct fid_ep *ep, const void *buf, size_t count, void *desc,
                                const void *compare, void *compare_desc, void *result,
                                void *result_desc, fi_addr_t to, uint64_t at, uint64_t key,
                                enum fi_datatype type, enum fi_op op, void *context)
{
    return SOUND(ep->atomic)
        ->compwrite(ep, buf, count, desc, compare, compare_desc, result, result_desc, to, at, key,
                    type, op == FI_CSWAP_LE ? FI_CSWAP_LT : op, context);
}

MB_FI_FAULT(ofi_atomic, lost_sign, updates, "type=uint16", "FI_UINT16 is taken for signed",
            .atomic.write = atomic_as_signed)
MB_FI_FAULT(ofi_atomic, bitwise_xor, fetches, "operator=lxor type=int*",
            "a fetching FI_LXOR works on bits", .atomic.readwrite = fetch_bitwise)
MB_FI_FAULT(ofi_atomic, strict_compare, compares, "operator=cswap_le",
            "FI_CSWAP_LE does not swap equal values", .atomic.compwrite = compare_strictly)
MB_FI_FAULT(ofi_atomic, short_gather, forms, "call=fi_atomicv",
            "fi_atomicv leaves out its last entry", .atomic.writev = atomicv_drops_last)
MB_FI_FAULT(ofi_atomic, low_count, count, "call=fi_atomic", "fi_atomic stops after 64 elements",
            .atomic.write = atomic_shortens_long)
MB_FI_FAULT(ofi_atomic, lost_update, contention, "call=fi_fetch_atomic",
            "one fetching sum adds nothing", .atomic.readwrite = fetch_loses_one)
