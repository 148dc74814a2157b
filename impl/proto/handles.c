#include "impl/proto/handles.h"
#include <stdbool.h>
#include <stdlib.h>

static bool grow(struct mb_handles *handles)
{
    uint32_t count = handles->count == 0 ? 64 : handles->count * 2;
    if (count < handles->count)
        return false;
    struct mb_handle_slot *slots = realloc(handles->slots, count * sizeof *slots);
    if (slots == NULL)
        return false;
    for (uint32_t i = handles->count; i < count; i++)
        slots[i] = (struct mb_handle_slot){.next_free = i + 1};
    handles->slots = slots;
    handles->count = count;
    return true;
}

uint64_t mb_handles_add(struct mb_handles *handles, void *object)
{
    if (handles->first_free == handles->count && !grow(handles))
        return 0;
    uint32_t index = handles->first_free;
    struct mb_handle_slot *slot = &handles->slots[index];
    handles->first_free = slot->next_free;
    slot->object = object;
    slot->generation = slot->generation == UINT32_MAX ? 1 : slot->generation + 1;
    return (uint64_t)slot->generation << 32 | index;
}

void *mb_handles_find(const struct mb_handles *handles, uint64_t handle)
{
    uint32_t index = (uint32_t)handle;
    if (index >= handles->count || handles->slots[index].generation != handle >> 32)
        return NULL;
    return handles->slots[index].object;
}

void mb_handles_release(struct mb_handles *handles, uint64_t handle)
{
    struct mb_handle_slot *slot = &handles->slots[(uint32_t)handle];
    slot->object = NULL;
    slot->next_free = handles->first_free;
    handles->first_free = (uint32_t)handle;
}

void mb_handles_fini(struct mb_handles *handles)
{
    free(handles->slots);
}
