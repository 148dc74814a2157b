/* What the reproducers of UCX's defects share: two workers in one process, with an endpoint each
 * way. A reproducer exits with 1 on its defect, with 0 without it, and with 2 if it cannot tell. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucp/api/ucp.h>

#ifndef TIMEOUT_SECONDS
#define TIMEOUT_SECONDS 3
#endif

static ucp_context_h context;
static ucp_worker_h sender, receiver;
static ucp_ep_h to_receiver, to_sender;
static const ucp_request_param_t plain;

/* A reproducer may set these before start(). */
static ucp_worker_params_t worker_params;
static ucp_ep_params_t ep_params;

__attribute__((format(printf, 2, 3))) static inline void expect(int holds, const char *seen, ...)
{
    if (holds)
        return;
    va_list args;
    va_start(args, seen);
    fputs("FAIL: ", stdout);
    vprintf(seen, args);
    va_end(args);
    putchar('\n');
    exit(1);
}

static inline void must(ucs_status_t status)
{
    if (status != UCS_OK) {
        printf("SKIP: %s\n", ucs_status_string(status));
        exit(2);
    }
}

static inline void progress(void)
{
    ucp_worker_progress(sender);
    ucp_worker_progress(receiver);
}

/* Long enough for whatever has been sent to arrive. */
static inline void settle(void)
{
    for (int i = 0; i < 100000; i++)
        progress();
}

static inline ucs_status_t await(ucs_status_ptr_t request)
{
    if (!UCS_PTR_IS_PTR(request))
        return UCS_PTR_STATUS(request);
    for (time_t end = time(NULL) + TIMEOUT_SECONDS;
         ucp_request_check_status(request) == UCS_INPROGRESS; progress())
        expect(time(NULL) <= end, "a request never completes");
    return ucp_request_check_status(request);
}

static inline void finish(ucs_status_ptr_t request)
{
    must(await(request));
    if (request != NULL)
        ucp_request_free(request);
}

static inline ucp_ep_h connect_workers(ucp_worker_h from, ucp_worker_h to)
{
    ucp_address_t *address;
    size_t length;
    ucp_ep_h ep;
    must(ucp_worker_get_address(to, &address, &length));
    ep_params.field_mask |= UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
    ep_params.address = address;
    must(ucp_ep_create(from, &ep_params, &ep));
    ucp_worker_release_address(to, address);
    return ep;
}

static inline void start(uint64_t features)
{
    ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES, .features = features};
    must(ucp_init(&params, NULL, &context));
    must(ucp_worker_create(context, &worker_params, &sender));
    must(ucp_worker_create(context, &worker_params, &receiver));
    to_receiver = connect_workers(sender, receiver);
    to_sender = connect_workers(receiver, sender);
    settle();
}

/* The last active message with id 0, once listen_for_messages() is called. Rendezvous is held. */
static void *arrived_data;
static size_t arrived_length = -1;

static inline ucs_status_t on_message(void *arg, const void *header, size_t header_length,
                                      void *data, size_t length, const ucp_am_recv_param_t *param)
{
    (void)arg, (void)header, (void)header_length;
    arrived_data = data;
    arrived_length = length;
    return (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0 ? UCS_INPROGRESS : UCS_OK;
}

static inline void listen_for_messages(void)
{
    ucp_am_handler_param_t param = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                  UCP_AM_HANDLER_PARAM_FIELD_CB,
                                    .cb = on_message};
    must(ucp_worker_set_am_recv_handler(receiver, &param));
}

/* Zeroed memory for the sender to reach. With UCP_MEM_MAP_ALLOCATE, UCP allocates it. */
static inline void *map(size_t length, unsigned flags, ucp_rkey_h *rkey)
{
    ucp_mem_map_params_t params = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                 UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                                                 UCP_MEM_MAP_PARAM_FIELD_FLAGS,
                                   .address = flags == 0 ? malloc(length) : NULL,
                                   .length = length,
                                   .flags = flags};
    ucp_mem_attr_t attr = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS};
    ucp_mem_h memh;
    void *packed;
    size_t size;
    must(ucp_mem_map(context, &params, &memh));
    must(ucp_mem_query(memh, &attr));
    must(ucp_rkey_pack(context, memh, &packed, &size));
    must(ucp_ep_rkey_unpack(to_receiver, packed, rkey));
    ucp_rkey_buffer_release(packed);
    return memset(flags == 0 ? params.address : attr.address, 0, length);
}

/* A generic datatype of bytes that are thrown away, for receives. It counts what is unfinished. */
static int unfinished;
static ucs_status_t unpack_result = UCS_OK;

static inline void *start_unpack(void *arg, void *buffer, size_t count)
{
    static size_t length;
    (void)arg, (void)buffer;
    unfinished++;
    length = count;
    return &length;
}

static inline size_t packed_size(void *length)
{
    return *(size_t *)length;
}

static inline ucs_status_t unpack(void *state, size_t offset, const void *from, size_t length)
{
    (void)state, (void)offset, (void)from, (void)length;
    expect(unfinished > 0, "unpack was called after finish");
    return unpack_result;
}

static inline void finish_unpack(void *state)
{
    (void)state;
    unfinished--;
}

static inline ucp_request_param_t with_generic_datatype(void)
{
    ucp_generic_dt_ops_t ops = {NULL, start_unpack, packed_size, NULL, unpack, finish_unpack};
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE};
    must(ucp_dt_create_generic(&ops, NULL, &param.datatype));
    return param;
}
