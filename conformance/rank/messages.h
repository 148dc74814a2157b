/* Checked sends, receives and probes through <matchbench.h>, for the body of a case.
 *
 * Each call retries while the target answers MB_ERR_AGAIN, and gives up the variant on an error.
 * Buffers are guarded and poisoned, and a send's buffer is overwritten the moment that the send
 * completes. When a variant ends, whatever is still in flight is waited for. */
#ifndef MB_CONFORMANCE_RANK_MESSAGES_H
#define MB_CONFORMANCE_RANK_MESSAGES_H

#include "conformance/rank/case.h"
#include "conformance/rank/values.h"
#include "impl/util/compiler.h"
#include "impl/util/list.h"
#include <matchbench.h>
#include <stdio.h>

/* The rank's endpoint; NULL after mb_case_close(). */
mb_ep *mb_case_ep(const struct mb_case *c);

/* The kind of this rank's test buffers. */
enum mb_memory_kind mb_case_memory(const struct mb_case *c);

/* What all processes have left of the memory of this rank's GPU, in a case with .on_device. */
size_t mb_case_device_unused(struct mb_case *c);

/* As mb_case_expect_equal(), for a status. The one that was seen becomes part of the id, as in
 * "receive_result.success". */
bool mb_case_expect_status(struct mb_case *c, const char *check, const char *what, mb_status seen,
                           mb_status expected);

/* The same, and give up the variant unless it holds. */
void mb_case_require_status(struct mb_case *c, const char *check, const char *what, mb_status seen,
                            mb_status expected);

/* Whether a call has answered MB_ERR_AGAIN. If so it drives progress, and spins once. */
bool mb_case_retry(struct mb_case *c, mb_status status, struct mb_spin *spin);

/* The parts in a case of two ranks. Further ranks send too. */
enum { MB_RECEIVER = 0, MB_SENDER = 1 };

/* A send or receive. It lasts until the variant ends, or until mb_case_op_free(). */
struct mb_case_op {
    struct mb_list node;
    bool sends;
    bool done;
    bool may_fail; /* the case judges a send's result; otherwise it must be MB_OK */
    struct mb_key key;
    struct mb_payload payload;
    mb_request *request;
    struct mb_envelope envelope; /* poisoned until it is done */
    unsigned char *buf;
    size_t len;
    size_t span;       /* of buf, which for an iovec has gaps between the entries */
    size_t slack;      /* the end of the span, which nothing may write to */
    struct iovec *iov; /* or NULL */
    size_t iov_count;
    size_t overrun_entry; /* 1 more than the first entry that was written past, or 0 */
    bool borrowed;        /* buf is the case's own */
    bool spent;           /* buf has been checked and poisoned again */
};

/* A message as its receiver should see it. */
struct mb_sent {
    int source;
    uint64_t tag;
    struct mb_payload payload;
};

/* The variant's number-th tag. The first is seeded, and the others follow it. */
uint64_t mb_case_tag(const struct mb_case *c, uint64_t number);

/* The variant's seeded context, and a key in it with the number-th tag. */
uint32_t mb_case_context(const struct mb_case *c);
struct mb_key mb_case_key(const struct mb_case *c, int rank, uint64_t number);

/* key, opened as far as the variant's wildcard says. */
struct mb_key mb_case_opened(const struct mb_case *c, struct mb_key key);

/* The message with the variant's tag and payload of these numbers. */
struct mb_sent mb_case_sent(const struct mb_case *c, int source, uint64_t tag_number,
                            uint64_t payload_number, size_t len);

/* Start a send; it is synchronous if the variant's mode is. */
struct mb_case_op *mb_case_isend(struct mb_case *c, struct mb_key to, struct mb_payload payload);
struct mb_case_op *mb_case_issend(struct mb_case *c, struct mb_key to, struct mb_payload payload);
struct mb_case_op *mb_case_irecv(struct mb_case *c, struct mb_key from, size_t len);

/* The general form of those. */
struct mb_case_op_spec {
    struct mb_key key;
    struct mb_payload payload; /* a receive takes only its length */
    bool sends;
    bool synchronous;
    bool may_fail;       /* an error at the start makes an operation that is done */
    bool try_once;       /* return NULL on MB_ERR_AGAIN */
    mb_message *claimed; /* receive this, and ignore key */
    const size_t *cuts;  /* use the iovec form, with entries of these lengths */
    size_t cut_count;
    size_t slack; /* more guard bytes, so that an overrun this long harms nothing */
    bool borrow;  /* use buf, which may be NULL, and has no guards */
    void *buf;
};
struct mb_case_op *mb_case_op_start(struct mb_case *c, const struct mb_case_op_spec *spec);

/* Test once, and say whether it is done. */
bool mb_case_op_test(struct mb_case *c, struct mb_case_op *op);
struct mb_case_op *mb_case_op_wait(struct mb_case *c, struct mb_case_op *op);
void mb_case_op_cancel(struct mb_case *c, struct mb_case_op *op);

/* Say that a call of the case's own, such as mb_wait(), has ended op->request. */
void mb_case_op_finished(struct mb_case *c, struct mb_case_op *op, mb_status status);

/* Wait for it, check its guards and free it, so that a long variant stays small. */
void mb_case_op_free(struct mb_case *c, struct mb_case_op *op);

/* Wait for a receive, and check its result, its envelope and every byte of its buffer. */
void mb_expect_message(struct mb_case *c, struct mb_case_op *op, struct mb_sent sent);

/* Check the envelope of a whole message. */
bool mb_expect_envelope(struct mb_case *c, const struct mb_envelope *envelope, struct mb_sent sent);

/* Check the first len bytes of a finished receive, or that those from offset on are poison. */
bool mb_expect_prefix(struct mb_case *c, const struct mb_case_op *op, size_t len,
                      struct mb_payload sent);
bool mb_expect_untouched(struct mb_case *c, const struct mb_case_op *op, size_t offset);

/* Check that an operation is still in flight after some progress. expected is a fixed phrase. */
void mb_expect_pending(struct mb_case *c, struct mb_case_op *op, const char *expected);

/* Probe once, or claim if message is not NULL. True for a hit. */
bool mb_case_look(struct mb_case *c, struct mb_key from, struct mb_envelope *envelope,
                  mb_message **message);

/* The same, until it hits. */
struct mb_envelope mb_case_find_message(struct mb_case *c, struct mb_key from,
                                        mb_message **message);

/* Probe, or claim, until it hits, and check the envelope. */
void mb_expect_probe(struct mb_case *c, struct mb_key from, struct mb_sent sent);
mb_message *mb_expect_claim(struct mb_case *c, struct mb_key from, struct mb_sent sent);

/* Check that a few probes in a row miss. expected is a fixed phrase. */
void mb_expect_miss(struct mb_case *c, struct mb_key from, const char *expected);

struct mb_case_op *mb_case_irecv_claimed(struct mb_case *c, mb_message *message, size_t len);
void mb_case_discard(struct mb_case *c, mb_message *message);

/* Give a message that has been sent time to arrive. True only if a probe has proved it. */
bool mb_case_await(struct mb_case *c, struct mb_key from);

/* Each rank calls one pair of these, round its sends or round its receives:
 *   sender:   mb_case_before_sends(c);       sends;    mb_case_after_sends(c);
 *   receiver: mb_case_before_recvs(c, last); receives; mb_case_after_recvs(c);
 * They put the two in the order that the variant's arrival asks. last fits the last message. */
void mb_case_before_sends(struct mb_case *c);
void mb_case_after_sends(struct mb_case *c);
void mb_case_before_recvs(struct mb_case *c, struct mb_key last);
void mb_case_after_recvs(struct mb_case *c);

#endif
