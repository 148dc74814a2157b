/* Framed messages over a stream socket. Only the calls that say so block. */
#ifndef MB_HARNESS_CONTROL_CHANNEL_H
#define MB_HARNESS_CONTROL_CHANNEL_H

#include <jansson.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#define MB_FRAME_HEADER 8          /* a length and a kind, each 32 bits in network order */
#define MB_FRAME_LIMIT (256 << 20) /* the longest payload */

struct mb_frame {
    uint32_t kind;
    const char *data;
    size_t len;
};

enum mb_frame_state { MB_FRAME_WHOLE, MB_FRAME_PARTIAL, MB_FRAME_GARBLED };

/* Read the frame at the start of bytes. It takes up MB_FRAME_HEADER + frame->len of them. */
enum mb_frame_state mb_frame_parse(const void *bytes, size_t len, size_t limit,
                                   struct mb_frame *frame);

/* The payload as a new value; NULL if it is empty or no JSON. */
json_t *mb_frame_json(const struct mb_frame *frame);

struct mb_channel_buffer {
    char *data;
    size_t start;
    size_t end;
    size_t room;
};

/* With a NULL data it adds zeros. */
void mb_channel_buffer_append(struct mb_channel_buffer *buffer, const void *data, size_t len);

/* A payload that many channels send, and that is freed when the last of them has done with it. */
struct mb_channel_payload {
    struct mb_channel_buffer bytes;
    size_t users;
};

/* An empty one, with the caller as its only user. */
struct mb_channel_payload *mb_channel_payload_new(void);
void mb_channel_payload_drop(struct mb_channel_payload *payload);

struct mb_channel {
    int fd;       /* -1 once the stream has ended or broken */
    size_t limit; /* a longer frame breaks it */
    struct mb_channel_buffer in;
    struct mb_channel_buffer out;
    struct mb_channel_payload *shared; /* what follows out, or NULL */
    size_t shared_sent;
};

/* The channel owns fd, which may be -1. */
struct mb_channel mb_channel_of(int fd);
void mb_channel_close(struct mb_channel *channel);

/* Queue a frame and send what can go now. What cannot be delivered is dropped. */
void mb_channel_send(struct mb_channel *channel, uint32_t kind, const void *data, size_t len);

/* The same with no copy, unless another frame is queued before this one has gone. */
void mb_channel_send_shared(struct mb_channel *channel, uint32_t kind,
                            struct mb_channel_payload *payload);

/* The same for a borrowed value. NULL is sent as an empty payload. */
void mb_channel_send_json(struct mb_channel *channel, uint32_t kind, const json_t *value);

/* Send on what can be read from the non-blocking *pipe now, as a frame of this kind; it is dropped
 * if the other side is far behind. At the pipe's end, close it and set it to -1. */
void mb_channel_forward(struct mb_channel *channel, uint32_t kind, int *pipe);

/* What to poll for, and then, sending and receiving whatever can move. */
struct pollfd mb_channel_poll(const struct mb_channel *channel);
void mb_channel_move(struct mb_channel *channel);

/* Take the next whole frame, also after the stream's end. It lasts until the next move. */
bool mb_channel_take(struct mb_channel *channel, struct mb_frame *frame);

/* Block until everything queued is sent. */
void mb_channel_flush(struct mb_channel *channel);

/* Block for the next frame. False at the stream's end. */
bool mb_channel_await(struct mb_channel *channel, struct mb_frame *frame);

#endif
