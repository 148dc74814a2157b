/* The finish routine of a generic datatype frees its state, so no call may follow it, even after
 * unpack has failed (ucp.h, ucp_generic_dt_ops).
 *
 *   cc ucx-unpack-after-finish.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo UCX_TLS=tcp ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static char out[300000];
    start(UCP_FEATURE_TAG);
    ucp_request_param_t param = with_generic_datatype();
    unpack_result = UCS_ERR_IO_ERROR;
    void *receive = ucp_tag_recv_nbx(receiver, out, sizeof out, 1, -1, &param);
    ucp_tag_send_nbx(to_receiver, out, sizeof out, 1, &plain);
    await(receive);
    settle();
    return 0;
}
