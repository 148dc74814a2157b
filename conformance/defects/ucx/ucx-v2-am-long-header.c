/* An active message may have a header of max_am_header bytes (ucp.h, ucp_am_send_nbx). A faulty
 * library aborts if its data takes a further fragment.
 *
 *   cc ucx-v2-am-long-header.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo UCX_PROTO_ENABLE=y ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    static char out[2000];
    ucp_worker_attr_t attr = {.field_mask = UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER};
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = UCP_AM_SEND_FLAG_EAGER};
    start(UCP_FEATURE_AM);
    listen_for_messages();
    must(ucp_worker_query(sender, &attr));
    void *header = calloc(1, attr.max_am_header);
    finish(ucp_am_send_nbx(to_receiver, 0, header, attr.max_am_header, out, sizeof out, &param));
    settle();
    free(header);
    expect(arrived_length == sizeof out, "the message did not arrive");
    return 0;
}
