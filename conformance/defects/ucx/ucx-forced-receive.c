/* A receive with UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL that fails has received nothing, so its message
 * must still be there (ucp.h, ucp_op_attr_t).
 *
 *   cc ucx-forced-receive.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static char out[100000], in[sizeof out];
    ucp_request_param_t force = {.op_attr_mask = UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL};
    ucp_tag_recv_info_t info;
    start(UCP_FEATURE_TAG);
    ucp_tag_send_nbx(to_receiver, out, sizeof out, 1, &plain);
    while (ucp_tag_probe_nb(receiver, 1, -1, 0, &info) == NULL)
        progress();
    if (UCS_PTR_IS_ERR(ucp_tag_recv_nbx(receiver, in, sizeof in, 1, -1, &force)))
        expect(ucp_tag_probe_nb(receiver, 1, -1, 0, &info) != NULL,
               "the receive failed, and the message is gone");
    return 0;
}
