/* What the reproducers of collectives share. Keep it beside them. */
#ifndef LIBFABRIC_GROUP_H
#define LIBFABRIC_GROUP_H

#include "../libfabric-scaffold.h"
#include <rdma/fi_collective.h>

/* Put an endpoint with an event queue in the place of the scaffold's. */
static inline void reopen_endpoint(struct fid_av **av, struct fid_eq **eq)
{
    struct fid_fabric *fabric = NULL;
    size_t len = sizeof shared->address[rank];
    start_up(fi_fabric(info->fabric_attr, &fabric, NULL), "fi_fabric");
    start_up(fi_eq_open(fabric, &(struct fi_eq_attr){.wait_obj = FI_WAIT_UNSPEC}, eq, NULL),
             "fi_eq_open");
    start_up(
        fi_domain(fabric, info, &domain, NULL) ||
            fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, av, NULL) ||
            fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_TAGGED}, &cq, NULL) ||
            fi_endpoint(domain, info, &ep, NULL) || fi_ep_bind(ep, &(*eq)->fid, 0) ||
            fi_ep_bind(ep, &(*av)->fid, 0) || fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV) ||
            fi_enable(ep) || fi_getname(&ep->fid, shared->address[rank], &len),
        "opening an endpoint for collectives");
    meet(false);
    for (int i = 0; i < ranks; i++)
        start_up(fi_av_insert(*av, shared->address[i], 1, &peer[i], 0, NULL) != 1, "fi_av_insert");
    meet(false);
}

/* Join all the ranks, and return the group's address. */
static inline fi_addr_t join_group(void)
{
    struct fid_av *av = NULL;
    struct fid_eq *eq = NULL;
    reopen_endpoint(&av, &eq);
    struct fi_av_set_attr members = {
        .count = (size_t)ranks, .start_addr = peer[0], .end_addr = peer[ranks - 1], .stride = 1};
    struct fid_av_set *set = NULL;
    struct fid_mc *group = NULL;
    fi_addr_t all = FI_ADDR_NOTAVAIL;
    start_up(fi_av_set(av, &members, &set, NULL), "fi_av_set");
    start_up(fi_av_set_addr(set, &all), "fi_av_set_addr");
    start_up(fi_join_collective(ep, all, set, 0, &group, new_op()), "fi_join_collective");
    doing("joining");
    struct fi_eq_entry entry;
    for (uint32_t event = 0; event != FI_JOIN_COMPLETE; progress())
        fi_eq_read(eq, &event, &entry, sizeof entry, 0);
    return fi_mc_addr(group);
}

/* The next completion must be this operation's. */
static inline void complete(const struct op *op)
{
    struct fi_cq_tagged_entry entry;
    ssize_t got;
    doing("waiting for a collective");
    while ((got = fi_cq_read(cq, &entry, 1)) == -FI_EAGAIN)
        sched_yield();
    expect(got == 1, "fi_cq_read: %s", fi_strerror((int)-got));
    expect(entry.op_context == op, "a completion with a context that was never given");
}

#endif
