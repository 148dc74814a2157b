/* Memory for messages that no receive has taken, and the back-pressure that bounds it.
 * Past the limit, each sender that holds more than an even share of it is asked to pause. */
#include "impl/proto/stack.h"
#include <stdlib.h>

static size_t body_size(size_t length, enum mb_storage storage)
{
    if (storage == MB_STORED_INLINE)
        return 0;
    return mb_max(sizeof(struct mb_body) + (storage == MB_STORED_BODY ? length : 0), MB_SMALL_BODY);
}

static void want_pause(struct mb_stack *stack, struct mb_peer *peer, bool wanted)
{
    if (peer->wants_pause == wanted)
        return;
    peer->wants_pause = wanted;
    stack->pausing = wanted ? stack->pausing + 1 : stack->pausing - 1;
    mb_peer_wake(stack, peer);
}

static size_t even_share(const struct mb_stack *stack)
{
    return stack->held_limit / (size_t)stack->setup->ranks;
}

static MB_NOINLINE void resume_senders(struct mb_stack *stack, struct mb_peer *relieved)
{
    if (stack->held <= stack->held_limit - stack->held_limit / 8) {
        for (int rank = 0; rank < stack->setup->ranks; rank++)
            want_pause(stack, &stack->peers[rank], false);
    } else if (relieved->held <= even_share(stack) / 2) {
        want_pause(stack, relieved, false);
    }
}

mb_message *mb_message_queue(struct mb_stack *stack, struct mb_key key, size_t length,
                             enum mb_storage storage)
{
    mb_message *message = mb_pool_get(&stack->messages);
    if (message == NULL)
        return NULL;
    size_t size = body_size(length, storage);
    if (size > 0) {
        message->body = size == MB_SMALL_BODY ? mb_pool_get(&stack->bodies) : malloc(size);
        if (message->body == NULL) {
            mb_pool_put(&stack->messages, message);
            return NULL;
        }
        *message->body = (struct mb_body){0};
    }
    message->item.key = key;
    message->item.spare = storage;
    message->length = length;
    mb_unexpected_add(&stack->unexpected, &message->item);

    struct mb_peer *peer = &stack->peers[key.rank];
    peer->held += sizeof *message + size;
    stack->held += sizeof *message + size;
    if (MB_UNLIKELY(stack->held > stack->held_limit) && peer->held > even_share(stack))
        want_pause(stack, peer, true);
    return message;
}

void mb_message_free(struct mb_stack *stack, mb_message *message)
{
    struct mb_peer *peer = &stack->peers[message->item.key.rank];
    size_t size = body_size(message->length, message->item.spare);
    if (size == MB_SMALL_BODY)
        mb_pool_put(&stack->bodies, message->body);
    else if (size > 0)
        free(message->body);
    mb_pool_put(&stack->messages, message);
    peer->held -= sizeof *message + size;
    stack->held -= sizeof *message + size;
    if (MB_UNLIKELY(stack->pausing > 0))
        resume_senders(stack, peer);
}
