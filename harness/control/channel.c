/* Framed messages over a stream socket. */
#include "harness/control/channel.h"
#include "impl/util/compiler.h"
#include "support/memory.h"
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_BYTES 16384
#define PIPE_BYTES 65536
#define FORWARD_BACKLOG (1U << 20)

enum mb_frame_state mb_frame_parse(const void *bytes, size_t len, size_t limit,
                                   struct mb_frame *frame)
{
    uint32_t header[2];
    if (len < sizeof header)
        return MB_FRAME_PARTIAL;
    memcpy(header, bytes, sizeof header);
    size_t payload = ntohl(header[0]);
    if (payload > limit)
        return MB_FRAME_GARBLED;
    if (len - sizeof header < payload)
        return MB_FRAME_PARTIAL;
    *frame = (struct mb_frame){ntohl(header[1]), (const char *)bytes + sizeof header, payload};
    return MB_FRAME_WHOLE;
}

json_t *mb_frame_json(const struct mb_frame *frame)
{
    return json_loadb(frame->data, frame->len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

static void reserve(struct mb_channel_buffer *buffer, size_t len)
{
    if (buffer->data != NULL && buffer->room - buffer->end >= len)
        return;
    if (buffer->data != NULL && buffer->start != 0) {
        memmove(buffer->data, buffer->data + buffer->start, buffer->end - buffer->start);
        buffer->end -= buffer->start;
        buffer->start = 0;
        if (buffer->room - buffer->end >= len)
            return;
    }
    buffer->room = 2 * buffer->end + len + 1;
    buffer->data = mb_memory_or_exit(realloc(buffer->data, buffer->room));
}

void mb_channel_buffer_append(struct mb_channel_buffer *buffer, const void *data, size_t len)
{
    reserve(buffer, len);
    if (data != NULL)
        memcpy(buffer->data + buffer->end, data, len);
    else
        memset(buffer->data + buffer->end, 0, len);
    buffer->end += len;
}

struct mb_channel_payload *mb_channel_payload_new(void)
{
    struct mb_channel_payload *payload = mb_memory_or_exit(calloc(1, sizeof *payload));
    payload->users = 1;
    return payload;
}

void mb_channel_payload_drop(struct mb_channel_payload *payload)
{
    if (payload == NULL || --payload->users > 0)
        return;
    free(payload->bytes.data);
    free(payload);
}

struct mb_channel mb_channel_of(int fd)
{
    return (struct mb_channel){.fd = fd, .limit = MB_FRAME_LIMIT};
}

static void drop_shared(struct mb_channel *channel)
{
    mb_channel_payload_drop(channel->shared);
    channel->shared = NULL;
    channel->shared_sent = 0;
}

static void drop_output(struct mb_channel *channel)
{
    channel->out.start = channel->out.end;
    drop_shared(channel);
}

static void end_stream(struct mb_channel *channel)
{
    if (channel->fd >= 0)
        close(channel->fd);
    channel->fd = -1;
    drop_output(channel);
}

static void release(struct mb_channel_buffer *buffer)
{
    free(buffer->data);
    buffer->data = NULL;
    buffer->start = buffer->end = buffer->room = 0;
}

void mb_channel_close(struct mb_channel *channel)
{
    end_stream(channel);
    release(&channel->in);
    release(&channel->out);
}

static bool has_output(const struct mb_channel *channel)
{
    return channel->out.start != channel->out.end || channel->shared != NULL;
}

/* After a failed send or receive. The other side is not to blame for this host's lack of memory. */
static bool is_broken(void)
{
    if (errno == ENOMEM || errno == ENOBUFS)
        mb_memory_exhausted();
    return errno != EAGAIN && errno != EINTR;
}

static struct iovec unsent(const struct mb_channel_buffer *buffer, size_t start)
{
    return (struct iovec){start < buffer->end ? buffer->data + start : NULL, buffer->end - start};
}

/* A failed write leaves the stream open, since the other side's last words may be unread. */
static void write_some(struct mb_channel *channel)
{
    if (!has_output(channel))
        return;
    struct iovec parts[2] = {unsent(&channel->out, channel->out.start)};
    if (channel->shared != NULL)
        parts[1] = unsent(&channel->shared->bytes, channel->shared_sent);
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = MB_COUNT(parts)};
    ssize_t sent = sendmsg(channel->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) {
        if (is_broken())
            drop_output(channel);
        return;
    }
    size_t own = mb_min((size_t)sent, parts[0].iov_len);
    channel->out.start += own;
    channel->shared_sent += (size_t)sent - own;
    if ((size_t)sent == parts[0].iov_len + parts[1].iov_len)
        drop_shared(channel);
}

static void read_some(struct mb_channel *channel)
{
    struct mb_channel_buffer *in = &channel->in;
    if (channel->fd < 0)
        return;
    reserve(in, READ_BYTES);
    ssize_t got = recv(channel->fd, in->data + in->end, in->room - in->end, MSG_DONTWAIT);
    if (got > 0)
        in->end += (size_t)got;
    else if (got == 0 || is_broken())
        end_stream(channel);
}

/* Queue a frame's header. False if the frame cannot be delivered. */
static bool begin_frame(struct mb_channel *channel, uint32_t kind, size_t len)
{
    uint32_t header[2] = {htonl((uint32_t)len), htonl(kind)};
    if (channel->fd < 0 || len > MB_FRAME_LIMIT) {
        end_stream(channel);
        return false;
    }
    if (channel->shared != NULL) {
        struct iovec rest = unsent(&channel->shared->bytes, channel->shared_sent);
        mb_channel_buffer_append(&channel->out, rest.iov_base, rest.iov_len);
        drop_shared(channel);
    }
    mb_channel_buffer_append(&channel->out, header, sizeof header);
    return true;
}

void mb_channel_send(struct mb_channel *channel, uint32_t kind, const void *data, size_t len)
{
    if (!begin_frame(channel, kind, len))
        return;
    mb_channel_buffer_append(&channel->out, data, len);
    write_some(channel);
}

void mb_channel_send_shared(struct mb_channel *channel, uint32_t kind,
                            struct mb_channel_payload *payload)
{
    if (!begin_frame(channel, kind, payload->bytes.end))
        return;
    payload->users++;
    channel->shared = payload;
    write_some(channel);
}

void mb_channel_send_json(struct mb_channel *channel, uint32_t kind, const json_t *value)
{
    char *text = value != NULL ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    if (value != NULL && text == NULL)
        end_stream(channel);
    mb_channel_send(channel, kind, text, text != NULL ? strlen(text) : 0);
    free(text);
}

void mb_channel_forward(struct mb_channel *channel, uint32_t kind, int *pipe)
{
    char text[PIPE_BYTES];
    ssize_t len = *pipe >= 0 ? read(*pipe, text, sizeof text) : -1;
    if (len > 0 && channel->out.end - channel->out.start < FORWARD_BACKLOG)
        mb_channel_send(channel, kind, text, (size_t)len);
    if (len == 0) {
        close(*pipe);
        *pipe = -1;
    }
}

struct pollfd mb_channel_poll(const struct mb_channel *channel)
{
    return (struct pollfd){channel->fd, has_output(channel) ? POLLIN | POLLOUT : POLLIN, 0};
}

void mb_channel_move(struct mb_channel *channel)
{
    write_some(channel);
    read_some(channel);
}

bool mb_channel_take(struct mb_channel *channel, struct mb_frame *frame)
{
    struct mb_channel_buffer *in = &channel->in;
    if (in->start == in->end)
        return false;
    enum mb_frame_state state =
        mb_frame_parse(in->data + in->start, in->end - in->start, channel->limit, frame);
    if (state == MB_FRAME_WHOLE)
        in->start += MB_FRAME_HEADER + frame->len;
    else if (state == MB_FRAME_GARBLED)
        mb_channel_close(channel);
    return state == MB_FRAME_WHOLE;
}

void mb_channel_flush(struct mb_channel *channel)
{
    while (has_output(channel)) {
        poll(&(struct pollfd){channel->fd, POLLOUT, 0}, 1, -1);
        write_some(channel);
    }
}

bool mb_channel_await(struct mb_channel *channel, struct mb_frame *frame)
{
    while (!mb_channel_take(channel, frame)) {
        if (channel->fd < 0)
            return false;
        struct pollfd wanted = mb_channel_poll(channel);
        poll(&wanted, 1, -1);
        mb_channel_move(channel);
    }
    return true;
}
