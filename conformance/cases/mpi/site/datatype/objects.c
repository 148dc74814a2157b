/* Datatypes as objects: how long they last, and absolute addresses in them. */
#include "conformance/cases/mpi/site/datatype/shared.h"
#include <string.h>

/* ---- Commit and free ---- */

static void free_and_check(struct mb_case *c, MPI_Datatype *handle)
{
    CALL(MPI_Type_free, handle);
    mb_case_expect(c, "null", *handle == MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL", "another handle");
    *handle = MPI_DATATYPE_NULL;
}

/* Free both types, and make others that would take their memory if it were given up too soon. */
#define DECOYS 8
static void free_early(struct mb_case *c, struct transfer *t, MPI_Datatype *decoys)
{
    free_and_check(c, &t->send_type);
    free_and_check(c, &t->receive_type);
    for (int i = 0; i < DECOYS; i++) {
        struct mb_typemap decoy = mb_typemap_stock((enum mb_layout)i, MB_BASIC_CHAR, 3);
        decoys[i] = mb_mpi_type(c, &decoy);
    }
}

static void use_nonblocking(struct mb_case *c, struct transfer *t, MPI_Datatype *decoys)
{
    /* One rank's receive, and the other's send, is under way before its partner begins. */
    if (mb_case_rank(c) == 1)
        mb_case_barrier_still(c);
    transfer_receive(c, t);
    transfer_send(c, t);
    free_early(c, t, decoys);
    if (mb_case_rank(c) == 0)
        mb_case_barrier_still(c);
}

static void use_persistent(struct mb_case *c, struct transfer *t, MPI_Datatype *decoys)
{
    MPI_Request requests[2];
    CALL(MPI_Recv_init, t->received.base, (int)t->to_count, t->receive_type, t->peer, 0,
         mb_mpi_world(), &requests[0]);
    CALL(MPI_Send_init, t->sent.base, (int)t->from_count, t->send_type, t->peer, 0, mb_mpi_world(),
         &requests[1]);
    free_early(c, t, decoys);
    for (int round = 0; round < 2; round++) {
        void *values = mb_mpi_values(c, t->from, t->from_count, 9 + (uint64_t)round);
        mb_mpi_items_write(&t->sent, 0, MB_TYPEMAP_ALL, values);
        mb_mpi_items_due(&t->received, 0, MB_TYPEMAP_ALL, values);
        CALL(MPI_Startall, 2, requests);
        mb_mpi_wait_all(c, 2, requests);
        mb_mpi_items_expect(c, "data", &t->received);
    }
    CALL(MPI_Request_free, &requests[0]);
    CALL(MPI_Request_free, &requests[1]);
}

static void use_matched(struct mb_case *c, struct transfer *t, MPI_Datatype *decoys)
{
    transfer_send(c, t);
    MPI_Message message;
    int found = 0;
    struct mb_spin spin = {.check = "MPI_Improbe", .what = "a message"};
    while (POLL(MPI_Improbe, t->peer, 0, mb_mpi_world(), &found, &message, MPI_STATUS_IGNORE),
           !found)
        mb_case_spin(c, &spin);
    CALL(MPI_Imrecv, t->received.base, (int)t->to_count, t->receive_type, &message, &t->receive);
    free_early(c, t, decoys);
}

static void use_collective(struct mb_case *c, struct transfer *t, MPI_Datatype *decoys)
{
    bool root = mb_case_rank(c) == 0;
    if (root)
        t->received = mb_mpi_items(c, t->to, t->to_count);
    else
        mb_case_barrier_still(c);
    CALL(MPI_Ibcast, root ? t->sent.base : t->received.base,
         (int)(root ? t->from_count : t->to_count), root ? t->send_type : t->receive_type, 0,
         mb_mpi_world(), &t->send);
    free_early(c, t, decoys);
    if (root)
        mb_case_barrier_still(c);
}

/* A duplicate of a committed type is committed, and a second commit does nothing. */
static void use_duplicates(struct mb_case *c, struct transfer *t, MPI_Datatype *decoys)
{
    MPI_Datatype send_type, receive_type;
    CALL(MPI_Type_commit, &t->send_type);
    CALL(MPI_Type_dup, t->send_type, &send_type);
    CALL(MPI_Type_dup, t->receive_type, &receive_type);
    free_early(c, t, decoys);
    t->send_type = send_type;
    t->receive_type = receive_type;
    transfer_receive(c, t);
    transfer_send(c, t);
}

/* The old types are gone before the new ones are committed. */
static void use_derived(struct mb_case *c, struct transfer *t, MPI_Datatype *decoys)
{
    MPI_Datatype send_type, receive_type;
    CALL(MPI_Type_contiguous, 1, t->send_type, &send_type);
    CALL(MPI_Type_create_struct, 1, (int[]){1}, (MPI_Aint[]){0}, &t->receive_type, &receive_type);
    free_early(c, t, decoys);
    CALL(MPI_Type_commit, &send_type);
    CALL(MPI_Type_commit, &receive_type);
    t->send_type = send_type;
    t->receive_type = receive_type;
    transfer_receive(c, t);
    transfer_send(c, t);
}

MB_MPI_BODY(lifetime)
{
    static const struct use {
        const char *call;
        void (*begin)(struct mb_case *c, struct transfer *t, MPI_Datatype *decoys);
    } uses[] = {{"MPI_Isend", use_nonblocking},   {"MPI_Send_init", use_persistent},
                {"MPI_Imrecv", use_matched},      {"MPI_Ibcast", use_collective},
                {"MPI_Type_dup", use_duplicates}, {"MPI_Type_contiguous", use_derived}};
    static const enum mb_layout layouts[] = {MB_LAYOUT_CONTIGUOUS, MB_LAYOUT_VECTOR,
                                             MB_LAYOUT_STRUCT, MB_LAYOUT_SUBARRAY};
    for (const struct use *use = uses; use < uses + COUNT(uses); use++)
        for (size_t i = 0; i < COUNT(layouts); i++)
            for (int count = 2; count < 10000; count *= 60) {
                if (!mb_mpi_variant(c, use->call, "type=%s count=%d", mb_layout_name(layouts[i]),
                                    count))
                    continue;
                struct mb_typemap type = mb_typemap_stock(layouts[i], MB_BASIC_INT, 6);
                struct transfer t = {&type, &type, count, count, 1 - mb_case_rank(c)};
                MPI_Datatype decoys[DECOYS];
                transfer_open(c, &t);
                use->begin(c, &t, decoys);
                transfer_wait(c, &t);
                transfer_close(c, &t);
                for (int j = 0; j < DECOYS; j++)
                    CALL(MPI_Type_free, &decoys[j]);
            }
}

/* ---- Addresses ---- */

static MPI_Aint address_of(struct mb_case *c, const void *place)
{
    MPI_Aint address = 0;
    CALL(MPI_Get_address, place, &address);
    return address;
}

/* A type of the absolute addresses of one or two buffers. */
static MPI_Datatype absolute(struct mb_case *c, enum mb_typemap_kind kind, int blocks,
                             const struct mb_mpi_items *buffers)
{
    struct mb_typemap type = *buffers->type;
    struct mb_typemap_node node = {.kind = kind, .count = blocks, .length = buffers->count};
    for (int i = 0; i < blocks; i++) {
        node.old[i] = type.count - 1;
        node.lengths[i] = buffers[i].count;
        node.displs[i] = address_of(c, buffers[i].base);
    }
    mb_typemap_add(&type, node);
    return mb_mpi_type(c, &type);
}

static void move_absolute(struct mb_case *c, const char *via, MPI_Datatype from, MPI_Datatype to)
{
    MPI_Comm world = mb_mpi_world();
    if (strcmp(via, "pack") == 0) {
        int room = 0, packed = 0, unpacked = 0;
        CALL(MPI_Pack_size, 1, from, world, &room);
        void *unit = mb_case_buffer(c, (size_t)room);
        CALL(MPI_Pack, MPI_BOTTOM, 1, from, unit, room, &packed, world);
        CALL(MPI_Unpack, unit, packed, &unpacked, MPI_BOTTOM, 1, to, world);
        return;
    }
    int peer = strcmp(via, "self") == 0 ? mb_case_rank(c) : 1 - mb_case_rank(c);
    CALL(MPI_Sendrecv, MPI_BOTTOM, 1, from, peer, 0, MPI_BOTTOM, 1, to, peer, 0, world,
         MPI_STATUS_IGNORE);
}

static void try_bottom(struct mb_case *c, enum mb_typemap_kind kind, const char *via,
                       const struct mb_typemap *type, int blocks, int count)
{
    struct mb_mpi_items sent[2], received[2];
    for (int i = 0; i < blocks; i++) {
        void *values = mb_mpi_values(c, type, count, (uint64_t)i);
        sent[i] = mb_mpi_items(c, type, count);
        received[i] = mb_mpi_items(c, type, count);
        mb_mpi_items_write(&sent[i], 0, MB_TYPEMAP_ALL, values);
        mb_mpi_items_due(&received[i], 0, MB_TYPEMAP_ALL, values);
    }
    MPI_Datatype from = absolute(c, kind, blocks, sent), to = absolute(c, kind, blocks, received);
    move_absolute(c, via, from, to);
    for (int i = 0; i < blocks; i++) {
        mb_mpi_items_expect(c, "data", &received[i]);
        mb_mpi_items_expect(c, "data.send_buffer", &sent[i]);
    }
    CALL(MPI_Type_free, &from);
    CALL(MPI_Type_free, &to);
}

static void try_arithmetic(struct mb_case *c)
{
    char *bytes = mb_case_buffer(c, 5000);
    for (int from = 0; from < 5000; from += 1249)
        for (int to = 0; to < 5000; to += 833) {
            MPI_Aint one = address_of(c, bytes + from), other = address_of(c, bytes + to);
            mb_case_expect_equal(c, "distance", "distance", (uint64_t)other - (uint64_t)one,
                                 (uint64_t)(to - from));
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 31
            mb_case_expect_equal(c, "add", "address", MPI_Aint_add(one, to - from), other);
            mb_case_expect_equal(c, "diff", "distance", MPI_Aint_diff(other, one), to - from);
#endif
        }
}

MB_MPI_BODY(addresses)
{
    if (mb_mpi_variant(c, "MPI_Get_address", "type=MPI_AINT"))
        try_arithmetic(c);
    static const enum mb_typemap_kind kinds[] = {MB_TYPEMAP_HINDEXED, MB_TYPEMAP_HINDEXED_BLOCK,
                                                 MB_TYPEMAP_STRUCT};
    static const char *const vias[] = {"peer", "self", "pack"};
    const struct mb_typemap types[] = {mb_typemap_basic(MB_BASIC_INT), record()};
    for (size_t kind = 0; kind < COUNT(kinds); kind++)
        for (size_t via = 0; via < COUNT(vias); via++)
            for (int count = 1; count <= 10000; count *= 10000)
                if (mb_mpi_variant(c, mb_typemap_function(kinds[kind]), "count=%d via=%s", count,
                                   vias[via]))
                    for (int i = 0; i < 4; i++)
                        try_bottom(c, kinds[kind], vias[via], &types[i / 2], 1 + i % 2, count);
}
