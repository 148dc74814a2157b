/* Reading and writing the fields of a status. */
#include "impl/mpi/p2p/request.h"

#define FIELD(getter, setter, field)                                                               \
    MB_MPI_CALL(getter, const MPI_Status *status, int *value)                                      \
    {                                                                                              \
        MB_CHECK(NULL, MB_GIVEN(status));                                                          \
        return MB_RAISE(NULL, mb_mpi_answer(value, field));                                        \
    }                                                                                              \
    MB_MPI_CALL(setter, MPI_Status *status, int value)                                             \
    {                                                                                              \
        MB_CHECK(NULL, MB_GIVEN(status));                                                          \
        (field) = value;                                                                           \
        return MPI_SUCCESS;                                                                        \
    }

FIELD(Status_get_source, Status_set_source, status->MPI_SOURCE)
FIELD(Status_get_tag, Status_set_tag, status->MPI_TAG)
FIELD(Status_get_error, Status_set_error, status->MPI_ERROR)
FIELD(Test_cancelled, Status_set_cancelled, MB_MPI_CANCELLED(status))

MB_MPI_CALL(Get_elements_x, const MPI_Status *status, MPI_Datatype type, MPI_Count *count)
{
    return PMPI_Get_elements_c(status, type, count);
}

MB_MPI_CALL(Status_set_elements_x, MPI_Status *status, MPI_Datatype type, MPI_Count count)
{
    return PMPI_Status_set_elements_c(status, type, count);
}
