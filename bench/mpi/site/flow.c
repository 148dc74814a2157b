/* The loops of bench/rank/flow.h as an MPI program would write them, with no adapter between. */
#include "bench/mpi/site/site.h"
#include "bench/rank/flow_state.h"

static void ping_pong(void *context, uint64_t count)
{
    struct mb_flow *flow = context;
    struct mb_block *block = flow->block;
    int bytes = (int)flow->bytes;
    int peer = flow->data.rank;
    int tag = (int)flow->data.tag;
    for (uint64_t i = 0; i < count; i++) {
        char *out = mb_flow_next(&flow->out);
        char *in = mb_flow_next(&flow->in);
        if (flow->leads)
            CALL(block, MPI_Send, out, bytes, MPI_BYTE, peer, tag, MPI_COMM_WORLD);
        CALL(block, MPI_Recv, in, bytes, MPI_BYTE, peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (!flow->leads)
            CALL(block, MPI_Send, out, bytes, MPI_BYTE, peer, tag, MPI_COMM_WORLD);
    }
}

/* The loop works on copies, which stay in registers across the calls. */
static MB_INLINE void start_window(struct mb_flow *flow, bool sends, MPI_Request *requests)
{
    struct mb_flow_buffers buffers = sends ? flow->out : flow->in;
    int bytes = (int)flow->bytes;
    int peer = flow->data.rank;
    int tag = (int)flow->data.tag;
    for (MPI_Request *at = requests, *end = requests + flow->window; at < end; at++) {
        char *buf = mb_flow_next(&buffers);
        if (sends)
            CALL(flow->block, MPI_Isend, buf, bytes, MPI_BYTE, peer, tag, MPI_COMM_WORLD, at);
        else
            CALL(flow->block, MPI_Irecv, buf, bytes, MPI_BYTE, peer, tag, MPI_COMM_WORLD, at);
    }
    *(sends ? &flow->out : &flow->in) = buffers;
}

static void stream(void *context, uint64_t count)
{
    struct mb_flow *flow = context;
    MPI_Request requests[MB_MAX_WINDOW];
    int window = (int)flow->window;
    int peer = flow->ack.rank;
    int tag = (int)flow->ack.tag;
    for (uint64_t i = 0; i < count; i++) {
        if (flow->leads) {
            start_window(flow, true, requests);
            CALL(flow->block, MPI_Waitall, window, requests, MPI_STATUSES_IGNORE);
            CALL(flow->block, MPI_Recv, NULL, 0, MPI_BYTE, peer, tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        } else {
            start_window(flow, false, requests);
            CALL(flow->block, MPI_Waitall, window, requests, MPI_STATUSES_IGNORE);
            CALL(flow->block, MPI_Send, NULL, 0, MPI_BYTE, peer, tag, MPI_COMM_WORLD);
        }
    }
}

static void exchange(void *context, uint64_t count)
{
    struct mb_flow *flow = context;
    MPI_Request requests[2 * MB_MAX_WINDOW];
    for (uint64_t i = 0; i < count; i++) {
        start_window(flow, false, requests);
        start_window(flow, true, requests + flow->window);
        CALL(flow->block, MPI_Waitall, 2 * (int)flow->window, requests, MPI_STATUSES_IGNORE);
    }
}

const struct mb_flow_loops mb_flow_direct_loops = {ping_pong, stream, exchange};
