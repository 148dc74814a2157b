/* Numbers that stand for local objects in packets, so that no packet is trusted with a pointer.
 * A handle is never 0, and one that has been released finds nothing. */
#ifndef MB_PROTO_HANDLES_H
#define MB_PROTO_HANDLES_H

#include <stdint.h>

struct mb_handle_slot {
    void *object;
    uint32_t generation;
    uint32_t next_free;
};

/* All zeros is an empty table. */
struct mb_handles {
    struct mb_handle_slot *slots;
    uint32_t count;
    uint32_t first_free; /* count if there is none */
};

/* Returns 0 with no memory. */
uint64_t mb_handles_add(struct mb_handles *handles, void *object);
void *mb_handles_find(const struct mb_handles *handles, uint64_t handle);
void mb_handles_release(struct mb_handles *handles, uint64_t handle);
void mb_handles_fini(struct mb_handles *handles);

#endif
