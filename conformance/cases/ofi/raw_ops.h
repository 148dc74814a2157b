/* Checked operations on a libfabric provider's raw match bits, for the cases of this folder. */
#ifndef MB_CONFORMANCE_CASES_OFI_RAW_OPS_H
#define MB_CONFORMANCE_CASES_OFI_RAW_OPS_H

#include "conformance/rank/messages.h"
#include "impl/transport/ofi/raw.h"
#include "impl/util/clock.h"

/* Time for a message to arrive. These cases do not probe, as they must hold where FI_PEEK fails. */
#define MB_RAW_ARRIVAL_NS (300 * MB_US)

struct mb_raw {
    struct mb_case *c;
    const struct mb_ofi_raw_ops *ops;
    void *self;
    const struct mb_ofi_claims *claims;
};

/* A send or receive. Its buffer lasts until the variant ends. */
struct mb_raw_op {
    mb_request *request; /* NULL once it is done */
    bool sends;
    unsigned char *buf;
    size_t len;
    struct mb_ofi_completion completion;
};

/* False, with the case skipped, if the target is not the ofi matcher. */
bool mb_raw_open(struct mb_case *c, struct mb_raw *raw);

/* Seeded match bits, the same on every rank. */
uint64_t mb_raw_bits(const struct mb_raw *raw);

const char *mb_raw_call_name(enum mb_ofi_call call);

static inline bool mb_raw_injects(enum mb_ofi_call call)
{
    return call == MB_OFI_INJECT || call == MB_OFI_SENDMSG_INJECT;
}

/* Start an operation. A send's buffer is overwritten as soon as the provider has promised to be
 * finished with it. An error gives up the variant. */
struct mb_raw_op mb_raw_send(const struct mb_raw *raw, struct mb_ofi_send to,
                             struct mb_payload payload);
struct mb_raw_op mb_raw_recv(const struct mb_raw *raw, struct mb_ofi_match from, size_t len);

/* Test once, unless it is done already, and say whether it is done. */
bool mb_raw_test(const struct mb_raw *raw, struct mb_raw_op *op);
void mb_raw_wait(const struct mb_raw *raw, struct mb_raw_op *op);

/* Wait for a receive, and give up the variant unless it got this message. */
void mb_raw_expect(const struct mb_raw *raw, struct mb_raw_op *op, uint64_t bits,
                   struct mb_payload sent);

/* The receiver calls these round its receives, and a sender round its sends. They make the
 * messages arrive before the receives if unexpected is set, and otherwise after them. */
void mb_raw_before(const struct mb_raw *raw, bool unexpected);
void mb_raw_after(const struct mb_raw *raw, bool unexpected);

/* Pass one message from MB_SENDER to MB_RECEIVER and check it. Both ranks call this, and each gets
 * its own side's finished operation. */
struct mb_raw_op mb_raw_pass(const struct mb_raw *raw, struct mb_ofi_send how,
                             struct mb_payload payload, bool unexpected);

#endif
