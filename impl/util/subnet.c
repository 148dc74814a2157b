#include "impl/util/subnet.h"
#include "impl/util/compiler.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool mb_subnet_holds(const struct mb_subnet *subnet, const struct mb_subnet *address)
{
    size_t whole = subnet->prefix / 8;
    unsigned mask = (0xff00U >> (subnet->prefix % 8)) & 0xff;
    return subnet->family == address->family && memcmp(subnet->bytes, address->bytes, whole) == 0 &&
           (mask == 0 || ((subnet->bytes[whole] ^ address->bytes[whole]) & mask) == 0);
}

bool mb_subnet_parse(const char *text, struct mb_subnet *subnet)
{
    char address[INET6_ADDRSTRLEN + 1];
    size_t length = strcspn(text, "/");
    snprintf(address, sizeof address, "%.*s", (int)mb_min(length, sizeof address - 1), text);
    *subnet = (struct mb_subnet){.family = strchr(address, ':') != NULL ? AF_INET6 : AF_INET};
    unsigned long most = subnet->family == AF_INET ? 32 : 128;
    unsigned long bits = most;
    if (text[length] == '/') {
        char *end = NULL;
        bits = strtoul(text + length + 1, &end, 10);
        if (end == text + length + 1 || *end != '\0')
            return false;
    }
    subnet->prefix = (uint8_t)bits;
    return bits <= most && inet_pton(subnet->family, address, subnet->bytes) == 1;
}
