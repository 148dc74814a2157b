/* IPv4 and IPv6 subnets. */
#ifndef MB_UTIL_SUBNET_H
#define MB_UTIL_SUBNET_H

#include <stdbool.h>
#include <stdint.h>

struct mb_subnet {
    unsigned char bytes[16];
    uint8_t family; /* 0 for none */
    uint8_t prefix;
};

bool mb_subnet_holds(const struct mb_subnet *subnet, const struct mb_subnet *address);

/* Read "ADDRESS/BITS", or an address alone. */
bool mb_subnet_parse(const char *text, struct mb_subnet *subnet);

#endif
