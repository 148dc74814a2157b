/* For reproducers that open two more endpoints, a and b, in one process. */
#ifndef LIBFABRIC_ENDS_H
#define LIBFABRIC_ENDS_H

#include "libfabric-scaffold.h"
#include <pthread.h>
#include <rdma/fi_atomic.h>

struct options {
    uint64_t caps; /* besides FI_MSG */
    uint64_t tx_flags;
    uint64_t selective; /* FI_TRANSMIT, FI_RECV or both */
    uint64_t counted;   /* what each end's counter is bound for */
    enum fi_wait_obj wait;
    bool auto_progress;
    bool connected; /* FI_EP_MSG, on the provider under a layer such as ofi_rxm */
};

struct end {
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_eq *eq;
    struct fid_cq *cq;
    struct fid_cntr *counter;
    struct fid_ep *ep;
    char *name;
    fi_addr_t peer;
    bool resting; /* its queue is not read */
};

/* An operation, and all its completions so far. */
struct request {
    struct fi_context2 context;
    unsigned completions;
    uint64_t flags; /* of them all */
    struct fi_cq_err_entry last;
    fi_addr_t source;
};

static struct end a, b, c;
static struct options options;
static struct fi_info *attributes;

#define MUST(call) start_up((int)(call), #call)

static inline void choose(struct options wanted)
{
    struct fi_info *hints = fi_allocinfo();
    char *name = strdup(info->fabric_attr->prov_name);
    options = wanted;
    if (options.connected)
        name[strcspn(name, ";")] = '\0';
    hints->caps = FI_MSG | options.caps;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = options.connected ? FI_EP_MSG : FI_EP_RDM;
    hints->tx_attr->op_flags = options.tx_flags;
    hints->domain_attr->threading = FI_THREAD_SAFE;
    hints->domain_attr->data_progress =
        options.auto_progress ? FI_PROGRESS_AUTO : FI_PROGRESS_MANUAL;
    hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    hints->fabric_attr->prov_name = name;
    MUST(fi_getinfo(FI_VERSION(1, 9), NULL, NULL, 0, hints, &attributes));
    while (attributes != NULL &&
           (strcmp(attributes->fabric_attr->prov_name, name) != 0 ||
            strcmp(attributes->domain_attr->name, info->domain_attr->name) != 0 ||
            attributes->addr_format != info->addr_format))
        attributes = attributes->next;
    start_up(attributes == NULL ? FI_ENODATA : 0, name);
}

static inline void open_domain(struct end *end)
{
    static int opened;
    end->name = shared->address[1 + opened++ % (MAX_RANKS - 1)];
    MUST(fi_fabric(attributes->fabric_attr, &end->fabric, NULL));
    MUST(fi_domain(end->fabric, attributes, &end->domain, NULL));
    MUST(fi_eq_open(end->fabric, &(struct fi_eq_attr){.wait_obj = FI_WAIT_UNSPEC}, &end->eq, NULL));
}

/* An endpoint that is bound, and not yet enabled. */
static inline void create(struct end *end, struct fi_info *how)
{
    struct fi_cq_attr cq_attr = {.format = FI_CQ_FORMAT_TAGGED, .wait_obj = options.wait};
    MUST(fi_endpoint(end->domain, how, &end->ep, NULL));
    if (!options.connected)
        MUST(
            fi_av_open(end->domain, &(struct fi_av_attr){FI_AV_TABLE, .count = 8}, &end->av, NULL));
    MUST(fi_ep_bind(end->ep, options.connected ? &end->eq->fid : &end->av->fid, 0));
    if (end->cq == NULL)
        MUST(fi_cq_open(end->domain, &cq_attr, &end->cq, NULL));
    for (uint64_t way = FI_RECV; way != 0; way = way == FI_RECV ? FI_TRANSMIT : 0)
        MUST(fi_ep_bind(end->ep, &end->cq->fid,
                        way | (options.selective & way ? FI_SELECTIVE_COMPLETION : 0)));
    if (options.counted == 0)
        return;
    MUST(fi_cntr_open(end->domain, &(struct fi_cntr_attr){.wait_obj = options.wait}, &end->counter,
                      NULL));
    MUST(fi_ep_bind(end->ep, &end->counter->fid, options.counted));
}

static inline void enable(struct end *end)
{
    MUST(fi_enable(end->ep));
    MUST(fi_getname(&end->ep->fid, end->name, &(size_t){sizeof *shared->address}));
}

static inline void open_end(struct end *end)
{
    open_domain(end);
    create(end, attributes);
    enable(end);
}

static inline fi_addr_t insert(struct end *end, const struct end *other)
{
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    start_up(fi_av_insert(end->av, other->name, 1, &address, 0, NULL) == 1 ? 0 : FI_EINVAL,
             "fi_av_insert");
    return address;
}

static inline void connect_ends(void)
{
    struct fid_pep *listener;
    struct fi_eq_cm_entry entry;
    uint32_t event;
    open_domain(&a);
    open_domain(&b);
    MUST(fi_passive_ep(b.fabric, attributes, &listener, NULL));
    MUST(fi_pep_bind(listener, &b.eq->fid, 0));
    MUST(fi_listen(listener));
    MUST(fi_getname(&listener->fid, b.name, &(size_t){sizeof *shared->address}));
    create(&a, attributes);
    MUST(fi_enable(a.ep));
    MUST(fi_connect(a.ep, b.name, NULL, 0));
    while (fi_eq_read(b.eq, &event, &entry, sizeof entry, 0) < 0)
        fi_eq_read(a.eq, &event, &entry, sizeof entry, 0);
    create(&b, entry.info);
    MUST(fi_enable(b.ep));
    MUST(fi_accept(b.ep, NULL, 0));
    for (int connected = 0; connected < 2;)
        connected += (fi_eq_read(a.eq, &event, &entry, sizeof entry, 0) > 0) +
                     (fi_eq_read(b.eq, &event, &entry, sizeof entry, 0) > 0);
}

static inline void drive_end(struct end *end)
{
    struct fi_cq_tagged_entry good;
    struct fi_cq_err_entry entry = {0};
    fi_addr_t source = FI_ADDR_NOTAVAIL;
    if (end->cq == NULL || end->resting)
        return;
    ssize_t got = fi_cq_readfrom(end->cq, &good, 1, &source);
    if (got == 1)
        entry = (struct fi_cq_err_entry){good.op_context, good.flags, good.len, good.buf};
    else if (got == -FI_EAVAIL)
        fi_cq_readerr(end->cq, &entry, 0);
    struct request *request = entry.op_context;
    if (request == NULL)
        return;
    request->completions++;
    request->flags |= entry.flags;
    request->last = entry;
    request->source = source;
}

static inline void drive(void)
{
    drive_end(&a);
    drive_end(&b);
    drive_end(&c);
    usleep(20);
}

/* The scaffold reports a wait that does not end. */
#define UNTIL(condition)                                                                           \
    for (doing("waiting until " #condition); !(condition);)                                        \
    drive()

#define START(call)                                                                                \
    do {                                                                                           \
        ssize_t started;                                                                           \
        for (doing(#call); (started = (call)) == -FI_EAGAIN;)                                      \
            drive();                                                                               \
        expect(started == 0, "%s: %s", #call, fi_strerror((int)-started));                         \
    } while (0)

/* Time for what was posted to end. */
static inline void rest(void)
{
    for (int i = 0; i < 1000; i++)
        drive();
}

static inline struct request *new_request(void)
{
    return allocate(sizeof(struct request), 0);
}

static inline struct request *post_receive(struct end *end, fi_addr_t from, size_t len,
                                           uint64_t flags)
{
    struct request *request = new_request();
    struct iovec iov = {allocate(len, UNTOUCHED), len};
    START(fi_recvmsg(end->ep, &(struct fi_msg){&iov, NULL, 1, from, request}, flags));
    return request;
}

static inline struct request *post_send(struct end *end, fi_addr_t to, size_t len)
{
    struct request *request = new_request();
    struct iovec iov = {allocate(len, 1), len};
    START(fi_sendmsg(end->ep, &(struct fi_msg){&iov, NULL, 1, to, request}, FI_COMPLETION));
    return request;
}

/* A message to the end's peer. Returns the receive. */
static inline struct request *pass(struct end *from, struct end *to, size_t len)
{
    struct request *in = post_receive(to, FI_ADDR_UNSPEC, len, FI_COMPLETION);
    struct request *out = post_send(from, from->peer, len);
    UNTIL(in->completions > 0 && out->completions > 0);
    return in;
}

/* Open a and b as each other's peers. */
static inline void open_strangers(struct options wanted)
{
    choose(wanted);
    if (options.connected) {
        connect_ends();
    } else {
        open_end(&a);
        open_end(&b);
        a.peer = insert(&a, &b);
        b.peer = insert(&b, &a);
    }
}

/* The same, and pass one message from a to b. */
static inline void open_ends(struct options wanted)
{
    open_strangers(wanted);
    pass(&a, &b, 1);
}

static inline void set_min_multi_recv(struct end *end, size_t least)
{
    MUST(fi_setopt(&end->ep->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, &least, sizeof least));
}

/* Register a word at b. */
static inline struct fi_rma_ioc expose(uint64_t *word, uint64_t access)
{
    struct fid_mr *mr;
    MUST(fi_mr_reg(b.domain, word, sizeof *word, access, 0, 1, 0, &mr, NULL));
    bool virtual = (attributes->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0;
    return (struct fi_rma_ioc){virtual ? (uintptr_t)word : 0, 1, fi_mr_key(mr)};
}

/* A fetching operation from a on such a word. Returns the result, once it has succeeded. */
static inline uint64_t fetch(struct fi_rma_ioc at, enum fi_op op, uint64_t operand)
{
    struct request *request = new_request();
    uint64_t *words = allocate(2 * sizeof *words, 0);
    words[0] = operand;
    START(fi_fetch_atomic(a.ep, op == FI_ATOMIC_READ ? NULL : words, 1, NULL, words + 1, NULL,
                          a.peer, at.addr, at.key, FI_UINT64, op, request));
    UNTIL(request->completions > 0);
    return request->last.err == 0 ? words[1] : 0;
}

static inline int run_alone(int argc, char **argv, void (*scenario)(void))
{
    return run(argc, argv, (struct needs){.ranks = 1}, scenario);
}

#endif
