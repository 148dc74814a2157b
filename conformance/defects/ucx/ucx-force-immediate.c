/* With UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL, a call completes at once or fails (ucp.h,
 * ucp_op_attr_t). A program that gives it a reply buffer on its stack counts on that.
 *
 *   cc ucx-force-immediate.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    uint64_t operand = 1, fetched;
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE |
                                                 UCP_OP_ATTR_FIELD_REPLY_BUFFER |
                                                 UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL,
                                 .datatype = ucp_dt_make_contig(8),
                                 .reply_buffer = &fetched};
    ucp_rkey_h rkey;
    start(UCP_FEATURE_AMO64);
    void *word = map(8, 0, &rkey);
    void *result = ucp_atomic_op_nbx(to_receiver, UCP_ATOMIC_OP_ADD, &operand, 1, (uintptr_t)word,
                                     rkey, &param);
    expect(!UCS_PTR_IS_PTR(result), "a fetching addition returned a request");
    return 0;
}
