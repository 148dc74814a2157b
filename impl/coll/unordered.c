/* Persistent collectives that members start in any order. The order of mb_coll_init() gives each a
 * tag of its own or, since a library's collectives have no tags, a group of its own. */
#include "impl/coll/group.h"
#include "impl/util/compiler.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_held_here(mb_group *group, uint64_t tag)
{
    bool held = false;
    mb_progress_queue_lock(group->progress);
    MB_LIST_EACH (node, &group->held) {
        const mb_coll *coll = MB_CONTAINER(node, mb_coll, in_group);
        held |= coll->unordered && coll->tag == tag;
    }
    mb_progress_queue_unlock(group->progress);
    return held;
}

/* Members free their collectives when they like, so only all together know that a tag is free. */
static mb_status ask_members(mb_group *group, uint64_t tag, bool *held)
{
    size_t members = (size_t)group->shape.size;
    char mine = (char)is_held_here(group, tag);
    char *all = calloc(members, 1);
    if (all == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory to agree on a tag");
    struct mb_coll_desc desc = {
        .size = sizeof desc, .kind = MB_COLL_ALLGATHER, .send = &mine, .recv = all, .bytes = 1};
    mb_status status = mb_coll_run(group, &desc);
    *held = memchr(all, true, members) != NULL;
    free(all);
    return status;
}

/* Nothing is sent until every tag has been used once. */
static mb_status find_tag(mb_group *group, uint64_t *tag)
{
    uint64_t tags = group->max_tag - group->tag_mask;
    for (uint64_t tries = 0; tries < tags; tries++) {
        uint64_t next = group->tag_mask + 1 + group->tags_tried % tags;
        bool held = false;
        mb_status status = group->tags_tried++ < tags ? MB_OK : ask_members(group, next, &held);
        if (status != MB_OK)
            return status;
        if (!held) {
            *tag = next;
            return MB_OK;
        }
    }
    return mb_fail(MB_ERR_NOMEM, "persistent collectives hold all %" PRIu64 " tags: free some",
                   tags);
}

mb_status mb_coll_init(mb_group *group, const struct mb_coll_desc *desc, mb_coll **coll)
{
    mb_status status = mb_coll_create(group, desc, coll);
    if (status != MB_OK)
        return status;
    mb_coll *made = *coll;
    status = group->engine == &mb_native_engine
                 ? mb_group_open_offload(group, group->engine, &made->offload_group)
                 : find_tag(group, &made->tag);
    made->unordered = status == MB_OK;
    if (status != MB_OK) {
        mb_coll_give_back(made);
        *coll = NULL;
    }
    return status;
}

void mb_coll_end_unordered(mb_coll *coll)
{
    if (coll->unordered && coll->group->engine == &mb_native_engine)
        coll->group->offload.base.close(coll->offload_group);
    coll->unordered = false;
}
