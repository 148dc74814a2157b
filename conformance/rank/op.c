/* The life of a checked send or receive: its buffer, its start, its end. */
#include "conformance/rank/task.h"
#include "impl/util/random.h"
#include <stdlib.h>

#define GAP 16        /* poisoned bytes after each entry of an iovec */
#define SCRIBBLE 0xee /* what a finished send's buffer is filled with */

/* Cut the buffer into entries with gaps between, and move a send's bytes into them. */
static void spread(struct mb_case *c, struct mb_case_op *op, const size_t *cuts)
{
    op->iov = calloc(op->iov_count + 1, sizeof *op->iov);
    if (op->iov == NULL)
        mb_case_out_of_memory(c, op->iov_count * sizeof *op->iov);
    size_t offset = op->len;
    for (size_t i = op->iov_count; i-- > 0;) {
        offset -= cuts[i];
        unsigned char *base = op->buf + offset + i * GAP;
        mb_buffer_move(base, op->buf + offset, cuts[i]);
        mb_buffer_set(base + cuts[i], MB_POISON, GAP);
        op->iov[i] = (struct iovec){base, cuts[i]};
    }
}

/* The reverse, once it is done, so that buf holds the bytes in a row. */
static void compact(struct mb_case *c, struct mb_case_op *op)
{
    size_t offset = 0;
    for (size_t i = 0; i < op->iov_count; i++) {
        unsigned char *base = op->buf + offset + i * GAP;
        size_t len = op->iov[i].iov_len;
        mb_case_require(c, mb_case_expect(c, "iovec_list",
                                          op->iov[i].iov_base == base && len <= op->len - offset,
                                          "an unchanged iovec list", "a change to entry %zu", i));
        if (op->overrun_entry == 0 && mb_buffer_check_value(base + len, MB_POISON, GAP) != GAP)
            op->overrun_entry = i + 1;
        mb_buffer_move(op->buf + offset, base, len);
        offset += len;
    }
}

static void complete(struct mb_case *c, struct mb_case_op *op)
{
    op->done = true;
    mb_case_step(c);
    if (op->iov != NULL)
        compact(c, op);
    if (!op->sends)
        return;
    if (!op->may_fail)
        mb_case_require_status(c, "send_result", "a send's result", op->envelope.error, MB_OK);
    if (op->borrowed)
        return;
    size_t at = mb_buffer_check(op->buf, op->payload, op->len);
    mb_case_expect(c, "send_buffer", at == op->len, "an unchanged send buffer",
                   "a write at byte %zu", at);
    mb_buffer_set(op->buf, SCRIBBLE, op->span);
}

static struct mb_case_op *create(struct mb_case *c, const struct mb_case_op_spec *spec)
{
    struct mb_case_op *op = malloc(sizeof *op);
    if (op == NULL)
        mb_case_out_of_memory(c, sizeof *op);
    *op = (struct mb_case_op){
        .sends = spec->sends,
        .may_fail = spec->may_fail,
        .key = spec->key,
        .payload = spec->payload,
        .envelope = mb_poison_envelope(),
        .buf = spec->buf,
        .len = spec->payload.len,
        .span = spec->payload.len + spec->cut_count * GAP + spec->slack,
        .slack = spec->slack,
        .iov_count = spec->cut_count,
        .borrowed = spec->borrow,
    };
    mb_list_append(&c->ops, &op->node);
    if (op->borrowed)
        return op;
    /* Half of the buffers are aligned, and the rest lie anywhere in a cache line. */
    unsigned skew = mb_random_next(&c->skews) % 128;
    op->buf = mb_buffer_alloc(op->span, skew < 64 ? skew : 0);
    if (op->buf == NULL)
        mb_case_out_of_memory(c, op->span);
    if (op->sends)
        mb_buffer_fill(op->buf, op->payload);
    if (spec->cuts != NULL)
        spread(c, op, spec->cuts);
    return op;
}

static void destroy(struct mb_case_op *op)
{
    mb_list_remove(&op->node);
    if (!op->borrowed)
        mb_buffer_free(op->buf);
    free(op->iov);
    free(op);
}

static mb_status post(mb_ep *ep, struct mb_case_op *op, const struct mb_case_op_spec *spec)
{
    mb_request **req = &op->request;
    if (spec->claimed != NULL)
        return op->iov != NULL ? mb_message_recvv(ep, spec->claimed, op->iov, op->iov_count, req)
                               : mb_message_recv(ep, spec->claimed, op->buf, op->len, req);
    if (op->iov != NULL)
        return (!op->sends          ? mb_recvv
                : spec->synchronous ? mb_ssendv
                                    : mb_sendv)(ep, op->key, op->iov, op->iov_count, req);
    if (op->sends)
        return (spec->synchronous ? mb_ssend : mb_send)(ep, op->key, op->buf, op->len, req);
    return mb_recv(ep, op->key, op->buf, op->len, req);
}

struct mb_case_op *mb_case_op_start(struct mb_case *c, const struct mb_case_op_spec *spec)
{
    mb_ep *ep = mb_case_ep(c);
    struct mb_case_op *op = create(c, spec);
    struct mb_spin spin = {.check = op->sends ? "send_accepted" : "receive_accepted",
                           .what =
                               op->sends ? "a send to be accepted" : "a receive to be accepted"};
    mb_status status;
    while ((status = post(ep, op, spec)) == MB_ERR_AGAIN) {
        mb_progress(ep);
        if (spec->try_once) {
            destroy(op);
            return NULL;
        }
        mb_case_spin(c, &spin);
    }
    if ((status == MB_OK && op->sends) || (status < 0 && op->may_fail)) {
        op->envelope.error = status;
        complete(c, op);
    } else {
        const char *what = op->sends ? "a send to start with" : "a receive to start with";
        mb_case_require_status(c, "start_result", what, status, MB_PENDING);
        mb_case_step(c);
    }
    return op;
}

bool mb_case_op_test(struct mb_case *c, struct mb_case_op *op)
{
    if (op->done)
        return true;
    mb_status status = mb_test(mb_case_ep(c), op->request, &op->envelope);
    if (status == MB_PENDING) {
        op->envelope = mb_poison_envelope();
        return false;
    }
    mb_case_op_finished(c, op, status);
    return true;
}

void mb_case_op_finished(struct mb_case *c, struct mb_case_op *op, mb_status status)
{
    mb_case_expect_status(c, "envelope_error", "the envelope's error", op->envelope.error, status);
    op->envelope.error = status;
    complete(c, op);
}

struct mb_case_op *mb_case_op_wait(struct mb_case *c, struct mb_case_op *op)
{
    struct mb_spin spin = {.check = op->sends ? "send" : "receive",
                           .what = op->sends ? "a send to complete" : "a receive to complete"};
    while (!mb_case_op_test(c, op))
        mb_case_spin(c, &spin);
    return op;
}

void mb_case_op_cancel(struct mb_case *c, struct mb_case_op *op)
{
    if (op->done)
        return;
    struct mb_spin spin = {.check = "cancel_accepted", .what = "a cancel to be accepted"};
    mb_status status;
    do
        status = mb_cancel(mb_case_ep(c), op->request);
    while (mb_case_retry(c, status, &spin));
    mb_case_require_status(c, "cancel_result", "the result of cancel", status, MB_OK);
}

void mb_case_op_free(struct mb_case *c, struct mb_case_op *op)
{
    mb_case_op_wait(c, op);
    if (op->iov != NULL)
        mb_case_expect(c, MB_CHECK_OVERRUN, op->overrun_entry == 0,
                       "intact guard bytes between entries", "a write after entry %zu",
                       op->overrun_entry - 1);
    if (op->spent)
        mb_case_expect(c, MB_CHECK_OVERRUN,
                       mb_buffer_check_value(op->buf, MB_POISON, op->len) == op->len,
                       "no write to a buffer after its receive has completed", "a later write");
    if (!op->borrowed) {
        size_t inner = op->span - op->slack;
        mb_case_expect(c, MB_CHECK_OVERRUN,
                       mb_buffer_check_value(op->buf + inner, MB_POISON, op->slack) == op->slack &&
                           mb_buffer_guards_intact(op->buf, op->span),
                       "intact guard bytes", "a write outside a buffer of %zu bytes", op->len);
    }
    destroy(op);
}
