/* A program's communicators: who is in them, and the calls that make them. */
#include "conformance/generator/writer.h"
#include "impl/util/random.h"

static void reorder(struct mb_write_comm *comm, uint64_t seed)
{
    for (int i = comm->size - 1; i > 0; i--) {
        int other = (int)mb_random_below(&seed, i + 1), member = comm->members[i];
        comm->members[i] = comm->members[other];
        comm->members[other] = member;
    }
    if (comm->size > 1 && mb_random_below(&seed, comm->size == 2 ? 6 : 2) == 0)
        comm->ranks &= ~(1U << comm->members[--comm->size]);
}

void mb_write_plan_comms(struct mb_script_writer *w)
{
    struct mb_write_comm *world = w->comms;
    *world = (struct mb_write_comm){(int)w->program->ranks, .ranks = w->everyone};
    for (int i = 0; i < world->size; i++)
        world->members[i] = i;
    for (int i = 1; i < MB_MPI_COMMS; i++) {
        const struct mb_program_comm *recipe = &w->program->comms[i];
        w->comms[i] = w->comms[recipe->parent];
        if (recipe->maker >= MB_MAKER_SPLIT)
            reorder(&w->comms[i], recipe->seed);
    }
    world->handle = NAME("MPI_COMM_WORLD");
}

static int rank_in(const struct mb_write_comm *comm, int rank)
{
    for (int i = 0; i < comm->size; i++)
        if (comm->members[i] == rank)
            return i;
    return -1;
}

static void split(struct mb_script_writer *w, const struct mb_write_comm *parent,
                  const struct mb_write_comm *comm)
{
    for (int i = 0; i < parent->size; i++) {
        int key = rank_in(comm, parent->members[i]);
        CALL(1U << parent->members[i], MPI_Comm_split, parent->handle,
             key >= 0 ? NUMBER(0) : NAME("MPI_UNDEFINED"), NUMBER(key), OUT(comm->handle));
    }
}

static void create(struct mb_script_writer *w, const struct mb_write_comm *parent,
                   const struct mb_write_comm *comm, bool members_only)
{
    struct mb_script_arg all = mb_write_var(w, MB_VAR_GROUP), some = mb_write_var(w, MB_VAR_GROUP);
    int64_t chosen[MB_MPI_MOST_RANKS];
    for (int i = 0; i < comm->size; i++)
        chosen[i] = rank_in(parent, comm->members[i]);
    CALL(parent->ranks, MPI_Comm_group, parent->handle, OUT(all));
    CALL(parent->ranks, MPI_Group_incl, all, NUMBER(comm->size),
         mb_write_array(w, MB_ARG_INTS, comm->size, chosen), OUT(some));
    if (members_only)
        CALL(comm->ranks, MPI_Comm_create_group, parent->handle, some, NUMBER(0),
             OUT(comm->handle));
    else
        CALL(parent->ranks, MPI_Comm_create, parent->handle, some, OUT(comm->handle));
    CALL(parent->ranks, MPI_Group_free, OUT(all));
    CALL(parent->ranks, MPI_Group_free, OUT(some));
}

struct mb_write_comm mb_write_comm(struct mb_script_writer *w, uint32_t number)
{
    struct mb_write_comm *comm = &w->comms[number];
    if (comm->handle.kind != MB_ARG_END)
        return *comm;
    const struct mb_program_comm *recipe = &w->program->comms[number];
    struct mb_write_comm parent = mb_write_comm(w, recipe->parent);
    struct mb_script_arg request;
    comm->handle = mb_write_var(w, MB_VAR_COMM);
    switch (recipe->maker) {
    case MB_MAKER_DUP: CALL(parent.ranks, MPI_Comm_dup, parent.handle, OUT(comm->handle)); break;
    case MB_MAKER_IDUP:
        request = mb_write_var(w, MB_VAR_REQUEST);
        CALL(parent.ranks, MPI_Comm_idup, parent.handle, OUT(comm->handle), OUT(request));
        CALL(parent.ranks, MPI_Wait, OUT(request), NAME("MPI_STATUS_IGNORE"));
        break;
    case MB_MAKER_CART:
        CALL(parent.ranks, MPI_Cart_create, parent.handle, NUMBER(1),
             mb_write_array(w, MB_ARG_INTS, 1, &(int64_t){parent.size}),
             mb_write_array(w, MB_ARG_INTS, 1, &(int64_t){recipe->seed & 1}), NUMBER(0),
             OUT(comm->handle));
        break;
    case MB_MAKER_SPLIT: split(w, &parent, comm); break;
    default: create(w, &parent, comm, recipe->maker == MB_MAKER_CREATE_GROUP);
    }
    return *comm;
}

void mb_write_free_comm(struct mb_script_writer *w, uint32_t number)
{
    struct mb_write_comm *comm = &w->comms[number];
    if (comm->handle.kind != MB_ARG_VAR)
        return;
    CALL(comm->ranks, MPI_Comm_free, OUT(comm->handle));
    comm->handle.kind = MB_ARG_END;
}

int mb_write_degree(const struct mb_write_comm *comm)
{
    return comm->size < 2 ? 1 : 2;
}

void mb_write_graph(struct mb_script_writer *w)
{
    struct mb_write_comm *comm = &w->step->comm;
    struct mb_script_arg graph = mb_write_var(w, MB_VAR_COMM);
    int degree = mb_write_degree(comm), size = comm->size;
    struct mb_script_arg weights = mb_write_array(w, MB_ARG_INTS, degree, (int64_t[]){1, 1});
    for (int i = 0; i < size; i++) {
        int64_t from[] = {(i + size - 1) % size, (i + 2 * size - 2) % size};
        int64_t to[] = {(i + 1) % size, (i + 2) % size};
        CALL(1U << comm->members[i], MPI_Dist_graph_create_adjacent, comm->handle, NUMBER(degree),
             mb_write_array(w, MB_ARG_INTS, degree, from), weights, NUMBER(degree),
             mb_write_array(w, MB_ARG_INTS, degree, to), weights, NAME("MPI_INFO_NULL"), NUMBER(0),
             OUT(graph));
    }
    comm->handle = graph;
}
