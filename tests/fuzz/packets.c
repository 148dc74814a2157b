/* Fuzz the stack's packets. The input is a series of steps: the peer sends something, or this rank
 * starts an operation for the peer's packets to refer to. Every buffer is of its exact size. */
#include "impl/proto/scripted.h"

enum { OPERATIONS = 16, STEP_BYTES = 4 };

struct operation {
    char *buf;
    struct iovec iov[2];
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void start_operation(struct operation *op, const uint8_t *step, mb_counter *counter)
{
    size_t len = (size_t)step[2] * step[3] / 2;
    struct mb_key key = mb_key_of(0, 1, step[1] % 2);
    struct mb_window_key name;
    static mb_remote remote = {.card = {.window = 1, .owner = 1}};
    mb_window *window = NULL;
    mb_request *req = NULL;
    mb_message *message = NULL;
    op->buf = calloc(1, len + 1);
    op->iov[0] = (struct iovec){op->buf + 1, len / 3};
    op->iov[1] = (struct iovec){op->buf + 1 + len / 3, len - len / 3};
    switch (step[1] / 2 % 8) {
    case 0: mb_stack_recv(peer.stack, key, op->buf + 1, len, &req); break;
    case 1: mb_stack_recvv(peer.stack, key, op->iov, 2, &req); break;
    case 2: mb_stack_send(peer.stack, key, op->buf + 1, len, &req); break;
    case 3: mb_stack_ssendv(peer.stack, key, op->iov, 2, &req); break;
    case 4: mb_stack_put(peer.stack, &remote, 0, op->buf + 1, len, counter); break;
    case 5:
        if (len == sizeof(uint64_t))
            mb_stack_atomic(peer.stack, &remote, 0,
                            &(struct mb_access){MB_ACCESS_FETCH_ADD, op->buf + 1, len, 1, 0},
                            counter);
        else
            mb_stack_get(peer.stack, &remote, 0, op->buf + 1, len, counter);
        break;
    case 6: mb_stack_window_open(peer.stack, op->buf + 1, len, &name, &window); break;
    default:
        if (mb_stack_claim(peer.stack, key, &(struct mb_envelope){0}, &message) == MB_OK)
            mb_stack_message_discard(peer.stack, message);
    }
}

/* Chance seldom makes an atomic that gets as far as a window, so this one names the first. */
static void aim_atomic(const uint8_t *step)
{
    const struct mb_handles *windows = &peer.stack->windows;
    const mb_window *window = NULL;
    for (uint32_t i = 0; window == NULL && i < windows->count; i++)
        window = windows->slots[i].object;
    struct mb_wire_atomic atomic = {{1, step[1], sizeof(uint64_t)}, step[2], 0};
    struct mb_header header = {window != NULL ? window->handle : 0,
                               MB_ACCESS_FETCH_ADD + step[2] % 2, MB_PACKET_ATOMIC};
    scripted_arrival(header, &atomic, sizeof atomic);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct operation ops[OPERATIONS];
    size_t started = 0;
    mb_counter *counter = NULL;
    if (mb_counter_open(&counter) != MB_OK)
        return 0;
    scripted_start();
    peer.readable = 20000;
    while (size >= STEP_BYTES && !peer.stack->peers[1].lost) {
        const uint8_t *step = data;
        size_t len = step[0] % 16 <= MB_PACKET_ATOMIC ? mb_min(step[3], size - STEP_BYTES) : 0;
        data += STEP_BYTES + len;
        size -= STEP_BYTES + len;
        /* A word is a small tag, or looks like a handle. */
        uint64_t word = (uint64_t)(step[1] >> 4 & 3) << 32 | (step[1] & 15);
        if (step[0] % 32 == MB_PACKET_ATOMIC)
            aim_atomic(step);
        else if (step[0] % 16 <= MB_PACKET_ATOMIC)
            scripted_arrival((struct mb_header){word, step[2] % 4, step[0] % 16}, data - len, len);
        else if (step[0] % 16 == MB_PACKET_ATOMIC + 1)
            peer.tokens = step[1];
        else if (started < OPERATIONS)
            start_operation(&ops[started++], step, counter);
    }
    scripted_stop();
    while (started > 0)
        free(ops[--started].buf);
    mb_counter_close(counter);
    return 0;
}
