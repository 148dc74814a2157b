/* A put with UCP_OP_ATTR_FLAG_NO_IMM_CMPL writes its bytes (ucp.h, ucp_put_nbx).
 *
 *   cc ucx-v2-put.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo UCX_PROTO_ENABLE=y ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FLAG_NO_IMM_CMPL};
    ucp_rkey_h rkey;
    start(UCP_FEATURE_RMA);
    char *target = map(8, 0, &rkey);
    finish(ucp_put_nbx(to_receiver, "payload", 8, (uintptr_t)target, rkey, &param));
    finish(ucp_ep_flush_nbx(to_receiver, &plain));
    expect(strcmp(target, "payload") == 0, "the put wrote nothing");
    return 0;
}
