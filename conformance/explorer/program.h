/* The explorer's programs. A program is one list of actions, and each rank does its own in that
 * order. The body is what was generated or read; the ending follows from it, and leaves no message
 * and no request behind. */
#ifndef MB_CONFORMANCE_EXPLORER_PROGRAM_H
#define MB_CONFORMANCE_EXPLORER_PROGRAM_H

#include <matchbench.h>
#include <stdbool.h>

enum {
    MB_PROGRAM_MAX_RANKS = 4,
    MB_PROGRAM_MAX_BODY = 10000,
    MB_PROGRAM_MAX_LENGTH = 8 << 20,
    MB_PROGRAM_MAX_PIECES = 8,
    MB_PROGRAM_MAX_SKEW = 63,
    MB_NO_ACTION = -1,
};

/* An action that is about a request or a claim is passed over if there is none by then. */
enum mb_verb {
    MB_DO_SEND,
    MB_DO_SSEND,
    MB_DO_RECV,
    MB_DO_PROBE,
    MB_DO_CLAIM,
    MB_DO_TAKE,    /* receive what a claim took */
    MB_DO_DISCARD, /* drop what a claim took */
    MB_DO_CANCEL,
    MB_DO_TEST,
    MB_DO_WAIT,
    MB_DO_SWEEP,   /* in the ending: receive a send's message, unless the body has */
    MB_DO_NOTHING, /* marks an action for removal */
};

struct mb_action {
    enum mb_verb verb;
    int rank;
    int of;            /* the earlier action that this one is about, or MB_NO_ACTION */
    struct mb_key key; /* as the call is given it */
    size_t len;        /* of the buffer */
    size_t cut;        /* bytes in the first piece; the other pieces share the rest */
    unsigned pieces;   /* entries in the iovec, or 0 for a plain buffer */
    unsigned skew;     /* bytes from an aligned address to each piece */
    bool until;        /* a probe or claim is repeated until it hits */
    bool truncates;    /* a receive may be shorter than its message */

    /* Set by mb_program_link(). A channel is a receiver and a context. */
    int channel;
    int next_send; /* after a send, the next one in its channel, or MB_NO_ACTION */
};

struct mb_program_channel {
    int receiver;
    uint32_t context;
    int first_send;
    int last_send;
};

struct mb_program {
    int ranks;
    bool last_look; /* the ending probes each channel for a message that should not be there */
    bool in_line;   /* nothing may wait for a message that is behind one with no receive yet */
    bool overtakes; /* set by mb_program_settle(): something may */
    int body;
    int count;
    struct mb_action *actions;
    int channel_count;
    struct mb_program_channel *channels;
};

/* An empty program with room for a body of so many actions, and its ending. NULL with no memory. */
struct mb_program *mb_program_new(int ranks, int room);

/* A copy of the body alone. NULL with no memory. */
struct mb_program *mb_program_copy(const struct mb_program *program);

void mb_program_free(struct mb_program *program);

/* Work out the channels, and give each action that is about another that one's rank and key. */
void mb_program_link(struct mb_program *program);

/* Make a body safe, link it, and give it its ending. Whatever could block for ever under some
 * lawful order of events, even with no send buffered, is removed. Receives grow to hold any
 * message that they could get, unless they may truncate. False with no memory. */
bool mb_program_settle(struct mb_program *program);

/* The length of one piece of an action's buffer. */
size_t mb_action_piece(const struct mb_action *action, unsigned piece);

static inline bool mb_action_sends(const struct mb_action *action)
{
    return action->verb == MB_DO_SEND || action->verb == MB_DO_SSEND;
}

static inline bool mb_action_receives(const struct mb_action *action)
{
    return action->verb == MB_DO_RECV || action->verb == MB_DO_TAKE || action->verb == MB_DO_SWEEP;
}

static inline bool mb_action_looks(const struct mb_action *action)
{
    return action->verb == MB_DO_PROBE || action->verb == MB_DO_CLAIM;
}

/* Whether it has a buffer, and starts a request. */
static inline bool mb_action_transfers(const struct mb_action *action)
{
    return mb_action_sends(action) || mb_action_receives(action);
}

/* The key of a send's message, as its receiver sees it. */
static inline struct mb_key mb_action_message(const struct mb_action *send)
{
    return mb_key_of(send->key.context, send->rank, send->key.tag);
}

/* The first send in an action's channel, or MB_NO_ACTION. */
static inline int mb_program_first_send(const struct mb_program *program, int number)
{
    return program->channels[program->actions[number].channel].first_send;
}

#endif
