/* This host's network interfaces and RDMA ports, and their byte counters. */
#ifndef MB_HARNESS_PORTS_H
#define MB_HARNESS_PORTS_H

#include <jansson.h>

/* A new array of the ports that are in use, as in a host's "devices". */
json_t *mb_ports_describe(void);

/* A new object with [bytes sent, bytes received] under the name of each port that counts them.
 * An RDMA port is named "DEVICE:PORT". */
json_t *mb_ports_count(void);

#endif
