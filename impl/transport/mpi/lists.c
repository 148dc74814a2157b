/* An iovec list as an hindexed MPI type. */
#include "adapter.h"
#include <stdlib.h>

static mb_status make_list_type(const struct iovec *iov, size_t count, int *lengths,
                                MPI_Aint *places, struct mb_mpi_data *data)
{
    *data = (struct mb_mpi_data){MPI_BOTTOM, 1, MPI_DATATYPE_NULL, 0};
    for (size_t i = 0; i < count; i++) {
        if (iov[i].iov_len > INT_MAX)
            return mb_fail(MB_ERR_UNSUPPORTED, "mpi: an iovec entry of 2 GiB or more");
        lengths[i] = (int)iov[i].iov_len;
        MPI_Get_address(iov[i].iov_base, &places[i]);
        data->bytes += iov[i].iov_len;
    }
    /* MPI_BOTTOM with a type that holds no address counts as a null buffer in some libraries. */
    if (data->bytes == 0) {
        *data = mb_mpi_buffer(NULL, 0);
        return MB_OK;
    }
    int code = MPI_Type_create_hindexed((int)count, lengths, places, MPI_BYTE, &data->type);
    if (code != MPI_SUCCESS)
        return mb_mpi_fail("MPI_Type_create_hindexed", code);
    return mb_mpi_check("MPI_Type_commit", MPI_Type_commit(&data->type));
}

mb_status mb_mpi_list(const struct iovec *iov, size_t count, struct mb_mpi_data *data)
{
    MPI_Aint *places = calloc(count + 1, sizeof(MPI_Aint) + sizeof(int));
    if (places == NULL) {
        mb_fail(MB_ERR_NOMEM, "mpi: no memory for an iovec list");
        return MB_ERR_NOMEM;
    }
    mb_status status = make_list_type(iov, count, (int *)(places + count), places, data);
    free(places);
    return status;
}

/* MPI keeps a freed type for the operations that still use it. */
mb_status mb_mpi_drop_list(struct mb_mpi_data *data, mb_status result)
{
    if (data->type != MPI_BYTE)
        MPI_Type_free(&data->type);
    return result;
}
