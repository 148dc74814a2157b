/* A stream receive with UCP_OP_ATTR_FLAG_NO_IMM_CMPL whose data is there already returns a
 * request, which must complete (ucp.h, ucp_stream_recv_nbx).
 *
 *   cc ucx-stream-receive-hangs.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    char room[8];
    size_t length;
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FLAG_NO_IMM_CMPL};
    start(UCP_FEATURE_STREAM);
    finish(ucp_stream_send_nbx(to_receiver, "payload", 8, &plain));
    settle();
    finish(ucp_stream_recv_nbx(to_sender, room, sizeof room, &length, &param));
    return 0;
}
