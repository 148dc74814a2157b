/* A send may give the handle of its buffer (ucp.h, ucp_request_param_t). A faulty library aborts
 * on a long stream send.
 *
 *   cc ucx-v2-stream-memh.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo UCX_PROTO_ENABLE=y UCX_TLS=tcp ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static char out[300000];
    ucp_mem_map_params_t mapping = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                  UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                    .address = out,
                                    .length = sizeof out};
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_MEMH};
    start(UCP_FEATURE_STREAM);
    must(ucp_mem_map(context, &mapping, &param.memh));
    finish(ucp_stream_send_nbx(to_receiver, out, sizeof out, &param));
    return 0;
}
