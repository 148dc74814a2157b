/* Planted faults in put and get. */
#include "conformance/faults/fault.h"

static mb_status one_byte_short(struct mb_fault_layer *layer, struct mb_fault_access *access)
{
    access->len--;
    return mb_fault_access(layer, access);
}

static mb_status offset_16_bits(struct mb_fault_layer *layer, struct mb_fault_access *access)
{
    access->offset &= UINT16_MAX;
    return mb_fault_access(layer, access);
}

static mb_status offset_aligned(struct mb_fault_layer *layer, struct mb_fault_access *access)
{
    access->offset &= ~(size_t)3;
    return mb_fault_access(layer, access);
}

static mb_status count_twice(struct mb_fault_layer *layer, struct mb_fault_access *access)
{
    mb_status status = mb_fault_access(layer, access);
    if (status == MB_OK)
        mb_counter_add(access->counter, MB_OK);
    return status;
}

/* The true result goes to a counter that nobody reads, and that lasts as long as the process. */
static mb_status count_at_once(struct mb_fault_layer *layer, struct mb_fault_access *access)
{
    static mb_counter *unread;
    mb_counter *counter = access->counter;
    mb_status status = unread == NULL ? mb_counter_open(&unread) : MB_OK;
    access->counter = unread;
    if (status == MB_OK)
        status = mb_fault_access(layer, access);
    if (status == MB_OK)
        mb_counter_add(counter, MB_OK);
    return status;
}

static mb_status fail_if_empty(struct mb_fault_layer *layer, struct mb_fault_access *access)
{
    if (access->len != 0)
        return mb_fault_access(layer, access);
    mb_counter_add(access->counter, mb_fail(MB_ERR_TRANSPORT, "planted: an empty access"));
    return MB_OK;
}

#define ACCESSES (MB_CALL_PUT | MB_CALL_GET)

static struct mb_fault faults[] = {
    {"rma/put_short", "a put leaves out its last byte", "rma/put*,rma", MB_CAP_RMA,
     .when = {MB_CALL_PUT, 1}, .hooks.access = one_byte_short},
    {"rma/large_get_short", "a get of over 64 KiB leaves out its last byte", "rma/get*,rma",
     MB_CAP_RMA, .when = {MB_CALL_GET, 65537}, .hooks.access = one_byte_short},
    {"rma/offset_16_bits", "only 16 bits of an offset count", "rma/put*,rma", MB_CAP_RMA,
     .when.calls = ACCESSES, .hooks.access = offset_16_bits},
    {"rma/offset_aligned", "a get's offset is rounded down to a multiple of 4", "rma/get*,rma",
     MB_CAP_RMA, .when.calls = MB_CALL_GET, .hooks.access = offset_aligned},
    {"rma/counted_twice", "one access in 100 is counted twice", "rma/many*,rma", MB_CAP_RMA,
     .when = {ACCESSES, .every = 100}, .hooks.access = count_twice},
    {"rma/put_counted_early", "a put is counted, as a success, when it starts", "rma/put*,rma",
     MB_CAP_RMA, .when.calls = MB_CALL_PUT, .hooks.access = count_at_once},
    {"rma/get_counted_early", "a get is counted, as a success, when it starts", "rma/get*,rma",
     MB_CAP_RMA, .when.calls = MB_CALL_GET, .hooks.access = count_at_once},
    {"rma/empty_fails", "an access of no bytes fails", "rma/put*,rma", MB_CAP_RMA,
     .when.calls = ACCESSES, .hooks.access = fail_if_empty},
};
MB_FAULTS(faults)
