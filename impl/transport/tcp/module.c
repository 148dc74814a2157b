/* Offers the tcp link as a target. */
#include "impl/transport/tcp/link.h"

const struct mb_transport mb_transport_entry = {
    .size = sizeof mb_transport_entry,
    .abi = MB_TRANSPORT_ABI,
    .name = "tcp",
    .link = &mb_tcp_ops,
    .settings = mb_tcp_settings,
};
