
/* ---- The calls into libfabric. A message's bits are context, source and tag, from high to low.
 * With SOURCE_IN_DATA the source is in the CQ data instead, and receives are directed. ---- */

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* The ranks are processes that share this, and nothing else. */
static struct {
    atomic_uint arrivals;
    char addresses[RANKS][256];
    double values[RANKS][ACTIONS];
} * shared;

static struct request {
    struct fi_context2 context;
    struct fi_cq_err_entry entry;
    bool done;
} requests[ACTIONS];

static struct fi_info *info;
static struct fid_ep *ep;
static struct fid_cq *cq;
static fi_addr_t peers[RANKS];
static void *descriptors[8];
static int context_shift;

#define TAG_MASK ((UINT64_C(1) << TAG_BITS) - 1)
#define SOURCE_MASK ((UINT64_C(1) << context_shift) - 1 - TAG_MASK)

static void quit(int status)
{
    if (ep != NULL && status == 0)
        fi_close(&ep->fid);
    if (status == 1)
        raise(SIGTERM); /* providers remove their files on this signal */
    _exit(status);
}

static void must(long result, const char *call)
{
    if (result >= 0)
        return;
    fprintf(stderr, "cannot start: %s: %s\n", call, fi_strerror((int)-result));
    quit(2);
}

static void lib_progress(void)
{
    struct fi_cq_tagged_entry done;
    struct fi_cq_err_entry entry = {0};
    ssize_t got = fi_cq_read(cq, &done, 1);
    if (got == 1)
        entry = (struct fi_cq_err_entry){
            .op_context = done.op_context, .len = done.len, .data = done.data, .tag = done.tag};
    else if (got != -FI_EAVAIL || fi_cq_readerr(cq, &entry, 0) != 1) {
        sched_yield();
        return;
    }
    struct request *request = entry.op_context;
    if (request == NULL)
        fail("a completion names no operation (error %d)", entry.err);
    request->entry = entry;
    request->entry.err = abs(entry.err);
    request->done = true;
}

static void barrier(void)
{
    unsigned goal = (atomic_fetch_add(&shared->arrivals, 1) / RANKS + 1) * RANKS;
    while (atomic_load(&shared->arrivals) < goal)
        lib_progress();
}

/* Wait for all ranks, and give each the greatest of their values for each action. */
static void lib_share(double *values)
{
    memcpy(shared->values[me], values, sizeof shared->values[me]);
    barrier();
    for (int rank = 0; rank < RANKS; rank++)
        for (int i = 0; i < ACTIONS; i++)
            if (shared->values[rank][i] > values[i])
                values[i] = shared->values[rank][i];
    barrier();
}

/* Returns in each rank. The first process only waits, and ends the ranks if one fails. */
static void fork_ranks(void)
{
    pid_t ranks[RANKS];
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(shared == MAP_FAILED ? -FI_ENOMEM : 0, "mmap");
    /* Some libraries that load with libfabric turn these into a plain exit. */
    signal(SIGSEGV, SIG_DFL), signal(SIGBUS, SIG_DFL), signal(SIGABRT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    for (me = 0; me < RANKS; me++) {
        ranks[me] = fork();
        must(ranks[me] < 0 ? -FI_ENOMEM : 0, "fork");
        if (ranks[me] == 0) {
            prctl(PR_SET_PDEATHSIG, SIGTERM);
            return;
        }
    }
    int result = 0;
    int status = 0;
    for (pid_t ended; (ended = wait(&status)) > 0;) {
        bool first = status != 0 && result == 0;
        if (first)
            result = WIFEXITED(status) ? WEXITSTATUS(status) : 1;
        if (first && WIFSIGNALED(status) && WTERMSIG(status) != SIGTERM)
            fprintf(stderr, "FAIL: a rank died of signal %d\n", WTERMSIG(status));
        for (int rank = 0; rank < RANKS; rank++) {
            if (ranks[rank] == ended)
                ranks[rank] = 0;
            if (first && ranks[rank] != 0)
                kill(ranks[rank], SIGTERM);
        }
    }
    exit(result);
}

static void find_provider(const char *provider, const char *domain)
{
    struct fi_info *hints = fi_allocinfo();
    hints->caps = FI_TAGGED | FI_LOCAL_COMM | (SOURCE_IN_DATA ? FI_DIRECTED_RECV : 0);
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV | FI_RX_CQ_DATA;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->data_progress = PROGRESS;
    hints->domain_attr->cq_data_size = SOURCE_IN_DATA ? 4 : 0;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    hints->fabric_attr->prov_name = strdup(provider);
    uint32_t version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION);
    must(fi_getinfo(version < fi_version() ? version : fi_version(), NULL, NULL, 0, hints, &info),
         "fi_getinfo");
    while (info != NULL && (strcmp(info->fabric_attr->prov_name, provider) != 0 ||
                            strcmp(info->domain_attr->name, domain) != 0))
        info = info->next;
    must(info == NULL ? -FI_ENODATA : 0, "no such provider and domain");
    uint64_t format = info->ep_attr->mem_tag_format;
    context_shift = (format != 0 ? 64 - __builtin_clzll(format) : 64) - CONTEXT_BITS;
}

static void register_memory(struct fid_domain *domain, void *memory, size_t size)
{
    struct fid_mr *mr;
    must(fi_mr_reg(domain, memory, size, FI_SEND | FI_RECV, 0, 1, 0, &mr, NULL), "fi_mr_reg");
    if (info->domain_attr->mr_mode & FI_MR_ENDPOINT) {
        must(fi_mr_bind(mr, &ep->fid, 0), "fi_mr_bind");
        must(fi_mr_enable(mr), "fi_mr_enable");
    }
    for (int i = 0; i < 8; i++)
        descriptors[i] = fi_mr_desc(mr);
}

static void lib_open(int argc, char **argv, void *memory, size_t size)
{
    fork_ranks();
    find_provider(argc > 2 ? argv[1] : PROVIDER, argc > 2 ? argv[2] : DOMAIN);
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fi_av_attr av_attr = {.type = info->domain_attr->av_type, .count = RANKS};
    struct fi_cq_attr cq_attr = {.size = info->tx_attr->size + info->rx_attr->size,
                                 .format = FI_CQ_FORMAT_TAGGED};
    if (av_attr.type == FI_AV_UNSPEC)
        av_attr.type = FI_AV_TABLE;
    must(fi_fabric(info->fabric_attr, &fabric, NULL), "fi_fabric");
    must(fi_domain(fabric, info, &domain, NULL), "fi_domain");
    must(fi_av_open(domain, &av_attr, &av, NULL), "fi_av_open");
    must(fi_cq_open(domain, &cq_attr, &cq, NULL), "fi_cq_open");
    must(fi_endpoint(domain, info, &ep, NULL), "fi_endpoint");
    must(fi_ep_bind(ep, &av->fid, 0), "fi_ep_bind");
    must(fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    must(fi_enable(ep), "fi_enable");
    if (info->domain_attr->mr_mode & FI_MR_LOCAL)
        register_memory(domain, memory, size);
    size_t len = sizeof shared->addresses[me];
    must(fi_getname(&ep->fid, shared->addresses[me], &len), "fi_getname");
    barrier();
    for (int rank = 0; rank < RANKS; rank++)
        must(fi_av_insert(av, shared->addresses[rank], 1, &peers[rank], 0, NULL) - 1,
             "fi_av_insert");
    barrier();
}

static void lib_close(void)
{
    quit(0);
}

/* A claim and the call that takes its message share a context. */
static struct request *request_of(int i)
{
    return &requests[program[i].verb == TAKE ? program[i].of : i];
}

static struct fi_msg_tagged describe(int i)
{
    const struct action *a = &program[i];
    bool sends = a->verb == SEND || a->verb == SSEND;
    struct fi_msg_tagged message = {.msg_iov = buffers[i].iov,
                                    .desc = descriptors,
                                    .iov_count = (size_t)buffers[i].count,
                                    .addr = FI_ADDR_UNSPEC,
                                    .tag = (uint64_t)a->context << context_shift,
                                    .context = request_of(i),
                                    .data = sends ? (uint64_t)me : 0};
    if (a->tag == ANY_TAG)
        message.ignore |= TAG_MASK;
    else
        message.tag |= a->tag;
    if (a->peer == ANY_SOURCE)
        message.ignore |= SOURCE_IN_DATA ? 0 : SOURCE_MASK;
    else if (!SOURCE_IN_DATA)
        message.tag |= (uint64_t)(sends ? me : a->peer) << TAG_BITS;
    if (sends || (SOURCE_IN_DATA && a->peer != ANY_SOURCE))
        message.addr = peers[a->peer];
    request_of(i)->done = false;
    return message;
}

static ssize_t post(int i, const struct fi_msg_tagged *m)
{
    const struct action *a = &program[i];
    void *buf = m->msg_iov->iov_base;
    uint64_t flags = FI_COMPLETION | (SOURCE_IN_DATA ? FI_REMOTE_CQ_DATA : 0);
    if (a->verb == TAKE)
        return fi_trecvmsg(ep, m, FI_CLAIM | FI_COMPLETION);
    if (a->verb == SSEND || (a->verb == SEND && a->pieces != 0))
        return fi_tsendmsg(ep, m, flags | (a->verb == SSEND ? FI_MATCH_COMPLETE : 0));
    if (a->verb != SEND && a->pieces != 0)
        return fi_trecvv(ep, m->msg_iov, m->desc, m->iov_count, m->addr, m->tag, m->ignore,
                         m->context);
    if (a->verb != SEND)
        return fi_trecv(ep, buf, a->len, *m->desc, m->addr, m->tag, m->ignore, m->context);
    if (a->len > info->tx_attr->inject_size || info->tx_attr->inject_size == 0)
        return SOURCE_IN_DATA
                   ? fi_tsenddata(ep, buf, a->len, *m->desc, m->data, m->addr, m->tag, m->context)
                   : fi_tsend(ep, buf, a->len, *m->desc, m->addr, m->tag, m->context);
    requests[i] = (struct request){.done = true};
    return SOURCE_IN_DATA ? fi_tinjectdata(ep, buf, a->len, m->data, m->addr, m->tag)
                          : fi_tinject(ep, buf, a->len, m->addr, m->tag);
}

static void lib_start(int i)
{
    struct fi_msg_tagged message = describe(i);
    ssize_t result;
    while ((result = post(i, &message)) == -FI_EAGAIN)
        lib_progress();
    if (result != 0)
        fail("action %d was refused: %s", i, fi_strerror((int)-result));
}

static void read_entry(int i, struct envelope *got)
{
    const struct fi_cq_err_entry *entry = &request_of(i)->entry;
    if (entry->err != 0)
        fail("action %d ended with: %s", i, fi_strerror(entry->err));
    uint64_t source = SOURCE_IN_DATA ? entry->data : (entry->tag & SOURCE_MASK) >> TAG_BITS;
    if (got != NULL)
        *got = (struct envelope){false, (int)source, entry->tag & TAG_MASK, entry->len};
}

/* got is NULL for a send. */
static bool lib_test(int i, bool cancelling, struct envelope *got)
{
    if (!request_of(i)->done)
        lib_progress();
    if (!request_of(i)->done)
        return false;
    if (cancelling && request_of(i)->entry.err == FI_ECANCELED)
        got->cancelled = true;
    else
        read_entry(i, got);
    return true;
}

static void peek(int i, uint64_t flags)
{
    struct fi_msg_tagged message = describe(i);
    message.msg_iov = NULL;
    message.desc = NULL;
    ssize_t result;
    do
        lib_progress();
    while ((result = fi_trecvmsg(ep, &message, flags | FI_COMPLETION)) == -FI_EAGAIN);
    if (result != 0)
        fail("action %d was refused: %s", current, fi_strerror((int)-result));
    while (!requests[i].done)
        lib_progress();
}

static bool lib_look(int i, struct envelope *got)
{
    peek(i, program[i].verb == CLAIM ? FI_PEEK | FI_CLAIM : FI_PEEK);
    if (requests[i].entry.err == FI_ENOMSG)
        return false;
    read_entry(i, got);
    return true;
}

static void lib_cancel(int i)
{
    fi_cancel(&ep->fid, &requests[i]);
}

static void lib_discard(int claim)
{
    peek(claim, FI_CLAIM | FI_DISCARD);
    read_entry(claim, NULL);
}
