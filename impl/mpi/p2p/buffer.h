/* Buffers for buffered sends: a communicator's, a session's, or the process's. */
#ifndef MB_MPI_P2P_BUFFER_H
#define MB_MPI_P2P_BUFFER_H

#include "impl/mpi/library.h"
#include "impl/util/list.h"

struct mb_mpi_comm;
struct mb_mpi_share;

struct mb_mpi_buffer {
    bool attached;
    void *address;
    MPI_Count size;
    size_t used;
    uint64_t messages;     /* so far */
    struct mb_list shares; /* of the messages in flight, oldest first */
};

/* owner is a communicator or a session, or for kind 0 there is none. */
int mb_mpi_buffer_attach(int kind, void *owner, void *address, MPI_Count size);
int mb_mpi_buffer_detach(int kind, void *owner, void **address, MPI_Count *size);

/* Take room for a message in the buffer that serves comm, and give that share back. */
int mb_mpi_buffer_reserve(struct mb_mpi_comm *comm, size_t bytes, struct mb_mpi_share **share);
void mb_mpi_buffer_release(struct mb_mpi_share *share);

#endif
