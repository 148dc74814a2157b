/* A stream receive of two 8-byte elements takes 16 bytes, also with UCP_OP_ATTR_FLAG_NO_IMM_CMPL
 * (ucp.h, ucp_stream_recv_nbx).
 *
 *   cc ucx-stream-receive-datatype.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    uint64_t out[2] = {1, 2}, in[2] = {0};
    size_t length;
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE |
                                                 UCP_OP_ATTR_FIELD_FLAGS |
                                                 UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
                                 .flags = UCP_STREAM_RECV_FLAG_WAITALL,
                                 .datatype = ucp_dt_make_contig(8)};
    start(UCP_FEATURE_STREAM);
    void *receive = ucp_stream_recv_nbx(to_sender, in, 2, &length, &param);
    finish(ucp_stream_send_nbx(to_receiver, out, sizeof out, &plain));
    finish(receive);
    expect(in[1] == 2, "the second element did not arrive");
    return 0;
}
