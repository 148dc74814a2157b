/* Sessions, and starting the library for them. */
#ifndef MB_MPI_ENVIRONMENT_SESSION_H
#define MB_MPI_ENVIRONMENT_SESSION_H

#include "impl/mpi/extras.h"
#include "impl/mpi/p2p/buffer.h"

struct mb_mpi_session {
    struct mb_mpi_object object;
    int thread_level;
    struct mb_mpi_buffer buffer;
    struct mb_mpi_extras extras;
};

extern __attribute__((visibility("hidden"))) struct mb_mpi_table mb_mpi_sessions;

/* Start the library unless it is running. The first start waits for every rank. */
int mb_mpi_session_enter(int required, int *provided);
void mb_mpi_session_leave(void);

/* NULL if there is no such level. */
const char *mb_mpi_thread_level_name(int level);

#endif
