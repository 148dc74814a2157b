/* The link between the ranks of one host. */
#ifndef MB_TRANSPORT_SHM_SHM_H
#define MB_TRANSPORT_SHM_SHM_H

#include <matchbench/transport.h>

extern const struct mb_transport mb_shm_transport;

#endif
