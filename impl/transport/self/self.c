/* Packets wait in a list until the next progress, and a read is a memcpy. */
#include "impl/transport/self/self.h"
#include "impl/util/cursor.h"
#include "impl/util/list.h"
#include "impl/util/pool.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_PACKET = 4096, TOKENS = 256, EAGER_LIMIT = 16 << 10 };

struct packet {
    struct mb_list queue;
    struct mb_header header;
    size_t len;
    char data[MAX_PACKET];
};

struct self {
    const struct mb_link_sink *sink;
    int rank;
    struct mb_list queue;
    struct mb_pool packets;
};

static mb_status self_open(const struct mb_setup *setup, const struct mb_link_sink *sink,
                           struct mb_link_attr *attr, void **link)
{
    struct self *self = malloc(sizeof *self);
    if (self == NULL)
        return mb_fail(MB_ERR_NOMEM, "self: no memory for the link");
    *self = (struct self){.sink = sink, .rank = setup->rank};
    mb_list_init(&self->queue);
    mb_pool_init(&self->packets, sizeof(struct packet), TOKENS);
    attr->max_packet = MAX_PACKET;
    attr->eager_limit = EAGER_LIMIT;
    attr->free_expose = true;
    *link = self;
    return MB_OK;
}

static void self_close(void *link)
{
    struct self *self = link;
    mb_pool_fini(&self->packets);
    free(self);
}

static mb_status self_sendv(void *link, int peer, struct mb_header header, const struct iovec *iov,
                            size_t count, size_t len)
{
    (void)peer;
    struct self *self = link;
    struct packet *packet = mb_pool_get(&self->packets);
    if (packet == NULL)
        return MB_ERR_AGAIN;
    packet->header = header;
    packet->len = len;
    mb_iov_gather(iov, count, packet->data);
    mb_list_append(&self->queue, &packet->queue);
    return MB_OK;
}

static unsigned self_progress(void *link)
{
    struct self *self = link;
    unsigned events = 0;
    MB_LIST_EACH (node, &self->queue) {
        struct packet *packet = MB_CONTAINER(node, struct packet, queue);
        /* This fails only for lack of memory, and the stack has then marked the loss itself. */
        self->sink->deliver(self->sink->stack, self->rank, packet->header, packet->data,
                            packet->len);
        mb_list_remove(node);
        mb_pool_put(&self->packets, packet);
        events++;
    }
    return events;
}

static mb_status self_read(void *link, int peer, const struct mb_region *from, void *into,
                           void *cookie)
{
    (void)link, (void)peer, (void)cookie;
    memcpy(into, (const void *)(uintptr_t)from->address, from->length);
    return MB_OK;
}

static const struct mb_link_ops self_ops = {
    .size = sizeof self_ops,
    .open = self_open,
    .close = self_close,
    .sendv = self_sendv,
    .progress = self_progress,
    .expose = mb_expose_address,
    .read = self_read,
};

const struct mb_transport mb_self_transport = {
    .size = sizeof mb_self_transport,
    .abi = MB_TRANSPORT_ABI,
    .name = "self",
    .link = &self_ops,
};

mb_status mb_expose_address(void *link, int peer, const void *data, size_t len,
                            struct mb_region *region, void **handle)
{
    (void)link, (void)peer;
    *region = (struct mb_region){.address = (uintptr_t)data, .length = len};
    *handle = NULL;
    return MB_OK;
}
