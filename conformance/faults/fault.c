/* The list of planted faults. */
#include "conformance/faults/fault.h"
#include "impl/util/text.h"
#include <string.h>

static struct mb_fault *first;

void mb_fault_register(struct mb_fault *faults, size_t count)
{
    for (struct mb_fault *fault = faults; fault < faults + count; fault++) {
        struct mb_fault **place = &first;
        while (*place != NULL && strcmp((*place)->name, fault->name) < 0)
            place = &(*place)->next;
        fault->next = *place;
        *place = fault;
    }
}

const struct mb_fault *mb_fault_first(void)
{
    return first;
}

mb_status mb_fault_find(const char *name, const struct mb_fault **fault)
{
    struct mb_nearest nearest = {.typed = name, .best = NULL};
    for (const struct mb_fault *each = first; each != NULL; each = each->next) {
        if (strcmp(each->name, name) == 0) {
            *fault = each;
            return MB_OK;
        }
        mb_nearest_offer(&nearest, each->name);
    }
    return mb_fail(MB_ERR_ARG, "no planted fault is named '%s'%s", name,
                   mb_nearest_hint(&nearest).text);
}

mb_status mb_fault_wrap(mb_ep *ep, const char *layer)
{
    if (layer == NULL || *layer == '\0')
        return MB_OK;
    static const char delay[] = "delay:";
    if (strncmp(layer, delay, strlen(delay)) == 0)
        return mb_fault_delay(ep, layer + strlen(delay));
    const struct mb_fault *fault = NULL;
    mb_status status = mb_fault_find(layer, &fault);
    if (fault == NULL)
        return status;
    if (fault->site != NULL)
        return mb_ep_attr(ep)->family == MB_FAMILY_MPI
                   ? MB_OK
                   : mb_fail(MB_ERR_ARG, "the fault %s needs an MPI library as its target", layer);
    return fault->plant != NULL ? fault->plant(ep, fault) : mb_fault_layer_plant(ep, fault);
}
