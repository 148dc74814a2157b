/* Making a reliable connection between each pair of ranks. They are all made at start-up, so
 * that a first send needs no call from the peer. */
#include "impl/transport/verbs/verbs.h"
#include <stdlib.h>
#include <string.h>

enum {
    RETRIES = 6,        /* Soft-RoCE takes 7 to mean no limit */
    RNR_RETRIES = 0,    /* tokens rule out "receiver not ready", so it is an error to be seen */
    RNR_TIMER = 12,     /* 0.64 ms */
    ACK_UNIT_NS = 4096, /* an acknowledgement is awaited for this, times a power of two */
    HOP_LIMIT = 64,
};

/* What a rank tells the others. */
struct card {
    uint8_t gid[16];
    uint64_t mail;
    uint32_t mail_key;
    uint16_t lid;
    uint8_t link_layer;
    uint8_t mtu;
    uint32_t reads; /* how many it can have in flight, and serve, on one connection */
    uint16_t pkey;
    uint16_t needs_route; /* its port takes only packets with a global route */
    uint32_t queues[];    /* its queue pair for each rank */
};

mb_status mb_verbs_refused(const struct mb_verbs *link, const char *call, int error)
{
    return mb_fail(error == ENOMEM ? MB_ERR_NOMEM : MB_ERR_TRANSPORT, "verbs: %s: %s: %s%s",
                   link->port.name, call, strerror(error),
                   error == ENOMEM ? "; see ulimit -l" : "");
}

/* No query gives the limit on inline data, so ask for less until the device agrees. */
static struct ibv_qp *create_queue_pair(struct mb_verbs *link)
{
    for (;; link->max_inline /= 2) {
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
        struct ibv_qp *qp = ibv_create_qp(link->pd, &attr);
        if (qp != NULL || link->max_inline == 0)
            return qp;
    }
}

static mb_status prepare_peer(struct mb_verbs *link, int rank)
{
    struct mb_verbs_peer *peer = &link->peers[rank];
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_INIT,
        .pkey_index = link->port.pkey_index,
        .port_num = link->port.number,
        .qp_access_flags = mb_verbs_remote_rights(link),
    };
    peer->tokens.limit = link->plan.tokens;
    peer->qp = create_queue_pair(link);
    if (peer->qp == NULL)
        return mb_verbs_refused(link, "ibv_create_qp", errno);
    int error = ibv_modify_qp(peer->qp, &attr,
                              IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    /* One buffer for each token, and one for the peer's farewell. */
    for (uint32_t i = 0; error == 0 && rank != link->setup->rank && i <= link->plan.tokens; i++)
        error =
            mb_verbs_post_receive(link, rank, mb_fragments_take(&link->fragments, MB_POOL_RECEIVE));
    return error == 0 ? MB_OK : mb_verbs_refused(link, "preparing a queue pair", error);
}

static mb_status write_card(struct mb_verbs *link, struct card *card)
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
    for (int rank = 0; rank < link->setup->ranks; rank++) {
        if (rank == link->setup->rank && !link->atomics)
            continue;
        mb_status status = prepare_peer(link, rank);
        if (status != MB_OK)
            return status;
        card->queues[rank] = link->peers[rank].qp->qp_num;
    }
    return MB_OK;
}

/* RoCE always routes by GID, and InfiniBand between subnets or where a port demands it. */
static struct ibv_ah_attr path_to(const struct mb_verbs *link, const struct card *mine,
                                  const struct card *its)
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

static mb_status connect_peer(struct mb_verbs *link, int rank, const struct card *mine,
                              const struct card *its)
{
    struct mb_verbs_peer *peer = &link->peers[rank];
    const unsigned char *secret = link->setup->secret;
    /* A random first number keeps out late packets of an earlier job. */
    uint32_t first_packet = (uint32_t)secret[0] << 16 | (uint32_t)secret[1] << 8 | secret[2];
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
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = mb_min(mine->mtu, its->mtu),
        .rq_psn = first_packet,
        .sq_psn = first_packet,
        .dest_qp_num = its->queues[link->setup->rank],
        .ah_attr = path_to(link, mine, its),
        .max_rd_atomic = (uint8_t)mb_min(mine->reads, its->reads),
        .max_dest_rd_atomic = (uint8_t)mb_min(mine->reads, its->reads),
        .min_rnr_timer = RNR_TIMER,
        .timeout = ack_exponent(link->timeout),
        .retry_cnt = RETRIES,
        .rnr_retry = RNR_RETRIES,
    };
    peer->mailbox = its->mail + (uint64_t)link->setup->rank * sizeof *link->mail;
    peer->mailbox_key = its->mail_key;
    int error = ibv_modify_qp(peer->qp, &attr,
                              IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    attr.qp_state = IBV_QPS_RTS;
    if (error == 0)
        error = ibv_modify_qp(peer->qp, &attr,
                              IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                  IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
    if (error == 0)
        return MB_OK;
    return mb_fail(MB_ERR_TRANSPORT, "verbs: %s: cannot connect to rank %d from GID %u: %s",
                   link->port.name, rank, link->port.gid_index, strerror(error));
}

mb_status mb_verbs_connect(struct mb_verbs *link, mb_status so_far)
{
    const struct mb_setup *setup = link->setup;
    size_t size = mb_round_up(sizeof(struct card) + setup->ranks * sizeof(uint32_t), 8);
    if (so_far != MB_OK)
        return mb_setup_agree(setup, so_far);
    char *cards = calloc(setup->ranks + 1, size);
    if (cards == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "verbs: no memory for the addresses"));
    struct card *mine = (void *)(cards + setup->ranks * size);
    mb_status status = mb_setup_agree(setup, write_card(link, mine));
    if (status == MB_OK)
        status = mb_setup_allgather(setup, mine, size, cards);
    if (status == MB_OK) {
        for (int rank = 0; status == MB_OK && rank < setup->ranks; rank++) {
            if (link->peers[rank].qp != NULL)
                status = connect_peer(link, rank, mine, (void *)(cards + rank * size));
        }
        status = mb_setup_agree(setup, status); /* nobody sends until all can receive */
    }
    free(cards);
    return status;
}
