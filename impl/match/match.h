/* The posted and unexpected queues.
 *
 * Each is a list in arrival order, of which a leading part is also hashed. A search asks the hash
 * table first, as that holds the earlier items, then walks the rest of the list and hashes what
 * it passes over. So traffic that matches in order is never hashed, an item is passed over only
 * once for each form of key, and a search takes constant time on average at any depth. */
#ifndef MB_MATCH_MATCH_H
#define MB_MATCH_MATCH_H

#include "impl/match/index.h"
#include "impl/util/compiler.h"

/* A key's form says which of its fields are open: bit 0 the source, bit 1 the tag. */
enum { MB_KEY_FORMS = 4 };

static inline unsigned mb_key_form(struct mb_key key)
{
    return (key.rank == MB_ANY_SOURCE ? 1U : 0U) | (key.tag == MB_ANY_TAG ? 2U : 0U);
}

static inline bool mb_key_takes(struct mb_key receive, struct mb_key message)
{
    return receive.context == message.context &&
           (receive.tag == message.tag || receive.tag == MB_ANY_TAG) &&
           (receive.rank == message.rank || receive.rank == MB_ANY_SOURCE);
}

/* A posted receive. Its owner sets key. */
struct mb_posted {
    struct mb_list order;
    struct mb_key key;
    uint64_t turn; /* its place among the hashed receives, or 0 if it is not hashed */
    struct mb_index_node node;
};

struct mb_posted_queue {
    struct mb_list order;
    struct mb_list *last_hashed;
    size_t hashed[MB_KEY_FORMS];
    uint64_t turns;
    struct mb_index index;
};

/* A message that no receive has taken. Its owner sets key, which has no wildcard. */
struct mb_unexpected {
    struct mb_list order;
    struct mb_key key;
    uint32_t hashed; /* a bit for each form under which it is hashed */
    uint32_t spare;  /* the owner's to use: it would be padding otherwise */
    struct mb_index_node nodes[MB_KEY_FORMS];
};

struct mb_unexpected_queue {
    struct mb_list order;
    struct mb_list *last_hashed[MB_KEY_FORMS];
    struct mb_index index[MB_KEY_FORMS];
};

/* A queue points into itself, so it must not be moved. fini leaves the items alone. */
void mb_posted_init(struct mb_posted_queue *queue);
void mb_posted_fini(struct mb_posted_queue *queue);
void mb_unexpected_init(struct mb_unexpected_queue *queue);
void mb_unexpected_fini(struct mb_unexpected_queue *queue);

/* The slow halves of the calls below. */
struct mb_posted *mb_posted_search(struct mb_posted_queue *queue, struct mb_key message);
void mb_posted_unhash(struct mb_posted_queue *queue, struct mb_posted *item);
struct mb_unexpected *mb_unexpected_search(struct mb_unexpected_queue *queue,
                                           struct mb_key receive);
void mb_unexpected_unhash(struct mb_unexpected_queue *queue, struct mb_unexpected *item);

static inline void mb_posted_add(struct mb_posted_queue *queue, struct mb_posted *item)
{
    item->turn = 0;
    mb_list_append(&queue->order, &item->order);
}

static inline void mb_posted_remove(struct mb_posted_queue *queue, struct mb_posted *item)
{
    if (MB_UNLIKELY(item->turn != 0))
        mb_posted_unhash(queue, item);
    mb_list_remove(&item->order);
}

/* The earliest receive that takes this message, or NULL. It stays in the queue. */
static inline struct mb_posted *mb_posted_find(struct mb_posted_queue *queue, struct mb_key message)
{
    if (mb_list_empty(&queue->order))
        return NULL;
    struct mb_posted *first = MB_CONTAINER(queue->order.next, struct mb_posted, order);
    return MB_LIKELY(mb_key_takes(first->key, message)) ? first : mb_posted_search(queue, message);
}

static inline void mb_unexpected_add(struct mb_unexpected_queue *queue, struct mb_unexpected *item)
{
    item->hashed = 0;
    mb_list_append(&queue->order, &item->order);
}

static inline void mb_unexpected_remove(struct mb_unexpected_queue *queue,
                                        struct mb_unexpected *item)
{
    if (MB_UNLIKELY(item->hashed != 0))
        mb_unexpected_unhash(queue, item);
    mb_list_remove(&item->order);
}

/* Ask the hash table and the next item. False if they cannot tell; else *found is as from the call
 * below. */
static inline bool mb_unexpected_look_up(const struct mb_unexpected_queue *queue,
                                         struct mb_key receive, struct mb_unexpected **found)
{
    unsigned form = mb_key_form(receive);
    struct mb_index_node *node = *mb_index_find(&queue->index[form], receive);
    *found = node != NULL ? MB_CONTAINER(node - form, struct mb_unexpected, nodes) : NULL;
    if (node != NULL || queue->last_hashed[form] == queue->order.prev)
        return true;
    *found = MB_CONTAINER(queue->last_hashed[form]->next, struct mb_unexpected, order);
    return mb_key_takes(receive, (*found)->key);
}

/* The earliest message that this receive takes, or NULL. It stays in the queue. */
static inline struct mb_unexpected *mb_unexpected_find(struct mb_unexpected_queue *queue,
                                                       struct mb_key receive)
{
    if (mb_list_empty(&queue->order))
        return NULL;
    struct mb_unexpected *first = MB_CONTAINER(queue->order.next, struct mb_unexpected, order);
    return mb_key_takes(receive, first->key) ? first : mb_unexpected_search(queue, receive);
}

#endif
