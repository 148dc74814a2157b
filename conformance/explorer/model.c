/* The model's two lists, searched from the front. */
#include "conformance/explorer/model.h"

void mb_model_init(struct mb_model *model)
{
    TAILQ_INIT(&model->posted);
    TAILQ_INIT(&model->waiting);
}

void mb_model_add(struct mb_model_list *list, struct mb_model_entry *entry, struct mb_key key)
{
    entry->key = key;
    TAILQ_INSERT_TAIL(list, entry, link);
}

void mb_model_remove(struct mb_model_list *list, struct mb_model_entry *entry)
{
    TAILQ_REMOVE(list, entry, link);
}

struct mb_model_entry *mb_model_earliest_message(const struct mb_model *model, struct mb_key wanted)
{
    struct mb_model_entry *message = TAILQ_FIRST(&model->waiting);
    while (message != NULL && !mb_model_fits(wanted, message->key))
        message = TAILQ_NEXT(message, link);
    return message;
}

struct mb_model_entry *mb_model_earliest_receive(const struct mb_model *model,
                                                 struct mb_key message)
{
    struct mb_model_entry *receive = TAILQ_FIRST(&model->posted);
    while (receive != NULL && !mb_model_fits(receive->key, message))
        receive = TAILQ_NEXT(receive, link);
    return receive;
}
