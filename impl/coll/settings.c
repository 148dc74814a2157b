#include "impl/coll/settings.h"

const struct mb_setting mb_coll_settings[] = {
    [MB_COLL_SET_FRAGMENT] =
        {"MB_COLL_FRAGMENT", "512K",
         "bytes in one fragment of a pipelined collective; alike on all ranks"},
    [MB_COLL_SET_TASKS] = {"MB_COLL_TASKS", "256",
                           "sends and receives that a group may have posted; the rest wait"},
    [MB_COLL_SET_HELPER] =
        {"MB_COLL_HELPER", "spare",
         "the helper thread's place: a spare processor if any, or beside its rank"},
    {NULL, NULL, NULL},
};
