#include "impl/match/match.h"

/* For each form, all ones in the fields that it leaves open. */
static const struct mb_key openings[MB_KEY_FORMS] = {
    {0},
    {.rank = MB_ANY_SOURCE},
    {.tag = MB_ANY_TAG},
    {.rank = MB_ANY_SOURCE, .tag = MB_ANY_TAG},
};

void mb_posted_init(struct mb_posted_queue *queue)
{
    *queue = (struct mb_posted_queue){.last_hashed = &queue->order};
    mb_list_init(&queue->order);
    ptrdiff_t node = offsetof(struct mb_posted, node);
    mb_index_init(&queue->index, (ptrdiff_t)offsetof(struct mb_posted, key) - node, openings[0]);
}

void mb_posted_fini(struct mb_posted_queue *queue)
{
    mb_index_fini(&queue->index);
}

/* A receive is hashed under its own key, so a message looks under each form of its key. */
static struct mb_posted *earliest_hashed(const struct mb_posted_queue *queue, struct mb_key message)
{
    struct mb_posted *earliest = NULL;
    for (unsigned form = 0; form < MB_KEY_FORMS; form++) {
        if (queue->hashed[form] == 0)
            continue;
        struct mb_index_node *node =
            *mb_index_find(&queue->index, mb_key_opened(message, openings[form]));
        if (node == NULL)
            continue;
        struct mb_posted *item = MB_CONTAINER(node, struct mb_posted, node);
        if (earliest == NULL || item->turn < earliest->turn)
            earliest = item;
    }
    return earliest;
}

struct mb_posted *mb_posted_search(struct mb_posted_queue *queue, struct mb_key message)
{
    struct mb_posted *item = earliest_hashed(queue, message);
    if (item != NULL)
        return item;
    for (struct mb_list *at = queue->last_hashed->next; at != &queue->order; at = at->next) {
        item = MB_CONTAINER(at, struct mb_posted, order);
        if (mb_key_takes(item->key, message))
            return item;
        item->turn = ++queue->turns;
        queue->hashed[mb_key_form(item->key)]++;
        queue->last_hashed = at;
        mb_index_add(&queue->index, &item->node);
    }
    return NULL;
}

void mb_posted_unhash(struct mb_posted_queue *queue, struct mb_posted *item)
{
    if (queue->last_hashed == &item->order)
        queue->last_hashed = item->order.prev;
    queue->hashed[mb_key_form(item->key)]--;
    mb_index_remove(&queue->index, &item->node);
}

void mb_unexpected_init(struct mb_unexpected_queue *queue)
{
    mb_list_init(&queue->order);
    for (unsigned form = 0; form < MB_KEY_FORMS; form++) {
        ptrdiff_t node =
            offsetof(struct mb_unexpected, nodes) + form * sizeof(struct mb_index_node);
        queue->last_hashed[form] = &queue->order;
        mb_index_init(&queue->index[form], (ptrdiff_t)offsetof(struct mb_unexpected, key) - node,
                      openings[form]);
    }
}

void mb_unexpected_fini(struct mb_unexpected_queue *queue)
{
    for (unsigned form = 0; form < MB_KEY_FORMS; form++)
        mb_index_fini(&queue->index[form]);
}

static MB_NOINLINE struct mb_unexpected *walk_unhashed(struct mb_unexpected_queue *queue,
                                                       struct mb_key receive, unsigned form)
{
    for (struct mb_list *at = queue->last_hashed[form]->next; at != &queue->order; at = at->next) {
        struct mb_unexpected *item = MB_CONTAINER(at, struct mb_unexpected, order);
        if (mb_key_takes(receive, item->key))
            return item;
        item->hashed |= 1U << form;
        queue->last_hashed[form] = at;
        mb_index_add(&queue->index[form], &item->nodes[form]);
    }
    return NULL;
}

struct mb_unexpected *mb_unexpected_search(struct mb_unexpected_queue *queue, struct mb_key receive)
{
    struct mb_unexpected *found;
    if (mb_unexpected_look_up(queue, receive, &found))
        return found;
    return walk_unhashed(queue, receive, mb_key_form(receive));
}

void mb_unexpected_unhash(struct mb_unexpected_queue *queue, struct mb_unexpected *item)
{
    for (unsigned form = 0; form < MB_KEY_FORMS; form++) {
        if ((item->hashed & 1U << form) == 0)
            continue;
        if (queue->last_hashed[form] == &item->order)
            queue->last_hashed[form] = item->order.prev;
        mb_index_remove(&queue->index[form], &item->nodes[form]);
    }
}
