/* For tests: rank 0 of a stack whose one peer is played by the test. */
#ifndef MB_PROTO_SCRIPTED_H
#define MB_PROTO_SCRIPTED_H

#include "impl/proto/stack.h"
#include "impl/transport/self/self.h"
#include <stdlib.h>
#include <string.h>

enum { SCRIPTED_PACKET = 1024, SCRIPTED_EAGER = 4096 };

static struct {
    struct mb_stack *stack;
    const struct mb_link_sink *sink;
    size_t tokens; /* packets that the link will still accept */
    size_t sent;
    struct mb_header header; /* of the latest */
    char payload[SCRIPTED_PACKET];
    size_t readable; /* bytes that reads will still bring, all 'r', before they are refused */
} peer;

static mb_status scripted_allgather(void *context, const void *mine, size_t len, void *all)
{
    (void)context;
    memcpy(mempcpy(all, mine, len), mine, len);
    return MB_OK;
}

static mb_status scripted_open(const struct mb_setup *setup, const struct mb_link_sink *sink,
                               struct mb_link_attr *attr, void **link)
{
    (void)setup;
    peer.sink = sink;
    *attr = (struct mb_link_attr){
        .max_packet = SCRIPTED_PACKET, .eager_limit = SCRIPTED_EAGER, .free_expose = true};
    *link = NULL;
    return MB_OK;
}

static void scripted_close(void *link)
{
    (void)link;
}

static unsigned scripted_progress(void *link)
{
    (void)link;
    return 0;
}

static mb_status scripted_sendv(void *link, int rank, struct mb_header header,
                                const struct iovec *iov, size_t count, size_t len)
{
    (void)link, (void)rank;
    if (len > SCRIPTED_PACKET || len != mb_iov_length(iov, count))
        abort();
    if (peer.tokens == 0)
        return MB_ERR_AGAIN;
    peer.tokens--;
    peer.sent++;
    peer.header = header;
    mb_iov_gather(iov, count, peer.payload);
    return MB_OK;
}

static mb_status scripted_read(void *link, int rank, const struct mb_region *from, void *into,
                               void *cookie)
{
    (void)link, (void)rank, (void)cookie;
    if (from->length > peer.readable)
        return MB_ERR_UNSUPPORTED;
    peer.readable -= from->length;
    memset(into, 'r', from->length);
    return MB_OK;
}

static inline void scripted_start(void)
{
    static const struct mb_runtime runtime = {sizeof runtime, 0, 2, NULL, scripted_allgather};
    static const int hosts[] = {0, 1};
    static const struct mb_setup setup = {.ranks = 2, .host = hosts, .runtime = &runtime};
    static const struct mb_link_ops ops = {.size = sizeof ops,
                                           .open = scripted_open,
                                           .close = scripted_close,
                                           .sendv = scripted_sendv,
                                           .progress = scripted_progress,
                                           .expose = mb_expose_address,
                                           .read = scripted_read};
    static const struct mb_transport transport = {.name = "scripted", .link = &ops};
    memset(&peer, 0, sizeof peer);
    peer.tokens = SIZE_MAX;
    if (mb_proto_create(&setup, &peer.stack) != MB_OK ||
        mb_proto_add_link(peer.stack, &transport, MB_REACH_ALL) != MB_OK)
        abort();
}

static inline void scripted_stop(void)
{
    peer.tokens = SIZE_MAX;
    mb_proto_destroy(peer.stack);
}

/* The peer sends a packet, and the stack makes progress. */
static inline mb_status scripted_arrival(struct mb_header header, const void *data, size_t len)
{
    mb_status status = peer.sink->deliver(peer.sink->stack, 1, header, data, len);
    mb_stack_progress(peer.stack);
    return status;
}

#endif
