/* The ranks' addresses, and the queue pair and receive buffers of one reliable connection. */
#include "impl/transport/verbs/verbs.h"
#include "impl/util/siphash.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    RETRIES = 6,        /* Soft-RoCE takes 7 to mean no limit */
    RNR_RETRIES = 0,    /* tokens rule out "receiver not ready", so it is an error to be seen */
    RNR_TIMER = 12,     /* 0.64 ms */
    ACK_UNIT_NS = 4096, /* an acknowledgement is awaited for this, times a power of two */
    HOP_LIMIT = 64,
    PSN_MASK = 0xffffff,
};

/* What a rank tells the others. */
struct mb_verbs_card {
    uint8_t gid[16];
    uint64_t mail;
    uint32_t mail_key;
    uint16_t lid;
    uint8_t link_layer;
    uint8_t mtu;
    uint32_t reads; /* how many it can have in flight, and serve, on one connection */
    uint16_t pkey;
    uint16_t needs_route; /* its port takes only packets with a global route */
};

_Static_assert(sizeof(struct mb_verbs_card) == 40, "a card has no padding");

mb_status mb_verbs_refused(const struct mb_verbs *link, const char *call, int error)
{
    return mb_fail(error == ENOMEM ? MB_ERR_NOMEM : MB_ERR_TRANSPORT, "verbs: %s: %s: %s%s",
                   link->port.name, call, strerror(error),
                   error == ENOMEM ? "; see ulimit -l" : "");
}

static struct ibv_qp *create_queue_pair(const struct mb_verbs *link)
{
    struct ibv_qp_init_attr attr = {
        .send_cq = link->cq,
        .recv_cq = link->cq,
        .cap = {.max_send_wr = mb_verbs_queue_depth(link),
                .max_recv_wr = link->plan.tokens + 1,
                .max_send_sge = link->max_sge,
                .max_recv_sge = 1,
                .max_inline_data = link->max_inline},
        .qp_type = IBV_QPT_RC,
    };
    return ibv_create_qp(link->pd, &attr);
}

static mb_status make_queue_pair(const struct mb_verbs *link,
                                 struct mb_verbs_connection *connection)
{
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_INIT,
        .pkey_index = link->port.pkey_index,
        .port_num = link->port.number,
        .qp_access_flags = mb_verbs_remote_rights(link),
    };
    connection->qp = create_queue_pair(link);
    if (connection->qp == NULL)
        return mb_verbs_refused(link, "ibv_create_qp", errno);
    int error = ibv_modify_qp(connection->qp, &attr,
                              IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    return error == 0 ? MB_OK : mb_verbs_refused(link, "preparing a queue pair", error);
}

static size_t buffer_bytes(const struct mb_verbs *link)
{
    return (size_t)(link->plan.tokens + 1) * link->plan.bytes;
}

mb_status mb_verbs_prepare(struct mb_verbs *link, int rank)
{
    struct mb_verbs_connection *connection = &link->peers[rank].connection;
    size_t bytes = buffer_bytes(link);
    char *buffers = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffers == MAP_FAILED)
        return mb_fail(MB_ERR_NOMEM, "no memory for %zu KiB of receive buffers", bytes >> 10);
    madvise(buffers, bytes, MADV_DONTFORK);
    connection->buffers = buffers;
    connection->buffers_mr = (ibv_reg_mr)(link->pd, buffers, bytes, IBV_ACCESS_LOCAL_WRITE);
    if (connection->buffers_mr == NULL)
        return mb_verbs_refused(link, "ibv_reg_mr", errno);
    mb_status status = make_queue_pair(link, connection);
    for (uint32_t index = 0; status == MB_OK && index <= link->plan.tokens; index++) {
        int error = mb_verbs_post_receive(link, rank, index);
        if (error != 0)
            status = mb_verbs_refused(link, "ibv_post_recv", error);
    }
    return status;
}

/* Once its queue pair is destroyed, the device touches no buffer for that peer. */
void mb_verbs_release(struct mb_verbs *link, int rank)
{
    struct mb_verbs_connection *connection = &link->peers[rank].connection;
    if (connection->qp != NULL)
        ibv_destroy_qp(connection->qp);
    if (connection->buffers_mr != NULL)
        ibv_dereg_mr(connection->buffers_mr);
    if (connection->buffers != NULL)
        munmap(connection->buffers, buffer_bytes(link));
    connection->qp = link->peers[rank].qp = NULL;
    connection->buffers_mr = NULL;
    connection->buffers = NULL;
}

static void write_card(const struct mb_verbs *link, struct mb_verbs_card *card)
{
    const struct mb_verbs_port *port = &link->port;
    memcpy(card->gid, port->gid.raw, sizeof card->gid);
    card->mail = (uintptr_t)link->mail;
    card->mail_key = link->mail_mr->rkey;
    card->lid = port->attr.lid;
    card->link_layer = port->attr.link_layer == IBV_LINK_LAYER_ETHERNET;
    card->pkey = port->pkey;
    card->needs_route = (port->attr.flags & IBV_QPF_GRH_REQUIRED) != 0;
    card->mtu = port->attr.active_mtu;
    card->reads = mb_min(mb_min(port->device.max_qp_rd_atom, port->device.max_qp_init_rd_atom),
                         MB_PIECES_IN_FLIGHT);
}

/* RoCE always routes by GID, and InfiniBand between subnets or where a port demands it. */
static struct ibv_ah_attr path_to(const struct mb_verbs *link, const struct mb_verbs_card *mine,
                                  const struct mb_verbs_card *its)
{
    struct ibv_ah_attr path = {
        .grh = {.sgid_index = link->port.gid_index,
                .hop_limit = HOP_LIMIT,
                .traffic_class = (uint8_t)link->traffic_class},
        .dlid = its->lid,
        .sl = (uint8_t)link->level,
        .is_global = mine->link_layer || mine->needs_route || its->needs_route ||
                     memcmp(mine->gid, its->gid, sizeof its->gid / 2) != 0,
        .port_num = link->port.number,
    };
    memcpy(path.grh.dgid.raw, its->gid, sizeof its->gid);
    return path;
}

/* The longest wait for an acknowledgement with which all the tries fit in the timeout. */
static uint8_t ack_exponent(unsigned seconds)
{
    return (uint8_t)(63 - __builtin_clzll(seconds * MB_SECOND / (RETRIES + 1) / ACK_UNIT_NS));
}

/* A device reuses queue numbers, so a random first number keeps out late packets of an earlier
 * connection, in this job or another. */
static uint32_t first_packet(const struct mb_setup *setup, int from, int to)
{
    const int pair[] = {from, to};
    uint64_t key[2];
    memcpy(key, setup->secret, sizeof key);
    return mb_siphash(key, pair, sizeof pair) & PSN_MASK;
}

static mb_status check_reach(const struct mb_verbs *link, int rank)
{
    const struct mb_verbs_card *mine = &link->cards[link->setup->rank];
    const struct mb_verbs_card *its = &link->cards[rank];
    if (mine->link_layer != its->link_layer)
        return mb_fail(MB_ERR_UNAVAILABLE,
                       "verbs: %s and the port of rank %d are not both InfiniBand or both "
                       "Ethernet; choose with --device",
                       link->port.name, rank);
    if (((mine->pkey ^ its->pkey) & ~MB_VERBS_FULL_MEMBER) != 0 ||
        ((mine->pkey | its->pkey) & MB_VERBS_FULL_MEMBER) == 0)
        return mb_fail(MB_ERR_UNAVAILABLE,
                       "verbs: P_Key %#x of %s does not reach P_Key %#x of rank %d; choose with "
                       "MB_VERBS_PKEY",
                       mine->pkey, link->port.name, its->pkey, rank);
    return MB_OK;
}

mb_status mb_verbs_join(struct mb_verbs *link, int rank, uint32_t queue)
{
    struct mb_verbs_connection *connection = &link->peers[rank].connection;
    const struct mb_verbs_card *mine = &link->cards[link->setup->rank];
    const struct mb_verbs_card *its = &link->cards[rank];
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = mb_min(mine->mtu, its->mtu),
        .rq_psn = first_packet(link->setup, rank, link->setup->rank),
        .sq_psn = first_packet(link->setup, link->setup->rank, rank),
        .dest_qp_num = queue,
        .ah_attr = path_to(link, mine, its),
        .max_rd_atomic = (uint8_t)mb_min(mine->reads, its->reads),
        .max_dest_rd_atomic = (uint8_t)mb_min(mine->reads, its->reads),
        .min_rnr_timer = RNR_TIMER,
        .timeout = ack_exponent(link->timeout),
        .retry_cnt = RETRIES,
        .rnr_retry = RNR_RETRIES,
    };
    connection->mailbox = its->mail + (uint64_t)link->setup->rank * sizeof *link->mail;
    connection->mailbox_key = its->mail_key;
    int error = ibv_modify_qp(connection->qp, &attr,
                              IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    attr.qp_state = IBV_QPS_RTS;
    if (error == 0)
        error = ibv_modify_qp(connection->qp, &attr,
                              IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                  IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
    if (error == 0)
        return MB_OK;
    return mb_fail(MB_ERR_TRANSPORT, "verbs: %s: cannot connect to rank %d from GID %u: %s",
                   link->port.name, rank, link->port.gid_index, strerror(error));
}

/* No query gives the limit on inline data, so ask for less until the device agrees. */
static mb_status connect_to_itself(struct mb_verbs *link)
{
    struct mb_verbs_peer *peer = &link->peers[link->setup->rank];
    mb_status status = MB_OK;
    while ((status = make_queue_pair(link, &peer->connection)) != MB_OK) {
        if (peer->connection.qp != NULL || link->max_inline == 0)
            return status;
        link->max_inline /= 2;
    }
    peer->qp = peer->connection.qp;
    peer->open = true;
    return mb_verbs_join(link, link->setup->rank, peer->qp->qp_num);
}

mb_status mb_verbs_swap_cards(struct mb_verbs *link, mb_status so_far)
{
    const struct mb_setup *setup = link->setup;
    struct mb_verbs_card mine;
    if (so_far != MB_OK)
        return mb_setup_agree(setup, so_far);
    link->cards = calloc(setup->ranks, sizeof mine);
    if (link->cards == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "verbs: no memory for the addresses"));
    write_card(link, &mine);
    mb_status status = mb_setup_agree(setup, MB_OK);
    if (status == MB_OK)
        status = mb_setup_allgather(setup, &mine, sizeof mine, link->cards);
    if (status != MB_OK)
        return status;
    for (int rank = 0; status == MB_OK && rank < setup->ranks; rank++)
        status = rank != setup->rank || link->atomics ? check_reach(link, rank) : MB_OK;
    return mb_setup_agree(setup, status == MB_OK ? connect_to_itself(link) : status);
}
