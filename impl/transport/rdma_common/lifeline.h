/* A tcp link beside an RDMA link, which carries no packets and tells at once that a peer has gone.
 * An unconnected endpoint never hears of that, and a connected one only after its retries. */
#ifndef MB_TRANSPORT_RDMA_COMMON_LIFELINE_H
#define MB_TRANSPORT_RDMA_COMMON_LIFELINE_H

#include <matchbench/transport.h>

/* Told that a peer has died, closed, been cut off or hung up; perhaps more than once. */
typedef void mb_gone_fn(void *link, int rank, const char *cause);

/* Given what a peer has told. It must not call the lifeline. */
typedef void mb_heard_fn(void *link, int rank, const void *note, size_t len);

struct mb_lifeline {
    void *tcp;
    struct mb_setup setup;
    struct mb_link_sink sink;
    mb_gone_fn *gone;
    mb_heard_fn *heard;
    int fd; /* after mb_lifeline_listen(), readable when there is news */
    void *link;
    bool *lost; /* by rank */
    uint64_t polled_at;
};

/* All ranks call this. Close the line whatever the result. */
mb_status mb_lifeline_open(struct mb_lifeline *line, const struct mb_setup *setup, mb_gone_fn *gone,
                           void *link);

/* line may be all zeros. */
void mb_lifeline_close(struct mb_lifeline *line);

/* Take notes from peers. Call this before the first poll. */
void mb_lifeline_listen(struct mb_lifeline *line, mb_heard_fn *heard);

/* Watch a peer, and send it a note that is not empty. False if that must be tried again after a
 * poll. A note for a peer that has gone is dropped. */
bool mb_lifeline_tell(struct mb_lifeline *line, int rank, const void *note, size_t len);

void mb_lifeline_watch(struct mb_lifeline *line, int rank);

/* Tell a watched peer that this rank has finished with it. */
void mb_lifeline_hang_up(struct mb_lifeline *line, int rank);

/* Call gone and heard for any news. */
void mb_lifeline_progress(struct mb_lifeline *line);

/* The same, with a system call only every few milliseconds. */
void mb_lifeline_poll(struct mb_lifeline *line);

#endif
