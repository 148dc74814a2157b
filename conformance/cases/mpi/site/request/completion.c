/* The calls that complete requests, on lists that mix every kind. */
#include "conformance/cases/mpi/site/request/calls.h"

#define STAGES 3
#define PLAIN_WAIT (&completions[0])

enum kind { RECEIVE, PERSISTENT_RECEIVE, SEND, PERSISTENT_SEND, NULL_HANDLE, INACTIVE, KINDS };

/* Its tag and its message's number are its place in the list. */
struct entry {
    enum kind kind;
    int stage; /* at which the peer lets it complete, from 1 */
    bool active;
    struct data data;
};

struct list {
    const struct completion *how;
    int count, stage;
    struct entry *entries;
    MPI_Request *requests;
    struct outcome out;
};

static bool receives(const struct entry *entry)
{
    return entry->kind <= PERSISTENT_RECEIVE;
}

static bool persists(const struct entry *entry)
{
    return entry->kind % 2 == 1;
}

static void post(struct mb_case *c, struct entry *entry, int tag, MPI_Request *request)
{
    struct address peer = {1, tag, mb_mpi_world()};
    struct call receive = receive_call(persists(entry) ? PERSISTENT : NONBLOCKING);
    struct call send = send_call(3 * SYNCHRONOUS + receive.form);
    if (entry->kind == INACTIVE)
        CALL(MPI_Recv_init, NULL, 0, MPI_BYTE, 1, tag, peer.comm, request);
    else if (entry->active && receives(entry))
        begin_receive(c, &receive, &entry->data, peer, request, NULL);
    else if (entry->active)
        begin_send(c, &send, &entry->data, peer, request);
}

static void answer(struct mb_case *c, struct list *list)
{
    for (int i = list->count - 1; i >= 0; i--) {
        struct data *data = &list->entries[i].data;
        if (!list->entries[i].active || list->entries[i].stage != list->stage)
            continue;
        if (receives(&list->entries[i]))
            CALL(MPI_Isend, data->buf, data->count, data->type, 0, i, mb_mpi_world(),
                 &list->requests[i]);
        else
            CALL(MPI_Irecv, data->buf, data->count, data->type, 0, i, mb_mpi_world(),
                 &list->requests[i]);
    }
    mb_mpi_wait_all(c, list->count, list->requests);
}

static void judge_status(struct mb_case *c, struct entry *entry, int tag, const MPI_Status *status)
{
    if (!entry->active) {
        expect_empty_status(c, status);
        return;
    }
    if (receives(entry))
        expect_status(c, status, 1, tag, &entry->data);
    expect_cancelled(c, status, false);
}

static void judge(struct mb_case *c, struct list *list, int at, const MPI_Status *status)
{
    struct entry *entry = &list->entries[at];
    bool indexed = list->how->takes == ANY || list->how->takes == SOME;
    mb_case_require(
        c, mb_case_expect(c, "completed", entry->active ? entry->stage <= list->stage : !indexed,
                          "a request whose peer has acted", "request %d of %d, which is %s", at,
                          list->count, entry->active ? "not matched yet" : "not active"));
    if (status != NULL)
        judge_status(c, entry, at, status);
    if (entry->active)
        data_expect(c, "data", &entry->data, at);
    if (entry->active && list->how->style == PEEKS) {
        MPI_Status again;
        expect_handle(c, list->requests[at], true);
        finish(c, PLAIN_WAIT, persists(entry) ? PERSISTENT : NONBLOCKING, &list->requests[at],
               &again);
        judge_status(c, entry, at, &again);
    }
    entry->active = false;
}

static int count_active(const struct list *list, int first, int count, int until_stage)
{
    int active = 0;
    for (int i = first; i < first + count; i++)
        active += list->entries[i].active && list->entries[i].stage <= until_stage;
    return active;
}

/* One call on a part of the list, repeated only if it has to give something in the end. */
static void ask(struct mb_case *c, struct list *list, int first, int count, bool until_done)
{
    struct outcome *out = &list->out;
    bool idle = count_active(list, first, count, STAGES) == 0;
    mb_case_label_wait(c, list->how->name, "completing requests");
    (until_done ? complete_some : complete_once)(c, list->how, count, list->requests + first, out);
    mb_mpi_check(c, list->how->name, out->code);
    bool undefined = idle && (count == 0 || list->how->takes == ANY || list->how->takes == SOME);
    mb_case_require(c, mb_case_expect(c, "undefined", (out->count == MPI_UNDEFINED) == undefined,
                                      "MPI_UNDEFINED just when no request is active",
                                      "%d, with %s active", out->count, idle ? "none" : "some"));
    if (idle)
        mb_case_expect(c, "flag", out->count != 0, "a flag, since no request is active", "none");
    if (undefined && list->how->takes == ANY && out->statuses != NULL)
        expect_empty_status(c, out->statuses);
    for (int i = 0; !undefined && i < out->count; i++)
        judge(c, list, first + out->indices[i], out->statuses != NULL ? &out->statuses[i] : NULL);
    for (int i = first; i < first + count; i++)
        expect_handle(c, list->requests[i], list->entries[i].active || persists(&list->entries[i]));
}

static void collect_part(struct mb_case *c, struct list *list, int first, int count)
{
    bool all_or_none = list->how->takes == ALL;
    int due;
    while ((due = count_active(list, first, count, list->stage)) > 0 &&
           (!all_or_none || due == count_active(list, first, count, STAGES)))
        ask(c, list, first, count, true);
    if (list->how->style != WAITS || count_active(list, first, count, STAGES) == 0)
        ask(c, list, first, count, false);
}

static void collect(struct mb_case *c, struct list *list)
{
    for (int i = 0; i < list->count && list->how->takes == ONE; i++)
        collect_part(c, list, i, 1);
    if (list->how->takes != ONE)
        collect_part(c, list, 0, list->count);
}

static void run_list(struct mb_case *c, struct list *list, int first_kind, int kinds)
{
    bool holds_list = mb_case_rank(c) == 0;
    int *order = shuffled(c, list->count);
    list->entries = mb_case_scratch(c, list->count * sizeof *list->entries);
    list->requests = mb_case_scratch(c, list->count * sizeof(MPI_Request));
    for (int i = 0; i < list->count; i++) {
        struct entry *entry = &list->entries[i];
        entry->kind = first_kind + order[i] % kinds;
        entry->stage = 1 + (int)(mb_case_random(c) % STAGES);
        entry->active = entry->kind < NULL_HANDLE;
        entry->data = data_bytes(c, mb_case_spread(c, 1, i < 8 ? 100000 : 200), 0);
        if (receives(entry) != holds_list)
            data_fill(c, &entry->data, i);
        list->requests[i] = MPI_REQUEST_NULL;
    }
    for (int i = 0; i < list->count && holds_list; i++)
        post(c, &list->entries[i], i, &list->requests[i]);
    for (list->stage = 0; list->stage <= STAGES; list->stage++) {
        (holds_list ? collect : answer)(c, list);
        mb_case_barrier(c);
    }
    for (int i = 0; i < list->count; i++)
        free_request(c, &list->requests[i]);
}

MB_MPI_BODY(completion)
{
    static const struct {
        const char *name;
        int count, first_kind, kinds;
        bool quick;
    } shapes[] = {
        {"empty", 0, 0, KINDS, true},         {"null", 3, NULL_HANDLE, 1, false},
        {"inactive", 3, INACTIVE, 1, false},  {"receives", 1, RECEIVE, 1, false},
        {"sends", 1, SEND, 1, false},         {"persistent", 1, PERSISTENT_RECEIVE, 1, false},
        {"receives", 9, RECEIVE, 2, false},   {"sends", 9, SEND, 2, false},
        {"mixed", 2 * KINDS, 0, KINDS, true}, {"mixed", 70, 0, KINDS, false},
        {"mixed", 300, 0, KINDS, false},
    };
    for (const struct completion *how = completions; how < completions + COMPLETION_CALLS; how++) {
        for (size_t i = 0; i < 2 * COUNT(shapes); i++) {
            int count = shapes[i / 2].count;
            if ((count == 0 && how->takes == ONE) ||
                (mb_case_view(c)->quick && !shapes[i / 2].quick) ||
                !mb_mpi_variant(c, how->name, "shape=%s count=%d via=%s", shapes[i / 2].name, count,
                                i % 2 ? "no_status" : "status"))
                continue;
            struct list list = {.how = how, .count = count, .out = outcome_for(c, count)};
            if (i % 2)
                list.out.statuses = NULL;
            run_list(c, &list, shapes[i / 2].first_kind, shapes[i / 2].kinds);
        }
    }
}

/* ---- Errors. Of three receives, the second has too little room. ---- */

enum { RECEIVES = 3, TRUNCATED = 1, LENGTH = 16 };

static int error_class(struct mb_case *c, int code)
{
    int class = code;
    if (code != unset_status().MPI_ERROR)
        CALL(MPI_Error_class, code, &class);
    return class;
}

/* Returns whether the truncation was among what the call gave. */
static bool judge_errors(struct mb_case *c, const struct completion *how, int first,
                         const struct outcome *out)
{
    bool listed = how->takes == SOME || how->takes == ALL, given = false;
    int count = how->takes == ALL ? RECEIVES : how->takes == SOME ? out->count : 1;
    mb_case_require(c, mb_case_expect(c, "outcount", count > 0 && count <= RECEIVES,
                                      "a completed request", "a count of %d", count));
    for (int i = 0; i < count; i++)
        given |= first + out->indices[i] == TRUNCATED;
    int due = !given ? MPI_SUCCESS : listed ? MPI_ERR_IN_STATUS : MPI_ERR_TRUNCATE;
    if (!mb_case_expect_equal(c, "result", "error class", error_class(c, out->code), due))
        return true;
    for (int i = 0; i < count && given && listed; i++) {
        int class = error_class(c, out->statuses[i].MPI_ERROR);
        if (class != MPI_ERR_PENDING || out->indices[i] == TRUNCATED)
            mb_case_expect_equal(c, "error_in_status", "in the status, error class", class,
                                 out->indices[i] == TRUNCATED ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    }
    return given;
}

static void receive_truncated(struct mb_case *c, const struct completion *how,
                              const struct call *call, bool unexpected)
{
    MPI_Request requests[RECEIVES];
    struct data data[RECEIVES];
    struct outcome out = outcome_for(c, RECEIVES);
    for (int i = 0; i < RECEIVES; i++) {
        struct address from = {SENDER, i, mb_mpi_world()};
        data[i] = data_bytes(c, i == TRUNCATED ? LENGTH / 2 : LENGTH, 0);
        requests[i] = MPI_REQUEST_NULL;
        if (unexpected)
            await_message(c, from);
        begin_receive(c, call, &data[i], from, &requests[i], NULL);
    }
    if (!unexpected)
        mb_case_barrier(c);
    int first = how->takes == ONE ? TRUNCATED : 0;
    do
        complete_some(c, how, how->takes == ONE ? 1 : RECEIVES, requests + first, &out);
    while (!judge_errors(c, how, first, &out));
    /* MPI_Testall may report the error with no flag, and then modifies no request. */
    if (out.count != 0)
        expect_handle(c, requests[TRUNCATED], call->form == PERSISTENT);
    for (int i = 0; i < RECEIVES; i++) {
        if (i != TRUNCATED) {
            mb_mpi_wait(c, &requests[i], MPI_STATUS_IGNORE);
            data_expect(c, "data", &data[i], i);
        }
        free_request(c, &requests[i]);
    }
}

MB_MPI_BODY(errors)
{
    for (int i = 0; i < 4 * COMPLETING_CALLS; i++) {
        struct call call = receive_call(i & 2 ? PERSISTENT : NONBLOCKING);
        bool unexpected = i & 1;
        if (!mb_mpi_variant(c, completions[i / 4].name, "form=%s arrival=%s", call.form_name,
                            unexpected ? "unexpected" : "expected"))
            continue;
        if (mb_case_rank(c) == RECEIVER) {
            receive_truncated(c, &completions[i / 4], &call, unexpected);
            continue;
        }
        if (!unexpected)
            mb_case_barrier(c);
        struct data data = data_bytes(c, LENGTH, 0);
        for (int tag = 0; tag < RECEIVES; tag++) {
            data_fill(c, &data, tag);
            CALL(MPI_Send, data.buf, LENGTH, MPI_BYTE, RECEIVER, tag, mb_mpi_world());
        }
    }
}
