/* Making a program free of deadlock, and giving it its ending.
 *
 * The order rules make a rank's receives and claims choose as if one by one, in call order, each
 * taking the earliest fitting message that is left from some sender. So one pass can tell, for
 * each message, whether it is surely left, perhaps taken, or surely taken. A call that waits is
 * kept only if what it waits for follows from the actions before it in the list, whatever was
 * chosen. Then the first unfinished action of the list can always finish.
 *
 * That holds if a message can pass an earlier one that has no receive. A libfabric provider may
 * instead hold up all that follows such a message, so a program can be kept in line for those. */
#include "conformance/explorer/model.h"
#include "conformance/explorer/program.h"
#include "impl/util/compiler.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum fate { LEFT, PERHAPS_TAKEN, TAKEN };

enum { NEVER = INT_MAX };

struct fact {
    enum fate fate; /* of a send's message */
    int taker;      /* the receive or claim that surely takes it */
    int ready;      /* a send whose message is left for a receive, or NEVER */
    size_t longest; /* of the messages that a claim could take */
    bool cancelled; /* somewhere in the program */
    bool cancel_seen;
    bool closed; /* a request has been waited for, or a claim has been received or discarded */
    int moved;   /* its number once the gaps are closed */
};

/* The messages that a key could get. */
struct choice {
    int count;
    int first_left; /* the earliest send that is surely left, or NEVER */
    size_t longest;
};

/* If taking, mark them all as perhaps taken. */
static struct choice choose(const struct mb_program *program, struct fact *facts,
                            const struct mb_action *action, bool taking)
{
    struct choice choice = {.first_left = NEVER};
    unsigned open =
        action->key.rank == MB_ANY_SOURCE ? (1U << program->ranks) - 1 : 1U << action->key.rank;
    for (int i = program->channels[action->channel].first_send; i != MB_NO_ACTION;
         i = program->actions[i].next_send) {
        const struct mb_action *send = &program->actions[i];
        if (facts[i].fate == TAKEN || (open & 1U << send->rank) == 0 ||
            !mb_model_fits(action->key, mb_action_message(send)))
            continue;
        choice.count++;
        choice.longest = mb_max(choice.longest, send->len);
        if (facts[i].fate == LEFT) {
            open &= ~(1U << send->rank);
            choice.first_left = i < choice.first_left ? i : choice.first_left;
        }
        if (taking)
            facts[i].fate = PERHAPS_TAKEN;
        if (open == 0)
            break;
    }
    return choice;
}

static bool received(const struct mb_program *program, const struct fact *facts, int send)
{
    int taker = facts[send].taker;
    return facts[send].fate == TAKEN &&
           (program->actions[taker].verb != MB_DO_CLAIM || facts[taker].closed);
}

/* Whether an action may wait, from now on, for a send's message to arrive, or for the send to
 * complete. The first may be held up by an earlier send to that rank, and the second by any. */
static bool may_await(struct mb_program *program, const struct fact *facts, int send,
                      bool completion)
{
    const struct mb_action *awaited = &program->actions[send];
    for (int i = send - 1; i >= 0 && !program->overtakes; i--) {
        const struct mb_action *earlier = &program->actions[i];
        if (!mb_action_sends(earlier) || earlier->rank != awaited->rank ||
            (!completion && earlier->key.rank != awaited->key.rank) || received(program, facts, i))
            continue;
        if (program->in_line)
            return false;
        program->overtakes = true;
    }
    return true;
}

static bool can_arrive(struct mb_program *program, const struct fact *facts, int send, int now)
{
    return send < now && may_await(program, facts, send, false);
}

static void make_room(struct mb_action *receive, size_t longest)
{
    receive->truncates = receive->truncates && receive->len < longest;
    if (!receive->truncates)
        receive->len = mb_max(receive->len, longest);
}

static bool keep_taker(struct mb_program *program, struct fact *facts, int number)
{
    struct mb_action *action = &program->actions[number];
    bool claims = action->verb == MB_DO_CLAIM;
    bool optional = claims ? !action->until : facts[number].cancelled;
    struct choice choice = choose(program, facts, action, false);
    if (!optional && (claims ? !can_arrive(program, facts, choice.first_left, number)
                             : choice.first_left == NEVER))
        return false;
    choose(program, facts, action, true);
    if (!optional && choice.count == 1) {
        facts[choice.first_left].fate = TAKEN;
        facts[choice.first_left].taker = number;
    }
    facts[number].ready = choice.first_left;
    facts[number].longest = choice.longest;
    if (!claims)
        make_room(action, choice.longest);
    return true;
}

static bool sure_to_finish(struct mb_program *program, const struct fact *facts, int request,
                           int now)
{
    const struct mb_action *action = &program->actions[request];
    if (mb_action_sends(action))
        return received(program, facts, request) && may_await(program, facts, request, true);
    return action->verb == MB_DO_TAKE || facts[request].cancel_seen ||
           can_arrive(program, facts, facts[request].ready, now);
}

static bool keep_sequel(struct mb_program *program, struct fact *facts, int number)
{
    struct mb_action *action = &program->actions[number];
    struct fact *subject = &facts[action->of];
    if (program->actions[action->of].verb == MB_DO_NOTHING || subject->closed)
        return false;
    switch (action->verb) {
    case MB_DO_TEST: return true;
    case MB_DO_CANCEL:
        if (subject->cancel_seen)
            return false;
        subject->cancel_seen = true;
        return true;
    case MB_DO_WAIT:
        subject->closed = sure_to_finish(program, facts, action->of, number);
        return subject->closed;
    default:
        subject->closed = true;
        if (action->verb == MB_DO_TAKE)
            make_room(action, subject->longest);
        return true;
    }
}

static bool keep(struct mb_program *program, struct fact *facts, int number)
{
    const struct mb_action *action = &program->actions[number];
    switch (action->verb) {
    case MB_DO_NOTHING: return false;
    case MB_DO_SEND:
    case MB_DO_SSEND: return true;
    case MB_DO_RECV:
    case MB_DO_CLAIM: return keep_taker(program, facts, number);
    case MB_DO_PROBE:
        return !action->until ||
               can_arrive(program, facts, choose(program, facts, action, false).first_left, number);
    default: return keep_sequel(program, facts, number);
    }
}

static void close_gaps(struct mb_program *program, struct fact *facts)
{
    int kept = 0;
    for (int i = 0; i < program->body; i++) {
        facts[i].moved = kept;
        struct mb_action *action = &program->actions[i];
        if (action->verb == MB_DO_NOTHING)
            continue;
        if (action->of != MB_NO_ACTION)
            action->of = facts[action->of].moved;
        kept++;
    }
    kept = 0;
    for (int i = 0; i < program->body; i++) {
        if (program->actions[i].verb == MB_DO_NOTHING)
            continue;
        program->actions[kept] = program->actions[i];
        facts[kept++] = facts[i];
    }
    program->body = kept;
    mb_program_link(program);
}

static struct mb_action *append(struct mb_program *program, enum mb_verb verb, int of)
{
    const struct mb_action *subject = &program->actions[of];
    struct mb_action *action = &program->actions[program->count++];
    *action = (struct mb_action){.verb = verb,
                                 .rank = subject->rank,
                                 .of = of,
                                 .key = subject->key,
                                 .channel = subject->channel};
    return action;
}

static void wait_for_receives(struct mb_program *program, const struct fact *facts, int from)
{
    int count = program->count;
    for (int i = from; i < count; i++)
        if (mb_action_receives(&program->actions[i]) && (i >= program->body || !facts[i].closed))
            append(program, MB_DO_WAIT, i);
}

static void append_sweep(struct mb_program *program, int number)
{
    const struct mb_action *send = &program->actions[number];
    struct mb_action *sweep = append(program, MB_DO_SWEEP, number);
    sweep->rank = send->key.rank;
    sweep->key = mb_action_message(send);
    sweep->len = send->len;
}

static void append_last_look(struct mb_program *program, int channel)
{
    program->actions[program->count++] = (struct mb_action){
        .verb = MB_DO_PROBE,
        .rank = program->channels[channel].receiver,
        .of = MB_NO_ACTION,
        .key = mb_key_of(program->channels[channel].context, MB_ANY_SOURCE, MB_ANY_TAG),
        .channel = channel};
}

/* A rank knows which messages are left only when all its receives have finished. */
static void append_ending(struct mb_program *program, const struct fact *facts)
{
    for (int i = 0; i < program->body; i++)
        if (program->actions[i].verb == MB_DO_CLAIM && !facts[i].closed)
            append(program, MB_DO_TAKE, i)->len = facts[i].longest;
    wait_for_receives(program, facts, 0);
    int first_sweep = program->count;
    for (int i = 0; i < program->body; i++)
        if (mb_action_sends(&program->actions[i]) && facts[i].fate != TAKEN)
            append_sweep(program, i);
    wait_for_receives(program, facts, first_sweep);
    for (int i = 0; i < program->body; i++)
        if (mb_action_sends(&program->actions[i]) && !facts[i].closed)
            append(program, MB_DO_WAIT, i);
    for (int channel = 0; program->last_look && channel < program->channel_count; channel++)
        append_last_look(program, channel);
}

/* Remove what is unsafe, and mark the first receive that the ending could not wait for, if any. */
static bool prune(struct mb_program *program, struct fact *facts)
{
    memset(facts, 0, (size_t)program->body * sizeof *facts);
    program->overtakes = false;
    for (int i = 0; i < program->body; i++)
        if (program->actions[i].verb == MB_DO_CANCEL)
            facts[program->actions[i].of].cancelled = true;
    for (int i = 0; i < program->body; i++)
        if (!keep(program, facts, i))
            program->actions[i].verb = MB_DO_NOTHING;
    for (int i = 0; i < program->body; i++) {
        if (program->actions[i].verb == MB_DO_RECV && !facts[i].closed &&
            !sure_to_finish(program, facts, i, program->body)) {
            program->actions[i].verb = MB_DO_NOTHING;
            return false;
        }
    }
    return true;
}

bool mb_program_settle(struct mb_program *program)
{
    struct fact *facts = malloc(((size_t)program->body + 1) * sizeof *facts);
    if (facts == NULL)
        return false;
    mb_program_link(program);
    while (!prune(program, facts))
        continue;
    close_gaps(program, facts);
    append_ending(program, facts);
    free(facts);
    return true;
}
