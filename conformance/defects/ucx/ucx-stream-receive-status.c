/* A stream receive whose data is there already succeeds, whatever its request held before (ucp.h,
 * ucp_stream_recv_nbx and ucp_request_param_t).
 *
 *   cc ucx-stream-receive-status.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static uint64_t request[512];
    char room[16];
    size_t length;
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_REQUEST | UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = UCP_STREAM_RECV_FLAG_WAITALL,
                                 .request = &request[256]};
    start(UCP_FEATURE_STREAM);
    for (int half = 0; half < 2; half++)
        finish(ucp_stream_send_nbx(to_receiver, "payload", 8, &plain));
    settle();
    memset(request, 0xa5, sizeof request);
    ucs_status_t status = await(ucp_stream_recv_nbx(to_sender, room, sizeof room, &length, &param));
    expect(status == UCS_OK, "it ended with '%s'", ucs_status_string(status));
    return 0;
}
