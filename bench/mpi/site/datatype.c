/* mpi_datatype: a ping-pong of 8-byte words that lie scattered at both ends. The type is made
 * before the timing, as an application makes it once. */
#include "bench/mpi/site/site.h"
#include <string.h>

enum layout { COLUMN, ROWS, INDEXED, STRUCT };
enum packing { DATATYPE, LIBRARY, HAND };

#define COLUMN_STRIDE 8 /* one word of each cache line */
#define ROW 64          /* words that are sent, and as many that are not */
#define INDEX_SPAN 4    /* one word of each so many */

/* The position and the id are sent. */
struct particle {
    double position[3];
    double velocity[3];
    int64_t id;
};

struct sent_particle {
    double position[3];
    int64_t id;
};

#define WORDS(type) (sizeof(type) / sizeof(double))

struct scattered {
    struct mb_bench_trial *trial;
    enum layout layout;
    enum packing packing;
    size_t words;
    size_t span; /* the words from the first to past the last */
    int *places; /* of each word */
    MPI_Datatype type;
    int count;
    double *out;
    double *in;
    void *packed_out;
    void *packed_in;
    int packed_room;
};

/* Each caller gets loops of its own, as an application has one to pack and one to unpack. */
static MB_INLINE void copy(void *scattered, void *packed, size_t bytes, bool packs)
{
    memcpy(packs ? packed : scattered, packs ? scattered : packed, bytes);
}

static MB_INLINE void copy_by_hand(const struct scattered *s, double *data, double *packed,
                                   bool packs)
{
    const size_t words = s->words;
    const int *places = s->places;
    struct particle *whole = (void *)data;
    struct sent_particle *sent = (void *)packed;
    switch (s->layout) {
    case COLUMN:
        for (size_t i = 0; i < words; i++)
            copy(&data[i * COLUMN_STRIDE], &packed[i], sizeof *data, packs);
        break;
    case ROWS:
        for (size_t i = 0; i < words; i += ROW)
            copy(&data[2 * i], &packed[i], ROW * sizeof *data, packs);
        break;
    case INDEXED:
        for (size_t i = 0; i < words; i++)
            copy(&data[places[i]], &packed[i], sizeof *data, packs);
        break;
    case STRUCT:
        for (size_t i = 0; i < words / WORDS(*sent); i++) {
            copy(whole[i].position, sent[i].position, sizeof sent->position, packs);
            copy(&whole[i].id, &sent[i].id, sizeof sent->id, packs);
        }
        break;
    }
}

static void send_data(const struct scattered *s)
{
    struct mb_block *block = s->trial->block;
    int peer = 1 - s->trial->rank;
    int used = 0;
    if (s->packing == DATATYPE) {
        CALL(block, MPI_Send, s->out, s->count, s->type, peer, 0, MPI_COMM_WORLD);
    } else if (s->packing == LIBRARY) {
        CALL(block, MPI_Pack, s->out, s->count, s->type, s->packed_out, s->packed_room, &used,
             MPI_COMM_WORLD);
        CALL(block, MPI_Send, s->packed_out, used, MPI_PACKED, peer, 0, MPI_COMM_WORLD);
    } else {
        copy_by_hand(s, s->out, s->packed_out, true);
        CALL(block, MPI_Send, s->packed_out, (int)s->trial->bytes, MPI_BYTE, peer, 0,
             MPI_COMM_WORLD);
    }
}

static void receive_data(const struct scattered *s)
{
    struct mb_block *block = s->trial->block;
    int peer = 1 - s->trial->rank;
    int used = 0;
    if (s->packing == DATATYPE) {
        CALL(block, MPI_Recv, s->in, s->count, s->type, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (s->packing == LIBRARY) {
        CALL(block, MPI_Recv, s->packed_in, s->packed_room, MPI_PACKED, peer, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
        CALL(block, MPI_Unpack, s->packed_in, s->packed_room, &used, s->in, s->count, s->type,
             MPI_COMM_WORLD);
    } else {
        CALL(block, MPI_Recv, s->packed_in, (int)s->trial->bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
        copy_by_hand(s, s->in, s->packed_in, false);
    }
}

static void ping_pong(void *self, uint64_t count)
{
    const struct scattered *s = self;
    for (uint64_t i = 0; i < count; i++) {
        if (s->trial->rank == 0)
            send_data(s);
        receive_data(s);
        if (s->trial->rank != 0)
            send_data(s);
    }
}

static double value_at(uint64_t pass, int rank, size_t place)
{
    return (double)(1 + 4 * place + 2 * pass + (uint64_t)rank);
}

static void fill(void *self, uint64_t pass)
{
    const struct scattered *s = self;
    for (size_t place = 0; place < s->span; place++)
        s->out[place] = value_at(pass, s->trial->rank, place);
}

/* The words between those that are sent must still be zero. */
static void check(void *self, uint64_t pass)
{
    const struct scattered *s = self;
    for (size_t place = 0, word = 0; place < s->span; place++) {
        bool is_sent = word < s->words && (size_t)s->places[word] == place;
        word += is_sent;
        if (s->in[place] != (is_sent ? value_at(pass, 1 - s->trial->rank, place) : 0))
            mb_block_corrupt(s->trial->block, "rank %d has a wrong word at byte %zu, %s the type",
                             s->trial->rank, place * sizeof *s->in, is_sent ? "in" : "outside");
    }
}

static size_t place_of(enum layout layout, size_t word)
{
    const size_t sent = WORDS(struct sent_particle);
    const size_t whole = WORDS(struct particle);
    switch (layout) {
    case COLUMN: return word * COLUMN_STRIDE;
    case ROWS: return word + word / ROW * ROW;
    case INDEXED: return word * INDEX_SPAN + (word * 2654435761U >> 13) % INDEX_SPAN;
    default: return word / sent * whole + (word % sent == sent - 1 ? whole - 1 : word % sent);
    }
}

static void make_type(struct scattered *s)
{
    struct mb_block *block = s->trial->block;
    int words = (int)s->words;
    s->count = 1;
    if (s->layout == COLUMN) {
        CALL(block, MPI_Type_vector, words, 1, COLUMN_STRIDE, MPI_DOUBLE, &s->type);
    } else if (s->layout == ROWS) {
        CALL(block, MPI_Type_vector, words / ROW, ROW, 2 * ROW, MPI_DOUBLE, &s->type);
    } else if (s->layout == INDEXED) {
        CALL(block, MPI_Type_create_indexed_block, words, 1, s->places, MPI_DOUBLE, &s->type);
    } else {
        const int lengths[] = {3, 1};
        const MPI_Aint offsets[] = {0, offsetof(struct particle, id)};
        const MPI_Datatype types[] = {MPI_DOUBLE, MPI_INT64_T};
        CALL(block, MPI_Type_create_struct, 2, lengths, offsets, types, &s->type);
        s->count = words / (int)WORDS(struct sent_particle);
    }
    CALL(block, MPI_Type_commit, &s->type);
    CALL(block, MPI_Pack_size, s->count, s->type, MPI_COMM_WORLD, &s->packed_room);
}

static void close_scattered(void *self)
{
    struct scattered *s = self;
    CALL(s->trial->block, MPI_Type_free, &s->type);
}

static bool open_scattered(struct mb_bench_trial *trial)
{
    static const char *const layouts[] = {"column", "rows", "indexed", "struct"};
    static const char *const packings[] = {"datatype", "mpi_pack", "hand"};
    struct mb_block *block = trial->block;
    struct scattered *s = mb_block_memory(block, sizeof *s);
    *s = (struct scattered){trial, CHOICE(block, "layout", layouts),
                            CHOICE(block, "packing", packings), trial->bytes / sizeof(double)};
    s->places = mb_block_memory(block, s->words * sizeof *s->places);
    for (size_t word = 0; word < s->words; word++)
        s->places[word] = (int)place_of(s->layout, word);
    s->span = place_of(s->layout, s->words - 1) + 1;
    make_type(s);
    s->out = mb_block_memory(block, s->span * sizeof *s->out);
    s->in = mb_block_memory(block, s->span * sizeof *s->in);
    s->packed_out = mb_block_memory(block, mb_max((size_t)s->packed_room, trial->bytes));
    s->packed_in = mb_block_memory(block, mb_max((size_t)s->packed_room, trial->bytes));
    trial->self = s;
    trial->loop = ping_pong;
    trial->fill = fill;
    trial->check = check;
    trial->close = close_scattered;
    trial->legs = 2;
    return true;
}

mb_bench_trial_open_fn *const mb_bench_trial_entry = open_scattered;
