#include "conformance/cases/ucx/pair.h"
#include "conformance/rank/messages.h"
#include "conformance/variant.h"
#include "impl/util/random.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define LINGER_POLLS 200

struct mb_ucp_calls mb_ucp;

const struct mb_ucx_raw_ops *mb_ucp_bind(mb_ep *ep, void **self)
{
    const struct mb_ucx_raw_ops *raw = mb_ep_extension(ep, MB_UCX_RAW, self);
    if (raw != NULL && mb_ucp.init_version == NULL)
        mb_ucp = raw->calls;
    return raw;
}

bool mb_ucp_variant(struct mb_ucp_pair *p, const char *format, ...)
{
    char terms[MB_VARIANT_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(terms, sizeof terms, format, args);
    va_end(args);
    bool due = mb_case_variant(p->c, "%s protocol=%u", terms, p->protocol);
    p->inbox = (struct mb_ucp_inbox){.answer = UCS_INPROGRESS};
    return due;
}

bool mb_ucp_sample(struct mb_ucp_pair *p, unsigned one_in)
{
    return !p->quick || mb_random_below(&p->sampled, one_in) == 0;
}

void mb_ucp_must(struct mb_ucp_pair *p, const char *call, ucs_status_t status)
{
    mb_case_require(p->c, mb_case_expect(p->c, "result.error", status == UCS_OK, "success",
                                         "'%s' from %s", mb_ucp.status_string(status), call));
}

void mb_ucp_poll(struct mb_ucp_pair *p, struct mb_spin *spin)
{
    if (mb_ucp.worker_progress(p->worker) != 0)
        spin->polls = 0;
    else if (p->sleep != NULL)
        p->sleep(p);
    else
        mb_case_spin(p->c, spin);
}

void mb_ucp_linger(struct mb_ucp_pair *p)
{
    for (int i = 0; i < LINGER_POLLS; i++)
        mb_ucp.worker_progress(p->worker);
}

void *mb_ucp_swap(struct mb_ucp_pair *p, const void *mine, size_t len)
{
    size_t ranks = (size_t)mb_case_ranks(p->c);
    size_t stride = mb_round_up(mb_case_greatest(p->c, len), sizeof(max_align_t));
    char *all = mb_case_scratch(p->c, (ranks + 1) * stride);
    memcpy(all + ranks * stride, mine, len);
    mb_case_allgather(p->c, all + ranks * stride, stride, all);
    return all + (p->is_target ? 0 : MB_UCP_TARGET) * stride;
}

/* Whether a call succeeded on all ranks. UCP may lack an option, and that is a skip. */
static bool all_have(struct mb_ucp_pair *p, bool optional, const char *call, ucs_status_t status)
{
    bool lacks = status == UCS_ERR_UNREACHABLE || status == UCS_ERR_UNSUPPORTED ||
                 status == UCS_ERR_NO_DEVICE;
    if (!optional || !lacks)
        mb_ucp_must(p, call, status);
    status = (ucs_status_t) - (int)mb_case_greatest(p->c, (uint64_t)-status);
    if (status != UCS_OK)
        mb_case_skip(p->c, "these transports cannot do it: %s answers '%s'", call,
                     mb_ucp.status_string(status));
    return status == UCS_OK;
}

static void take_error(void *arg, ucp_ep_h ep, ucs_status_t status)
{
    struct mb_ucp_errors *errors = arg;
    *errors = (struct mb_ucp_errors){errors->count + 1, ep, status};
}

void mb_ucp_handle_errors(struct mb_ucp_pair *p, ucp_ep_params_t *params)
{
    params->field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    params->err_mode = UCP_ERR_HANDLING_MODE_PEER;
    params->err_handler = (ucp_err_handler_t){take_error, &p->errors};
    p->errors = (struct mb_ucp_errors){0};
}

ucp_ep_h mb_ucp_connect(struct mb_ucp_pair *p, bool peer_errors, void *user_data)
{
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                              .address = p->peer_address,
                              .user_data = user_data};
    if (user_data != NULL)
        params.field_mask |= UCP_EP_PARAM_FIELD_USER_DATA;
    if (peer_errors)
        mb_ucp_handle_errors(p, &params);
    ucp_ep_h ep = NULL;
    mb_case_label(p->c, "in ucp_ep_create");
    ucs_status_t status = mb_ucp.ep_create(p->worker, &params, &ep);
    return all_have(p, peer_errors || p->options != 0, "ucp_ep_create", status) ? ep : NULL;
}

/* The version of its protocols that these settings choose. */
static unsigned protocol_of(struct mb_ucp_pair *p, const ucp_config_t *config)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL)
        mb_case_out_of_memory(p->c, BUFSIZ);
    mb_ucp.config_print(config, stream, NULL, UCS_CONFIG_PRINT_CONFIG);
    fclose(stream);
    unsigned protocol = strstr(text, "PROTO_ENABLE=n") != NULL   ? 1
                        : strstr(text, "PROTO_ENABLE=y") != NULL ? 2
                                                                 : 0;
    free(text);
    return protocol;
}

static bool choose_protocol(struct mb_ucp_pair *p, ucp_config_t *config)
{
    unsigned in_force = protocol_of(p, config);
    p->protocol = in_force != 0 ? in_force : 2;
    if ((p->options & MB_UCP_OTHER_PROTOCOL) == 0)
        return true;
    if (in_force == 0) {
        mb_case_skip(p->c, "this UCX has no UCX_PROTO_ENABLE");
        return false;
    }
    p->protocol = 3 - in_force;
    mb_ucp_must(p, "ucp_config_modify",
                mb_ucp.config_modify(config, "PROTO_ENABLE", p->protocol == 2 ? "y" : "n"));
    return true;
}

static void mark_request(void *request)
{
    *(uint64_t *)request = MB_UCP_REQUEST_MARK;
}

static bool open_context(struct mb_ucp_pair *p, const ucp_config_t *config)
{
    ucp_params_t params = {
        .field_mask =
            UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_REQUEST_SIZE | UCP_PARAM_FIELD_REQUEST_INIT,
        .features = UCP_FEATURE_TAG | UCP_FEATURE_STREAM | UCP_FEATURE_AM | UCP_FEATURE_RMA |
                    UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64,
        .request_size = sizeof(uint64_t),
        .request_init = mark_request,
    };
    if ((p->options & MB_UCP_WAKEUP) != 0)
        params.features |= UCP_FEATURE_WAKEUP;
    mb_case_label(p->c, "in ucp_init");
    if (!all_have(p, p->options != 0, "ucp_init",
                  mb_ucp.init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config, &p->context)))
        return false;
    ucp_context_attr_t attr = {.field_mask = UCP_ATTR_FIELD_REQUEST_SIZE};
    mb_ucp_must(p, "ucp_context_query", mb_ucp.context_query(p->context, &attr));
    p->request_size = attr.request_size;
    return true;
}

static ucp_worker_params_t worker_params(struct mb_ucp_pair *p)
{
    ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_USER_DATA, .user_data = p};
    if ((p->options & MB_UCP_OWN_EPOLL) != 0) {
        params.field_mask |= UCP_WORKER_PARAM_FIELD_EVENT_FD;
        params.event_fd = p->epoll = epoll_create1(EPOLL_CLOEXEC);
        if (p->epoll < 0) {
            mb_case_skip(p->c, "epoll_create1: %s", strerror(errno));
            mb_case_require(p->c, false);
        }
    }
    if ((p->options & MB_UCP_EDGE) != 0) {
        params.field_mask |= UCP_WORKER_PARAM_FIELD_EVENTS;
        params.events = UCP_WAKEUP_TX | UCP_WAKEUP_RX | UCP_WAKEUP_EDGE;
    }
#if MB_UCP_HEADERS_SINCE(12)
    if ((p->options & MB_UCP_ALIGNED) != 0) {
        params.field_mask |= UCP_WORKER_PARAM_FIELD_AM_ALIGNMENT;
        params.am_alignment = MB_UCP_ALIGNMENT;
    }
#endif
    return params;
}

static bool open_worker(struct mb_ucp_pair *p)
{
    ucp_worker_params_t params = worker_params(p);
    mb_case_label(p->c, "in ucp_worker_create");
    if (!all_have(p, p->options != 0, "ucp_worker_create",
                  mb_ucp.worker_create(p->context, &params, &p->worker)))
        return false;
    ucp_worker_attr_t attr = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS |
                                            UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER};
    mb_ucp_must(p, "ucp_worker_query", mb_ucp.worker_query(p->worker, &attr));
    p->max_header = mb_case_least(p->c, attr.max_am_header);
    p->own_address =
        memcpy(mb_case_scratch(p->c, attr.address_length), attr.address, attr.address_length);
    p->peer_address = mb_ucp_swap(p, attr.address, attr.address_length);
    mb_ucp.worker_release_address(p->worker, attr.address);
    return true;
}

void mb_ucp_run(struct mb_case *c, unsigned options, void (*body)(struct mb_ucp_pair *p))
{
    void *self;
    const struct mb_ucx_raw_ops *raw = mb_ucp_bind(mb_case_ep(c), &self);
    if (raw == NULL) {
        mb_case_skip(c, "the target is not the ucx matcher");
        return;
    }
    struct mb_ucp_pair *p = mb_case_scratch(c, sizeof *p);
    p->c = c;
    p->options = options;
    p->is_target = mb_case_rank(c) == MB_UCP_TARGET;
    p->quick = mb_case_view(c)->quick;
    p->on_loopback = raw->is_on_loopback(self);
    p->epoll = -1;
    mb_ucp.get_version(&(unsigned){0}, &p->minor, &(unsigned){0});

    ucp_config_t *config;
    mb_ucp_must(p, "ucp_config_read", raw->read_config(self, &config));
    bool opened = choose_protocol(p, config) && open_context(p, config) && open_worker(p);
    mb_ucp.config_release(config);
    raw->drive(self, p->worker);
    if (opened && (p->ep = mb_ucp_connect(p, (options & MB_UCP_PEER_ERRORS) != 0, NULL)) != NULL)
        body(p);

    mb_case_barrier(c);
    raw->drive(self, NULL);
    mb_case_barrier_still(c); /* so that no worker sees its peer go */
    mb_case_label_wait(c, "close", "closing the case's worker");
    if (p->worker != NULL)
        mb_ucp.worker_destroy(p->worker);
    if (p->context != NULL)
        mb_ucp.cleanup(p->context);
    if (p->epoll >= 0)
        close(p->epoll);
}
