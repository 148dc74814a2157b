/* A stream send with UCP_OP_ATTR_FLAG_NO_IMM_CMPL sends all its bytes, with a datatype and
 * without (ucp.h, ucp_stream_send_nbx).
 *
 *   cc ucx-stream-send.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    uint64_t out[2] = {1, 2}, in[4];
    size_t length = 0;
    ucp_request_param_t bytes = {.op_attr_mask = UCP_OP_ATTR_FLAG_NO_IMM_CMPL};
    ucp_request_param_t words = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
                                 .datatype = ucp_dt_make_contig(8)};
    start(UCP_FEATURE_STREAM);
    finish(ucp_stream_send_nbx(to_receiver, out, sizeof out, &bytes));
    finish(ucp_stream_send_nbx(to_receiver, out, 2, &words));
    settle();
    finish(ucp_stream_recv_nbx(to_sender, in, sizeof in, &length, &plain));
    expect(length == sizeof in, "%zu bytes arrived, not 32", length);
    return 0;
}
