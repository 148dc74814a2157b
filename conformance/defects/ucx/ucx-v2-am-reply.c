/* An active message of any size may ask for a reply (ucp.h, ucp_send_am_flags). A faulty library
 * fails or crashes near its inline limit.
 *
 *   cc ucx-v2-am-reply.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo UCX_PROTO_ENABLE=y ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static char out[128];
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = UCP_AM_SEND_FLAG_REPLY};
    start(UCP_FEATURE_AM);
    listen_for_messages();
    for (size_t size = 1; size <= sizeof out; size++) {
        ucs_status_t status = await(ucp_am_send_nbx(to_receiver, 0, NULL, 0, out, size, &param));
        expect(status == UCS_OK, "%zu bytes: %s", size, ucs_status_string(status));
        progress();
    }
    return 0;
}
