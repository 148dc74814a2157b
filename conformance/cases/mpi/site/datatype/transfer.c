/* Messages whose two ends have different layouts. */
#include "conformance/cases/mpi/site/datatype/shared.h"

#define SEVERAL 3
#define LARGEST (512 * 1024)

/* Where elements overlap, the buffer keeps only the last value for each place. */
static void *values_sent(struct mb_case *c, struct transfer *t, int rank)
{
    void *flat = mb_mpi_values(c, t->from, t->from_count, 2 * (uint64_t)t->tag + (uint64_t)rank);
    if (!mb_typemap_overlaps(t->from, t->from_count < SEVERAL ? t->from_count : SEVERAL))
        return flat;
    struct mb_mpi_items copy = mb_mpi_items(c, t->from, t->from_count);
    mb_mpi_items_write(&copy, 0, MB_TYPEMAP_ALL, flat);
    return mb_mpi_items_read(c, &copy);
}

void transfer_open(struct mb_case *c, struct transfer *t)
{
    t->sent = mb_mpi_items(c, t->from, t->from_count);
    t->received = mb_mpi_items(c, t->to, t->to_count);
    mb_mpi_items_write(&t->sent, 0, MB_TYPEMAP_ALL, values_sent(c, t, mb_case_rank(c)));
    mb_mpi_items_due(&t->received, 0, t->from_count * t->sent.shape.elements,
                     values_sent(c, t, t->peer));
    t->send_type = mb_mpi_type(c, t->from);
    t->receive_type = mb_mpi_type(c, t->to);
    t->send = t->receive = MPI_REQUEST_NULL;
}

void transfer_send(struct mb_case *c, struct transfer *t)
{
    CALL(MPI_Isend, t->sent.base, (int)t->from_count, t->send_type, t->peer, t->tag, mb_mpi_world(),
         &t->send);
}

void transfer_receive(struct mb_case *c, struct transfer *t)
{
    CALL(MPI_Irecv, t->received.base, (int)t->to_count, t->receive_type, t->peer, t->tag,
         mb_mpi_world(), &t->receive);
}

void transfer_wait(struct mb_case *c, struct transfer *t)
{
    if (t->receive != MPI_REQUEST_NULL)
        mb_mpi_wait(c, &t->receive, &t->status);
    mb_mpi_wait(c, &t->send, MPI_STATUS_IGNORE);
}

void transfer_close(struct mb_case *c, struct transfer *t)
{
    mb_mpi_items_expect(c, "data", &t->received);
    mb_mpi_items_expect(c, "data.send_buffer", &t->sent);
    if (t->send_type != MPI_DATATYPE_NULL)
        mb_mpi_type_free(c, &t->send_type);
    if (t->receive_type != MPI_DATATYPE_NULL)
        mb_mpi_type_free(c, &t->receive_type);
}

static void expect_status(struct mb_case *c, struct transfer *t)
{
    int64_t bytes = t->from_count * t->sent.shape.size, size = t->received.shape.size;
    int64_t due = bytes == 0 ? 0 : bytes % size == 0 ? bytes / size : MPI_UNDEFINED;
    int count = -7;
    CALL(MPI_Get_count, &t->status, t->receive_type, &count);
    expect_number(c, t->to, "count", "MPI_Get_count", count, due);
    expect_number(c, t->to, "source", "a receive", t->status.MPI_SOURCE, t->peer);
    expect_number(c, t->to, "tag", "a receive", t->status.MPI_TAG, t->tag);
}

void transfer_all(struct mb_case *c, struct transfer *transfers, int count, bool unexpected)
{
    for (int i = 0; i < count; i++) {
        transfers[i].tag = i;
        transfer_open(c, &transfers[i]);
        (unexpected ? transfer_send : transfer_receive)(c, &transfers[i]);
    }
    if (transfers[0].peer != mb_case_rank(c))
        mb_case_barrier(c);
    for (int i = 0; i < count; i++)
        (unexpected ? transfer_receive : transfer_send)(c, &transfers[i]);
    for (int i = 0; i < count; i++) {
        transfer_wait(c, &transfers[i]);
        expect_status(c, &transfers[i]);
        transfer_close(c, &transfers[i]);
    }
}

int ways_of(struct mb_case *c, const struct sample *sample, struct transfer *ways)
{
    const struct mb_typemap *type = &sample->type, *other = &sample->other;
    int count = 0, most = mb_typemap_shape(type).plain ? SEVERAL : 1, self = mb_case_rank(c);
    for (int items = 1; items <= most; items += SEVERAL - 1) {
        ways[count++] = (struct transfer){type, other, items, items * sample->others, self};
        if (!mb_typemap_overlaps(type, items))
            ways[count++] = (struct transfer){other, type, items * sample->others, items, self};
    }
    return count;
}

/* So few samples go at once that a library needs little room for early messages. */
static void try_samples(struct mb_case *c, const struct sample *samples, int count, int peer)
{
    enum { AT_ONCE = 32 };
    struct transfer ways[AT_ONCE * MOST_WAYS];
    for (int first = 0; first < count; first += AT_ONCE) {
        int used = 0;
        for (int i = first; i < count && i < first + AT_ONCE; i++)
            used += ways_of(c, &samples[i], ways + used);
        for (int i = 0; i < used; i++)
            ways[i].peer = peer;
        transfer_all(c, ways, used, first / AT_ONCE % 2 != 0);
    }
}

static void try_with_peer(struct mb_case *c, const struct sample *samples, int count)
{
    try_samples(c, samples, count, 1 - mb_case_rank(c));
}

MB_MPI_BODY(layouts)
{
    each_sample(c, try_with_peer);
}

static void try_with_self(struct mb_case *c, const struct sample *samples, int count)
{
    try_samples(c, samples, count, mb_case_rank(c));
}

MB_MPI_BODY(self)
{
    each_sample(c, try_with_self);
}

/* One long item, short items of another layout that the message does not fill, and an array. */
static void try_stock(struct mb_case *c, enum mb_layout layout, size_t size, int peer,
                      bool unexpected)
{
    static const enum mb_basic basics[] = {MB_BASIC_DOUBLE, MB_BASIC_INT,
                                           MB_BASIC_C_DOUBLE_COMPLEX};
    enum mb_basic basic = size < 16384 && layout % 2 == 0 ? MB_BASIC_SHORT : basics[layout % 3];
    int64_t unit = (int64_t)mb_basic_info(basic)->size, n = ((int64_t)size + unit - 1) / unit;
    struct mb_typemap array = mb_typemap_basic(basic), whole = mb_typemap_stock(layout, basic, n);
    struct mb_typemap part = mb_typemap_stock((layout + 5) % MB_LAYOUTS, basic, 7);
    struct transfer ways[] = {
        {&whole, &part, 1, n / 7 + 2, peer},
        {&part, &array, n / 7, n, peer},
        {&array, &whole, n, 1, peer},
    };
    transfer_all(c, ways, COUNT(ways), unexpected);
}

/* Items whose size is no power of two, so that a fragment ends in the middle of an element. */
static void try_odd(struct mb_case *c, const struct mb_typemap *type, size_t size, int peer,
                    bool unexpected)
{
    int64_t unit = mb_typemap_shape(type).size, n = ((int64_t)size + unit - 1) / unit;
    struct mb_typemap spaced = *type;
    WRAP(&spaced, VECTOR, .count = n / 2 + 1, .length = 2, .stride = 3);
    struct transfer ways[] = {{type, &spaced, n, 1, peer}, {type, type, n, n, peer}};
    transfer_all(c, ways, COUNT(ways), unexpected);
}

MB_MPI_BODY(sizes)
{
    static const char *const names[] = {"record", "MPI_SHORT_INT", "MPI_LONG_DOUBLE_INT"};
    const struct mb_typemap odd[] = {record(), mb_typemap_basic(MB_BASIC_SHORT_INT),
                                     mb_typemap_basic(MB_BASIC_LONG_DOUBLE_INT)};
    const struct mb_case_view *view = mb_case_view(c);
    size_t sizes[MB_MPI_SIZES];
    size_t most = view->thorough ? 8 * LARGEST : view->quick ? LARGEST / 4 : LARGEST;
    size_t count = mb_mpi_sizes(c, most, sizes);
    for (size_t type = 0; type < MB_LAYOUTS + COUNT(odd); type++) {
        bool stock = type < MB_LAYOUTS;
        const char *name = stock ? mb_layout_name(type) : names[type - MB_LAYOUTS];
        /* The largest goes twice more: with the other arrival, and to the rank itself. */
        for (size_t i = 0; i < count + 2; i++) {
            size_t size = sizes[i < count ? i : count - 1];
            bool unexpected = (type + i) % 2 != 0, self = i == count + 1;
            if (!mb_mpi_variant(c, "MPI_Isend", "type=%s size=%zu arrival=%s via=%s", name, size,
                                unexpected ? "unexpected" : "expected", self ? "self" : "peer"))
                continue;
            int peer = self ? view->rank : 1 - view->rank;
            if (stock)
                try_stock(c, type, size, peer, unexpected);
            else
                try_odd(c, &odd[type - MB_LAYOUTS], size, peer, unexpected);
        }
    }
}

/* Lists with more blocks than a tree has room for. Displacements count elements of MPI_INT. */
static MPI_Datatype long_list(struct mb_case *c, enum mb_typemap_kind kind, int count,
                              const int *lengths, const int *displs)
{
    MPI_Aint *bytes = mb_case_scratch(c, (size_t)count * sizeof *bytes);
    MPI_Datatype made, *olds = mb_case_scratch(c, (size_t)count * sizeof *olds);
    for (int i = 0; i < count; i++) {
        bytes[i] = displs[i] * (MPI_Aint)sizeof(int);
        olds[i] = MPI_INT;
    }
    if (kind == MB_TYPEMAP_INDEXED)
        CALL(MPI_Type_indexed, count, lengths, displs, MPI_INT, &made);
    else if (kind == MB_TYPEMAP_HINDEXED)
        CALL(MPI_Type_create_hindexed, count, lengths, bytes, MPI_INT, &made);
    else if (kind == MB_TYPEMAP_INDEXED_BLOCK)
        CALL(MPI_Type_create_indexed_block, count, lengths[0], displs, MPI_INT, &made);
    else if (kind == MB_TYPEMAP_HINDEXED_BLOCK)
        CALL(MPI_Type_create_hindexed_block, count, lengths[0], bytes, MPI_INT, &made);
    else
        CALL(MPI_Type_create_struct, count, lengths, bytes, olds, &made);
    CALL(MPI_Type_commit, &made);
    return made;
}

static void try_long_list(struct mb_case *c, enum mb_typemap_kind kind, int count)
{
    enum { SLOT = 3 };
    bool even = kind == MB_TYPEMAP_INDEXED_BLOCK || kind == MB_TYPEMAP_HINDEXED_BLOCK;
    int *lengths = mb_case_scratch(c, 2 * (size_t)count * sizeof(int)), *displs = lengths + count;
    int total = 0, peer = 1 - mb_case_rank(c);
    /* Half of the blocks stay in order, so that some touch. */
    for (int i = 0; i < count; i++) {
        int other = mb_case_random(c) % 2 == 0 ? i : (int)(mb_case_random(c) % (uint64_t)(i + 1));
        displs[i] = displs[other];
        displs[other] = SLOT * i;
        total += lengths[i] = even ? SLOT - count % 2 : (int)(mb_case_random(c) % (SLOT + 1));
    }
    struct mb_typemap ints = mb_typemap_basic(MB_BASIC_INT);
    struct mb_mpi_items list = mb_mpi_items(c, &ints, SLOT * count);
    struct mb_mpi_items array = mb_mpi_items(c, &ints, total);
    const int *values = mb_mpi_values(c, &ints, total, 0);
    mb_mpi_items_write(&array, 0, total, values);
    struct mb_mpi_items new_list = mb_mpi_items(c, &ints, SLOT * count);
    struct mb_mpi_items new_array = mb_mpi_items(c, &ints, total);
    mb_mpi_items_due(&new_array, 0, total, values);
    for (int i = 0; i < count; values += lengths[i++]) {
        mb_mpi_items_write(&list, displs[i], lengths[i], values);
        mb_mpi_items_due(&new_list, displs[i], lengths[i], values);
    }
    MPI_Datatype handle = long_list(c, kind, count, lengths, displs);
    MPI_Request requests[4];
    CALL(MPI_Irecv, new_array.base, total, MPI_INT, peer, 0, mb_mpi_world(), &requests[0]);
    CALL(MPI_Irecv, new_list.base, 1, handle, peer, 1, mb_mpi_world(), &requests[1]);
    CALL(MPI_Isend, list.base, 1, handle, peer, 0, mb_mpi_world(), &requests[2]);
    CALL(MPI_Isend, array.base, total, MPI_INT, peer, 1, mb_mpi_world(), &requests[3]);
    mb_mpi_wait_all(c, 4, requests);
    mb_mpi_items_expect(c, "data", &new_list);
    mb_mpi_items_expect(c, "data", &new_array);
    CALL(MPI_Type_free, &handle);
}

MB_MPI_BODY(long_lists)
{
    static const int counts[] = {17, 300, 4097, 70000};
    for (enum mb_typemap_kind kind = MB_TYPEMAP_INDEXED; kind <= MB_TYPEMAP_STRUCT; kind++)
        for (size_t i = 0; i < COUNT(counts) - mb_case_view(c)->quick; i++)
            if (mb_mpi_variant(c, mb_typemap_function(kind), "count=%d", counts[i]))
                try_long_list(c, kind, counts[i]);
}
