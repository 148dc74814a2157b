/* On a worker in UCS_THREAD_MODE_MULTI, cancelling a receive while another thread completes it
 * must leave it either cancelled or complete (ucp.h, ucp_request_cancel).
 *
 *   cc cancel-race.c -o cancel-race -pthread -lucp -lucs
 *   UCX_TLS=self ./cancel-race
 *
 * A faulty library aborts on an assertion in tag_match.c. A sound one exits 0 after 10 s. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucp/api/ucp.h>

static ucp_worker_h worker;
static ucp_ep_h self;
static atomic_int wanted; /* 1: send a message; -1: stop */

static void must(ucs_status_t status)
{
    if (status != UCS_OK) {
        fprintf(stderr, "cannot set up: %s\n", ucs_status_string(status));
        exit(2);
    }
}

static void start(void)
{
    ucp_context_h context;
    ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG};
    must(ucp_init(&params, NULL, &context));
    ucp_worker_params_t mode = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                .thread_mode = UCS_THREAD_MODE_MULTI};
    must(ucp_worker_create(context, &mode, &worker));
    ucp_address_t *address;
    size_t length;
    must(ucp_worker_get_address(worker, &address, &length));
    ucp_ep_params_t to = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = address};
    must(ucp_ep_create(worker, &to, &self));
}

static ucs_status_t finish(ucs_status_ptr_t request)
{
    if (!UCS_PTR_IS_PTR(request))
        return UCS_PTR_STATUS(request);
    ucs_status_t status;
    while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS)
        ucp_worker_progress(worker);
    ucp_request_free(request);
    return status;
}

static void *send_on_demand(void *unused)
{
    ucp_request_param_t param = {0};
    for (int want; (want = atomic_exchange(&wanted, 0)) >= 0;) {
        if (want > 0)
            finish(ucp_tag_send_nbx(self, "x", 1, 7, &param));
    }
    return unused;
}

int main(void)
{
    start();
    pthread_t sender;
    pthread_create(&sender, NULL, send_on_demand, NULL);
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FLAG_NO_IMM_CMPL};
    unsigned long tries = 0;
    for (time_t end = time(NULL) + 10; time(NULL) < end; tries++) {
        char byte;
        ucs_status_ptr_t receive = ucp_tag_recv_nbx(worker, &byte, 1, 7, (ucp_tag_t)-1, &param);
        if (ucp_request_check_status(receive) == UCS_INPROGRESS)
            atomic_store(&wanted, 1);
        for (volatile unsigned long delay = tries % 512; delay > 0; delay--)
            continue;
        ucp_request_cancel(worker, receive);
        finish(receive);
    }
    atomic_store(&wanted, -1);
    pthread_join(sender, NULL);
    printf("%lu cancellations, and no abort\n", tries);
    return 0;
}
