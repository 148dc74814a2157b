/* The list of every setting. It alone knows all the layers, so it stands above them. */
#include "impl/coll/settings.h"
#include "impl/endpoint/endpoint.h"
#include "impl/endpoint/target.h"
#include "impl/proto/proto.h"

static void report(const struct mb_setting *list,
                   void (*found)(void *context, const struct mb_setting *setting), void *context)
{
    for (; list != NULL && list->name != NULL; list++)
        found(context, list);
}

void mb_settings_list(void (*found)(void *context, const struct mb_setting *setting), void *context)
{
    report(mb_ep_settings, found, context);
    report(mb_proto_settings, found, context);
    report(mb_coll_settings, found, context);
    const struct mb_setting *list = NULL;
    for (size_t i = 0; mb_target_settings(i, &list); i++)
        report(list, found, context);
}
