/* Faults in registrations, queues, counters, address vectors, endpoints and limits. */
#include "conformance/cases/ofi/faults/overlay.h"
#include <matchbench/transport.h>
#include <netinet/in.h>
#include <sys/eventfd.h>

/* ---- Registrations ---- */

#define MR_OF(fid) SOUND(((struct fid_domain *)(fid))->mr)

static int reg_any_key(struct fid *fid, const void *buf, size_t len, uint64_t access,
                       uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr,
                       void *context)
{
    int error = MR_OF(fid)->reg(fid, buf, len, access, offset, key, flags, mr, context);
    return error == 0
               ? 0
               : MR_OF(fid)->reg(fid, buf, len, access, offset, key ^ 0x100, flags, mr, context);
}

static int reg_writable(struct fid *fid, const void *buf, size_t len, uint64_t access,
                        uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr,
                        void *context)
{
    return MR_OF(fid)->reg(fid, buf, len, access | FI_REMOTE_WRITE, offset, key, flags, mr,
                           context);
}

static int regv_short(struct fid *fid, const struct iovec *iov, size_t count, uint64_t access,
                      uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr,
                      void *context)
{
    (void)count;
    return MR_OF(fid)->reg(fid, iov->iov_base, iov->iov_len - 1, access, offset, key, flags, mr,
                           context);
}

MB_FI_FAULT(ofi_mr, key_granted_twice, keys, "shape=zero", "a key that is in use is not refused",
            .mr.reg = reg_any_key)
MB_FI_FAULT(ofi_mr, always_writable, protects, "call=fi_writemsg access=read_only",
            "every region can be written", .mr.reg = reg_writable)
MB_FI_FAULT(ofi_mr, short_vector, vectors, "shape=one", "fi_mr_regv leaves out the last byte",
            .mr.regv = regv_short)

/* ---- Queues ---- */

static ssize_t read_one_more(struct fid_cq *cq, void *buf, size_t count)
{
    return SOUND(cq->ops)->read(cq, buf, count + (count > 1));
}

static void lose_rma_flag(struct fi_cq_tagged_entry *entry)
{
    entry->flags &= ~FI_RMA;
}

static ssize_t sendmsg_completes(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
    return SOUND(ep->msg)->sendmsg(ep, msg, flags | FI_COMPLETION);
}

static int bind_crosswise(struct fid *fid, struct fid *other, uint64_t flags)
{
    return SOUND(fid->ops)->bind(
        fid, other, other->fclass == FI_CLASS_CQ ? flags ^ (FI_TRANSMIT | FI_RECV) : flags);
}

static ssize_t readerr_negated(struct fid_cq *cq, struct fi_cq_err_entry *entry, uint64_t flags)
{
    ssize_t got = SOUND(cq->ops)->readerr(cq, entry, flags);
    entry->err = -entry->err;
    return got;
}

static ssize_t read_loses_unread(struct fid_cq *cq, void *buf, size_t count)
{
    struct fi_cq_tagged_entry lost;
    ssize_t got = SOUND(cq->ops)->read(cq, count == 0 ? &lost : buf, mb_max(count, 1));
    return count == 0 ? -FI_EAGAIN : got;
}

static ssize_t sread_impatient(struct fid_cq *cq, void *buf, size_t count, const void *condition,
                               int timeout)
{
    return timeout > 0 ? fi_cq_read(cq, buf, count)
                       : SOUND(cq->ops)->sread(cq, buf, count, condition, timeout);
}

static ssize_t sread_cancelled(struct fid_cq *cq, void *buf, size_t count, const void *condition,
                               int timeout)
{
    ssize_t got = SOUND(cq->ops)->sread(cq, buf, count, condition, timeout);
    return got == -FI_EAGAIN ? -FI_ECANCELED : got;
}

static int control_gives_idle_fd(struct fid *fid, int command, void *argument)
{
    int error = SOUND(fid->ops)->control(fid, command, argument);
    if (error == 0 && command == FI_GETWAIT)
        *(int *)argument = eventfd(0, EFD_CLOEXEC);
    return error;
}

static ssize_t eq_read_never_peeks(struct fid_eq *eq, uint32_t *event, void *buf, size_t len,
                                   uint64_t flags)
{
    return SOUND(eq->ops)->read(eq, event, buf, len, flags & ~FI_PEEK);
}

MB_FI_FAULT(ofi_cq, extra_entry, formats, "format=msg",
            "a read of several entries returns one too many", .cq.read = read_one_more)
MB_FI_FAULT(ofi_cq, unmarked_rma, flags, "call=fi_write size=8", "an RMA completion lacks FI_RMA",
            .completion = lose_rma_flag)
MB_FI_FAULT(ofi_cq, unasked, selective, "call=fi_sendmsg size=8",
            "fi_sendmsg always writes a completion", .msg.sendmsg = sendmsg_completes)
MB_FI_FAULT(ofi_cq, crossed_queues, directions, "size=8",
            "the queues of the two directions are swapped", .fid.bind = bind_crosswise)
MB_FI_FAULT(ofi_cq, negative_error, errors, "call=fi_recv by=default",
            "an error entry has a negative number", .cq.readerr = readerr_negated)
MB_FI_FAULT(ofi_cq, lost_unread, overrun, "endpoint=rdm shape=receiver size=8",
            "a queue that is not read loses entries", .cq.read = read_loses_unread)
MB_FI_FAULT_ON("net", ofi_cq, no_wait, blocking_read, "wait=unspec by=timeout",
               "fi_cq_sread with a timeout does not wait", .cq.sread = sread_impatient)
MB_FI_FAULT_ON("net", ofi_cq, signal_cancels, signal, "wait=unspec",
               "a signalled read returns FI_ECANCELED", .cq.sread = sread_cancelled)
MB_FI_FAULT_ON("net", ofi_cq, idle_descriptor, wait_fd, "endpoint=rdm size=8",
               "a queue's descriptor never becomes ready", .fid.control = control_gives_idle_fd)
MB_FI_FAULT(ofi_cq, peek_takes, event_queue, "by=event", "FI_PEEK takes the event",
            .eq.read = eq_read_never_peeks)

/* ---- Counters ---- */

static int set_adds(struct fid_cntr *counter, uint64_t value)
{
    return fi_cntr_add(counter, value);
}

static uint64_t read_doubled(struct fid_cntr *counter)
{
    return 2 * SOUND(counter->ops)->read(counter);
}

static int wait_one_short(struct fid_cntr *counter, uint64_t threshold, int timeout)
{
    return SOUND(counter->ops)->wait(counter, threshold - 1, timeout);
}

static ssize_t writemsg_untriggered(struct fid_ep *ep, const struct fi_msg_rma *msg, uint64_t flags)
{
    return SOUND(ep->rma)->writemsg(ep, msg, flags & ~FI_TRIGGER);
}

MB_FI_FAULT(ofi_cntr, set_adds, values, "wait=none", "fi_cntr_set adds", .cntr.set = set_adds)
MB_FI_FAULT(ofi_cntr, counted_twice, counts, "endpoint=rdm call=fi_send size=8",
            "each operation counts twice", .cntr.read = read_doubled)
MB_FI_FAULT(ofi_cntr, access_counted_twice, remote, "call=fi_write size=8",
            "each access counts twice at its target", .cntr.read = read_doubled)
MB_FI_FAULT(ofi_cntr, low_threshold, wait, "wait=unspec by=timeout",
            "fi_cntr_wait returns one short of its threshold", .cntr.wait = wait_one_short)
MB_FI_FAULT(ofi_cntr, no_trigger, triggers, "call=fi_writemsg", "fi_writemsg ignores FI_TRIGGER",
            .rma.writemsg = writemsg_untriggered)

/* ---- Address vectors ---- */

static int insert_skips_an_index(struct fid_av *av, const void *names, size_t count,
                                 fi_addr_t *addresses, uint64_t flags, void *context)
{
    int inserted = SOUND(av->ops)->insert(av, names, count, addresses, flags, context);
    *addresses += *addresses == 2;
    return inserted;
}

static int insert_drops_last(struct fid_av *av, const void *names, size_t count,
                             fi_addr_t *addresses, uint64_t flags, void *context)
{
    int inserted =
        SOUND(av->ops)->insert(av, names, count - (count > 1), addresses, flags, context);
    return inserted + (count > 1);
}

static int lookup_whole(struct fid_av *av, fi_addr_t address, void *name, size_t *len)
{
    *len = sizeof(struct sockaddr_in);
    return SOUND(av->ops)->lookup(av, address, name, len);
}

static bool has_removed;

static int remove_remembered(struct fid_av *av, fi_addr_t *addresses, size_t count, uint64_t flags)
{
    has_removed = true;
    return SOUND(av->ops)->remove(av, addresses, count, flags);
}

static ssize_t sendmsg_until_removal(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
    return has_removed ? -FI_EINVAL : SOUND(ep->msg)->sendmsg(ep, msg, flags);
}

static ssize_t readfrom_first(struct fid_cq *cq, void *buf, size_t count, fi_addr_t *sources)
{
    ssize_t got = SOUND(cq->ops)->readfrom(cq, buf, count, sources);
    *sources = 0;
    return got;
}

static int av_open_nameless(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **av,
                            void *context)
{
    return SOUND(domain->ops)
        ->av_open(domain, &(struct fi_av_attr){attr->type, .count = attr->count}, av, context);
}

MB_FI_FAULT(ofi_av, skipped_index, table, "shape=growth", "the third address gets the fourth index",
            .av.insert = insert_skips_an_index)
MB_FI_FAULT(ofi_av, lookup_overruns, lookup, "call=fi_av_lookup",
            "fi_av_lookup ignores the length of its buffer", .av.lookup = lookup_whole)
MB_FI_FAULT(ofi_av, short_insert, inserts, "shape=array",
            "an insertion leaves out its last address", .av.insert = insert_drops_last)
MB_FI_FAULT(ofi_av, wide_removal, reuse, "endpoint=rdm shape=same by=sender",
            "a removal takes the other addresses too", .av.remove = remove_remembered,
            .msg.sendmsg = sendmsg_until_removal)
MB_FI_FAULT(ofi_av, first_source, source, "endpoint=rdm call=fi_send",
            "every message comes from address 0", .cq.readfrom = readfrom_first)
MB_FI_FAULT(ofi_av, unknown_as_first, unknown_sender, "flags=source size=8",
            "an unknown sender is reported as address 0", .cq.readfrom = readfrom_first)
MB_FI_FAULT(ofi_av, nameless, shared, NULL, "a vector's name is ignored",
            .domain.av_open = av_open_nameless)

/* ---- Endpoints ---- */

static void *last_receive;

static ssize_t recv_remembered(struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t from,
                               void *context)
{
    return SOUND(ep->msg)->recv(ep, buf, len, desc, from, last_receive = context);
}

static int close_cancels(struct fid *fid)
{
    if (fid->fclass == FI_CLASS_EP && last_receive != NULL)
        fi_cancel(fid, last_receive);
    last_receive = NULL;
    return SOUND(fid->ops)->close(fid);
}

static ssize_t send_to_first_context(struct fid_ep *ep, const void *buf, size_t len, void *desc,
                                     fi_addr_t to, void *context)
{
    return SOUND(ep->msg)->send(ep, buf, len, desc, to & UINT32_MAX, context);
}

static int setopt_forgets(struct fid *fid, int level, int name, const void *value, size_t len)
{
    (void)fid, (void)level, (void)name, (void)value, (void)len;
    return 0;
}

static int domain_manual(struct fid_fabric *fabric, struct fi_info *info,
                         struct fid_domain **domain, void *context)
{
    info->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    return SOUND(fabric->ops)->domain(fabric, info, domain, context);
}

static int accept_shortens(struct fid_ep *ep, const void *data, size_t len)
{
    return SOUND(ep->cm)->accept(ep, data, len / 2);
}

static int reject_without_data(struct fid_pep *pep, struct fid *request, const void *data,
                               size_t len)
{
    (void)len;
    return SOUND(pep->cm)->reject(pep, request, data, 0);
}

static int shutdown_nothing(struct fid_ep *ep, uint64_t flags)
{
    (void)ep, (void)flags;
    return 0;
}

static int endpoint_ignores_handle(struct fid_domain *domain, struct fi_info *info,
                                   struct fid_ep **ep, void *context)
{
    if (info->handle != NULL && info->handle->fclass == FI_CLASS_PEP)
        info->handle = NULL;
    return SOUND(domain->ops)->endpoint(domain, info, ep, context);
}

MB_FI_FAULT(ofi_ep, removal_spreads, reopen, "shape=idle by=sender",
            "removing a closed peer takes the other addresses too", .av.remove = remove_remembered,
            .msg.sendmsg = sendmsg_until_removal)
MB_FI_FAULT(ofi_ep, close_cancels, close_discards, "call=fi_recv",
            "closing an endpoint cancels its last receive", .msg.recv = recv_remembered,
            .fid.close = close_cancels)
MB_FI_FAULT(ofi_ep, short_neighbour, neighbours, "endpoint=rdm shape=both",
            "a long message to a neighbour loses its last byte",
            .msg.send = mb_fi_send_shortens_long)
MB_FI_FAULT(ofi_ep, short_shared, shared_contexts, "endpoint=rdm shape=transmit",
            "a long message through a shared context loses its last byte",
            .msg.send = mb_fi_send_shortens_long)
MB_FI_FAULT(ofi_ep, first_context, scalable, "shape=two", "every message goes to receive context 0",
            .msg.send = send_to_first_context)
MB_FI_FAULT(ofi_ep, option_forgotten, options, "call=fi_setopt", "fi_setopt does nothing",
            .ep.setopt = setopt_forgets)
MB_FI_FAULT(ofi_ep, manual_progress, auto_progress, "size=8", "a domain ignores FI_PROGRESS_AUTO",
            .fabric.domain = domain_manual)
MB_FI_FAULT(ofi_ep, short_answer, connect, "shape=most", "fi_accept sends half of its private data",
            .cm.accept = accept_shortens)
MB_FI_FAULT(ofi_ep, mute_rejection, reject, "shape=most", "fi_reject sends no private data",
            .cm.reject = reject_without_data)
MB_FI_FAULT(ofi_ep, no_shutdown, shutdown, "call=fi_shutdown by=client", "fi_shutdown does nothing",
            .cm.shutdown = shutdown_nothing)
MB_FI_FAULT(ofi_ep, new_name, reserved_name, NULL, "an endpoint does not take over a passive one",
            .domain.endpoint = endpoint_ignores_handle)

/* ---- Limits ---- */

static ssize_t inject_refuses_long(struct fid_ep *ep, const void *buf, size_t len, fi_addr_t to)
{
    return len > 128 ? -FI_EMSGSIZE : SOUND(ep->msg)->inject(ep, buf, len, to);
}

static ssize_t send_lost_when_full(struct fid_ep *ep, const void *buf, size_t len, void *desc,
                                   fi_addr_t to, void *context)
{
    static unsigned accepted;
    ssize_t result = accepted == 256 ? 0 : SOUND(ep->msg)->send(ep, buf, len, desc, to, context);
    accepted += result == 0;
    return result;
}

MB_FI_FAULT(ofi_limit, low_inject_size, inject_size, "endpoint=rdm call=fi_inject",
            "fi_inject refuses over 128 bytes", .msg.inject = inject_refuses_long)
MB_FI_FAULT(ofi_limit, low_iov_limit, iov_limit, "endpoint=rdm call=fi_sendv size=64",
            "fi_sendv takes one entry less than iov_limit", .msg.sendv = mb_fi_sendv_drops_last)
MB_FI_FAULT(ofi_limit, low_max_msg_size, max_msg_size, "endpoint=rdm call=fi_send",
            "the longest message loses its last byte", .msg.send = mb_fi_send_shortens_long)
MB_FI_FAULT(ofi_limit, lost_when_full, queue_size, "endpoint=rdm call=fi_send",
            "the send that finds 256 before it is lost", .msg.send = send_lost_when_full)

/* fi_getinfo is no object's call, so this fault replaces the module's extension. */
static struct mb_matcher_ops sound_matcher;
static const struct mb_ofi_direct_ops *sound_library;

static mb_status select_generously(void *self, const struct fi_info *hints, struct fi_info **info)
{
    mb_status status = sound_library->select(self, hints, info);
    if (status == MB_OK)
        (*info)->caps |= FI_TAGGED;
    return status;
}

static const void *extension(void *self, const char *name)
{
    static struct mb_ofi_direct_ops library;
    const void *found = sound_matcher.extension(self, name);
    if (found == NULL || strcmp(name, MB_OFI_DIRECT) != 0)
        return found;
    library = *(sound_library = found);
    library.select = select_generously;
    return &library;
}

static void replace_extension(struct mb_matcher_ops *ops)
{
    ops->extension = extension;
}

static mb_status plant_extra_capability(mb_ep *ep, const struct mb_fault *fault)
{
    (void)fault;
    mb_status status = mb_fi_overlay_plant(ep, &(struct mb_fi_overlay){0});
    return status == MB_OK ? mb_fault_alter(ep, &sound_matcher, replace_extension) : status;
}

static struct mb_fault faults[] = {
    {"ofi_limit/extra_capability", "fi_getinfo grants FI_TAGGED unasked", "ofi_limit/hints",
     .target = "ofi:sockets", .variants = "limit=caps", .plant = plant_extra_capability},
};
MB_FAULTS(faults)
