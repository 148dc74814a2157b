/* Posting work requests. They gather in a chain for one peer, which goes to the device as one
 * linked list: at once, or at the end of a batch. */
#include "impl/transport/verbs/verbs.h"
#include "impl/util/cursor.h"
#include <arpa/inet.h>
#include <string.h>

/* Fewer than the spare slots, so that a full queue always has a completion coming. */
enum { SIGNAL_EVERY = MB_VERBS_SPARE_SLOTS - 2 };

/* A completion ends every earlier request too. So one is asked for only now and then, and at the
 * end of a list that holds something. */
void mb_verbs_post_chain(struct mb_verbs *link)
{
    struct mb_verbs_peer *peer = link->chain_peer;
    struct ibv_send_wr *refused = NULL;
    if (link->chained == 0)
        return;
    if (link->chain_holds || peer->posted - peer->signalled >= SIGNAL_EVERY) {
        link->chain[link->chained - 1].wr.send_flags |= IBV_SEND_SIGNALED;
        peer->signalled = peer->posted;
    }
    int error = ibv_post_send(peer->qp, &link->chain[0].wr, &refused);
    if (MB_UNLIKELY(error != 0))
        mb_verbs_fail(link, peer, "ibv_post_send", strerror(error));
    link->chained = 0;
    link->chain_holds = false;
}

/* The last slot is kept for the farewell. */
static bool has_slot(const struct mb_verbs *link, const struct mb_verbs_peer *peer)
{
    return peer->open && peer->posted - peer->finished < mb_verbs_queue_depth(link) - 1;
}

static struct mb_verbs_request *chain(struct mb_verbs *link, int rank, enum ibv_wr_opcode opcode,
                                      struct mb_verbs_slot slot)
{
    struct mb_verbs_peer *peer = &link->peers[rank];
    if (link->chain_peer != peer || link->chained == MB_VERBS_CHAIN)
        mb_verbs_post_chain(link);
    struct mb_verbs_request *request = &link->chain[link->chained];
    peer->slots[peer->posted++ % MB_VERBS_SLOTS] = slot;
    request->wr = (struct ibv_send_wr){
        .wr_id = mb_verbs_id(rank, false, peer->posted), .sg_list = request->sge, .opcode = opcode};
    if (link->chained++ > 0)
        request[-1].wr.next = &request->wr;
    link->chain_peer = peer;
    link->chain_holds |= slot.fragment != NULL || slot.piece != NULL;
    return request;
}

/* Some devices read an empty entry as 2 GiB, so none is ever added. */
static void add_entry(struct mb_verbs_request *request, const void *base, size_t len, uint32_t key)
{
    if (len > 0)
        request->sge[request->wr.num_sge++] = (struct ibv_sge){(uintptr_t)base, (uint32_t)len, key};
}

/* Let the device gather the caller's entries, as many as it takes; the rest are packed into one.
 * An inline request is read when it is posted, so that must happen before the send returns. */
static void gather_inline(struct mb_verbs *link, struct mb_verbs_request *request,
                          const struct iovec *iov, size_t count, size_t len)
{
    size_t direct = 1 + count <= link->max_sge ? count : link->max_sge - 2;
    char *rest = request->bytes + sizeof(struct mb_header);
    add_entry(request, request->bytes, sizeof(struct mb_header), 0);
    for (size_t i = 0; i < direct; i++) {
        add_entry(request, iov[i].iov_base, iov[i].iov_len, 0);
        len -= iov[i].iov_len;
    }
    mb_iov_gather(iov + direct, count - direct, rest);
    add_entry(request, rest, len, 0);
    mb_verbs_post_chain(link);
}

static bool has_token(struct mb_verbs *link, int rank)
{
    struct mb_tokens *tokens = &link->peers[rank].tokens;
    /* Relaxed: the count guards no memory on this side. */
    if (!mb_tokens_left(tokens))
        mb_tokens_return(tokens, atomic_load_explicit(&link->mail[rank].in, memory_order_relaxed));
    return mb_tokens_left(tokens);
}

mb_status mb_verbs_sendv(void *self, int rank, struct mb_header header, const struct iovec *iov,
                         size_t count, size_t len)
{
    struct mb_verbs *link = self;
    struct mb_verbs_peer *peer = &link->peers[rank];
    size_t total = sizeof header + len;
    struct mb_fragment *fragment = NULL;
    mb_verbs_watch(link, rank);
    if (!has_slot(link, peer) || !has_token(link, rank))
        return MB_ERR_AGAIN;
    if (total > link->max_inline && (fragment = mb_fragments_get(&link->fragments, total)) == NULL)
        return MB_ERR_AGAIN;
    struct mb_verbs_request *request =
        chain(link, rank, IBV_WR_SEND_WITH_IMM, (struct mb_verbs_slot){.fragment = fragment});
    char *bytes = fragment != NULL ? fragment->bytes : request->bytes;
    peer->tokens.sent++;
    peer->tokens.told = peer->tokens.taken;
    request->wr.imm_data = htonl(peer->tokens.told);
    request->wr.send_flags = fragment == NULL ? IBV_SEND_INLINE : 0;
    memcpy(bytes, &header, sizeof header);
    if (fragment == NULL && count > 1 && link->max_sge > 2) {
        gather_inline(link, request, iov, count, len);
        return MB_OK;
    }
    mb_iov_gather(iov, count, bytes + sizeof header);
    add_entry(request, bytes, total, link->fragments_mr->lkey);
    if (!link->batching)
        mb_verbs_post_chain(link);
    return MB_OK;
}

void mb_verbs_batch(void *self, bool begin)
{
    struct mb_verbs *link = self;
    link->batching = begin;
    if (!begin)
        mb_verbs_post_chain(link);
}

void mb_verbs_call(struct mb_verbs *link, int rank)
{
    struct mb_verbs_peer *peer = &link->peers[rank];
    if (peer->failed)
        mb_verbs_report_later(link, peer);
    else if (!peer->called)
        mb_verbs_handshake_begin(link, rank);
    peer->called = true;
}

void mb_verbs_watch(void *self, int rank)
{
    struct mb_verbs *link = self;
    struct mb_verbs_peer *peer = &link->peers[rank];
    if (MB_LIKELY(peer->watched))
        return;
    mb_list_append(&link->watching, &peer->watching);
    peer->watched = true;
    if (!peer->open)
        mb_verbs_call(link, rank);
}

static void aim(struct ibv_send_wr *wr, const struct mb_read_piece *piece)
{
    if (piece->kind == MB_ACCESS_PUT || piece->kind == MB_ACCESS_GET) {
        wr->wr.rdma.remote_addr = piece->from.address;
        wr->wr.rdma.rkey = (uint32_t)piece->from.key;
        return;
    }
    const struct mb_atomic_words *words = piece->local;
    bool adds = piece->kind == MB_ACCESS_FETCH_ADD;
    wr->wr.atomic.remote_addr = piece->from.address;
    wr->wr.atomic.rkey = (uint32_t)piece->from.key;
    wr->wr.atomic.compare_add = adds ? words->operand : words->expected;
    wr->wr.atomic.swap = adds ? 0 : words->operand;
}

bool mb_verbs_post_read(void *self, struct mb_read_piece *piece)
{
    static const enum ibv_wr_opcode opcodes[] = {
        [MB_ACCESS_PUT] = IBV_WR_RDMA_WRITE,
        [MB_ACCESS_GET] = IBV_WR_RDMA_READ,
        [MB_ACCESS_FETCH_ADD] = IBV_WR_ATOMIC_FETCH_AND_ADD,
        [MB_ACCESS_COMPARE_SWAP] = IBV_WR_ATOMIC_CMP_AND_SWP,
    };
    struct mb_verbs *link = self;
    const struct ibv_mr *mr = piece->pin->handle;
    if (!has_slot(link, &link->peers[piece->peer]))
        return false;
    struct mb_verbs_request *request =
        chain(link, piece->peer, opcodes[piece->kind], (struct mb_verbs_slot){.piece = piece});
    aim(&request->wr, piece);
    add_entry(request, piece->local, piece->from.length, mr->lkey);
    if (!link->batching)
        mb_verbs_post_chain(link);
    return true;
}

void mb_verbs_post_mail(struct mb_verbs *link, int rank)
{
    struct mb_verbs_peer *peer = &link->peers[rank];
    if (!has_slot(link, peer))
        return;
    struct mb_verbs_request *request =
        chain(link, rank, IBV_WR_RDMA_WRITE, (struct mb_verbs_slot){0});
    link->mail[rank].out = peer->tokens.told = peer->tokens.taken;
    request->wr.wr.rdma.remote_addr = peer->connection.mailbox + offsetof(struct mb_verbs_mail, in);
    request->wr.wr.rdma.rkey = peer->connection.mailbox_key;
    request->wr.send_flags = link->max_inline >= sizeof link->mail->out ? IBV_SEND_INLINE : 0;
    add_entry(request, &link->mail[rank].out, sizeof link->mail->out, link->mail_mr->lkey);
    mb_verbs_post_chain(link);
}

void mb_verbs_post_farewell(struct mb_verbs *link, int rank)
{
    chain(link, rank, IBV_WR_SEND, (struct mb_verbs_slot){0});
    link->chain_holds = true;
    mb_verbs_post_chain(link);
}
