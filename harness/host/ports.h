/* This host's network interfaces and RDMA ports, and their byte counters. */
#ifndef MB_HARNESS_HOST_PORTS_H
#define MB_HARNESS_HOST_PORTS_H

#include <jansson.h>
#include <stdbool.h>

/* A new array of the ports that are in use, as in a host's "devices". */
json_t *mb_ports_describe(void);

/* A new object with [bytes sent, bytes received] under the name of each port that counts them.
 * An RDMA port is named "DEVICE:PORT". */
json_t *mb_ports_count(void);

/* From such an object, the bytes that a port sent (direction 0) or received (1). */
json_int_t mb_ports_counted(const json_t *counters, const char *port, size_t direction);

/* A new object with the count of each error that a port counts, as under "rx_errors of eth0". */
json_t *mb_ports_errors(void);

/* What some device names stand for on this host, as a new object:
 *   "net"     [names] of the interfaces that are up
 *   "rdma"    [names] of the active RDMA ports, as mb_ports_count() has them
 *   "absent"  the first name that stands for nothing, if there is one
 * Commas separate the names. Each is an interface, an address, a subnet, an RDMA device or one of
 * its ports. An RDMA device comes with its interfaces. */
json_t *mb_ports_find(const char *devices);

/* Whether this host has an RDMA device, active or not. */
bool mb_ports_have_rdma(void);

#endif
