/* The buffers of a running program: pieces between guard bytes, and what they hold. */
#ifndef MB_CONFORMANCE_EXPLORER_RANK_BUFFER_H
#define MB_CONFORMANCE_EXPLORER_RANK_BUFFER_H

#include "conformance/explorer/program.h"

struct mb_explorer_buffer {
    struct iovec *iov;
    size_t count;
};

/* Bytes that mb_explorer_buffer_lay() uses for an action: a multiple of 64. */
size_t mb_explorer_buffer_room(const struct mb_action *action);

/* Lay an action's buffer out at an address that is aligned to 64. */
struct mb_explorer_buffer mb_explorer_buffer_lay(const struct mb_action *action, void *room);

void mb_explorer_buffer_fill(struct mb_explorer_buffer buffer, const unsigned char *bytes);

/* Poison the pieces and their guards. */
void mb_explorer_buffer_poison(struct mb_explorer_buffer buffer);

/* The offset of the first of len bytes that differs, or len. The buffer holds at least len. */
size_t mb_explorer_buffer_compare(struct mb_explorer_buffer buffer, const unsigned char *bytes,
                                  size_t len);

/* Whether the guards, and all but the first len bytes, are still poison. */
bool mb_explorer_buffer_clean_after(struct mb_explorer_buffer buffer, size_t len);

#endif
