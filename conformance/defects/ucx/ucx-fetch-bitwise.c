/* A fetching UCP_ATOMIC_OP_OR changes its word, also in memory that UCP allocated and reaches
 * directly (ucp.h, ucp_atomic_op_nbx).
 *
 *   cc ucx-fetch-bitwise.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    uint64_t operand = 0xf0, fetched = 0;
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER,
                                 .datatype = ucp_dt_make_contig(8),
                                 .reply_buffer = &fetched};
    ucp_rkey_h rkey;
    start(UCP_FEATURE_AMO64);
    uint64_t *word = map(8, UCP_MEM_MAP_ALLOCATE, &rkey);
    *word = 0x0f;
    finish(ucp_atomic_op_nbx(to_receiver, UCP_ATOMIC_OP_OR, &operand, 1, (uintptr_t)word, rkey,
                             &param));
    finish(ucp_ep_flush_nbx(to_receiver, &plain));
    expect(*word == 0xff, "0x0f | 0xf0 gave %#x", (unsigned)*word);
    return 0;
}
