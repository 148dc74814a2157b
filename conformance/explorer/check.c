/* Checking a history against the model.
 *
 * A history is lawful if the ranks' actions can be interleaved so that the model makes each match
 * that was seen. Making a match that the model allows never rules out another that was seen, so no
 * search is needed: run each rank as far as it goes, until all have finished or none can move. */
#include "conformance/explorer/history.h"
#include "conformance/explorer/model.h"
#include <stdlib.h>
#include <string.h>

struct item {
    struct mb_model_entry entry;
    bool posted; /* a receive that is in the model */
    bool taken;  /* a message that has been matched or claimed */
    bool probed; /* a message that a probe has seen, and no receive since could have taken */
    int claimed; /* the send that a claim took */
};

struct channel {
    struct mb_model model;
    bool changed; /* since matches were last looked for */
};

struct checker {
    const struct mb_program *program;
    const mb_outcome *history;
    struct item *items;
    struct channel *channels;
    int at[MB_PROGRAM_MAX_RANKS]; /* each rank's next action */
    struct mb_finding *finding;
};

static int number_of(const struct checker *checker, const struct mb_model_entry *entry)
{
    return entry != NULL ? (int)((const struct item *)entry - checker->items) : MB_NO_ACTION;
}

static const struct mb_action *action_of(const struct checker *checker, int number)
{
    return &checker->program->actions[number];
}

static struct channel *channel_of(const struct checker *checker, int number)
{
    return &checker->channels[action_of(checker, number)->channel];
}

/* The send that an action seemed to get, or a negative number. */
static int seen_by(const struct checker *checker, int number)
{
    return checker->history[number] - MB_OUTCOME_MESSAGE;
}

static bool failed(const struct checker *checker)
{
    return checker->finding->symptom != MB_SYMPTOM_NONE;
}

/* Whether an action would have seen the same if it had got this send's message. */
static bool could_be(const struct checker *checker, int number, int send)
{
    const struct mb_action *action = action_of(checker, number);
    const struct mb_action *real = action_of(checker, send);
    int seen_number = seen_by(checker, number);
    const struct mb_action *seen = action_of(checker, seen_number);
    if (real == seen)
        return true;
    if (real->rank != seen->rank || real->key.tag != seen->key.tag)
        return false;
    if (mb_action_looks(action))
        return real->len == seen->len;
    if (real->len != seen->len && mb_min(real->len, seen->len) <= action->len)
        return false;
    /* Payloads that differ at all do so in their first words. */
    unsigned char start[16];
    size_t len = mb_min(sizeof start, mb_min(real->len, action->len));
    mb_buffer_fill_part(start, mb_history_payload(checker->program, send), 0, len);
    return mb_buffer_check(start, mb_history_payload(checker->program, seen_number), len) == len;
}

/* Report an action that got a message of which every copy has been taken. */
static bool report_duplicate(struct checker *checker, int number)
{
    for (int send = mb_program_first_send(checker->program, number); send != MB_NO_ACTION;
         send = action_of(checker, send)->next_send)
        if (!checker->items[send].taken && could_be(checker, number, send))
            return false;
    mb_finding_set(checker->finding, MB_SYMPTOM_DUPLICATE, action_of(checker, number)->rank,
                   "action %d got the message of action %d, which had been taken", number,
                   seen_by(checker, number));
    return true;
}

/* The model's earliest message for an action, from the sender that the action reported. */
static int due_message(const struct checker *checker, int number)
{
    struct mb_key wanted = action_of(checker, number)->key;
    wanted.rank = action_of(checker, seen_by(checker, number))->rank;
    return number_of(checker,
                     mb_model_earliest_message(&channel_of(checker, number)->model, wanted));
}

static int due_receive(const struct checker *checker, int send)
{
    return number_of(checker, mb_model_earliest_receive(&channel_of(checker, send)->model,
                                                        checker->items[send].entry.key));
}

/* The send that the model now gives to a receive, probe or claim, or MB_NO_ACTION for not yet. */
static int grant(struct checker *checker, int number)
{
    const struct mb_action *action = action_of(checker, number);
    int send = due_message(checker, number);
    int first_in_line = mb_action_looks(action) ? MB_NO_ACTION : number;
    if (send == MB_NO_ACTION || due_receive(checker, send) != first_in_line)
        return MB_NO_ACTION;
    if (could_be(checker, number, send))
        return send;
    if (!report_duplicate(checker, number))
        mb_finding_set(checker->finding,
                       mb_action_looks(action) ? MB_SYMPTOM_PROBE_ORDER : MB_SYMPTOM_SEND_ORDER,
                       action->rank, "action %d got the message of action %d before that of %d",
                       number, seen_by(checker, number), send);
    return MB_NO_ACTION;
}

static void take(struct checker *checker, int send)
{
    mb_model_remove(&channel_of(checker, send)->model.waiting, &checker->items[send].entry);
    checker->items[send].taken = true;
}

static void withdraw(struct checker *checker, int receive)
{
    mb_model_remove(&channel_of(checker, receive)->model.posted, &checker->items[receive].entry);
    checker->items[receive].posted = false;
}

/* A match waits only for those of earlier receives, so one pass finds them all. */
static void make_matches(struct checker *checker, struct channel *channel)
{
    struct mb_model_entry *next = channel->changed ? TAILQ_FIRST(&channel->model.posted) : NULL;
    channel->changed = false;
    while (next != NULL && !failed(checker)) {
        int receive = number_of(checker, next);
        next = TAILQ_NEXT(next, link);
        int send = seen_by(checker, receive) >= 0 ? grant(checker, receive) : MB_NO_ACTION;
        if (send == MB_NO_ACTION)
            continue;
        take(checker, send);
        withdraw(checker, receive);
    }
}

static void post(struct checker *checker, int number)
{
    struct channel *channel = channel_of(checker, number);
    struct mb_key key = action_of(checker, number)->key;
    for (struct mb_model_entry *message = TAILQ_FIRST(&channel->model.waiting); message != NULL;
         message = TAILQ_NEXT(message, link))
        if (mb_model_fits(key, message->key))
            checker->items[number_of(checker, message)].probed = false;
    mb_model_add(&channel->model.posted, &checker->items[number].entry, key);
    checker->items[number].posted = true;
    channel->changed = true;
}

/* A probe may miss whatever could still be in flight. */
static void check_miss(struct checker *checker, int number)
{
    const struct mb_action *action = action_of(checker, number);
    for (struct mb_model_entry *message = TAILQ_FIRST(&channel_of(checker, number)->model.waiting);
         message != NULL; message = TAILQ_NEXT(message, link)) {
        int send = number_of(checker, message);
        if (checker->items[send].probed && mb_model_fits(action->key, message->key))
            mb_finding_set(checker->finding, MB_SYMPTOM_VANISHED, action->rank,
                           "action %d missed the message of action %d, which a probe had seen",
                           number, send);
    }
}

static bool look(struct checker *checker, int number)
{
    if (seen_by(checker, number) < 0) {
        check_miss(checker, number);
        return true;
    }
    make_matches(checker, channel_of(checker, number));
    int send = failed(checker) ? MB_NO_ACTION : grant(checker, number);
    if (send == MB_NO_ACTION)
        return false;
    checker->items[send].probed = true;
    checker->items[number].claimed = send;
    if (action_of(checker, number)->verb == MB_DO_CLAIM)
        take(checker, send);
    return true;
}

static void check_take(struct checker *checker, int number)
{
    const struct mb_action *action = action_of(checker, number);
    int claimed = checker->items[action->of].claimed;
    if (!could_be(checker, number, claimed))
        mb_finding_set(checker->finding, MB_SYMPTOM_CLAIM, action->rank,
                       "action %d got the message of action %d, where that of %d was due", number,
                       seen_by(checker, number), claimed);
}

static bool may_finish(struct checker *checker, int request)
{
    const struct item *item = &checker->items[request];
    bool synchronous = action_of(checker, request)->verb == MB_DO_SSEND;
    if (synchronous ? !item->taken : item->posted)
        make_matches(checker, channel_of(checker, request));
    return synchronous ? item->taken : !item->posted;
}

static void cancel(struct checker *checker, int receive)
{
    if (checker->history[receive] != MB_OUTCOME_CANCELLED)
        return;
    withdraw(checker, receive);
    channel_of(checker, receive)->changed = true;
}

/* Do an action in the model. False if it has to wait. */
static bool step(struct checker *checker, int number)
{
    const struct mb_action *action = action_of(checker, number);
    if (mb_action_sends(action)) {
        struct channel *channel = channel_of(checker, number);
        mb_model_add(&channel->model.waiting, &checker->items[number].entry,
                     mb_action_message(action));
        channel->changed = true;
        return true;
    }
    if (mb_action_looks(action))
        return look(checker, number);
    if (checker->history[number] == MB_OUTCOME_NONE)
        return true;
    switch (action->verb) {
    case MB_DO_RECV:
    case MB_DO_SWEEP: post(checker, number); return true;
    case MB_DO_TAKE: check_take(checker, number); return true;
    case MB_DO_CANCEL: cancel(checker, action->of); return true;
    case MB_DO_TEST:
    case MB_DO_WAIT: return may_finish(checker, action->of);
    default: return true;
    }
}

static bool run_rank(struct checker *checker, int rank)
{
    int began = checker->at[rank];
    int *at = &checker->at[rank];
    while (*at < checker->program->count && !failed(checker) &&
           (action_of(checker, *at)->rank != rank || step(checker, *at)))
        ++*at;
    return *at != began;
}

/* Say why the model never let a receive, probe or claim have its message, if the fault is here. */
static void explain_denial(struct checker *checker, int number)
{
    const struct mb_action *action = action_of(checker, number);
    if (seen_by(checker, number) < 0) {
        mb_finding_set(checker->finding, MB_SYMPTOM_ERROR, action->rank,
                       "action %d ended as cancelled before any cancel", number);
        return;
    }
    int send = due_message(checker, number);
    if (report_duplicate(checker, number) || send == MB_NO_ACTION)
        return;
    int earlier = due_receive(checker, send);
    if (seen_by(checker, earlier) >= 0 && report_duplicate(checker, earlier))
        return;
    mb_finding_set(checker->finding,
                   mb_action_looks(action) ? MB_SYMPTOM_PROBE_ORDER : MB_SYMPTOM_RECEIVE_ORDER,
                   action->rank, "action %d got the message of action %d while action %d waited",
                   number, seen_by(checker, number), earlier);
}

/* A rank may be stuck only because another is, so blame the most direct cause. */
static void explain_standstill(struct checker *checker)
{
    int ssend = MB_NO_ACTION;
    int unsent = MB_NO_ACTION;
    for (int rank = 0; rank < checker->program->ranks && !failed(checker); rank++) {
        int at = checker->at[rank];
        if (at == checker->program->count)
            continue;
        int number = mb_action_looks(action_of(checker, at)) ? at : action_of(checker, at)->of;
        if (action_of(checker, number)->verb == MB_DO_SSEND) {
            ssend = number;
        } else {
            unsent = number;
            explain_denial(checker, number);
        }
    }
    if (!failed(checker) && ssend != MB_NO_ACTION)
        mb_finding_set(checker->finding, MB_SYMPTOM_EARLY_SSEND, action_of(checker, ssend)->rank,
                       "action %d finished before any receive could have matched it", ssend);
    if (!failed(checker) && unsent != MB_NO_ACTION)
        mb_finding_set(checker->finding, MB_SYMPTOM_UNSENT, action_of(checker, unsent)->rank,
                       "action %d got the message of action %d before it could have been sent",
                       unsent, seen_by(checker, unsent));
}

static void check_fit(struct checker *checker)
{
    for (int i = 0; i < checker->program->count && !failed(checker); i++) {
        const struct mb_action *action = action_of(checker, i);
        int seen = seen_by(checker, i);
        if (seen >= 0 && action->verb != MB_DO_TAKE &&
            !mb_model_fits(action->key, mb_action_message(action_of(checker, seen))))
            mb_finding_set(checker->finding, MB_SYMPTOM_MISFIT, action->rank,
                           "action %d got the message of action %d", i, seen);
    }
}

static void check(struct checker *checker)
{
    for (int channel = 0; channel < checker->program->channel_count; channel++)
        mb_model_init(&checker->channels[channel].model);
    check_fit(checker);
    for (bool moved = true; moved;) {
        moved = false;
        for (int rank = 0; rank < checker->program->ranks; rank++)
            moved |= run_rank(checker, rank);
    }
    explain_standstill(checker);
}

bool mb_history_check(const struct mb_program *program, const mb_outcome *history,
                      struct mb_finding *finding)
{
    struct checker checker = {
        .program = program,
        .history = history,
        .items = calloc((size_t)program->count + 1, sizeof *checker.items),
        .channels = calloc((size_t)program->channel_count + 1, sizeof *checker.channels),
        .finding = finding,
    };
    finding->symptom = MB_SYMPTOM_NONE;
    bool enough = checker.items != NULL && checker.channels != NULL;
    if (enough)
        check(&checker);
    free(checker.items);
    free(checker.channels);
    return enough;
}
