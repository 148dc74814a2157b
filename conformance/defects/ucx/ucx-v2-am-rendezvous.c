/* An active message of any datatype may be forced to go by rendezvous (ucp.h,
 * ucp_send_am_flags). A faulty library aborts.
 *
 *   cc ucx-v2-am-rendezvous.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo UCX_PROTO_ENABLE=y ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static char out[1000];
    ucp_dt_iov_t halves[] = {{out, 500}, {out + 500, 500}};
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = UCP_AM_SEND_FLAG_RNDV,
                                 .datatype = ucp_dt_make_iov()};
    start(UCP_FEATURE_AM);
    listen_for_messages();
    ucp_am_send_nbx(to_receiver, 0, NULL, 0, halves, 2, &param);
    settle();
    expect(arrived_length == sizeof out, "the message did not arrive");
    return 0;
}
