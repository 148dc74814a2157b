/* ucp_tag_send_sync_nbx never completes in place, and always returns a request (ucp.h). A
 * program that counts on its callback otherwise waits for ever.
 *
 *   cc ucx-sync-to-self.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    char room[8];
    start(UCP_FEATURE_TAG);
    ucp_ep_h to_self = connect_workers(sender, sender);
    ucp_tag_recv_nbx(sender, room, sizeof room, 1, -1, &plain);
    expect(ucp_tag_send_sync_nbx(to_self, "payload", 8, 1, &plain) != NULL, "it returned NULL");
    return 0;
}
