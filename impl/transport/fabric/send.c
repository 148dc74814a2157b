/* Sending packets and posting reads, writes and atomics. */
#include "impl/transport/fabric/fabric.h"
#include "impl/util/cursor.h"
#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>
#include <string.h>

static bool accepted(struct mb_fabric *link, int rank, const char *call, ssize_t result)
{
    if (MB_UNLIKELY(result != 0 && result != -FI_EAGAIN))
        mb_fabric_fail_call(link, rank, call, result);
    return result == 0;
}

static bool post(struct mb_fabric *link, int rank, struct mb_fabric_head head,
                 const struct iovec *iov, size_t count)
{
    struct mb_tokens *tokens = &link->peers[rank].tokens;
    size_t total = sizeof head + head.len;
    struct mb_fragment *fragment =
        link->peers[rank].failed ? NULL : mb_fragments_get(&link->fragments, total);
    if (fragment == NULL)
        return false;
    head.job = link->job;
    head.source = (uint32_t)link->setup->rank;
    head.number = tokens->sent;
    head.taken = tokens->taken;
    fragment->peer = rank;
    mb_iov_gather(iov, count, mempcpy(fragment->bytes, &head, sizeof head));
    if (!accepted(link, rank, "fi_send",
                  fi_send(link->port.ep, fragment->bytes, total, link->descriptor,
                          link->port.peers[rank], fragment))) {
        mb_fragments_put(&link->fragments, fragment);
        return false;
    }
    tokens->told = head.taken;
    return true;
}

mb_status mb_fabric_sendv(void *self, int rank, struct mb_header header, const struct iovec *iov,
                          size_t count, size_t len)
{
    struct mb_fabric *link = self;
    struct mb_tokens *tokens = &link->peers[rank].tokens;
    struct mb_fabric_head head = {.header = header, .type = MB_FABRIC_DATA, .len = len};
    mb_fabric_watch(link, rank);
    if (!mb_tokens_left(tokens) || !post(link, rank, head, iov, count))
        return MB_ERR_AGAIN;
    tokens->sent++;
    return MB_OK;
}

bool mb_fabric_signal(struct mb_fabric *link, int rank, enum mb_fabric_type type)
{
    return post(link, rank, (struct mb_fabric_head){.type = type}, NULL, 0);
}

static ssize_t post_write(const struct mb_ofi_port *port, struct mb_read_piece *piece,
                          void *descriptor)
{
    struct iovec local = {piece->local, piece->from.length};
    struct fi_rma_iov remote = {piece->from.address, piece->from.length, piece->from.key};
    struct fi_msg_rma write = {&local,  &descriptor, 1,     port->peers[piece->peer],
                               &remote, 1,           piece, 0};
    return fi_writemsg(port->ep, &write, FI_COMPLETION | FI_DELIVERY_COMPLETE);
}

static ssize_t post_piece(const struct mb_ofi_port *port, struct mb_read_piece *piece)
{
    struct fid_mr *mr = piece->pin->handle;
    void *descriptor = mr != NULL ? fi_mr_desc(mr) : NULL;
    fi_addr_t peer = port->peers[piece->peer];
    struct mb_region at = piece->from;
    struct mb_atomic_words *words = piece->local;
    switch (piece->kind) {
    case MB_ACCESS_PUT: return post_write(port, piece, descriptor);
    case MB_ACCESS_FETCH_ADD:
        return fi_fetch_atomic(port->ep, &words->operand, 1, descriptor, &words->before, descriptor,
                               peer, at.address, at.key, FI_UINT64, FI_SUM, piece);
    case MB_ACCESS_COMPARE_SWAP:
        return fi_compare_atomic(port->ep, &words->operand, 1, descriptor, &words->expected,
                                 descriptor, &words->before, descriptor, peer, at.address, at.key,
                                 FI_UINT64, FI_CSWAP, piece);
    default:
        return fi_read(port->ep, piece->local, at.length, descriptor, peer, at.address, at.key,
                       piece);
    }
}

bool mb_fabric_post_read(void *self, struct mb_read_piece *piece)
{
    struct mb_fabric *link = self;
    return !link->peers[piece->peer].failed &&
           accepted(link, piece->peer, mb_fabric_call_of(piece), post_piece(&link->port, piece));
}
