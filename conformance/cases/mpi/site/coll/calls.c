/* The collective functions, by kind and form. */
#include "conformance/cases/mpi/site/coll/trial.h"

#define S (&p->sides[SEND])
#define R (&p->sides[RECEIVE])
#define ONE(side) (side)->address, (side)->count, (side)->type
#define LISTS(side) (side)->address, (side)->counts, (side)->displs, (side)->type
#define TYPED_LISTS(side) (side)->address, (side)->counts, (side)->displs, (side)->types
#define OPERANDS(count) S->address, R->address, R->count, R->type, p->op

/* Each with its arguments before the communicator. */
#define EACH_KIND_WITH_DATA(X)                                                                     \
    X(BCAST, Bcast, Ibcast, ONE((p->is_root ? S : R)), p->root)                                    \
    X(GATHER, Gather, Igather, ONE(S), ONE(R), p->root)                                            \
    X(GATHERV, Gatherv, Igatherv, ONE(S), LISTS(R), p->root)                                       \
    X(SCATTER, Scatter, Iscatter, ONE(S), ONE(R), p->root)                                         \
    X(SCATTERV, Scatterv, Iscatterv, LISTS(S), ONE(R), p->root)                                    \
    X(ALLGATHER, Allgather, Iallgather, ONE(S), ONE(R))                                            \
    X(ALLGATHERV, Allgatherv, Iallgatherv, ONE(S), LISTS(R))                                       \
    X(ALLTOALL, Alltoall, Ialltoall, ONE(S), ONE(R))                                               \
    X(ALLTOALLV, Alltoallv, Ialltoallv, LISTS(S), LISTS(R))                                        \
    X(ALLTOALLW, Alltoallw, Ialltoallw, TYPED_LISTS(S), TYPED_LISTS(R))                            \
    X(REDUCE, Reduce, Ireduce, OPERANDS(count), p->root)                                           \
    X(ALLREDUCE, Allreduce, Iallreduce, OPERANDS(count))                                           \
    X(REDUCE_SCATTER_BLOCK, Reduce_scatter_block, Ireduce_scatter_block, OPERANDS(count))          \
    X(REDUCE_SCATTER, Reduce_scatter, Ireduce_scatter, OPERANDS(counts))                           \
    X(SCAN, Scan, Iscan, OPERANDS(count))                                                          \
    X(EXSCAN, Exscan, Iexscan, OPERANDS(count))

#define NAMES(kind, name, iname, ...)                                                              \
    [kind] = {{"MPI_" #name, "MPI_" #iname, "MPI_" #name "_init"},                                 \
              {"MPI_" #name "_c", "MPI_" #iname "_c", "MPI_" #name "_init_c"}},

const char *coll_function(const struct trial *t)
{
    static const char *const names[KINDS][2][FORMS] = {NAMES(BARRIER, Barrier, Ibarrier, )
                                                           EACH_KIND_WITH_DATA(NAMES)};
    return names[t->kind][t->large][t->form];
}

#define CALL_FORM(blocking, nonblocking, persistent, ...)                                          \
    (p->trial.form == BLOCKING      ? CALL(blocking, __VA_ARGS__)                                  \
     : p->trial.form == NONBLOCKING ? CALL(nonblocking, __VA_ARGS__, &p->request)                  \
                                    : CALL(persistent, __VA_ARGS__, MPI_INFO_NULL, &p->request))

#define CASE(kind, name, iname, ...)                                                               \
    case kind:                                                                                     \
        if (p->trial.large)                                                                        \
            CALL_FORM(MPI_##name##_c, MPI_##iname##_c, MPI_##name##_init_c, __VA_ARGS__, comm);    \
        else                                                                                       \
            CALL_FORM(MPI_##name, MPI_##iname, MPI_##name##_init, __VA_ARGS__, comm);              \
        break;

void coll_call(struct mb_case *c, struct part *p)
{
    MPI_Comm comm = p->place.comm;
    switch (p->trial.kind) {
        EACH_KIND_WITH_DATA(CASE)
    default: CALL_FORM(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init, comm);
    }
}
