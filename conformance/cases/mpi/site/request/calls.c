/* Every send, receive and completion call behind a few functions. */
#include "conformance/cases/mpi/site/request/calls.h"
#include <stdio.h>

static struct call make_call(const char *name, enum mode mode, enum form form, bool large)
{
    static const char *const forms[] = {"blocking", "nonblocking", "persistent"};
    struct call call = {.form_name = forms[form], .mode = mode, .form = form, .large = large};
    snprintf(call.name, sizeof call.name, "MPI_%s%s", name, large ? "_c" : "");
    return call;
}

struct call send_call(int number)
{
    static const char *const names[] = {"Send",       "Isend",      "Send_init", "Bsend",
                                        "Ibsend",     "Bsend_init", "Ssend",     "Issend",
                                        "Ssend_init", "Rsend",      "Irsend",    "Rsend_init"};
    int at = number % (SEND_CALLS / 2);
    return make_call(names[at], at / 3, at % 3, at != number);
}

struct call receive_call(int number)
{
    static const char *const names[] = {"Recv", "Irecv", "Recv_init", "Mrecv", "Imrecv"};
    int at = number % (RECEIVE_CALLS / 2);
    return make_call(names[at], at < 3 ? STANDARD : MATCHED, at % 3, at != number);
}

bool posts_early(const struct call *receive)
{
    return receive->form != BLOCKING && receive->mode != MATCHED;
}

static void start(struct mb_case *c, MPI_Request *request)
{
    if (mb_case_random(c) % 2 == 0)
        CALL(MPI_Start, request);
    else
        CALL(MPI_Startall, 1, request);
}

#define ARGUMENTS(at) data->buf, data->count, data->type, (at).peer, (at).tag, (at).comm
#define SEND(blocking, nonblocking, persistent)                                                    \
    (call->form == BLOCKING      ? EITHER(call->large, blocking, ARGUMENTS(to))                    \
     : call->form == NONBLOCKING ? EITHER(call->large, nonblocking, ARGUMENTS(to), request)        \
                                 : EITHER(call->large, persistent, ARGUMENTS(to), request))

void begin_send(struct mb_case *c, const struct call *call, const struct data *data,
                struct address to, MPI_Request *request)
{
    if (*request == MPI_REQUEST_NULL) {
        switch (call->mode) {
        case BUFFERED: SEND(MPI_Bsend, MPI_Ibsend, MPI_Bsend_init); break;
        case SYNCHRONOUS: SEND(MPI_Ssend, MPI_Issend, MPI_Ssend_init); break;
        case READY: SEND(MPI_Rsend, MPI_Irsend, MPI_Rsend_init); break;
        default: SEND(MPI_Send, MPI_Isend, MPI_Send_init); break;
        }
    }
    if (call->form == PERSISTENT)
        start(c, request);
}

static void receive_matched(struct mb_case *c, const struct call *call, const struct data *data,
                            struct address from, MPI_Request *request, MPI_Status *status)
{
    MPI_Message message = MPI_MESSAGE_NULL;
    CALL(MPI_Mprobe, from.peer, from.tag, from.comm, &message, MPI_STATUS_IGNORE);
    if (call->form == BLOCKING)
        EITHER(call->large, MPI_Mrecv, data->buf, data->count, data->type, &message, status);
    else
        EITHER(call->large, MPI_Imrecv, data->buf, data->count, data->type, &message, request);
    mb_case_expect(c, "message", message == MPI_MESSAGE_NULL, "MPI_MESSAGE_NULL",
                   "another handle after %s", call->name);
}

void begin_receive(struct mb_case *c, const struct call *call, const struct data *data,
                   struct address from, MPI_Request *request, MPI_Status *status)
{
    if (call->mode == MATCHED)
        receive_matched(c, call, data, from, request, status);
    else if (call->form == BLOCKING)
        EITHER(call->large, MPI_Recv, ARGUMENTS(from), status);
    else if (call->form == NONBLOCKING)
        EITHER(call->large, MPI_Irecv, ARGUMENTS(from), request);
    else if (*request == MPI_REQUEST_NULL)
        EITHER(call->large, MPI_Recv_init, ARGUMENTS(from), request);
    if (call->form == PERSISTENT)
        start(c, request);
}

void free_request(struct mb_case *c, MPI_Request *request)
{
    if (*request == MPI_REQUEST_NULL)
        return;
    CALL(MPI_Request_free, request);
    expect_handle(c, *request, false);
}

MPI_Status await_message(struct mb_case *c, struct address from)
{
    struct mb_spin spin = {.check = "MPI_Iprobe", .what = "a message"};
    MPI_Status status = unset_status();
    for (int flag = 0; POLL(MPI_Iprobe, from.peer, from.tag, from.comm, &flag, &status), !flag;)
        mb_case_spin(c, &spin);
    return status;
}

size_t buffered_size(struct mb_case *c, const struct data *data)
{
    int size = 0;
    CALL(MPI_Pack_size, (int)data->count, data->type, mb_mpi_world(), &size);
    return (size_t)size + MPI_BSEND_OVERHEAD;
}

void attach_buffer(struct mb_case *c, size_t size)
{
    CALL(MPI_Buffer_attach, mb_case_buffer(c, size), (int)size);
}

void detach_buffer(struct mb_case *c)
{
    void *buf;
    int size;
    CALL(MPI_Buffer_detach, &buf, &size);
}

const struct completion completions[COMPLETION_CALLS] = {
    {"MPI_Wait", ONE, WAITS},
    {"MPI_Waitany", ANY, WAITS},
    {"MPI_Waitsome", SOME, WAITS},
    {"MPI_Waitall", ALL, WAITS},
    {"MPI_Test", ONE, TESTS},
    {"MPI_Testany", ANY, TESTS},
    {"MPI_Testsome", SOME, TESTS},
    {"MPI_Testall", ALL, TESTS},
    {"MPI_Request_get_status", ONE, PEEKS},
    {"MPI_Request_get_status_any", ANY, PEEKS},
    {"MPI_Request_get_status_some", SOME, PEEKS},
    {"MPI_Request_get_status_all", ALL, PEEKS},
};

struct outcome outcome_for(struct mb_case *c, int requests)
{
    return (struct outcome){.indices = mb_case_scratch(c, (requests + 1) * sizeof(int)),
                            .statuses = mb_case_scratch(c, (requests + 1) * sizeof(MPI_Status))};
}

static int call_completion(const struct completion *how, int n, MPI_Request *requests, int *flag,
                           struct outcome *out)
{
    MPI_Status *one = out->statuses != NULL ? out->statuses : MPI_STATUS_IGNORE;
    MPI_Status *many = out->statuses != NULL ? out->statuses : MPI_STATUSES_IGNORE;
    switch (how - completions) {
    case 0: return MPI_Wait(requests, one);
    case 1: return MPI_Waitany(n, requests, out->indices, one);
    case 2: return MPI_Waitsome(n, requests, &out->count, out->indices, many);
    case 3: return MPI_Waitall(n, requests, many);
    case 4: return MPI_Test(requests, flag, one);
    case 5: return MPI_Testany(n, requests, out->indices, flag, one);
    case 6: return MPI_Testsome(n, requests, &out->count, out->indices, many);
    case 7: return MPI_Testall(n, requests, flag, many);
    case 8: return MPI_Request_get_status(*requests, flag, one);
    case 9: return MPI_Request_get_status_any(n, requests, out->indices, flag, one);
    case 10: return MPI_Request_get_status_some(n, requests, &out->count, out->indices, many);
    default: return MPI_Request_get_status_all(n, requests, flag, many);
    }
}

static void expect_indices(struct mb_case *c, int count, const struct outcome *out)
{
    if (out->count == MPI_UNDEFINED)
        return;
    mb_case_require(c, mb_case_expect(c, "outcount", out->count >= 0 && out->count <= count,
                                      "a count within the list", "%d of %d", out->count, count));
    for (int i = 0; i < out->count; i++)
        mb_case_require(c, mb_case_expect(c, "index", (unsigned)out->indices[i] < (unsigned)count,
                                          "an index within the list", "%d of %d", out->indices[i],
                                          count));
}

void complete_once(struct mb_case *c, const struct completion *how, int count,
                   MPI_Request *requests, struct outcome *out)
{
    const MPI_Status unset = unset_status();
    int flag = how->style == WAITS;
    out->count = out->indices[0] = unset.MPI_TAG;
    for (int i = 0; out->statuses != NULL && (i == 0 || i < count); i++)
        out->statuses[i] = unset;
    out->code = call_completion(how, count, requests, &flag, out);
    if (how->takes == ANY) {
        bool none = out->indices[0] == MPI_UNDEFINED;
        out->count = !flag ? 0 : none ? MPI_UNDEFINED : 1;
        if (!flag && !none && out->code == MPI_SUCCESS)
            mb_case_expect_equal(c, "index", "with no flag, index", out->indices[0], MPI_UNDEFINED);
    } else if (how->takes != SOME) {
        out->count = !flag ? 0 : count == 0 ? MPI_UNDEFINED : count;
        for (int i = 0; i < count; i++)
            out->indices[i] = i;
    }
    if (out->count != 0 && (out->code == MPI_SUCCESS || out->count != unset.MPI_TAG))
        expect_indices(c, count, out);
}

void complete_some(struct mb_case *c, const struct completion *how, int count,
                   MPI_Request *requests, struct outcome *out)
{
    struct mb_spin spin = {.check = how->name, .what = "a request to complete"};
    mb_case_label_wait(c, how->name, "completing a request");
    while (complete_once(c, how, count, requests, out),
           out->count == 0 && out->code == MPI_SUCCESS) {
        mb_case_require(c, how->style != WAITS ||
                               mb_case_expect(c, "outcount", false, "a completed request", "none"));
        mb_case_spin(c, &spin);
    }
}

void expect_handle(struct mb_case *c, MPI_Request request, bool kept)
{
    mb_case_expect(c, "handle", (request != MPI_REQUEST_NULL) == kept,
                   kept ? "a request that is still there" : "MPI_REQUEST_NULL", "%s",
                   kept ? "MPI_REQUEST_NULL" : "another handle");
}

void finish(struct mb_case *c, const struct completion *how, enum form form, MPI_Request *request,
            MPI_Status *status)
{
    if (form == BLOCKING)
        return;
    struct outcome out = {.indices = &(int){0}, .statuses = status};
    complete_some(c, how, 1, request, &out);
    mb_mpi_check(c, how->name, out.code);
    mb_case_expect_equal(c, "outcount", "completed requests", out.count, 1);
    expect_handle(c, *request, form == PERSISTENT);
}
