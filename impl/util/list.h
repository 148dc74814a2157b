/* A circular, doubly linked list whose nodes live inside its items. */
#ifndef MB_UTIL_LIST_H
#define MB_UTIL_LIST_H

#include <stdbool.h>

struct mb_list {
    struct mb_list *next;
    struct mb_list *prev;
};

static inline void mb_list_init(struct mb_list *head)
{
    head->next = head;
    head->prev = head;
}

static inline bool mb_list_empty(const struct mb_list *head)
{
    return head->next == head;
}

static inline void mb_list_append(struct mb_list *head, struct mb_list *node)
{
    struct mb_list *last = head->prev;
    node->next = head;
    node->prev = last;
    last->next = node;
    head->prev = node;
}

static inline void mb_list_remove(struct mb_list *node)
{
    node->prev->next = node->next;
    node->next->prev = node->prev;
}

/* Visit each node. The body may remove the node that it is given, and no other. */
#define MB_LIST_EACH(node, head)                                                                   \
    for (struct mb_list * (node) = (head)->next, *node##_after = (node)->next; (node) != (head);   \
         (node) = node##_after, node##_after = (node)->next)

#endif
