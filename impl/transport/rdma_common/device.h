/* What Linux says of this host's network devices, for the transports that choose among them. */
#ifndef MB_TRANSPORT_RDMA_COMMON_DEVICE_H
#define MB_TRANSPORT_RDMA_COMMON_DEVICE_H

#include <matchbench/transport.h>

/* Whether this host has any RDMA device. */
bool mb_device_any_rdma(void);

/* Write the active ports of an RDMA device, as "mlx5_0:1,mlx5_0:2". Returns how many there are, or
 * -1 if name is no RDMA device. */
int mb_device_active_ports(const char *name, char *ports, size_t size);

/* Whether the caller may run on a processor near the device with this folder in sysfs. */
bool mb_device_is_near(const char *folder);

/* How many ranks of the caller's host come before it: its turn among equal devices. */
unsigned mb_device_turn(const struct mb_setup *setup);

#endif
