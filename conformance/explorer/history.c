/* Payloads, and the plain facts of a history. */
#include "conformance/explorer/history.h"

struct mb_payload mb_history_payload(const struct mb_program *program, int send)
{
    /* The program's size is in the seed, so that stale bytes of an earlier program do not pass. */
    return (struct mb_payload){(uint64_t)program->body * 104729 + (uint64_t)send,
                               program->actions[send].len};
}

static bool names_message(const struct mb_program *program, int number, mb_outcome outcome)
{
    int send = outcome - MB_OUTCOME_MESSAGE;
    return send >= 0 && send < program->body && mb_action_sends(&program->actions[send]) &&
           program->actions[send].channel == program->actions[number].channel;
}

static bool well_formed(const struct mb_program *program, const mb_outcome *history, int number)
{
    const struct mb_action *action = &program->actions[number];
    bool got = names_message(program, number, history[number]);
    bool none = history[number] == MB_OUTCOME_NONE;
    switch (action->verb) {
    case MB_DO_RECV: return got || history[number] == MB_OUTCOME_CANCELLED;
    case MB_DO_PROBE:
    case MB_DO_CLAIM: return got || (none && !action->until);
    case MB_DO_TAKE: return history[action->of] == MB_OUTCOME_NONE ? none : got;
    case MB_DO_SWEEP: return got || none;
    default: return none || history[number] == MB_OUTCOME_DONE;
    }
}

bool mb_history_well_formed(const struct mb_program *program, const mb_outcome *history)
{
    for (int i = 0; i < program->count; i++)
        if (!well_formed(program, history, i))
            return false;
    return true;
}

uint64_t mb_history_operations(const struct mb_program *program, const mb_outcome *history)
{
    uint64_t operations = 0;
    for (int i = 0; i < program->count; i++) {
        const struct mb_action *action = &program->actions[i];
        if (action->verb != MB_DO_TEST && action->verb != MB_DO_WAIT)
            operations += mb_action_looks(action) || history[i] != MB_OUTCOME_NONE;
    }
    return operations;
}
