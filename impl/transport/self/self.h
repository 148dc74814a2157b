/* The link from a rank to itself. */
#ifndef MB_TRANSPORT_SELF_SELF_H
#define MB_TRANSPORT_SELF_SELF_H

#include <matchbench/transport.h>

extern const struct mb_transport mb_self_transport;

/* The expose of a link whose peers read by address alone. */
mb_status mb_expose_address(void *link, int peer, const void *data, size_t len,
                            struct mb_region *region, void **handle);

#endif
