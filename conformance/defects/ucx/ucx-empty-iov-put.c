/* A put of a list with no bytes in it succeeds (ucp.h,
 * ucp_put_nbx).
 *
 *   cc ucx-empty-iov-put.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    ucp_dt_iov_t nothing = {"", 0};
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE,
                                 .datatype = ucp_dt_make_iov()};
    ucp_rkey_h rkey;
    start(UCP_FEATURE_RMA);
    void *target = map(8, UCP_MEM_MAP_ALLOCATE, &rkey);
    for (int i = 0; i < 10; i++) {
        ucs_status_t status =
            await(ucp_put_nbx(to_receiver, &nothing, 1, (uintptr_t)target, rkey, &param));
        expect(status == UCS_OK, "it ended with '%s'", ucs_status_string(status));
        finish(ucp_ep_flush_nbx(to_receiver, &plain));
    }
    return 0;
}
