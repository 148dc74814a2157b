/* Laying out, filling and checking a program's buffers. */
#include "conformance/explorer/rank/buffer.h"
#include "conformance/rank/payload.h"
#include "impl/util/compiler.h"
#include <string.h>

enum { GUARD = 32, ALIGNMENT = 64 };

static unsigned piece_count(const struct mb_action *action)
{
    return action->pieces != 0 ? action->pieces : 1;
}

/* The list comes first, and then the first piece's leading guard. */
static size_t list_room(const struct mb_action *action)
{
    return mb_round_up(piece_count(action) * sizeof(struct iovec) + GUARD, ALIGNMENT);
}

/* With its trailing guard, and the leading guard of the next. */
static size_t piece_room(const struct mb_action *action, unsigned piece)
{
    return mb_round_up(action->skew + mb_action_piece(action, piece) + 2 * GUARD, ALIGNMENT);
}

size_t mb_explorer_buffer_room(const struct mb_action *action)
{
    size_t room = list_room(action);
    for (unsigned piece = 0; piece < piece_count(action); piece++)
        room += piece_room(action, piece);
    return room;
}

struct mb_explorer_buffer mb_explorer_buffer_lay(const struct mb_action *action, void *room)
{
    struct mb_explorer_buffer buffer = {room, piece_count(action)};
    char *at = (char *)room + list_room(action);
    for (unsigned piece = 0; piece < buffer.count; piece++) {
        buffer.iov[piece] = (struct iovec){at + action->skew, mb_action_piece(action, piece)};
        at += piece_room(action, piece);
    }
    return buffer;
}

void mb_explorer_buffer_fill(struct mb_explorer_buffer buffer, const unsigned char *bytes)
{
    for (size_t i = 0; i < buffer.count; i++) {
        memcpy(buffer.iov[i].iov_base, bytes, buffer.iov[i].iov_len);
        bytes += buffer.iov[i].iov_len;
    }
}

void mb_explorer_buffer_poison(struct mb_explorer_buffer buffer)
{
    for (size_t i = 0; i < buffer.count; i++)
        memset((char *)buffer.iov[i].iov_base - GUARD, MB_POISON,
               buffer.iov[i].iov_len + 2 * GUARD);
}

size_t mb_explorer_buffer_compare(struct mb_explorer_buffer buffer, const unsigned char *bytes,
                                  size_t len)
{
    size_t offset = 0;
    for (size_t i = 0; i < buffer.count && offset < len; i++) {
        const unsigned char *piece = buffer.iov[i].iov_base;
        size_t run = mb_min(buffer.iov[i].iov_len, len - offset);
        if (memcmp(piece, bytes + offset, run) != 0) {
            for (size_t at = 0; at < run; at++)
                if (piece[at] != bytes[offset + at])
                    return offset + at;
        }
        offset += run;
    }
    return len;
}

bool mb_explorer_buffer_clean_after(struct mb_explorer_buffer buffer, size_t len)
{
    for (size_t i = 0; i < buffer.count; i++) {
        const char *piece = buffer.iov[i].iov_base;
        size_t used = mb_min(buffer.iov[i].iov_len, len);
        size_t rest = buffer.iov[i].iov_len - used + GUARD;
        if (mb_poison_compare(piece - GUARD, GUARD) != GUARD ||
            mb_poison_compare(piece + used, rest) != rest)
            return false;
        len -= used;
    }
    return true;
}
