/* Checked operations on a libfabric provider's bare match bits, for the cases of this folder. */
#ifndef MB_CONFORMANCE_OFI_BARE_H
#define MB_CONFORMANCE_OFI_BARE_H

#include "conformance/traffic.h"
#include "impl/transport/ofi/raw.h"
#include "impl/util/clock.h"

/* Time for a message to arrive. These cases do not probe, as they must hold where FI_PEEK fails. */
#define MB_BARE_ARRIVAL_NS (300 * MB_US)

struct mb_bare {
    struct mb_case *c;
    const struct mb_ofi_raw_ops *ops;
    void *self;
    const struct mb_ofi_claims *claims;
};

/* A send or receive. Its buffer lasts until the variant ends. */
struct mb_bare_op {
    mb_request *request; /* NULL once it is done */
    bool sends;
    unsigned char *buf;
    size_t len;
    struct mb_ofi_completion completion;
};

/* False, with the case skipped, if the target is not the ofi matcher. */
bool mb_bare_open(struct mb_case *c, struct mb_bare *bare);

/* Seeded match bits, the same on every rank. */
uint64_t mb_bare_bits(const struct mb_bare *bare);

const char *mb_bare_call_name(enum mb_ofi_call call);

static inline bool mb_bare_injects(enum mb_ofi_call call)
{
    return call == MB_OFI_INJECT || call == MB_OFI_SENDMSG_INJECT;
}

/* Start an operation. A send's buffer is overwritten as soon as the provider has promised to be
 * finished with it. An error gives up the variant. */
struct mb_bare_op mb_bare_send(const struct mb_bare *bare, struct mb_ofi_send to,
                               struct mb_payload payload);
struct mb_bare_op mb_bare_recv(const struct mb_bare *bare, struct mb_ofi_match from, size_t len);

/* Test once, unless it is done already, and say whether it is done. */
bool mb_bare_test(const struct mb_bare *bare, struct mb_bare_op *op);
void mb_bare_wait(const struct mb_bare *bare, struct mb_bare_op *op);

/* Wait for a receive, and give up the variant unless it got this message. */
void mb_bare_expect(const struct mb_bare *bare, struct mb_bare_op *op, uint64_t bits,
                    struct mb_payload sent);

/* The receiver calls these round its receives, and a sender round its sends. They make the
 * messages arrive before the receives if unexpected is set, and otherwise after them. */
void mb_bare_before(const struct mb_bare *bare, bool unexpected);
void mb_bare_after(const struct mb_bare *bare, bool unexpected);

/* Pass one message from MB_SENDER to MB_RECEIVER and check it. Both ranks call this, and each gets
 * its own side's finished operation. */
struct mb_bare_op mb_bare_pass(const struct mb_bare *bare, struct mb_ofi_send how,
                               struct mb_payload payload, bool unexpected);

#endif
