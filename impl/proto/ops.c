/* The stack's two tables: plain, and with a lock round each call. The second has no blocking
 * operation, so a thread that waits holds the lock for one poll at a time. With a GPU, receives
 * have entries of their own, so that a program without one never asks where a buffer lies. */
#include "impl/proto/stack.h"

static void close_stack(void *self)
{
    mb_proto_destroy(self);
}

static unsigned progress(void *self)
{
    return mb_stack_progress(self);
}

#define EACH_LOCKABLE(X)                                                                           \
    X(send, (void *self, struct mb_key to, const void *buf, size_t len, mb_request **req),         \
      (self, to, buf, len, req))                                                                   \
    X(ssend, (void *self, struct mb_key to, const void *buf, size_t len, mb_request **req),        \
      (self, to, buf, len, req))                                                                   \
    X(sendv, (void *self, struct mb_key to, const struct iovec *iov, size_t n, mb_request **req),  \
      (self, to, iov, n, req))                                                                     \
    X(ssendv, (void *self, struct mb_key to, const struct iovec *iov, size_t n, mb_request **req), \
      (self, to, iov, n, req))                                                                     \
    X(recv, (void *self, struct mb_key from, void *buf, size_t len, mb_request **req),             \
      (self, from, buf, len, req))                                                                 \
    X(recvv, (void *self, struct mb_key key, const struct iovec *iov, size_t n, mb_request **req), \
      (self, key, iov, n, req))                                                                    \
    X(send_vector, (void *self, struct mb_key to, const struct mb_vector *at, mb_request **req),   \
      (self, to, at, req))                                                                         \
    X(recv_vector, (void *self, struct mb_key from, const struct mb_vector *at, mb_request **req), \
      (self, from, at, req))                                                                       \
    X(test, (void *self, mb_request *req, struct mb_envelope *seen), (self, req, seen))            \
    X(inspect, (void *self, mb_request *req, struct mb_envelope *seen), (self, req, seen))         \
    X(cancel, (void *self, mb_request *req), (self, req))                                          \
    X(probe, (void *self, struct mb_key from, struct mb_envelope *seen), (self, from, seen))       \
    X(claim, (void *self, struct mb_key from, struct mb_envelope *seen, mb_message **message),     \
      (self, from, seen, message))                                                                 \
    X(message_recv, (void *self, mb_message *message, void *buf, size_t len, mb_request **req),    \
      (self, message, buf, len, req))                                                              \
    X(message_recvv,                                                                               \
      (void *self, mb_message *message, const struct iovec *iov, size_t n, mb_request **req),      \
      (self, message, iov, n, req))                                                                \
    X(message_discard, (void *self, mb_message *message), (self, message))                         \
    X(window_open,                                                                                 \
      (void *self, void *base, size_t len, struct mb_window_key *key, mb_window **window),         \
      (self, base, len, key, window))                                                              \
    X(window_open_direct,                                                                          \
      (void *self, void *base, size_t len, unsigned flags, struct mb_window_key *key,              \
       mb_window **out),                                                                           \
      (self, base, len, flags, key, out))                                                          \
    X(window_allocate,                                                                             \
      (void *self, size_t len, size_t alignment, unsigned flags, void **base,                      \
       struct mb_window_key *key, mb_window **out),                                                \
      (self, len, alignment, flags, base, key, out))                                               \
    X(remote_map, (void *self, mb_remote *remote, void **base), (self, remote, base))              \
    X(access_runs,                                                                                 \
      (void *self, mb_remote *at, bool put, const struct mb_run *runs, size_t count,               \
       mb_counter *done),                                                                          \
      (self, at, put, runs, count, done))                                                          \
    X(atomic,                                                                                      \
      (void *self, mb_remote *at, size_t offset, const struct mb_access *what, mb_counter *done),  \
      (self, at, offset, what, done))                                                              \
    X(remote_open, (void *self, int rank, const struct mb_window_key *key, mb_remote **remote),    \
      (self, rank, key, remote))                                                                   \
    X(put,                                                                                         \
      (void *self, mb_remote *to, size_t offset, const void *buf, size_t len, mb_counter *done),   \
      (self, to, offset, buf, len, done))                                                          \
    X(get, (void *self, mb_remote *from, size_t offset, void *buf, size_t len, mb_counter *done),  \
      (self, from, offset, buf, len, done))

static pthread_mutex_t *lock_of(void *self)
{
    return &((struct mb_stack *)self)->lock;
}

#define DEFINE_LOCKED(op, parameters, arguments)                                                   \
    static mb_status locked_##op parameters                                                        \
    {                                                                                              \
        pthread_mutex_lock(lock_of(self));                                                         \
        mb_status status = mb_stack_##op arguments;                                                \
        pthread_mutex_unlock(lock_of(self));                                                       \
        return status;                                                                             \
    }
EACH_LOCKABLE(DEFINE_LOCKED)

static unsigned locked_progress(void *self)
{
    pthread_mutex_lock(lock_of(self));
    unsigned events = mb_stack_progress(self);
    pthread_mutex_unlock(lock_of(self));
    return events;
}

static void locked_window_close(void *self, mb_window *window)
{
    pthread_mutex_lock(lock_of(self));
    mb_stack_window_close(self, window);
    pthread_mutex_unlock(lock_of(self));
}

static void locked_remote_close(void *self, mb_remote *remote)
{
    pthread_mutex_lock(lock_of(self));
    mb_stack_remote_close(self, remote);
    pthread_mutex_unlock(lock_of(self));
}

static void *locked_remote_address(void *self, mb_remote *remote)
{
    pthread_mutex_lock(lock_of(self));
    void *address = mb_stack_remote_address(self, remote);
    pthread_mutex_unlock(lock_of(self));
    return address;
}

static void locked_batch(void *self, bool begin)
{
    pthread_mutex_lock(lock_of(self));
    mb_stack_batch(self, begin);
    pthread_mutex_unlock(lock_of(self));
}

#define PLAIN_ENTRY(op, parameters, arguments) .op = mb_stack_##op,
#define LOCKED_ENTRY(op, parameters, arguments) .op = locked_##op,

static const struct mb_matcher_ops plain_ops = {.size = sizeof plain_ops,
                                                .close = close_stack,
                                                .progress = progress,
                                                .wait = mb_stack_wait,
                                                .wait_all = mb_stack_wait_all,
                                                .send_wait = mb_stack_send_wait,
                                                .recv_wait = mb_stack_recv_wait,
                                                .window_close = mb_stack_window_close,
                                                .remote_close = mb_stack_remote_close,
                                                .remote_is_direct = mb_stack_remote_is_direct,
                                                .remote_address = mb_stack_remote_address,
                                                .batch = mb_stack_batch,
                                                EACH_LOCKABLE(PLAIN_ENTRY)};

static const struct mb_matcher_ops locked_ops = {.size = sizeof locked_ops,
                                                 .close = close_stack,
                                                 .progress = locked_progress,
                                                 .window_close = locked_window_close,
                                                 .remote_close = locked_remote_close,
                                                 .remote_is_direct = mb_stack_remote_is_direct,
                                                 .remote_address = locked_remote_address,
                                                 .batch = locked_batch,
                                                 EACH_LOCKABLE(LOCKED_ENTRY)};

static mb_status recv_anywhere(struct mb_stack *stack, struct mb_key from, struct mb_cursor cursor,
                               size_t len, mb_request **req)
{
    bool threads = stack->setup->flags & MB_OPEN_THREADS;
    if (threads)
        pthread_mutex_lock(&stack->lock);
    mb_status status = mb_stack_recv_anywhere(stack, from, cursor, len, req);
    if (threads)
        pthread_mutex_unlock(&stack->lock);
    return status;
}

static mb_status gpu_recv(void *self, struct mb_key from, void *buf, size_t len, mb_request **req)
{
    return recv_anywhere(self, from, mb_cursor_of_buffer(buf, len), len, req);
}

static mb_status gpu_recvv(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                           mb_request **req)
{
    return recv_anywhere(self, from, mb_cursor_of_list(iov, count), mb_iov_length(iov, count), req);
}

static mb_status gpu_recv_vector(void *self, struct mb_key from, const struct mb_vector *vector,
                                 mb_request **req)
{
    return recv_anywhere(self, from, mb_cursor_of_vector(vector), vector->block * vector->count,
                         req);
}

struct mb_matcher_ops mb_proto_ops_for(const struct mb_setup *setup)
{
    struct mb_matcher_ops ops = setup->flags & MB_OPEN_THREADS ? locked_ops : plain_ops;
    if (setup->memory_kinds != 0) {
        ops.recv = gpu_recv;
        ops.recvv = gpu_recvv;
        ops.recv_vector = gpu_recv_vector;
        ops.recv_wait = NULL;
    }
    return ops;
}
