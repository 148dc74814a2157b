/* The calls that exist only so that programs link. */
#include "impl/mpi/library.h"
#include <stdio.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wshadow"

/* A row's error is one of these, or a code of the tool interface, which is only returned. */
enum { MB_RAISED = -1, MB_RETURNED = -2 };

/* A call that has a parameter of this name raises its error there. */
static struct MPI_ABI_Comm *const comm = MPI_COMM_NULL;

static int refuse(int error, MPI_Comm on, const char *call)
{
    static _Atomic bool told;
    static const char why[] = "matchbench's MPI library does not offer this call";
    if (error == MB_RAISED)
        return mb_mpi_raise(on, mb_mpi_fault(MPI_ERR_UNSUPPORTED_OPERATION, why), call);
    if (error != MB_RETURNED)
        return error;
    /* Errors on files are not fatal, so a program that ignores them would lose its data unseen. */
    if (!told)
        fprintf(stderr, "%s: %s\n", call + 1, why);
    told = true;
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

#define MB_MPI_ABSENT(error, name, parameters)                                                     \
    MB_MPI_CALL(name, MB_UNPARENTHESISED parameters)                                               \
    {                                                                                              \
        return refuse(error, comm, __func__);                                                      \
    }
#include "impl/mpi/include/mpi_absent.h"
