/* The matching rules, as two plain lists. This shares no code with the stack's own matching. */
#ifndef MB_CONFORMANCE_EXPLORER_MODEL_H
#define MB_CONFORMANCE_EXPLORER_MODEL_H

#include <matchbench.h>
#include <stdbool.h>
#include <sys/queue.h>

/* A receive, or a message, whose key has its source for the rank. */
struct mb_model_entry {
    TAILQ_ENTRY(mb_model_entry) link;
    struct mb_key key;
};

TAILQ_HEAD(mb_model_list, mb_model_entry);

/* One receiver. A receive and a message may match when each is the other's earliest. Nothing
 * says when they do, or which sender an open receive prefers. */
struct mb_model {
    struct mb_model_list posted;  /* receives, in the order of their calls */
    struct mb_model_list waiting; /* messages that have been sent, and may still be in flight */
};

static inline bool mb_model_fits(struct mb_key wanted, struct mb_key message)
{
    if (wanted.context != message.context)
        return false;
    if (wanted.rank != MB_ANY_SOURCE && wanted.rank != message.rank)
        return false;
    return wanted.tag == MB_ANY_TAG || wanted.tag == message.tag;
}

void mb_model_init(struct mb_model *model);
void mb_model_add(struct mb_model_list *list, struct mb_model_entry *entry, struct mb_key key);
void mb_model_remove(struct mb_model_list *list, struct mb_model_entry *entry);

/* The earliest waiting message that fits, or NULL. */
struct mb_model_entry *mb_model_earliest_message(const struct mb_model *model,
                                                 struct mb_key wanted);

/* The earliest posted receive that a message fits, or NULL. */
struct mb_model_entry *mb_model_earliest_receive(const struct mb_model *model,
                                                 struct mb_key message);

#endif
