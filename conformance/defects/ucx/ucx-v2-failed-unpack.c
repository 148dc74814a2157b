/* A generic datatype's unpack routine may fail (ucp.h, ucp_generic_dt_ops). A faulty library
 * then aborts, if the message goes by rendezvous.
 *
 *   cc ucx-v2-failed-unpack.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo UCX_PROTO_ENABLE=y ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static char out[300000];
    start(UCP_FEATURE_TAG);
    ucp_request_param_t param = with_generic_datatype();
    unpack_result = UCS_ERR_IO_ERROR;
    ucp_tag_send_nbx(to_receiver, out, sizeof out, 1, &plain);
    ucs_status_t status = await(ucp_tag_recv_nbx(receiver, out, sizeof out, 1, -1, &param));
    settle();
    expect(status != UCS_OK, "the receive succeeded");
    return 0;
}
