/* Closing an endpoint by force cancels its outstanding requests (ucp.h,
 * UCP_EP_CLOSE_FLAG_FORCE). A faulty library aborts if one still waits for room in the
 * transport.
 *
 *   cc ucx-v2-forced-close.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo UCX_PROTO_ENABLE=y UCX_RNDV_THRESH=inf ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static char out[1 << 20];
    ucp_request_param_t force = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = UCP_EP_CLOSE_FLAG_FORCE};
    ep_params.field_mask = UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
    ep_params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    start(UCP_FEATURE_TAG);
    for (int i = 0; i < 32; i++)
        ucp_tag_send_nbx(to_receiver, out, sizeof out, 1, &plain);
    finish(ucp_ep_close_nbx(to_receiver, &force));
    return 0;
}
