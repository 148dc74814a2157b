/* What the cases that call libfabric directly are written with. A case opens endpoints of its own
 * on the target's provider and device. Most run on rank 0 alone, which drives both ends of a
 * transfer and so decides the order of events.
 *
 * A failed check or a skip leaves the scenario at once. What it had opened is then closed, and the
 * next variant starts afresh. */
#ifndef MB_CONFORMANCE_CASES_OFI_RIG_H
#define MB_CONFORMANCE_CASES_OFI_RIG_H

#include "conformance/rank/case.h"
#include "impl/transport/ofi/direct.h"
#include "impl/util/compiler.h"
#include "impl/util/list.h"
#include <inttypes.h>
#include <pthread.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <rdma/fi_trigger.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MB_FI_AXES = 5,
    MB_FI_ENDPOINTS = 40,
    MB_FI_NAME_BYTES = 256,
    MB_FI_PIECES = 64, /* in a list, whatever iov_limit is */
    MB_FI_COUNTERS = 6,
    MB_FI_TIMEOUT_MS = 20,
    MB_FI_TAG = 0x15, /* of every tagged message */
};

/* ---- Cases and their variants: variants.c ---- */

struct mb_fi;

struct mb_fi_plan {
    /* Each is "key: value value / value". The scenario runs for every combination, and --quick
     * leaves out the values after the slash. A size of ? is drawn from the seed. */
    const char *axes[MB_FI_AXES];
    bool keeps_pair; /* the next variant may have the same mb_fi_pair(), if it was left idle */
    bool on_both_ranks;
    bool (*leaves_out)(const struct mb_fi *t); /* a combination that makes no sense */
};

void mb_fi_run(struct mb_case *c, const struct mb_fi_plan *plan, void (*scenario)(struct mb_fi *t));

#define MB_FI_CASE_OF_PACE(is_slow, group, id, ...)                                                \
    static void scenario_##id(struct mb_fi *t);                                                    \
    MB_CASE(group, id, .rule = #group "." #id, .only = MB_OF_LIBFABRIC, .slow = (is_slow),         \
            .one_source_mode = true, .no_exchange_after = true)                                    \
    {                                                                                              \
        static const struct mb_fi_plan plan = {__VA_ARGS__};                                       \
        mb_fi_run(c, &plan, scenario_##id);                                                        \
    }                                                                                              \
    static void scenario_##id(struct mb_fi *t)

/* Define a case, whose scenario sees t. Its rule is GROUP.ID, and the rest fills an mb_fi_plan.
 * --quick leaves out the second kind. */
#define MB_FI_CASE(...) MB_FI_CASE_OF_PACE(false, __VA_ARGS__)
#define MB_FI_SLOW_CASE(...) MB_FI_CASE_OF_PACE(true, __VA_ARGS__)

/* A rule that libfabric's manual promises. */
#define MB_FI_RULE(rule, source, sentence)                                                         \
    {                                                                                              \
        .id = (rule), .text = (sentence), .cites = (source), .required = MB_OF_LIBFABRIC           \
    }

/* The variant's value for a key, or "" if the case has no such axis. */
const char *mb_fi_value(const struct mb_fi *t, const char *key);
size_t mb_fi_size(const struct mb_fi *t);

/* Whether the variant fits a pattern such as "arrival=unexpected" or "call=fi_inject*". */
bool mb_fi_is(const struct mb_fi *t, const char *pattern);

_Noreturn void mb_fi_skip(struct mb_fi *t, const char *format, ...) MB_CASE_PRINTF(2, 3);

/* Leave the scenario unless holds, which is the result of one of case.h's checks. */
void mb_fi_require(struct mb_fi *t, bool holds);

#define MB_FI_EXPECT(t, ...) mb_fi_require(t, mb_case_expect((t)->c, __VA_ARGS__))
void mb_fi_expect_equal(struct mb_fi *t, const char *check, const char *what, uint64_t seen,
                        uint64_t expected);

/* Check what a call returns: 0, a count, or a negative error. */
void mb_fi_expect_result(struct mb_fi *t, const char *call, ssize_t seen, ssize_t expected);
#define MB_FI_RETURNS(t, expected, call) mb_fi_expect_result(t, #call, call, expected)
#define MB_FI_MUST(t, call) mb_fi_expect_result(t, #call, call, 0)

/* The same for a call that no page obliges a provider to take: a refusal is a skip, and any other
 * negative result a failure. */
void mb_fi_expect_or_skip(struct mb_fi *t, const char *call, ssize_t seen);
#define MB_FI_MAY(t, call) mb_fi_expect_or_skip(t, #call, call)

/* The words for an error of either sign. */
const char *mb_fi_error(const struct mb_fi *t, ssize_t error);

/* ---- Endpoints: open.c and connect.c ---- */

/* What a scenario asks of the provider. The kind of endpoint is the variant's, or else FI_EP_RDM.
 * Every field is a word, so that two can be compared. */
struct mb_fi_needs {
    uint64_t caps;
    uint64_t order;
    uint64_t tx_flags, rx_flags; /* op_flags */
    uint64_t mr_modes_refused;
    uint64_t tx_contexts, rx_contexts;
    uint64_t connected; /* FI_EP_MSG, whatever the variant says */
    uint64_t thread_safe, auto_progress;

    uint64_t format;    /* of CQs; 0 means FI_CQ_FORMAT_TAGGED */
    uint64_t wait;      /* of CQs and counters */
    uint64_t cq_size;   /* 0 means room for both queues of an endpoint */
    uint64_t selective; /* FI_TRANSMIT, FI_RECV or both */
    uint64_t counted;   /* of FI_SEND to FI_REMOTE_WRITE: each gets a counter */
    uint64_t av_type, av_count;
    uint64_t min_multi_recv;
};

struct mb_fi_event {
    struct fi_cq_err_entry entry; /* err is 0 for a success */
    fi_addr_t source;
    const struct fid_cq *cq;
    struct mb_list link;
};

struct mb_fi_ep {
    struct mb_fi *t;
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_cq *cq;
    struct fid_cq *rx_cq; /* the same, unless the scenario sets another */
    struct fid_eq *eq;
    struct fid_ep *ep;
    struct fid_ep *rx; /* where receives are posted: ep, unless the scenario sets another */
    struct fid_cntr *counters[MB_FI_COUNTERS];
    char name[MB_FI_NAME_BYTES];
    size_t name_len;
    fi_addr_t addresses[MB_FI_ENDPOINTS]; /* of each other endpoint, in its AV */
    /* How waits drive it: by reading its CQs, by reading no entries from them, or not at all. */
    enum { MB_FI_READ, MB_FI_UNREAD, MB_FI_STILL } driven;
    struct mb_list events; /* those of its multi-receive buffers, and those with no context */
};

enum mb_fi_life { MB_FI_LASTING, MB_FI_OF_VARIANT };

/* A case in progress. */
struct mb_fi {
    struct mb_case *c;
    const struct mb_ofi_direct_ops *library;
    void *adapter;
    struct fi_info *info;   /* the provider's answer to needs */
    struct mb_fi_ep *a, *b; /* the pair */

    /* The rest is the rig's own. */
    const struct mb_fi_plan *plan;
    char variant[256];
    char values[MB_FI_AXES][32];
    jmp_buf leave;
    struct mb_fi_needs needs;
    enum fi_ep_type type;
    char refusal[256]; /* why there is no info for needs */
    struct mb_fi_ep endpoints[MB_FI_ENDPOINTS];
    size_t endpoint_count;
    struct mb_list objects;
    struct mb_list pending, finished; /* operations */
    uint64_t events, payloads, keys;
    bool has_traffic; /* these endpoints have completed something */
    bool has_thread;
};

/* Ask for t->info. The variant is a skip if the provider does not offer that. */
struct fi_info *mb_fi_select(struct mb_fi *t, struct mb_fi_needs needs);

/* Select, and open t->a and t->b, which are connected or have each other's address. */
void mb_fi_pair(struct mb_fi *t, struct mb_fi_needs needs);

/* On both ranks: select, and open t->a and t->b. Each a has the address of every b, and the
 * reverse. Returns the b of a rank, which for the other rank is only good as a destination. */
void mb_fi_pair_ranks(struct mb_fi *t, struct mb_fi_needs needs, struct mb_fi_ep *b_of_rank[2]);

/* An enabled endpoint with a fabric, a domain, and all else of its own. */
struct mb_fi_ep *mb_fi_open(struct mb_fi *t);

/* The same in steps, between which a scenario may set or bind what it likes. Each step opens only
 * what is still NULL. beside is NULL, or the endpoint whose domain is to be shared. */
struct mb_fi_ep *mb_fi_begin(struct mb_fi *t, const struct mb_fi_ep *beside);
void mb_fi_create(struct mb_fi_ep *e);
struct mb_fi_ep *mb_fi_enable(struct mb_fi_ep *e);

struct fid_cq *mb_fi_open_cq(struct mb_fi_ep *e);
struct fid_eq *mb_fi_open_eq(struct mb_fi_ep *e);
struct fid_cntr *mb_fi_open_counter(struct mb_fi_ep *e);

/* The counter that is bound for one of the flags in needs.counted. */
struct fid_cntr *mb_fi_counter(const struct mb_fi_ep *e, uint64_t flag);

/* Have an object closed, or an fi_info freed, when the endpoints are. */
void mb_fi_keep(struct mb_fi *t, struct fid *fid, enum mb_fi_life life);
struct fi_info *mb_fi_keep_info(struct mb_fi *t, struct fi_info *info);

/* Close a kept object now, and return the result. */
int mb_fi_close(struct mb_fi *t, struct fid *fid);

/* Close an endpoint, and forget its operations. Its CQ is no longer read. */
void mb_fi_close_endpoint(struct mb_fi_ep *e);

/* Whether fi_close and the answer to a long read wait inside the provider for a peer, which a peer
 * in the same thread cannot serve. Such endpoints are left open and idle, and such reads are skips.
 */
bool mb_fi_blocks_on_peers(const struct mb_fi *t);
extern size_t mb_fi_left_open; /* by this process */

/* Close what the variant opened, or everything. Returns the first error. */
int mb_fi_close_all(struct mb_fi *t, enum mb_fi_life life);

/* If set, it sees each new object, and each endpoint again once enabled. Planted faults set it. */
extern void (*mb_fi_plant)(struct fid *fid);

fi_addr_t mb_fi_insert(struct mb_fi_ep *e, const struct mb_fi_ep *peer);
void mb_fi_remove(struct mb_fi_ep *e, const struct mb_fi_ep *peer);
void mb_fi_introduce(struct mb_fi_ep *one, struct mb_fi_ep *other);

static inline fi_addr_t *mb_fi_address(struct mb_fi_ep *e, const struct mb_fi_ep *peer)
{
    return &e->addresses[peer - e->t->endpoints];
}

/* A connection event, or an error in its place. */
struct mb_fi_cm_event {
    int error;
    uint32_t kind;
    struct fid *fid;
    struct fi_info *info;
    size_t len;
    unsigned char data[4096];
};

/* A listening endpoint in the fabric of home, whose name becomes its address. */
struct fid_pep *mb_fi_listen(struct mb_fi_ep *home);

/* Wait for the next event on an endpoint's EQ, which must be of that kind; 0 means an error. */
struct mb_fi_cm_event *mb_fi_expect_cm(struct mb_fi_ep *e, uint32_t kind);

/* Connect two endpoints that are begun, in two steps. The first gives the server its info. */
void mb_fi_request(struct mb_fi_ep *client, struct mb_fi_ep *listener, struct mb_fi_ep *server);
void mb_fi_accept(struct mb_fi_ep *client, struct mb_fi_ep *server);

/* ---- Memory and operations: post.c ---- */

/* Registered memory. Its pieces lie in one region, with poison between them. */
struct mb_fi_region {
    struct fid_mr *mr;
    struct mb_buffer_list list;
    char *start;
    uint64_t address, key; /* address is that of start */
};

/* Poisoned memory in at most so many pieces, each a multiple of unit and none empty. */
struct mb_buffer_list mb_fi_list(struct mb_fi *t, size_t len, size_t pieces, size_t unit);
size_t mb_fi_list_len(struct mb_buffer_list list);

/* Bind and enable a new registration as mr_mode demands, and keep it for the variant. */
void mb_fi_adopt(struct mb_fi_ep *e, struct fid_mr *mr);
struct mb_fi_region *mb_fi_register(struct mb_fi_ep *e, struct mb_buffer_list list,
                                    uint64_t access);

/* len bytes in one piece, which peers may read and write. */
struct mb_fi_region *mb_fi_window(struct mb_fi_ep *e, size_t len);

enum mb_fi_verb {
    MB_FI_SENDS,
    MB_FI_RECEIVES,
    MB_FI_WRITES,
    MB_FI_READS,
    MB_FI_UPDATES,
    MB_FI_FETCHES,
    MB_FI_COMPARES,
};
enum mb_fi_form {
    MB_FI_PLAIN,
    MB_FI_VECTOR,
    MB_FI_MSG,
    MB_FI_INJECT,
    MB_FI_DATA,
    MB_FI_INJECT_DATA
};

struct mb_fi_call {
    const char *name;
    enum mb_fi_verb verb;
    enum mb_fi_form form;
    uint64_t cap; /* FI_MSG, FI_TAGGED, FI_RMA or FI_ATOMIC */
};

const struct mb_fi_call *mb_fi_call(const char *name);

struct mb_fi_args {
    const char *call;
    const struct mb_fi_ep *peer; /* for a receive, NULL means any */
    size_t len;
    size_t pieces; /* 0 means 1, or for a vector call as many as 3 */
    uint64_t flags;
    uint64_t data;
    bool silent; /* no completion is due. An inject call implies it */

    const struct mb_fi_region *region; /* all its pieces, or if it has one, len bytes from offset */
    size_t offset;

    enum fi_datatype type; /* with no unit, a sum of FI_UINT8 */
    enum fi_op op;
    size_t unit;
    const void *operand, *compare; /* with no operand, a payload is sent */

    struct fid_cntr *trigger; /* with FI_TRIGGER */
    size_t threshold;
};

struct mb_fi_op {
    union {
        struct fi_context2 plain;
        struct fi_triggered_context2 triggered;
    } context;
    struct mb_fi_ep *e;
    const struct mb_fi_call *call;
    struct mb_fi_args args;
    struct mb_payload payload;
    struct mb_buffer_list source, compare, result;
    bool done; /* for a multi-receive buffer: released */
    struct mb_fi_event event;
    struct mb_list link;
};

/* Start an operation, trying again after FI_EAGAIN. It is a skip if it is longer than the provider
 * allows for that call. Its source is overwritten as soon as the provider must have finished with
 * it. */
struct mb_fi_op *mb_fi_post(struct mb_fi_ep *e, struct mb_fi_args args);
#define MB_FI_POST(e, ...) mb_fi_post(e, (struct mb_fi_args){__VA_ARGS__})

/* The same in steps. mb_fi_try() calls once, and returns the result. */
struct mb_fi_op *mb_fi_prepare(struct mb_fi_ep *e, struct mb_fi_args args);
ssize_t mb_fi_try(struct mb_fi_op *op);
struct mb_fi_op *mb_fi_start(struct mb_fi_op *op);
void mb_fi_reclaim_source(struct mb_fi_op *op);

/* The receive for a send of this call: fi_recv or fi_trecv. */
const char *mb_fi_receive_for(const char *call);

/* All the bits of remote CQ data. The variant is a skip if there are none. */
uint64_t mb_fi_data_mask(struct mb_fi *t);

/* Any call from t->a to t->b, with the receive or the window that it needs there. */
struct mb_fi_transfer {
    struct mb_fi_op *op, *receive;
    struct mb_fi_region *window;
};
struct mb_fi_transfer mb_fi_transfer(struct mb_fi *t, struct mb_fi_args args);

/* Wait for a transfer's completions, unless they are silent, and check its data. */
void mb_fi_expect_transfer(struct mb_fi_transfer transfer);

/* Start two prepared operations, the receive first unless the variant has arrival=unexpected, and
 * check the message. */
void mb_fi_deliver(struct mb_fi_op *receive, struct mb_fi_op *send);

/* For arrival=unexpected: start as many prepared sends as the provider takes with no receive
 * posted, and let them arrive. Returns how many, which for any other variant is 0. */
size_t mb_fi_send_early(struct mb_fi_op *const *sends, size_t count);

/* Show that a message gets from one endpoint to another. Returns the receive. */
struct mb_fi_op *mb_fi_pass(struct mb_fi_ep *from, struct mb_fi_ep *to, size_t len);

/* ---- Waiting and checking: wait.c ---- */

struct mb_fi_wait {
    const char *check; /* begins with never_ */
    const char *what;
    uint64_t polls, slept, events;
};

/* Drive every endpoint once, and sleep if nothing has happened for a while. False if the wait has
 * lasted too long. Only its own sleep counts, so a loaded or stopped host cannot end it. */
bool mb_fi_poll(struct mb_fi *t, struct mb_fi_wait *wait);

/* The same, but the end of the wait is a failure that stops the ranks, as a hang does. */
void mb_fi_insist(struct mb_fi *t, struct mb_fi_wait *wait);
#define MB_FI_UNTIL(t, condition, id, words)                                                       \
    for (struct mb_fi_wait until = {.check = (id), .what = (words)}; !(condition);)                \
    mb_fi_insist(t, &until)

/* Give what has been posted some milliseconds to arrive. */
void mb_fi_settle(struct mb_fi *t);

/* Let what is in flight end, with no checks. True if all was over, and no completion is left. */
bool mb_fi_drain(struct mb_fi *t);

/* Wait for the other rank, driving this one's endpoints. */
void mb_fi_barrier(struct mb_fi *t);

/* Wait for an operation's completion: any, or one that must be a success. */
const struct fi_cq_err_entry *mb_fi_await(struct mb_fi_op *op);
const struct fi_cq_err_entry *mb_fi_finish(struct mb_fi_op *op);

/* Cancel a receive that nothing can match, which must end with FI_ECANCELED. */
const struct fi_cq_err_entry *mb_fi_cancel(struct mb_fi_op *op);

/* Wait for the next of e->events, and take it. One that is left at the end is a failure. */
const struct mb_fi_event *mb_fi_next_event(struct mb_fi_ep *e);
void mb_fi_expect_no_events(struct mb_fi *t);

/* Account for an entry that the scenario has read from a CQ itself. */
void mb_fi_dispatch(struct mb_fi_ep *e, struct mb_fi_event event);

/* Check that memory holds a payload and nothing more: now, or once it has had time to land. */
void mb_fi_expect_bytes(struct mb_fi *t, struct mb_buffer_list list, struct mb_payload payload);
void mb_fi_expect_landing(struct mb_fi *t, struct mb_buffer_list list, struct mb_payload payload);

/* Finish both, and check the receive's length and data. */
void mb_fi_expect_message(struct mb_fi_op *receive, struct mb_fi_op *send);
void mb_fi_expect_cq_data(struct mb_fi *t, const struct fi_cq_err_entry *entry, uint64_t data);

/* Wait for a counter to reach a value, which it must not pass. */
void mb_fi_expect_count(struct mb_fi *t, struct fid_cntr *counter, uint64_t value);

/* A blocking call in a thread of its own, while the scenario goes on. */
struct mb_fi_blocked {
    ssize_t (*call)(void *argument);
    void *argument;
    ssize_t result;
    uint64_t nanoseconds;
    atomic_bool returned;
    pthread_t thread;
};
void mb_fi_block(struct mb_fi *t, struct mb_fi_blocked *blocked);
ssize_t mb_fi_unblocked(struct mb_fi *t, struct mb_fi_blocked *blocked);

/* Check that a call with a timeout of MB_FI_TIMEOUT_MS, and nothing to wait for, returns that
 * result and does not return early. The endpoints rest meanwhile. */
void mb_fi_expect_timeout(struct mb_fi *t, const char *name, ssize_t result,
                          ssize_t (*call)(void *argument), void *argument);

#endif
