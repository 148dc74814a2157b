/* A tagged receive that returns NULL must have written the tag and length to recv_info (ucp.h,
 * ucp_tag_recv_nbx).
 *
 *   cc ucx-receive-info.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    char room[16];
    ucp_tag_recv_info_t info = {0};
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_RECV_INFO,
                                 .recv_info.tag_info = &info};
    start(UCP_FEATURE_TAG);
    finish(ucp_tag_send_nbx(to_receiver, "hello", 5, 42, &plain));
    settle();
    if (ucp_tag_recv_nbx(receiver, room, sizeof room, 42, -1, &param) == NULL)
        expect(info.sender_tag == 42 && info.length == 5, "tag %d and length %zu, not 42 and 5",
               (int)info.sender_tag, info.length);
    return 0;
}
