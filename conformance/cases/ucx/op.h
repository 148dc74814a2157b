/* One nonblocking UCP call, with any combination of the flags of ucp_request_param_t, and the
 * checks of how it reports its completion. */
#ifndef MB_CONFORMANCE_CASES_UCX_OP_H
#define MB_CONFORMANCE_CASES_UCX_OP_H

#include "conformance/cases/ucx/data.h"

enum mb_ucp_call {
    MB_UCP_TAG_SEND,
    MB_UCP_TAG_SEND_SYNC,
    MB_UCP_AM_SEND,
    MB_UCP_STREAM_SEND,
    MB_UCP_TAG_RECV,
    MB_UCP_TAG_MSG_RECV,
    MB_UCP_AM_RECV,
    MB_UCP_STREAM_RECV,
    MB_UCP_PUT,
    MB_UCP_GET,
    MB_UCP_ATOMIC,
    MB_UCP_EP_FLUSH,
    MB_UCP_WORKER_FLUSH,
    MB_UCP_EP_CLOSE,
    MB_UCP_CALL_COUNT,
};

const char *mb_ucp_call_name(enum mb_ucp_call call);

enum mb_ucp_flag {
    MB_UCP_OWN_REQUEST = 1 << 0,
    MB_UCP_CALLBACK = 1 << 1, /* with user data */
    MB_UCP_NO_IMM = 1 << 2,
    MB_UCP_FORCE_IMM = 1 << 3, /* a call that is refused is made again without it */
    MB_UCP_FAST = 1 << 4,
    MB_UCP_MULTI = 1 << 5,
    MB_UCP_MEMORY_TYPE = 1 << 6,
    MB_UCP_MEMH = 1 << 7,
    MB_UCP_FREES = 1 << 8, /* the callback frees the library's request */
    MB_UCP_RECV_INFO = 1 << 9,
    MB_UCP_FLAG_SETS = 1 << 10,
};

/* "callback+no_imm", or "none". */
struct mb_ucp_flag_names {
    char text[96];
};
struct mb_ucp_flag_names mb_ucp_flag_names(unsigned flags);

/* Whether ucp.h allows these flags with the call and the type. --quick keeps each flag alone, and a
 * sample of the combinations. */
bool mb_ucp_flags_due(struct mb_ucp_pair *p, enum mb_ucp_call call, enum mb_ucp_type type,
                      unsigned flags);

#define MB_UCP_EACH_FLAGS(flags, p, call, type)                                                    \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */                         \
    for (unsigned flags = 0; (flags) < MB_UCP_FLAG_SETS; (flags)++)                                \
        if (mb_ucp_flags_due(p, call, type, flags))

/* The arguments of a call. Each uses only its own. */
struct mb_ucp_args {
    enum mb_ucp_call call;
    unsigned flags;     /* mb_ucp_flag */
    uint32_t own_flags; /* those of this call, such as UCP_STREAM_RECV_FLAG_WAITALL */
    struct mb_ucp_data *data;
    ucp_ep_h ep; /* NULL means the pair's */

    ucp_tag_t tag;
    bool message_waits; /* a probe has seen it */
    void *handle;       /* a probed message, or an active message's descriptor */

    unsigned id;
    const void *header;
    size_t header_length;

    uint64_t remote;
    ucp_rkey_h rkey;

    ucp_atomic_op_t opcode;
    size_t width;
    void *operand;
    void *reply; /* or NULL */
};

/* What a receive says of its message, in one of the ways that it has. */
struct mb_ucp_report {
    const char *check; /* NULL if nothing was said that way */
    const char *way;
    ucp_tag_recv_info_t info; /* the tag is only a tagged receive's */
};

struct mb_ucp_op {
    struct mb_ucp_pair *p;
    struct mb_ucp_args args;
    ucp_request_param_t param;
    ucp_mem_h memh;
    ucs_status_ptr_t returned;
    bool refused;        /* with MB_UCP_FORCE_IMM */
    bool unmarked;       /* its request had not been through request_init */
    ucs_status_t status; /* UCS_INPROGRESS until it is seen to complete */
    struct mb_ucp_report at_once, by_callback, by_test;

    unsigned callbacks;
    void *callback_request;
    ucs_status_t callback_status;
};

/* Make the call. The result lasts as long as the variant. */
struct mb_ucp_op *mb_ucp_start(struct mb_ucp_pair *p, struct mb_ucp_args args);

/* Whether it has completed. It makes no progress. */
bool mb_ucp_test(struct mb_ucp_op *op);

ucs_status_t mb_ucp_wait(struct mb_ucp_op *op);

/* Wait, and give up the variant unless it succeeded. */
void mb_ucp_await_success(struct mb_ucp_op *op);

/* The length that a completed receive reports, in the most direct way. */
size_t mb_ucp_length(const struct mb_ucp_op *op);

/* Check the length and tag in each report of a completed receive. */
void mb_ucp_expect_reports(struct mb_ucp_op *op, size_t length);

/* Check that a completed operation kept to its flags, and release it and its data. */
void mb_ucp_end(struct mb_ucp_op *op);

/* mb_ucp_await_success() and mb_ucp_end(). What a send was made from is then overwritten. */
void mb_ucp_finish(struct mb_ucp_op *op);

/* The same for a receive or get that is to bring this payload. */
void mb_ucp_finish_with(struct mb_ucp_op *op, struct mb_payload payload);

/* Flush the pair's endpoint, and wait. */
void mb_ucp_flush(struct mb_ucp_pair *p);

struct mb_ucp_op *mb_ucp_start_close(struct mb_ucp_pair *p, unsigned flags, bool force);

/* Close the pair's endpoint, and wait. Its peer may have gone, so an error is no failure. */
void mb_ucp_close(struct mb_ucp_pair *p, bool force);

#endif
