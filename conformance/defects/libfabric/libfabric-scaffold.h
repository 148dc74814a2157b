/* What the libfabric reproducers share. It needs only libfabric and libc.
 *
 * run() forks the ranks on this host, gives each an FI_EP_RDM endpoint with FI_TAGGED, FI_ORDER_SAS
 * and FI_RM_ENABLED on the provider that argv[1] names, and calls the scenario on each. The program
 * prints PASS and exits 0; or FAIL and 1 for a wrong result, a crash or a hang; or exits 2 if the
 * provider cannot run the scenario. */
#ifndef LIBFABRIC_SCAFFOLD_H
#define LIBFABRIC_SCAFFOLD_H

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { RECEIVER, SENDER, MAX_RANKS = 4 };
enum { PASSED, FAILED, CANNOT_RUN };
#ifndef TIMEOUT_SECONDS
#define TIMEOUT_SECONDS 5
#endif
enum { HANG_SECONDS = TIMEOUT_SECONDS, UNTOUCHED = 0xa5 };

/* What a scenario needs. */
struct needs {
    int ranks;     /* 0 means 2 */
    uint64_t caps; /* besides FI_TAGGED */
    bool threads;
};

/* An operation, and its completion once it is done. */
struct op {
    struct fi_context2 context;
    atomic_bool done;
    struct fi_cq_err_entry result; /* err is 0 for success */
};

/* In memory that all the processes share. */
static struct {
    atomic_uint arrivals;
    atomic_uint steps;
    char address[MAX_RANKS][256];
    char doing[MAX_RANKS][128];
    uint64_t word[MAX_RANKS]; /* for the scenario */
} * shared;

static int rank;
static int ranks;
static struct fi_info *info;
static struct fid_domain *domain;
static struct fid_ep *ep;
static struct fid_cq *cq;
static fi_addr_t peer[MAX_RANKS];

/* Fail unless it holds. The format says what went wrong. */
__attribute__((format(printf, 2, 3))) static inline void expect(bool holds, const char *format, ...)
{
    if (holds)
        return;
    char text[256];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    dprintf(STDOUT_FILENO, "FAIL: rank %d: %s\n", rank, text);
    _exit(FAILED);
}

/* Say what this rank does next, for the report of a hang or a crash. */
static inline void doing(const char *what)
{
    snprintf(shared->doing[rank], sizeof shared->doing[rank], "%s", what);
    shared->steps++;
}

static inline double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline void progress(void)
{
    struct fi_cq_tagged_entry good;
    struct fi_cq_err_entry result = {0};
    ssize_t got = fi_cq_read(cq, &good, 1);
    if (got == 1)
        result = (struct fi_cq_err_entry){.op_context = good.op_context,
                                          .flags = good.flags,
                                          .len = good.len,
                                          .data = good.data,
                                          .tag = good.tag};
    else if (got != -FI_EAVAIL || fi_cq_readerr(cq, &result, 0) != 1)
        sched_yield();
    struct op *op = result.op_context;
    if (op != NULL) {
        op->result = result;
        op->result.err = abs(result.err);
        op->done = true;
    }
}

/* Make a call again for as long as it answers FI_EAGAIN; it must then succeed. */
#define POST(call)                                                                                 \
    do {                                                                                           \
        ssize_t posted;                                                                            \
        doing(#call);                                                                              \
        while ((posted = (call)) == -FI_EAGAIN)                                                    \
            progress();                                                                            \
        expect(posted == 0, "%s: %s", #call, fi_strerror((int)-posted));                           \
    } while (0)

static inline void linger(double time)
{
    for (double until = seconds() + time; seconds() < until;)
        progress();
}

/* Wait for the other ranks, with or without making progress. */
static inline void meet(bool progressing)
{
    doing("waiting for the other ranks");
    unsigned all = (shared->arrivals++ / (unsigned)ranks + 1) * (unsigned)ranks;
    while (shared->arrivals < all) {
        if (progressing)
            progress();
        else
            usleep(100);
    }
}

static inline void barrier(void)
{
    meet(true);
}

/* A barrier, and time for what was sent before it to arrive. */
static inline void settle(void)
{
    barrier();
    linger(0.1);
    barrier();
}

/* Memory stays on this list until the rank exits, since a faulty provider may still write to it. */
static void **blocks;

static inline void *allocate(size_t len, int fill)
{
    void **block = malloc(2 * sizeof *block + len + 1);
    if (block == NULL)
        _exit(CANNOT_RUN);
    memset(block + 2, fill, len + 1);
    block[0] = blocks;
    blocks = block;
    return block + 2;
}

/* The offset of the first byte that is not fill, or len. */
static inline size_t span(const void *buf, size_t len, int fill)
{
    size_t at = 0;
    while (at < len && ((const unsigned char *)buf)[at] == fill)
        at++;
    return at;
}

static inline struct op *new_op(void)
{
    return allocate(sizeof(struct op), 0);
}

static inline const struct fi_cq_err_entry *finish(struct op *op, const char *what)
{
    doing(what);
    while (!op->done)
        progress();
    return &op->result;
}

static inline const struct fi_cq_err_entry *succeed(struct op *op, const char *what)
{
    int error = finish(op, what)->err;
    expect(error == 0, "%s: %s", what, fi_strerror(error));
    return &op->result;
}

/* Start to send len bytes of fill. flags may hold FI_REMOTE_CQ_DATA, which sends the rank. */
static inline struct op *send_flags(int to, uint64_t tag, size_t len, int fill, uint64_t flags)
{
    struct op *op = new_op();
    struct iovec iov = {allocate(len, fill), len};
    struct fi_msg_tagged message = {&iov, NULL, 1, peer[to], tag, 0, op, (uint64_t)rank};
    POST(fi_tsendmsg(ep, &message, flags | FI_COMPLETION));
    return op;
}

static inline struct op *send_to(int to, uint64_t tag, size_t len, int fill)
{
    return send_flags(to, tag, len, fill, 0);
}

static inline struct op *receive(fi_addr_t from, uint64_t tag, void *buf, size_t len)
{
    struct op *op = new_op();
    POST(fi_trecv(ep, buf, len, NULL, from, tag, 0, op));
    return op;
}

/* Receive from anyone, and check that the message is len bytes of fill. */
static inline void expect_message(uint64_t tag, size_t len, int fill)
{
    void *buf = allocate(len, UNTOUCHED);
    size_t got = succeed(receive(FI_ADDR_UNSPEC, tag, buf, len), "waiting for a message")->len;
    expect(got == len, "a message of %zu bytes came with length %zu", len, got);
    expect(span(buf, len, fill) == len, "byte %zu of %zu is wrong", span(buf, len, fill), len);
}

/* Peek until it hits. flags may hold FI_CLAIM. */
static inline struct op *peek_until_hit(fi_addr_t from, uint64_t tag, uint64_t flags)
{
    struct op *op = new_op();
    struct fi_msg_tagged message = {.addr = from, .tag = tag, .context = op};
    doing("peeking for a message that has been sent");
    do {
        progress();
        op->done = false;
        ssize_t posted = fi_trecvmsg(ep, &message, FI_PEEK | FI_COMPLETION | flags);
        expect(posted == 0 || posted == -FI_EAGAIN, "FI_PEEK: %s", fi_strerror((int)-posted));
        while (posted == 0 && !op->done)
            progress();
    } while (!op->done || op->result.err == FI_ENOMSG);
    expect(op->result.err == 0, "FI_PEEK ended with: %s", fi_strerror(op->result.err));
    return op;
}

/* Receive a claimed message, or with FI_DISCARD in flags, drop it. */
static inline struct op *take_claimed(struct op *claim, void *buf, size_t len, uint64_t flags)
{
    struct iovec iov = {buf, len};
    struct fi_msg_tagged message = {&iov,  NULL, buf != NULL, FI_ADDR_UNSPEC, claim->result.tag, 0,
                                    claim, 0};
    claim->done = false;
    POST(fi_trecvmsg(ep, &message, FI_CLAIM | FI_COMPLETION | flags));
    return claim;
}

static inline void start_up(int error, const char *call)
{
    if (error == 0)
        return;
    dprintf(STDOUT_FILENO, "cannot run: %s: %s\n", call, fi_strerror(abs(error)));
    _exit(CANNOT_RUN);
}

/* Open a window on every rank, and return the first 0 bytes of the owner's. The ranks are forks of
 * one process, so a static window has the same address in all. */
static inline struct fi_rma_iov open_windows_on(void *window, size_t len, uint64_t access,
                                                int owner)
{
    struct fid_mr *mr;
    start_up(fi_mr_reg(domain, window, len, access, 0, 1, 0, &mr, NULL), "fi_mr_reg");
    shared->word[rank] = fi_mr_key(mr);
    barrier();
    bool virtual = (info->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0;
    return (struct fi_rma_iov){virtual ? (uintptr_t)window : 0, 0, shared->word[owner]};
}

/* A small window on each of two ranks. Returns the other rank's. */
static inline struct fi_rma_iov open_windows(void)
{
    static char window[8];
    return open_windows_on(window, sizeof window, FI_REMOTE_READ | FI_REMOTE_WRITE, 1 - rank);
}

/* The provider with exactly this name, on IPv4 loopback if it has that. */
static inline struct fi_info *find_provider(const char *name, struct needs needs)
{
    struct fi_info *hints = fi_allocinfo();
    struct fi_info *list = NULL;
    struct fi_info *found = NULL;
    hints->caps = FI_TAGGED | needs.caps;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = needs.threads ? FI_THREAD_SAFE : FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    hints->fabric_attr->prov_name = strdup(name);
    start_up(fi_getinfo(FI_VERSION(1, 9), NULL, NULL, 0, hints, &list), "fi_getinfo");
    fi_freeinfo(hints);
    for (; list != NULL; list = list->next) {
        if (strcmp(list->fabric_attr->prov_name, name) != 0)
            continue;
        if (strcmp(list->domain_attr->name, "lo") == 0 && list->addr_format != FI_SOCKADDR_IN6)
            return list;
        found = found != NULL ? found : list;
    }
    start_up(found == NULL ? FI_ENODATA : 0, name);
    return found;
}

static inline void open_endpoint(void)
{
    struct fid_fabric *fabric;
    struct fid_av *av;
    struct fi_av_attr av_attr = {.type = FI_AV_TABLE, .count = MAX_RANKS};
    struct fi_cq_attr cq_attr = {.size = info->tx_attr->size + info->rx_attr->size,
                                 .format = FI_CQ_FORMAT_TAGGED};
    size_t len = sizeof shared->address[rank];
    start_up(fi_fabric(info->fabric_attr, &fabric, NULL), "fi_fabric");
    start_up(fi_domain(fabric, info, &domain, NULL), "fi_domain");
    start_up(fi_av_open(domain, &av_attr, &av, NULL), "fi_av_open");
    start_up(fi_cq_open(domain, &cq_attr, &cq, NULL), "fi_cq_open");
    start_up(fi_endpoint(domain, info, &ep, NULL), "fi_endpoint");
    start_up(fi_ep_bind(ep, &av->fid, 0), "fi_ep_bind");
    start_up(fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    start_up(fi_enable(ep), "fi_enable");
    start_up(fi_getname(&ep->fid, shared->address[rank], &len), "fi_getname");
    meet(false);
    for (int i = 0; i < ranks; i++)
        start_up(fi_av_insert(av, shared->address[i], 1, &peer[i], 0, NULL) == 1 ? 0 : FI_EINVAL,
                 "fi_av_insert");
    meet(false);
}

static inline _Noreturn void be_rank(const char *name, struct needs needs, void (*scenario)(void))
{
    doing("starting");
    info = find_provider(name, needs);
    open_endpoint();
    /* Libraries that load with libfabric catch these, and would hide a crash. */
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    signal(SIGABRT, SIG_DFL);
    scenario();
    barrier();
    _exit(PASSED);
}

/* Wait until the ranks have passed, or one has not. A rank that has ended gets 0 in pids. */
static inline int supervise(pid_t *pids)
{
    unsigned steps = 0;
    double since = seconds();
    for (int left = ranks; left > 0; usleep(1000)) {
        for (int i = 0; i < ranks; i++) {
            int status = 0;
            if (pids[i] == 0 || waitpid(pids[i], &status, WNOHANG) <= 0)
                continue;
            pids[i] = 0;
            left--;
            if (WIFSIGNALED(status))
                printf("FAIL: rank %d crashed (%s) in: %s\n", i, strsignal(WTERMSIG(status)),
                       shared->doing[i]);
            if (status != 0)
                return WIFEXITED(status) ? WEXITSTATUS(status) : FAILED;
        }
        if (steps != shared->steps) {
            steps = shared->steps;
            since = seconds();
        } else if (seconds() - since > HANG_SECONDS) {
            for (int i = 0; i < ranks; i++)
                printf("FAIL: after %d s, rank %d is still in: %s\n", HANG_SECONDS, i,
                       shared->doing[i]);
            return FAILED;
        }
    }
    puts("PASS");
    return PASSED;
}

static inline int run(int argc, char **argv, struct needs needs, void (*scenario)(void))
{
    pid_t pids[MAX_RANKS] = {0};
    ranks = needs.ranks > 0 ? needs.ranks : 2;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 2 || shared == MAP_FAILED) {
        fprintf(stderr, "usage: %s PROVIDER\n", argv[0]);
        return CANNOT_RUN;
    }
    int verdict = PASSED;
    for (rank = 0; rank < ranks && verdict == PASSED; rank++) {
        pids[rank] = fork();
        if (pids[rank] == 0)
            be_rank(argv[1], needs, scenario);
        verdict = pids[rank] < 0 ? CANNOT_RUN : PASSED;
    }
    if (verdict == PASSED)
        verdict = supervise(pids);
    for (int i = 0; i < MAX_RANKS; i++) {
        if (pids[i] > 0 && kill(pids[i], SIGKILL) == 0)
            waitpid(pids[i], NULL, 0);
        /* The shm provider names its segment after its address. */
        if (strncmp(shared->address[i], "fi_shm://", strlen("fi_shm://")) == 0)
            shm_unlink(shared->address[i] + strlen("fi_shm://"));
    }
    return verdict;
}

#endif
