/* A tcp link beside an RDMA link, which carries no data and tells at once that a peer has gone.
 * An unconnected endpoint never hears of that, and a connected one only after its retries. */
#ifndef MB_TRANSPORT_RDMA_COMMON_LIFELINE_H
#define MB_TRANSPORT_RDMA_COMMON_LIFELINE_H

#include <matchbench/transport.h>

/* Told that a peer has died, closed, been cut off or hung up; perhaps more than once. */
typedef void mb_gone_fn(void *link, int rank, const char *cause);

struct mb_lifeline {
    void *tcp;
    struct mb_setup setup;
    struct mb_link_sink sink;
    mb_gone_fn *gone;
    void *link;
    bool *lost; /* by rank */
    uint64_t polled_at;
};

/* All ranks call this. Close the line whatever the result. */
mb_status mb_lifeline_open(struct mb_lifeline *line, const struct mb_setup *setup, mb_gone_fn *gone,
                           void *link);

/* line may be all zeros. */
void mb_lifeline_close(struct mb_lifeline *line);

void mb_lifeline_watch(struct mb_lifeline *line, int rank);

/* Tell a watched peer that this rank has finished with it. */
void mb_lifeline_hang_up(struct mb_lifeline *line, int rank);

/* Call gone for any news. It makes a system call only every few milliseconds. */
void mb_lifeline_poll(struct mb_lifeline *line);

#endif
