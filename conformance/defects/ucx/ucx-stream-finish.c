/* A stream receive of a generic datatype must call the finish routine, which frees its state, also
 * if it leaves some of what has arrived (ucp.h, ucp_generic_dt_ops).
 *
 *   cc ucx-stream-finish.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    char room[4];
    size_t length;
    start(UCP_FEATURE_STREAM);
    ucp_request_param_t param = with_generic_datatype();
    finish(ucp_stream_send_nbx(to_receiver, "payload", 8, &plain));
    finish(ucp_stream_recv_nbx(to_sender, room, sizeof room, &length, &param));
    expect(unfinished == 0, "the receive is complete, and finish was not called");
    return 0;
}
