/* Operators, as reductions of the stack over packed elements. */
#ifndef MB_MPI_OP_H
#define MB_MPI_OP_H

#include "impl/mpi/datatypes/type.h"

/* A program's function, bound to a datatype that outlives it. */
struct mb_mpi_binding {
    MPI_User_function *function;
    MPI_User_function_c *large_function;
    struct mb_mpi_type *type;
    int result; /* an error met while it ran */
};

/* The reduction may point to binding, which must then last as long as it. */
int mb_mpi_op_bind(MPI_Op op, struct mb_mpi_type *type, struct mb_mpi_binding *binding,
                   struct mb_reduction *reduction);

/* The same if the stack has this operator for this datatype, and else false. */
bool mb_mpi_op_built_in(MPI_Op op, const struct mb_mpi_type *type, struct mb_reduction *reduction);

int mb_mpi_reduce_local(const void *in, void *inout, MPI_Count count, MPI_Datatype type, MPI_Op op);

#endif
