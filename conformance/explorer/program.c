/* Making, copying and linking programs. */
#include "conformance/explorer/program.h"
#include "impl/util/compiler.h"
#include <stdlib.h>
#include <string.h>

/* A send may bring a sweep, two waits and a last look into the ending. */
enum { GROWTH = 5 };

struct mb_program *mb_program_new(int ranks, int room)
{
    struct mb_program *program = calloc(1, sizeof *program);
    if (program == NULL)
        return NULL;
    program->ranks = ranks;
    program->actions = malloc(((size_t)room * GROWTH + 1) * sizeof *program->actions);
    program->channels = malloc(((size_t)room + 1) * sizeof *program->channels);
    if (program->actions != NULL && program->channels != NULL)
        return program;
    mb_program_free(program);
    return NULL;
}

struct mb_program *mb_program_copy(const struct mb_program *program)
{
    struct mb_program *copy = mb_program_new(program->ranks, program->body);
    if (copy == NULL)
        return NULL;
    copy->last_look = program->last_look;
    copy->in_line = program->in_line;
    copy->body = copy->count = program->body;
    memcpy(copy->actions, program->actions, (size_t)program->body * sizeof *copy->actions);
    return copy;
}

void mb_program_free(struct mb_program *program)
{
    if (program == NULL)
        return;
    free(program->actions);
    free(program->channels);
    free(program);
}

static int find_channel(struct mb_program *program, int receiver, uint32_t context)
{
    for (int channel = 0; channel < program->channel_count; channel++)
        if (program->channels[channel].context == context &&
            program->channels[channel].receiver == receiver)
            return channel;
    program->channels[program->channel_count] =
        (struct mb_program_channel){receiver, context, MB_NO_ACTION, MB_NO_ACTION};
    return program->channel_count++;
}

static void link_send(struct mb_program *program, int number)
{
    struct mb_action *send = &program->actions[number];
    send->channel = find_channel(program, send->key.rank, send->key.context);
    send->next_send = MB_NO_ACTION;
    struct mb_program_channel *channel = &program->channels[send->channel];
    if (channel->last_send == MB_NO_ACTION)
        channel->first_send = number;
    else
        program->actions[channel->last_send].next_send = number;
    channel->last_send = number;
}

void mb_program_link(struct mb_program *program)
{
    program->channel_count = 0;
    program->count = program->body;
    for (int i = 0; i < program->body; i++) {
        struct mb_action *action = &program->actions[i];
        if (action->of != MB_NO_ACTION) {
            const struct mb_action *subject = &program->actions[action->of];
            action->rank = subject->rank;
            action->key = subject->key;
            action->channel = subject->channel;
        } else if (mb_action_sends(action)) {
            link_send(program, i);
        } else {
            action->channel = find_channel(program, action->rank, action->key.context);
        }
    }
}

size_t mb_action_piece(const struct mb_action *action, unsigned piece)
{
    if (action->pieces <= 1)
        return action->len;
    size_t first = mb_min(action->cut, action->len);
    size_t rest = action->len - first;
    size_t others = action->pieces - 1;
    return piece == 0 ? first : rest * piece / others - rest * (piece - 1) / others;
}
