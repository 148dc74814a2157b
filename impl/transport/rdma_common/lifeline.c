/* The lifeline, as the stack above a tcp link. */
#include "impl/transport/rdma_common/lifeline.h"
#include "impl/transport/tcp/link.h"
#include "impl/util/clock.h"
#include <stdlib.h>

/* An empty packet is a hang-up. */
static mb_status deliver(void *self, int rank, struct mb_header header, const void *data,
                         size_t len)
{
    struct mb_lifeline *line = self;
    (void)header;
    if (len > 0 && line->heard != NULL)
        line->heard(line->link, rank, data, len);
    else
        line->gone(line->link, rank, "it has lost contact with this rank");
    return MB_OK;
}

static size_t place(void *self, int rank, struct mb_header header, void **where)
{
    (void)self, (void)rank, (void)header, (void)where;
    return 0;
}

static void lost(void *self, int rank, const char *cause)
{
    struct mb_lifeline *line = self;
    line->lost[rank] = true;
    line->gone(line->link, rank, cause);
}

mb_status mb_lifeline_open(struct mb_lifeline *line, const struct mb_setup *setup, mb_gone_fn *gone,
                           void *link)
{
    struct mb_link_attr unused = {0};
    *line = (struct mb_lifeline){
        .setup = *setup,
        .sink = {sizeof line->sink, line, deliver, place, NULL, lost},
        .gone = gone,
        .link = link,
        .lost = calloc(setup->ranks, sizeof *line->lost),
    };
    line->setup.device = "";
    line->setup.attr_room = sizeof unused;
    line->setup.crowded = true; /* it is polled seldom, so each poll must see everything */
    mb_status status = mb_setup_agree(
        setup, line->lost != NULL ? MB_OK : mb_fail(MB_ERR_NOMEM, "no memory to watch the peers"));
    return status == MB_OK ? mb_tcp_ops.open(&line->setup, &line->sink, &unused, &line->tcp)
                           : status;
}

void mb_lifeline_close(struct mb_lifeline *line)
{
    if (line->tcp != NULL)
        mb_tcp_ops.close(line->tcp);
    free(line->lost);
}

void mb_lifeline_listen(struct mb_lifeline *line, mb_heard_fn *heard)
{
    line->heard = heard;
    line->fd = mb_tcp_wait_fd(line->tcp);
}

bool mb_lifeline_tell(struct mb_lifeline *line, int rank, const void *note, size_t len)
{
    struct iovec iov = {(void *)note, len};
    return line->lost[rank] ||
           mb_tcp_ops.sendv(line->tcp, rank, (struct mb_header){0}, &iov, len > 0, len) == MB_OK;
}

void mb_lifeline_watch(struct mb_lifeline *line, int rank)
{
    if (!line->lost[rank])
        mb_tcp_ops.watch(line->tcp, rank);
}

void mb_lifeline_hang_up(struct mb_lifeline *line, int rank)
{
    /* A rank's atomics on its own windows go through the device, and can fail too. */
    if (rank != line->setup.rank)
        mb_lifeline_tell(line, rank, NULL, 0);
}

void mb_lifeline_progress(struct mb_lifeline *line)
{
    mb_tcp_ops.progress(line->tcp);
}

void mb_lifeline_poll(struct mb_lifeline *line)
{
    uint64_t tick = mb_clock_coarse_ns();
    if (tick != line->polled_at)
        mb_lifeline_progress(line);
    line->polled_at = tick;
}
