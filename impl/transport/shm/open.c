/* Opening and closing the shm link. */
#include "impl/transport/self/self.h"
#include "impl/transport/shm/link.h"
#include "impl/transport/shm/shm.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { SETTING_SINGLE_COPY, SETTING_EAGER_LIMIT };
enum { COPY_OFF, COPY_ON, COPY_ALWAYS };

static const struct mb_setting settings[] = {
    [SETTING_SINGLE_COPY] = {"MB_SHM_SINGLE_COPY", "on",
                             "copy long messages straight between the ranks' buffers: off, always, "
                             "or on where that measures quicker"},
    [SETTING_EAGER_LIMIT] = {"MB_SHM_EAGER_LIMIT", "8K",
                             "the longest message whose send can finish before it is matched"},
    {NULL, NULL, NULL},
};

static void shm_free(struct mb_shm *shm)
{
    if (shm == NULL)
        return;
    mb_shm_segment_unmap(shm);
    free(shm->peers);
    free(shm);
}

static mb_status list_peers(struct mb_shm *shm, const struct mb_setup *setup)
{
    int here = setup->host[setup->rank];
    int count = 1;
    for (int rank = 0; rank < setup->ranks; rank++)
        count += rank != setup->rank && setup->host[rank] == here;
    if (count > MB_SHM_MAX_RANKS)
        return mb_fail(MB_ERR_ARG, "shm: %d ranks on one host is above the limit of %d", count,
                       MB_SHM_MAX_RANKS);
    shm->peers = calloc(count, sizeof *shm->peers);
    if (shm->peers == NULL)
        return mb_fail(MB_ERR_NOMEM, "shm: no memory for %d peers", count);
    for (int rank = 0; rank < setup->ranks; rank++) {
        if (setup->host[rank] != here)
            continue;
        struct mb_shm_peer *peer = shm->by_rank[rank] = &shm->peers[shm->count];
        *peer = (struct mb_shm_peer){.rank = rank, .place = shm->count++, .lent_end = &peer->lent};
        if (rank == setup->rank)
            shm->place = peer->place;
    }
    return MB_OK;
}

static mb_status configure(struct mb_shm *shm, struct mb_link_attr *attr)
{
    static const char *const switches[] = {
        [COPY_OFF] = "off", [COPY_ON] = "on", [COPY_ALWAYS] = "always", NULL};
    unsigned single_copy = COPY_OFF;
    uint64_t eager_limit = 0;
    mb_status status = mb_setting_choice(&settings[SETTING_SINGLE_COPY], switches, &single_copy);
    if (status == MB_OK)
        status = mb_setting_number(&settings[SETTING_EAGER_LIMIT], 0, 1 << 20, &eager_limit);
    shm->can_read = shm->can_write = single_copy;
    /* Where Yama lets only ancestors read a process, let the launcher's other children do so. */
    if (single_copy && getppid() > 1)
        prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
    attr->max_packet = MB_SHM_MAX_BYTES;
    attr->eager_limit = eager_limit;
    attr->inline_size = MB_SLOT_BYTES;
    attr->read_from = single_copy ? 0 : SIZE_MAX;
    /* Where ranks share processors, a time says little about the way that was taken. */
    attr->races_packets = single_copy != COPY_ALWAYS && !shm->crowded;
    attr->free_expose = true;
    attr->maps_windows = true;
    snprintf(attr->notes, sizeof attr->notes, "single_copy=%s", switches[single_copy]);
    return status;
}

static mb_status prepare(struct mb_shm *shm, const struct mb_setup *setup,
                         const struct mb_link_sink *sink, struct mb_link_attr *attr)
{
    shm->sink = *sink;
    shm->fd = -1;
    shm->crowded = setup->crowded;
    mb_list_init(&shm->reads);
    mb_list_init(&shm->free_reads);
    for (size_t i = 0; i < MB_SHM_SHARES; i++)
        mb_list_append(&shm->free_reads, &shm->read_records[i].list);
    mb_shm_pools_init(shm);
    mb_status status = configure(shm, attr);
    return status == MB_OK ? list_peers(shm, setup) : status;
}

static mb_status shm_link_open(const struct mb_setup *setup, const struct mb_link_sink *sink,
                               struct mb_link_attr *attr, void **link)
{
    struct mb_shm *shm = calloc(1, sizeof *shm + setup->ranks * sizeof shm->by_rank[0]);
    if (shm == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "shm: no memory for the link"));
    mb_status status = mb_setup_agree(setup, prepare(shm, setup, sink, attr));
    if (status == MB_OK)
        status = mb_shm_segment_map(shm, setup);
    if (status != MB_OK) {
        shm_free(shm);
        return status;
    }
    shm->lull = (struct mb_link_lull){.seen = {MB_LULL_NEVER}, .bell = &shm->home->rung};
    shm->lull_also.word = &shm->home->closed;
    attr->lull = &shm->lull;
    attr->lull_also = &shm->lull_also;
    *link = shm;
    return MB_OK;
}

/* What has been sent stays in the segment, which lasts until its last rank has gone. */
static void shm_link_close(void *link)
{
    struct mb_shm *shm = link;
    /* Pairs with the fence in copy.c: a peer that copies from a buffer after this sees it. */
    atomic_store(&shm->home->closed, 1);
    atomic_thread_fence(memory_order_seq_cst);
    mb_shm_await_helpers(shm);
    shm_free(shm);
}

static void shm_watch(void *link, int rank)
{
    ((struct mb_shm *)link)->by_rank[rank]->watched = true;
}

static const struct mb_link_ops shm_ops = {
    .size = sizeof shm_ops,
    .open = shm_link_open,
    .close = shm_link_close,
    .sendv = mb_shm_sendv,
    .progress = mb_shm_progress,
    .send = mb_shm_send,
    .expose = mb_expose_address,
    .read = mb_shm_read,
    .watch = shm_watch,
    .publish = mb_shm_publish,
    .access = mb_shm_access,
    .access_runs = mb_shm_access_runs,
    .foresee = mb_shm_foresee,
    .take = mb_shm_take,
};

const struct mb_transport mb_shm_transport = {
    .size = sizeof mb_shm_transport,
    .abi = MB_TRANSPORT_ABI,
    .name = "shm",
    .link = &shm_ops,
    .settings = settings,
};
