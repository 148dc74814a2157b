/* A handler's data has the worker's am_alignment (ucp.h, ucp_worker_params_t).
 *
 *   cc ucx-am-alignment.c -o repro -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"

int main(void)
{
    worker_params.field_mask = UCP_WORKER_PARAM_FIELD_AM_ALIGNMENT;
    worker_params.am_alignment = 64;
    start(UCP_FEATURE_AM);
    listen_for_messages();
    for (int i = 0; i < 10; i++) {
        finish(ucp_am_send_nbx(to_receiver, 0, NULL, 0, "payload", 8, &plain));
        settle();
        expect((uintptr_t)arrived_data % 64 == 0, "the data is at %p", arrived_data);
    }
    return 0;
}
