/* Moving a long message once it is matched: by the receiver's reads where the link has them, and
 * in DATA packets from wherever those stop. */
#include "impl/proto/staging.h"
#include <string.h>

enum {
    SHORTEST_READ = 8 << 10, /* on average: packets are cheaper for a finer list */
    READ_TURN = 8 << 20,     /* read at a time, so that progress returns now and then */
};

static size_t left_of(const mb_request *req)
{
    return req->slow.end - req->slow.offset;
}

static bool is_coarse(const mb_request *req)
{
    return req->cursor.run >= left_of(req) ||
           (req->slow.staging == NULL &&
            left_of(req) / (req->cursor.rest_count + 1) >= SHORTEST_READ);
}

static void advance(mb_request *req, size_t len)
{
    mb_cursor_skip(&req->cursor, len);
    req->slow.offset += len;
}

static struct mb_offer *new_offer(struct mb_stack *stack, mb_request *req)
{
    struct mb_offer *offer = mb_pool_get(&stack->offers);
    if (offer != NULL) {
        offer->exposed_on = NULL;
        offer->count = offer->next = 0;
        offer->refused = false;
        offer->start = req->slow.offset;
        offer->cursor = req->cursor;
    }
    req->slow.offer = offer;
    return offer;
}

/* ---- The sender ---- */

bool mb_rendezvous_announce(struct mb_stack *stack, mb_request *req)
{
    struct mb_peer *peer = req->slow.peer;
    const struct mb_link *link = peer->link;
    struct {
        struct mb_wire_start start;
        struct mb_region region;
    } ready = {{req->length, req->slow.handle}, {0}};
    void *unused = NULL;
    bool exposed = link->attr.free_expose && req->cursor.run == req->length &&
                   link->ops.expose(link->self, peer->rank, req->cursor.at, req->length,
                                    &ready.region, &unused) == MB_OK;
    struct mb_header header = {req->posted.key.tag, req->posted.key.context, MB_PACKET_READY};
    if (!mb_peer_send(stack, peer, header, &ready, exposed ? sizeof ready : sizeof ready.start))
        return false;
    req->slow.announced = true;
    peer->announced++;
    mb_request_move(stack, req, MB_STEP_AWAIT_RECEIVER);
    return true;
}

mb_status mb_rendezvous_on_ask(struct mb_stack *stack, struct mb_peer *peer,
                               struct mb_header header, const void *data, size_t len)
{
    struct mb_wire_ask ask;
    mb_request *req = mb_request_named(stack, peer, header.word, MB_STEP_AWAIT_RECEIVER);
    if (req == NULL || len != sizeof ask)
        return mb_peer_corrupt(stack, peer, "ASK");
    memcpy(&ask, data, sizeof ask);
    if (ask.offset < req->slow.offset || ask.offset >= ask.end || ask.end > req->length ||
        header.context >= MB_IN_FIRST_SLOT + MB_IPC_SLOTS)
        return mb_peer_corrupt(stack, peer, "ASK");
    mb_request_drop_offer(stack, req);
    advance(req, ask.offset - req->slow.offset);
    req->slow.end = ask.end;
    req->slow.theirs = ask.receive;
    if (header.context >= MB_IN_FIRST_SLOT && mb_ipc_can_send(stack, req)) {
        req->slow.staging->slot = header.context - MB_IN_FIRST_SLOT + 1;
        mb_request_move(stack, req, MB_STEP_FILLING_SLOT);
        return MB_OK;
    }
    bool offer = header.context == MB_BY_READS && peer->link->ops.expose != NULL && is_coarse(req);
    mb_request_move(stack, req, offer ? MB_STEP_OFFERING : MB_STEP_STREAMING);
    return MB_OK;
}

/* Expose as much of what is left as the link and one offer take. */
static void expose(struct mb_stack *stack, mb_request *req)
{
    struct mb_link *link = req->slow.peer->link;
    struct mb_offer *offer = new_offer(stack, req);
    if (offer == NULL)
        return;
    struct mb_cursor cursor = req->cursor;
    for (size_t left = left_of(req); left > 0 && offer->count < MB_OFFER_REGIONS; offer->count++) {
        struct mb_region *region = &offer->regions[offer->count];
        size_t len = mb_min(cursor.run, left);
        if (link->ops.expose(link->self, req->slow.peer->rank, cursor.at, len, region,
                             &offer->handles[offer->count]) != MB_OK)
            break;
        offer->exposed_on = link->attr.free_expose ? NULL : link;
        mb_cursor_skip(&cursor, region->length);
        left -= region->length;
    }
}

bool mb_rendezvous_offer(struct mb_stack *stack, mb_request *req)
{
    if (req->slow.offer == NULL)
        expose(stack, req);
    const struct mb_offer *offer = req->slow.offer;
    /* To wait for room would tie this message to the progress of whoever holds that room. */
    if (offer == NULL || offer->count == 0) {
        mb_request_drop_offer(stack, req);
        req->step = MB_STEP_STREAMING;
        return true;
    }
    struct mb_header header = {req->slow.theirs, 0, MB_PACKET_OFFER};
    if (!mb_peer_send(stack, req->slow.peer, header, offer->regions,
                      offer->count * sizeof offer->regions[0]))
        return false;
    mb_request_move(stack, req, MB_STEP_AWAIT_RECEIVER);
    return true;
}

static bool stream_bulk(struct mb_stack *stack, mb_request *req, struct mb_header header,
                        size_t len)
{
    struct mb_peer *peer = req->slow.peer;
    mb_status status =
        peer->link->ops.send_bulk(peer->link->self, peer->rank, header, req->cursor.at, len, req);
    if (status != MB_OK && status != MB_PENDING) {
        if (status != MB_ERR_AGAIN)
            mb_peer_lose(stack, peer, mb_last_error());
        return false;
    }
    req->slow.pending += status == MB_PENDING;
    advance(req, len);
    return true;
}

bool mb_rendezvous_stream(struct mb_stack *stack, mb_request *req)
{
    const struct mb_link *link = req->slow.peer->link;
    struct mb_header header = {req->slow.theirs, 0, MB_PACKET_DATA};
    size_t run = mb_min(req->cursor.run, left_of(req));
    /* A window may close at any time, so the link is never left holding a pointer into one. */
    bool bulk = link->ops.send_bulk != NULL && run >= SHORTEST_READ && req->slow.window == NULL;
    if (!(bulk ? stream_bulk(stack, req, header, run)
               : mb_peer_send_next(stack, req, header, NULL, 0)))
        return false;
    if (left_of(req) == 0)
        mb_request_finish(stack, req, MB_OK);
    return true;
}

/* ---- The receiver ---- */

/* Take on regions that start at the request's offset. False if there is no memory to. */
static bool accept_regions(struct mb_stack *stack, mb_request *req, const void *regions,
                           size_t count)
{
    struct mb_offer *offer = new_offer(stack, req);
    if (offer == NULL)
        return false;
    memcpy(offer->regions, regions, count * sizeof offer->regions[0]);
    offer->count = count;
    mb_request_move(stack, req, MB_STEP_READING);
    return true;
}

void mb_rendezvous_fetch(struct mb_stack *stack, mb_request *req, const struct mb_region *region)
{
    const struct mb_link *link = req->slow.peer->link;
    if (left_of(req) == 0) {
        mb_assemble_continue(stack, req, 0);
        return;
    }
    if (!mb_request_name(stack, req)) {
        mb_peer_starved(stack, req->slow.peer);
        mb_request_finish(stack, req, MB_ERR_NOMEM);
        return;
    }
    /* A sender that has exposed its buffer has it in host memory. */
    if (MB_UNLIKELY(req->slow.staging != NULL) && region->length == 0 && mb_ipc_fetch(stack, req))
        return;
    req->slow.by_read =
        link->ops.read != NULL && left_of(req) >= link->attr.read_from && is_coarse(req);
    if (!req->slow.by_read || region->length == 0 || !accept_regions(stack, req, region, 1))
        mb_request_move(stack, req, MB_STEP_ASKING);
}

bool mb_rendezvous_ask(struct mb_stack *stack, mb_request *req)
{
    struct mb_wire_ask ask = {req->slow.handle, req->slow.offset, req->slow.end};
    unsigned slot = req->slow.staging != NULL ? req->slow.staging->slot : 0;
    unsigned way = slot != 0           ? MB_IN_FIRST_SLOT + slot - 1
                   : req->slow.by_read ? MB_BY_READS
                                       : MB_IN_PACKETS;
    struct mb_header header = {req->slow.theirs, way, MB_PACKET_ASK};
    if (!mb_peer_send(stack, req->slow.peer, header, &ask, sizeof ask))
        return false;
    mb_request_move(stack, req, MB_STEP_AWAIT_SENDER);
    return true;
}

mb_status mb_rendezvous_on_offer(struct mb_stack *stack, struct mb_peer *peer,
                                 struct mb_header header, const void *data, size_t len)
{
    mb_request *req = mb_request_named(stack, peer, header.word, MB_STEP_AWAIT_SENDER);
    size_t count = len / sizeof(struct mb_region);
    if (req == NULL || !req->slow.by_read || count == 0 || count > MB_OFFER_REGIONS)
        return mb_peer_corrupt(stack, peer, "OFFER");
    if (!accept_regions(stack, req, data, count)) {
        req->slow.by_read = false;
        mb_request_move(stack, req, MB_STEP_ASKING);
    }
    return MB_OK;
}

/* Every read of an offer has ended. */
static void after_reads(struct mb_stack *stack, mb_request *req)
{
    const struct mb_offer *offer = req->slow.offer;
    if (offer->refused) {
        req->cursor = offer->cursor;
        req->slow.offset = offer->start;
        req->slow.by_read = false;
    }
    mb_request_drop_offer(stack, req);
    if (left_of(req) == 0)
        mb_assemble_continue(stack, req, 0);
    else
        mb_request_move(stack, req, MB_STEP_ASKING);
}

static void foresee(const struct mb_stack *stack, const mb_request *req)
{
    const struct mb_peer *peer = req->slow.peer;
    if (peer->link->ops.foresee != NULL)
        peer->link->ops.foresee(
            peer->link->self,
            (req->slow.queue.next != &stack->reading ? MB_OUTLOOK_MORE_READS : 0) |
                (peer->announced > 0 ? MB_OUTLOOK_PEER_READS : 0));
}

bool mb_rendezvous_read(struct mb_stack *stack, mb_request *req)
{
    struct mb_peer *peer = req->slow.peer;
    struct mb_offer *offer = req->slow.offer;
    size_t turn = 0;
    foresee(stack, req);
    while (!offer->refused && offer->next < offer->count && left_of(req) > 0) {
        struct mb_region *region = &offer->regions[offer->next];
        struct mb_region piece = *region;
        piece.length =
            mb_min(mb_min(piece.length, READ_TURN), mb_min(req->cursor.run, left_of(req)));
        if (turn >= READ_TURN || peer->lost)
            return false;
        mb_status status = piece.length == 0 ? MB_ERR_UNSUPPORTED
                                             : peer->link->ops.read(peer->link->self, peer->rank,
                                                                    &piece, req->cursor.at, req);
        if (status == MB_ERR_AGAIN)
            return false;
        /* After any failure the rest is asked for in packets, and a dead peer is then lost. */
        offer->refused = status != MB_OK && status != MB_PENDING;
        req->slow.pending += status == MB_PENDING;
        region->address += piece.length;
        region->length -= piece.length;
        offer->next += region->length == 0;
        turn += piece.length;
        advance(req, piece.length);
    }
    mb_request_move(stack, req, MB_STEP_AWAIT_READS);
    if (req->slow.pending == 0)
        after_reads(stack, req);
    return true;
}

size_t mb_stack_place(void *self, int peer, struct mb_header header, void **where)
{
    struct mb_stack *stack = self;
    if (header.kind != MB_PACKET_DATA)
        return 0;
    mb_request *req =
        mb_request_named(stack, &stack->peers[peer], header.word, MB_STEP_AWAIT_SENDER);
    /* A get can be refused in mid-stream, and its buffer is then the caller's again. */
    if (req == NULL || req->role == MB_ROLE_GET)
        return 0;
    *where = req->cursor.at;
    return mb_min(req->cursor.run, left_of(req));
}

mb_status mb_rendezvous_on_data(struct mb_stack *stack, struct mb_peer *peer,
                                struct mb_header header, const void *data, size_t len)
{
    mb_request *req = mb_request_named(stack, peer, header.word, MB_STEP_AWAIT_SENDER);
    if (req == NULL || len > left_of(req))
        return mb_peer_corrupt(stack, peer, "DATA");
    if (data == req->cursor.at)
        advance(req, len);
    else
        mb_assemble_add(stack, req, data, len);
    if (left_of(req) == 0)
        mb_request_finish(stack, req, MB_OK);
    return MB_OK;
}

void mb_stack_done(void *self, void *cookie, mb_status result)
{
    mb_request *req = cookie;
    if (req->slow.remote != NULL) {
        mb_rma_done(self, req, result);
        return;
    }
    if (result != MB_OK && req->role == MB_ROLE_RECEIVE)
        req->slow.offer->refused = true;
    else if (result != MB_OK && req->slow.failure == MB_OK)
        req->slow.failure = MB_ERR_PEER;
    if (--req->slow.pending > 0)
        return;
    if (req->step == MB_STEP_DRAINING)
        mb_request_finish(self, req, MB_OK);
    else if (req->step == MB_STEP_AWAIT_READS)
        after_reads(self, req);
}
