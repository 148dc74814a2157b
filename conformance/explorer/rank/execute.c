/* Turning a rank's actions into calls, and their results into outcomes. */
#include "conformance/explorer/rank/execute.h"
#include "conformance/explorer/model.h"
#include "conformance/explorer/rank/identify.h"
#include "conformance/explorer/trace.h"
#include "conformance/rank/values.h"
#include "impl/util/random.h"
#include <stdlib.h>

#define LONG_WAIT (200 * MB_MS)
#define GAP 32 /* poisoned bytes on each side of a piece */

struct slot {
    struct mb_buffer_list buffer;
    mb_request *request; /* until it has finished */
    mb_message *message; /* that a claim took */
    bool cancelled;      /* mb_cancel() has been called */
    bool accounted;      /* a send for which this rank has had a message with its key */
};

struct executor {
    const struct mb_program *program;
    struct mb_pace pace;
    struct mb_rank *rank;
    mb_ep *ep;
    mb_outcome *history;
    struct mb_finding *finding;
    struct slot *slots;
    char *room;        /* for the next buffer */
    struct iovec *iov; /* for its list */

    int number; /* of the action in hand, and how it has waited: */
    unsigned polls;
    uint64_t since;
    bool labelled;
};

static bool failed(const struct executor *x)
{
    return x->finding->symptom != MB_SYMPTOM_NONE;
}

static void report_error(struct executor *x, int number, mb_status status)
{
    const struct mb_action *action = &x->program->actions[number];
    mb_finding_set(x->finding, MB_SYMPTOM_ERROR, action->rank, "action %d (%s) gave '%s': %s",
                   number, mb_action_text(action).text, mb_status_name(status), mb_last_error());
}

/* Call this after each fruitless try. False once patience has run out. */
static bool keep_waiting(struct executor *x)
{
    mb_relax(x->ep, &x->polls);
    uint64_t now = mb_clock_coarse_ns();
    x->since = x->since != 0 ? x->since : now;
    if (now - x->since < LONG_WAIT)
        return true;
    const struct mb_action *action = &x->program->actions[x->number];
    int number = action->verb == MB_DO_WAIT ? action->of : x->number;
    if (!x->labelled)
        mb_rank_label(x->rank, "waiting for action %d (%s)", number,
                      mb_action_text(&x->program->actions[number]).text);
    x->labelled = true;
    if (x->pace.patience != 0 && now - x->since > x->pace.patience)
        mb_finding_set(x->finding, MB_SYMPTOM_HANG, action->rank, "action %d waited", x->number);
    return !failed(x);
}

/* Each rank takes the messages of one key in order, so the sweeps need only a count for each. */
static void account_for(struct executor *x, int like)
{
    const struct mb_action *actions = x->program->actions;
    struct mb_key key = mb_action_message(&actions[like]);
    int send = mb_program_first_send(x->program, like);
    while (send != MB_NO_ACTION &&
           (x->slots[send].accounted || !mb_model_fits(key, mb_action_message(&actions[send]))))
        send = actions[send].next_send;
    if (send != MB_NO_ACTION)
        x->slots[send].accounted = true;
}

static void note_delivery(struct executor *x, int number, struct mb_envelope envelope)
{
    struct mb_delivery delivery = {x->program, number, envelope, x->slots[number].buffer};
    int send = mb_delivery_identify(&delivery, x->finding);
    if (send == MB_NO_ACTION)
        return;
    x->history[number] = (mb_outcome)(MB_OUTCOME_MESSAGE + send);
    enum mb_verb verb = x->program->actions[number].verb;
    if (verb == MB_DO_RECV || verb == MB_DO_CLAIM)
        account_for(x, send);
}

static void check_untouched(struct executor *x, int number)
{
    if (!mb_buffer_list_clean_after(x->slots[number].buffer, 0))
        mb_finding_set(x->finding, MB_SYMPTOM_CANCEL, x->program->actions[number].rank,
                       "action %d was cancelled, and its buffer was written", number);
}

static void finish(struct executor *x, int number, mb_status status, struct mb_envelope envelope)
{
    struct slot *slot = &x->slots[number];
    bool sends = mb_action_sends(&x->program->actions[number]);
    slot->request = NULL;
    if (status == MB_OK && sends) {
        mb_buffer_list_poison(slot->buffer); /* it is the caller's again */
    } else if (status == MB_ERR_CANCELLED && slot->cancelled) {
        x->history[number] = MB_OUTCOME_CANCELLED;
        check_untouched(x, number);
    } else if (sends || (status != MB_OK && status != MB_ERR_TRUNCATED)) {
        report_error(x, number, status);
    } else if (envelope.error != status) {
        mb_finding_set(x->finding, MB_SYMPTOM_ENVELOPE, x->program->actions[number].rank,
                       "a wrong error field: action %d reported %d", number, envelope.error);
    } else {
        note_delivery(x, number, envelope);
    }
}

static mb_status call(struct executor *x, const struct mb_action *action, struct slot *slot)
{
    const struct iovec *iov = slot->buffer.iov;
    size_t count = action->pieces;
    mb_request **req = &slot->request;
    switch (action->verb) {
    case MB_DO_SEND:
        return count != 0 ? mb_sendv(x->ep, action->key, iov, count, req)
                          : mb_send(x->ep, action->key, iov->iov_base, iov->iov_len, req);
    case MB_DO_SSEND:
        return count != 0 ? mb_ssendv(x->ep, action->key, iov, count, req)
                          : mb_ssend(x->ep, action->key, iov->iov_base, iov->iov_len, req);
    case MB_DO_TAKE: {
        mb_message *message = x->slots[action->of].message;
        return count != 0 ? mb_message_recvv(x->ep, message, iov, count, req)
                          : mb_message_recv(x->ep, message, iov->iov_base, iov->iov_len, req);
    }
    case MB_DO_DISCARD: return mb_message_discard(x->ep, x->slots[action->of].message);
    case MB_DO_CANCEL: return mb_cancel(x->ep, x->slots[action->of].request);
    default:
        return count != 0 ? mb_recvv(x->ep, action->key, iov, count, req)
                          : mb_recv(x->ep, action->key, iov->iov_base, iov->iov_len, req);
    }
}

static mb_status call_until_accepted(struct executor *x)
{
    mb_status status = MB_ERR_AGAIN;
    while ((status = call(x, &x->program->actions[x->number], &x->slots[x->number])) ==
               MB_ERR_AGAIN &&
           keep_waiting(x))
        mb_progress(x->ep);
    if (status < 0 && !failed(x))
        report_error(x, x->number, status);
    return status;
}

/* The bytes from one piece's aligned place to the next one's. */
static size_t piece_room(const struct mb_action *action, unsigned piece)
{
    return mb_round_up(action->skew + mb_action_piece(action, piece) + 2 * GAP, MB_CACHE_LINE);
}

static void transfer(struct executor *x, const struct mb_action *action)
{
    struct slot *slot = &x->slots[x->number];
    slot->buffer = (struct mb_buffer_list){x->iov, mb_max(action->pieces, 1), GAP};
    for (unsigned piece = 0; piece < slot->buffer.count; piece++) {
        *x->iov++ = (struct iovec){x->room + action->skew, mb_action_piece(action, piece)};
        x->room += piece_room(action, piece);
    }
    if (mb_action_sends(action)) {
        mb_buffer_list_fill(slot->buffer, mb_history_payload(x->program, x->number));
        x->history[x->number] = MB_OUTCOME_DONE;
    } else {
        mb_buffer_list_poison(slot->buffer);
    }
    if (call_until_accepted(x) == MB_OK)
        finish(x, x->number, MB_OK, mb_poison_envelope());
}

static void look(struct executor *x, const struct mb_action *action)
{
    struct mb_envelope envelope = mb_poison_envelope();
    mb_message **message = &x->slots[x->number].message;
    mb_status status = MB_OK;
    do
        status = action->verb == MB_DO_CLAIM ? mb_claim(x->ep, action->key, &envelope, message)
                                             : mb_probe(x->ep, action->key, &envelope);
    while ((status == MB_ERR_AGAIN || (status == MB_NO_MATCH && action->until)) && keep_waiting(x));
    envelope.error = MB_OK;
    if (status == MB_OK)
        note_delivery(x, x->number, envelope);
    else if (status != MB_NO_MATCH && !failed(x))
        report_error(x, x->number, status);
}

static void await(struct executor *x, const struct mb_action *action)
{
    mb_request *request = x->slots[action->of].request;
    if (request == NULL) {
        /* A send that was over when its call returned is known to be so by now. */
        x->history[x->number] = x->history[action->of] != MB_OUTCOME_NONE;
        return;
    }
    struct mb_envelope envelope = mb_poison_envelope();
    mb_status status = MB_PENDING;
    do
        status = mb_test(x->ep, request, &envelope);
    while (status == MB_PENDING && action->verb == MB_DO_WAIT && keep_waiting(x));
    if (status == MB_PENDING)
        return;
    x->history[x->number] = MB_OUTCOME_DONE;
    finish(x, action->of, status, envelope);
}

static bool passed_over(const struct executor *x, const struct mb_action *action)
{
    switch (action->verb) {
    case MB_DO_TAKE:
    case MB_DO_DISCARD: return x->history[action->of] == MB_OUTCOME_NONE;
    case MB_DO_CANCEL: return x->slots[action->of].request == NULL;
    case MB_DO_SWEEP: return x->slots[action->of].accounted;
    default: return false;
    }
}

static void act(struct executor *x, const struct mb_action *action)
{
    if (passed_over(x, action))
        return;
    if (mb_action_transfers(action)) {
        transfer(x, action);
    } else if (mb_action_looks(action)) {
        look(x, action);
    } else if (action->verb == MB_DO_TEST || action->verb == MB_DO_WAIT) {
        await(x, action);
    } else {
        x->slots[action->of].cancelled = action->verb == MB_DO_CANCEL;
        x->history[x->number] = MB_OUTCOME_DONE;
        call_until_accepted(x);
    }
}

uint64_t mb_pace_any_lag(uint64_t seed)
{
    uint64_t octave = MB_LONGEST_LAG >> (1 + mb_random_below(&seed, 9));
    return octave + mb_random_below(&seed, octave);
}

static void lag(struct executor *x)
{
    unsigned polls = 0;
    for (uint64_t end = mb_clock_ns() + x->pace.lag_ns; mb_clock_ns() < end;
         mb_relax(x->ep, &polls))
        mb_progress(x->ep);
}

static void run(struct executor *x)
{
    int me = mb_rank_id(x->rank);
    for (x->number = 0; x->number < x->program->count && !failed(x); x->number++) {
        if (x->program->actions[x->number].rank != me)
            continue;
        if (x->number == x->pace.lag)
            lag(x);
        act(x, &x->program->actions[x->number]);
        mb_rank_step(x->rank);
        if (x->labelled)
            mb_rank_label(x->rank, "running a program");
        x->polls = 0;
        x->since = 0;
        x->labelled = false;
    }
    for (int i = 0; i < x->program->body && !failed(x); i++)
        if (x->history[i] == MB_OUTCOME_CANCELLED)
            check_untouched(x, i);
}

/* One area serves every program, as a real application's buffers are used again and again. It and
 * the lists outlive the program, since requests may still point into them after a failure. */
static bool find_room(struct executor *x)
{
    static char *area;
    static struct iovec *lists;
    static size_t size;
    size_t needed = MB_CACHE_LINE; /* holds the first piece's leading gap */
    size_t pieces = 1;
    for (int i = 0; i < x->program->count; i++) {
        const struct mb_action *action = &x->program->actions[i];
        if (action->rank != mb_rank_id(x->rank) || !mb_action_transfers(action))
            continue;
        for (unsigned piece = 0; piece < mb_max(action->pieces, 1); piece++, pieces++)
            needed += piece_room(action, piece);
    }
    if (needed > size) {
        mb_buffer_free_pages(area);
        area = mb_buffer_alloc_pages(2 * needed);
        size = area != NULL ? 2 * needed : 0;
    }
    free(lists);
    x->iov = lists = calloc(pieces, sizeof *lists);
    if (area == NULL || lists == NULL)
        return false;
    x->room = area + MB_CACHE_LINE;
    return true;
}

bool mb_program_execute(const struct mb_program *program, struct mb_pace pace, struct mb_rank *rank,
                        mb_outcome *history, struct mb_finding *finding)
{
    struct executor x = {
        .program = program,
        .pace = pace,
        .rank = rank,
        .ep = mb_rank_ep(rank),
        .history = history,
        .finding = finding,
        .slots = calloc((size_t)program->count + 1, sizeof *x.slots),
    };
    finding->symptom = MB_SYMPTOM_NONE;
    bool enough = x.slots != NULL && find_room(&x);
    if (enough)
        run(&x);
    free(x.slots);
    return enough;
}
