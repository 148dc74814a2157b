/* An active message of four 8-byte elements has 32 bytes, also with UCP_OP_ATTR_FLAG_NO_IMM_CMPL
 * (ucp.h, ucp_am_send_nbx).
 *
 *   cc ucx-am-datatype.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    uint64_t words[4] = {0};
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
                                 .datatype = ucp_dt_make_contig(8)};
    start(UCP_FEATURE_AM);
    listen_for_messages();
    finish(ucp_am_send_nbx(to_receiver, 0, NULL, 0, words, 4, &param));
    settle();
    expect(arrived_length == sizeof words, "%zu bytes arrived, not 32", arrived_length);
    return 0;
}
