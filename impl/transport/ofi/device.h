/* How a libfabric domain relates to a device of the host: its name, its merit, and what a provider
 * must be told before it keeps to it. */
#ifndef MB_OFI_DEVICE_H
#define MB_OFI_DEVICE_H

#include <matchbench/transport.h>
#include <rdma/fabric.h>

/* Whether info's domain is on device, which is a domain's name, DEVICE, or DEVICE:PORT. libfabric
 * has no names for ports, so the port must be the device's only active one. */
bool mb_ofi_device_fits(const struct fi_info *info, const char *device);

/* Higher is better: a link that is up, then InfiniBand before Ethernet, the speed, and nearness.
 * It is the same for all the domains of a provider that makes its own choice. */
uint64_t mb_ofi_device_merit(const struct fi_info *info);

/* Whether a rank on other reaches all that a rank on best reaches, so that they may share out. */
bool mb_ofi_device_is_twin(const struct fi_info *best, const struct fi_info *other);

/* Make the provider obey setup->device, if that is set. Call it before any call of libfabric.
 *   MB_ERR_UNAVAILABLE  the provider cannot be kept to that device, or a variable says otherwise */
mb_status mb_ofi_device_impose(const struct mb_setup *setup);

/* Write the devices that carry the traffic, with commas between, as the host names them. That is
 * "" if the provider goes through shared memory instead, or does not tell. */
void mb_ofi_device_describe(const struct mb_setup *setup, const struct fi_info *info, char *devices,
                            size_t size);

#endif
