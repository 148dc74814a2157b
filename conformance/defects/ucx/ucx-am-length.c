/* The callback of ucp_am_recv_data_nbx gets the size of the received data (ucp_def.h,
 * ucp_am_recv_data_nbx_callback_t).
 *
 *   cc ucx-am-length.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

static void received(void *request, ucs_status_t status, size_t length, void *user_data)
{
    (void)request, (void)status;
    *(size_t *)user_data = length;
}

int main(void)
{
    static char out[1000], in[2000];
    size_t length = 0;
    ucp_request_param_t send = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                .flags = UCP_AM_SEND_FLAG_RNDV};
    ucp_request_param_t receive = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                   UCP_OP_ATTR_FIELD_USER_DATA |
                                                   UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
                                   .cb.recv_am = received,
                                   .user_data = &length};
    start(UCP_FEATURE_AM);
    listen_for_messages();
    ucp_am_send_nbx(to_receiver, 0, NULL, 0, out, sizeof out, &send);
    while (arrived_data == NULL)
        progress();
    finish(ucp_am_recv_data_nbx(receiver, arrived_data, in, sizeof in, &receive));
    expect(length == sizeof out, "the callback got %zu for a message of 1000 bytes", length);
    return 0;
}
