/* MPI_Sendrecv and its relatives. */
#include "conformance/cases/mpi/site/request/calls.h"

enum { REPLACES = 1, IMMEDIATE = 2, LARGE = 4 }; /* bits of a place in this list */
static const char *const names[] = {
    "MPI_Sendrecv",   "MPI_Sendrecv_replace",   "MPI_Isendrecv",   "MPI_Isendrecv_replace",
    "MPI_Sendrecv_c", "MPI_Sendrecv_replace_c", "MPI_Isendrecv_c", "MPI_Isendrecv_replace_c",
};

enum shape { RING, WILDCARD, UNEVEN, OWN_RANK, CHAIN, ALONE, SHAPES };
static const char *const shapes[] = {"ring", "wildcard", "uneven", "own_rank", "chain", "alone"};

static void exchange(struct mb_case *c, int call, const struct data *out, struct address to,
                     const struct data *in, struct address from, MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;
#define SENT out->buf, out->count, out->type, to.peer, to.tag
#define ROOM in->buf, in->count, in->type
#define FROM from.peer, from.tag, from.comm
    switch (call % LARGE) {
    case 0: EITHER(call & LARGE, MPI_Sendrecv, SENT, ROOM, FROM, status); break;
    case REPLACES: EITHER(call & LARGE, MPI_Sendrecv_replace, SENT, FROM, status); break;
    case IMMEDIATE: EITHER(call & LARGE, MPI_Isendrecv, SENT, ROOM, FROM, &request); break;
    default: EITHER(call & LARGE, MPI_Isendrecv_replace, SENT, FROM, &request); break;
    }
    finish(c, &completions[mb_case_random(c) % COMPLETING_CALLS],
           call & IMMEDIATE ? NONBLOCKING : BLOCKING, &request, status);
}

/* The rank so many places on, or MPI_PROC_NULL. */
static int neighbour(struct mb_case *c, enum shape shape, int places)
{
    int ranks = mb_case_ranks(c), peer = mb_case_rank(c) + (shape == OWN_RANK ? 0 : places);
    if (shape == ALONE || (shape == CHAIN && (peer < 0 || peer == ranks)))
        return MPI_PROC_NULL;
    return (peer + ranks) % ranks;
}

/* Each rank's message has its number, and that number and 5 as its tag. */
static void shift(struct mb_case *c, int call, enum shape shape, struct content content,
                  enum mb_layout layout)
{
    if (!mb_mpi_variant(c, names[call], "form=%s type=%s size=%zu shape=%s",
                        call & IMMEDIATE ? "nonblocking" : "blocking",
                        layout == NO_LAYOUT ? mb_basic_info(content.basic)->name
                                            : mb_layout_name(layout),
                        content_size(content), shapes[shape]))
        return;
    int rank = mb_case_rank(c), source = neighbour(c, shape, -1);
    struct address to = {neighbour(c, shape, 1), rank + 5, mb_mpi_world()};
    struct address from = {source, source == MPI_PROC_NULL ? 0 : source + 5, to.comm};
    if (shape == WILDCARD)
        from = (struct address){MPI_ANY_SOURCE, MPI_ANY_TAG, to.comm};
    struct content sent = content, due = content;
    if (shape == UNEVEN) {
        sent.items /= 1 + 2 * (rank % 2);
        due.items /= 1 + 2 * (source % 2);
    }
    struct data out = data_make(c, sent, layout, 0), own, *in = &out;
    data_fill(c, &out, rank);
    if (!(call & REPLACES)) {
        own = data_make(c, due, layout == NO_LAYOUT ? layout : mb_case_random(c) % MB_LAYOUTS, 2);
        data_fill(c, in = &own, rank);
    }
    MPI_Status status = unset_status();
    exchange(c, call, &out, to, in, from, &status);
    data_expect(c, "data", in, source == MPI_PROC_NULL ? rank : source);
    if (source == MPI_PROC_NULL)
        expect_null_status(c, &status);
    else
        expect_status(c, &status, source, source + 5, in);
    if (in != &out) {
        data_expect(c, "data.send_buffer", &out, rank);
        data_free_type(c, in);
    }
    data_free_type(c, &out);
}

static enum shape any_shape(uint64_t *stream, int call, unsigned among)
{
    enum shape shape = draw(stream, among);
    return shape == UNEVEN && (call & REPLACES) ? RING : shape;
}

MB_MPI_BODY(sendrecv)
{
    bool quick = mb_case_view(c)->quick;
    size_t sizes[MB_MPI_SIZES], count = mb_mpi_sizes(c, (1 << 20) + 8, sizes);
    uint64_t stream = mb_case_random(c);
    for (int call = 0; call < (int)COUNT(names); call++) {
        for (size_t i = call % 2 * quick; i < count; i += 1 + quick) {
            enum shape shape = any_shape(&stream, call, OWN_RANK);
            shift(c, call, shape, content_of(&stream, sizes[i]), NO_LAYOUT);
        }
        for (int i = 0; i < 2 * SHAPES && !(quick && i >= SHAPES); i++)
            if (i % SHAPES != UNEVEN || !(call & REPLACES))
                shift(c, call, i % SHAPES, content_of(&stream, i < SHAPES ? 24 : 99000), NO_LAYOUT);
        for (int i = quick ? call : 0; i < 2 * MB_LAYOUTS; i += quick ? 13 : 1) {
            struct content content = {MB_BASIC_INT, 1 + draw(&stream, 4), i % 2 ? 9001 : 7};
            shift(c, call, any_shape(&stream, call, ALONE), content, i / 2);
        }
    }
}

MB_MPI_BODY(sendrecv_ring)
{
    static const enum shape kinds[] = {RING, WILDCARD, CHAIN};
    uint64_t stream = mb_case_random(c);
    for (int call = 0; call < (int)COUNT(names); call++)
        for (int i = 0; i < (mb_case_view(c)->quick ? 1 : 3); i++)
            shift(c, call, kinds[i], content_of(&stream, (call + i) % 2 ? 99000 : 24), NO_LAYOUT);
}
