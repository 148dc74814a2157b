/* mpi_persistent and mpi_partitioned: a ping-pong or a stream, with requests of each form. */
#include "bench/mpi/site/site.h"

enum form { PERSISTENT, NONBLOCKING, PARTITIONED };
enum { DATA_TAG, ACK_TAG };

struct channel {
    struct mb_bench_trial *trial;
    enum form form;
    int partitions;
    int peer;
    bool sends;
    bool receives;
    char *out;
    char *in; /* a buffer for each receive of a window */
    MPI_Request *sending;
    MPI_Request *receiving;
};

static void send_window(struct channel *c)
{
    struct mb_block *block = c->trial->block;
    int window = (int)c->trial->window;
    if (c->form != NONBLOCKING)
        CALL(block, MPI_Startall, window, c->sending);
    for (int i = 0; c->form == NONBLOCKING && i < window; i++)
        CALL(block, MPI_Isend, c->out, (int)c->trial->bytes, MPI_BYTE, c->peer, DATA_TAG,
             MPI_COMM_WORLD, &c->sending[i]);
    for (int i = 0; i < c->partitions; i++)
        CALL(block, MPI_Pready, i, c->sending[0]);
    CALL(block, MPI_Waitall, window, c->sending, MPI_STATUSES_IGNORE);
}

static void receive_window(struct channel *c)
{
    struct mb_block *block = c->trial->block;
    int window = (int)c->trial->window;
    if (c->form != NONBLOCKING)
        CALL(block, MPI_Startall, window, c->receiving);
    for (int i = 0; c->form == NONBLOCKING && i < window; i++)
        CALL(block, MPI_Irecv, c->in + (size_t)i * c->trial->stride, (int)c->trial->bytes, MPI_BYTE,
             c->peer, DATA_TAG, MPI_COMM_WORLD, &c->receiving[i]);
    CALL(block, MPI_Waitall, window, c->receiving, MPI_STATUSES_IGNORE);
}

static void ping_pong(void *self, uint64_t count)
{
    struct channel *c = self;
    for (uint64_t i = 0; i < count; i++) {
        if (c->trial->rank == 0)
            send_window(c);
        receive_window(c);
        if (c->trial->rank != 0)
            send_window(c);
    }
}

static void stream(void *self, uint64_t count)
{
    struct channel *c = self;
    struct mb_block *block = c->trial->block;
    for (uint64_t i = 0; i < count; i++) {
        if (c->sends) {
            send_window(c);
            CALL(block, MPI_Recv, NULL, 0, MPI_BYTE, c->peer, ACK_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        } else {
            receive_window(c);
            CALL(block, MPI_Send, NULL, 0, MPI_BYTE, c->peer, ACK_TAG, MPI_COMM_WORLD);
        }
    }
}

static void fill(void *self, uint64_t pass)
{
    const struct channel *c = self;
    mb_block_fill(c->trial->block, c->out, 0, c->trial->bytes, 2 * pass + (uint64_t)c->trial->rank);
}

static void check(void *self, uint64_t pass)
{
    const struct channel *c = self;
    for (size_t i = 0; c->receives && i < c->trial->window; i++)
        mb_block_check(c->trial->block, c->in + i * c->trial->stride, 0, c->trial->bytes,
                       2 * pass + (uint64_t)c->peer);
}

static void make_persistent(struct channel *c)
{
    struct mb_block *block = c->trial->block;
    int bytes = (int)c->trial->bytes;
    for (size_t i = 0; i < c->trial->window; i++) {
        if (c->sends)
            CALL(block, MPI_Send_init, c->out, bytes, MPI_BYTE, c->peer, DATA_TAG, MPI_COMM_WORLD,
                 &c->sending[i]);
        if (c->receives)
            CALL(block, MPI_Recv_init, c->in + i * c->trial->stride, bytes, MPI_BYTE, c->peer,
                 DATA_TAG, MPI_COMM_WORLD, &c->receiving[i]);
    }
}

static void make_partitioned(struct channel *c)
{
    struct mb_block *block = c->trial->block;
    MPI_Count each = (MPI_Count)c->trial->bytes / c->partitions;
    CALL(block, MPI_Psend_init, c->out, c->partitions, each, MPI_BYTE, c->peer, DATA_TAG,
         MPI_COMM_WORLD, MPI_INFO_NULL, c->sending);
    CALL(block, MPI_Precv_init, c->in, c->partitions, each, MPI_BYTE, c->peer, DATA_TAG,
         MPI_COMM_WORLD, MPI_INFO_NULL, c->receiving);
}

static void close_channel(void *self)
{
    struct channel *c = self;
    for (size_t i = 0; c->form != NONBLOCKING && i < c->trial->window; i++) {
        if (c->sends)
            CALL(c->trial->block, MPI_Request_free, &c->sending[i]);
        if (c->receives)
            CALL(c->trial->block, MPI_Request_free, &c->receiving[i]);
    }
}

static bool open_channel(struct mb_bench_trial *trial)
{
    static const char *const forms[] = {"persistent", "nonblocking"};
    struct mb_block *block = trial->block;
    int partitions = (int)mb_block_number(block, "partitions");
    if (partitions > 0 && MPI_Psend_init == NULL) {
        mb_block_skip(block, "the library has no partitioned messages");
        return false;
    }
    bool streams = mb_block_is(block, "metric", "bandwidth");
    trial->window = streams ? trial->most_window : 1;
    trial->moved = streams ? trial->window * trial->bytes : 0;
    trial->legs = streams ? 1 : 2;
    struct channel *c = mb_block_memory(block, sizeof *c);
    *c = (struct channel){
        .trial = trial,
        .form = partitions > 0 ? PARTITIONED : CHOICE(block, "form", forms),
        .partitions = partitions,
        .peer = 1 - trial->rank,
        .sends = !streams || trial->rank == 0,
        .receives = !streams || trial->rank == 1,
        .out = mb_block_buffer(block, trial->bytes),
        .sending = mb_block_memory(block, trial->window * sizeof(MPI_Request)),
        .receiving = mb_block_memory(block, trial->window * sizeof(MPI_Request)),
    };
    c->in = mb_block_buffer(block, c->receives ? trial->window * trial->stride : 0);
    if (c->form == PERSISTENT)
        make_persistent(c);
    else if (c->form == PARTITIONED)
        make_partitioned(c);
    trial->self = c;
    trial->loop = streams ? stream : ping_pong;
    trial->fill = fill;
    trial->check = check;
    trial->close = close_channel;
    return true;
}

mb_bench_trial_open_fn *const mb_bench_trial_entry = open_channel;
