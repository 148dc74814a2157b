/* Passing a message from rank 0 to the target, by tag, as an active message or in a stream. */
#ifndef MB_CONFORMANCE_CASES_UCX_MESSAGE_H
#define MB_CONFORMANCE_CASES_UCX_MESSAGE_H

#include "conformance/cases/ucx/op.h"

/* Nothing, and sizes that go inline, in one fragment, in several, and by rendezvous. */
#define MB_UCP_SIZE_COUNT 5
extern const size_t mb_ucp_sizes[MB_UCP_SIZE_COUNT];
#define MB_UCP_LARGE (mb_ucp_sizes[MB_UCP_SIZE_COUNT - 1])

struct mb_ucp_side {
    enum mb_ucp_call call;
    enum mb_ucp_type type;
    unsigned flags;
    uint32_t own_flags;
};

struct mb_ucp_message {
    struct mb_ucp_side send;
    struct mb_ucp_side receive;
    size_t size;
    size_t header_length;
    uint64_t number; /* of its payload, and in its tag */
    bool unexpected; /* a probed message and an active one always are */
};

/* A message of bytes with no flags, between this send or receive and its usual counterpart. */
struct mb_ucp_message mb_ucp_message(enum mb_ucp_call call, size_t size);

ucp_tag_t mb_ucp_tag(struct mb_ucp_pair *p, uint64_t number);

/* Handle active messages with this id by putting them in the inbox. The result is its argument. Id
 * 0 needs this before any of the calls below pass an active message. */
struct mb_ucp_handler {
    struct mb_ucp_pair *p;
};
struct mb_ucp_handler *mb_ucp_set_handler(struct mb_ucp_pair *p, unsigned id, uint32_t flags);

/* Wait until the inbox has had so many, and give the last of them. */
struct mb_ucp_arrival *mb_ucp_await_arrivals(struct mb_ucp_pair *p, size_t count);

/* Check an arrival's header and length. If the length is wrong, its data is given back. */
bool mb_ucp_expect_arrival(struct mb_ucp_pair *p, struct mb_ucp_arrival *arrival,
                           const struct mb_ucp_message *m);

struct mb_ucp_op *mb_ucp_send(struct mb_ucp_pair *p, const struct mb_ucp_message *m);

/* Start a receive of room bytes, if need be once the message is there. */
struct mb_ucp_op *mb_ucp_receive(struct mb_ucp_pair *p, const struct mb_ucp_message *m,
                                 size_t room);

/* Receive an arrival's data, and check it. */
void mb_ucp_take_arrival(struct mb_ucp_pair *p, struct mb_ucp_arrival *arrival,
                         const struct mb_ucp_message *m);

/* Both ranks call this. It starts the send and the receive in the message's order, and gives each
 * rank its own. NULL if a check has failed, and nothing is left to do. */
struct mb_ucp_op *mb_ucp_begin(struct mb_ucp_pair *p, const struct mb_ucp_message *m, size_t room);

/* The same, through to the end, with every check. */
void mb_ucp_pass(struct mb_ucp_pair *p, const struct mb_ucp_message *m);

/* The variants of one send or receive: each usual type, size, arrival and set of flags. */
void mb_ucp_vary_flags(struct mb_ucp_pair *p, enum mb_ucp_call call);

static inline const char *mb_ucp_arrival_name(bool unexpected)
{
    return unexpected ? "unexpected" : "expected";
}

#endif
