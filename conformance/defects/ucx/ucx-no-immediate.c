/* With UCP_OP_ATTR_FLAG_NO_IMM_CMPL, a call cannot return NULL (ucp.h, ucp_op_attr_t). A program
 * that counts on its callback then waits for ever.
 *
 *   cc ucx-no-immediate.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FLAG_NO_IMM_CMPL};
    ucp_rkey_h rkey;
    start(UCP_FEATURE_RMA);
    void *target = map(8, 0, &rkey);
    void *put = ucp_put_nbx(to_receiver, "", 0, (uintptr_t)target, rkey, &param);
    void *flush = ucp_ep_flush_nbx(to_receiver, &param);
    expect(put != NULL && flush != NULL, "an empty put returned %p, and a flush %p", put, flush);
    return 0;
}
