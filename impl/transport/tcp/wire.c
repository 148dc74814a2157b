/* Parsing the bytes that arrive on a connection. */
#include "impl/transport/tcp/wire.h"
#include "impl/util/compiler.h"
#include <string.h>

int mb_tcp_parse_hello(const struct mb_setup *setup, const void *bytes, size_t len)
{
    struct mb_tcp_hello hello;
    if (len != sizeof hello)
        return -1;
    memcpy(&hello, bytes, sizeof hello);
    unsigned char differs = 0; /* no early exit, so that the time taken tells nothing */
    for (size_t i = 0; i < sizeof hello.secret; i++)
        differs |= hello.secret[i] ^ setup->secret[i];
    if (differs != 0 || hello.magic != MB_TCP_MAGIC || hello.target != (uint32_t)setup->rank ||
        hello.source == hello.target || hello.source >= (uint32_t)setup->ranks)
        return -1;
    return (int)hello.source;
}

static bool frame_fits(const struct mb_tcp_parser *parser, const struct mb_tcp_frame *frame)
{
    if (frame->source != parser->peer)
        return false;
    if (parser->run > 0)
        return frame->type == MB_TCP_DATA && frame->left == parser->run &&
               memcmp(&frame->header, &parser->header, sizeof frame->header) == 0;
    if (frame->type == MB_TCP_DATA)
        return frame->left <= MB_TCP_MAX_RUN;
    return (frame->type == MB_TCP_END || frame->type == MB_TCP_MOVED) && frame->left == 0;
}

static bool has_place(const struct mb_tcp_parser *parser, struct mb_header header)
{
    void *where = NULL;
    return parser->sink->place(parser->sink->stack, parser->peer, header, &where) > 0;
}

enum mb_tcp_event mb_tcp_parse(struct mb_tcp_parser *parser, const void *bytes, size_t len,
                               size_t *used)
{
    const struct mb_link_sink *sink = parser->sink;
    for (*used = 0; *used < len;) {
        if (parser->packet == 0) {
            struct mb_tcp_frame frame;
            if (len - *used < sizeof frame)
                break;
            memcpy(&frame, (const char *)bytes + *used, sizeof frame);
            if (MB_UNLIKELY(!frame_fits(parser, &frame)))
                return MB_TCP_SAW_GARBAGE;
            size_t packet = mb_min(frame.left, MB_TCP_MAX_PACKET);
            /* Only a packet that has a place may be delivered in pieces. */
            if (len - *used - sizeof frame < packet && !has_place(parser, frame.header))
                break;
            *used += sizeof frame;
            if (MB_UNLIKELY(frame.type != MB_TCP_DATA))
                return frame.type == MB_TCP_END ? MB_TCP_SAW_END : MB_TCP_SAW_MOVED;
            parser->header = frame.header;
            parser->run = frame.left;
            parser->packet = packet;
            if (packet > 0 && *used == len)
                break;
        }
        size_t piece = mb_min(parser->packet, len - *used);
        const char *data = (const char *)bytes + *used;
        if (sink->deliver(sink->stack, parser->peer, parser->header, data, piece) != MB_OK)
            return MB_TCP_SAW_GARBAGE;
        *used += piece;
        parser->packet -= piece;
        parser->run -= piece;
    }
    return MB_TCP_SAW_NOTHING;
}
