/* The network interfaces of an RDMA device. */
#ifndef MB_UTIL_NETDEV_H
#define MB_UTIL_NETDEV_H

#include <stdbool.h>

/* Whether the interface is the device itself, or carries IP for the RDMA device ("mlx5_0") or port
 * ("mlx5_0:1") of that name. */
bool mb_netdev_belongs_to(const char *interface, const char *device);

#endif
