/* A program's data in device memory, which the processor must not touch. These calls cannot return
 * an error, so a copy that the driver refuses ends the job. */
#ifndef MB_MPI_DATATYPES_DEVICE_H
#define MB_MPI_DATATYPES_DEVICE_H

#include "impl/mpi/datatypes/type.h"
#include "impl/util/gpu/gpu.h"

/* Whether some of its bytes may be there. */
bool mb_mpi_payload_on_device(const struct mb_mpi_payload *payload);

/* Begin to copy a vector to packed memory, or back. Either may be of any kind. */
void mb_mpi_device_begin(const struct mb_vector *vector, void *packed, bool pack);
void mb_mpi_device_finish(void);

/* As memcpy(), for memory of any kind. */
void mb_mpi_copy(void *to, const void *from, size_t len);

#endif
