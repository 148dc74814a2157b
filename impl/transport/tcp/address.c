/* Choosing the interface that a rank listens on. */
#include "impl/transport/tcp/tcp.h"
#include "impl/util/netdev.h"
#include "impl/util/subnet.h"
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OFFERS = 8 };

/* This rank's addresses, best first. Only the subnets go to other ranks. */
struct offers {
    struct mb_subnet subnets[MAX_OFFERS];
    long merit[MAX_OFFERS];
    char names[MAX_OFFERS][IF_NAMESIZE];
};

static void copy_bytes(const struct sockaddr *from, int family, unsigned char *bytes)
{
    const union mb_tcp_address *address = (const void *)from;
    if (family == AF_INET)
        memcpy(bytes, &address->v4.sin_addr, sizeof address->v4.sin_addr);
    else
        memcpy(bytes, &address->v6.sin6_addr, sizeof address->v6.sin6_addr);
}

/* False unless the entry is an IP address that is up and needs no scope. */
static bool subnet_of(const struct ifaddrs *entry, struct mb_subnet *subnet)
{
    int family = entry->ifa_addr != NULL ? entry->ifa_addr->sa_family : AF_UNSPEC;
    if ((family != AF_INET && family != AF_INET6) || entry->ifa_netmask == NULL ||
        (entry->ifa_flags & IFF_UP) == 0)
        return false;
    unsigned char mask[16] = {0};
    *subnet = (struct mb_subnet){.family = (uint8_t)family};
    copy_bytes(entry->ifa_addr, family, subnet->bytes);
    copy_bytes(entry->ifa_netmask, family, mask);
    for (size_t i = 0; i < sizeof mask; i++)
        subnet->prefix += __builtin_popcount(mask[i]);
    return family == AF_INET || subnet->bytes[0] != 0xfe || (subnet->bytes[1] & 0xc0) != 0x80;
}

/* In Mbit/s, or 0 if the interface does not say. */
static long interface_speed(const char *name)
{
    char text[64];
    snprintf(text, sizeof text, "/sys/class/net/%s/speed", name);
    FILE *file = fopen(text, "re");
    if (file == NULL)
        return 0;
    long speed = fgets(text, sizeof text, file) != NULL ? strtol(text, NULL, 10) : 0;
    fclose(file);
    return speed > 0 ? speed : 0;
}

/* An interface with a carrier comes first, then the faster one, then IPv4. */
static void offer(struct offers *offers, const struct ifaddrs *entry,
                  const struct mb_subnet *subnet)
{
    long merit = 1 + (subnet->family == AF_INET);
    if ((entry->ifa_flags & IFF_RUNNING) != 0)
        merit += 2 + 2 * interface_speed(entry->ifa_name);
    size_t at = MAX_OFFERS;
    for (; at > 0 && offers->merit[at - 1] < merit; at--) {
        if (at == MAX_OFFERS)
            continue;
        offers->subnets[at] = offers->subnets[at - 1];
        offers->merit[at] = offers->merit[at - 1];
        memcpy(offers->names[at], offers->names[at - 1], IF_NAMESIZE);
    }
    if (at < MAX_OFFERS) {
        offers->subnets[at] = *subnet;
        offers->merit[at] = merit;
        snprintf(offers->names[at], IF_NAMESIZE, "%s", entry->ifa_name);
    }
}

static mb_status list_offers(const char *wanted, bool with_loopback, struct offers *offers)
{
    struct ifaddrs *entries = NULL;
    struct mb_subnet within;
    bool by_subnet = mb_subnet_parse(wanted, &within);
    if (!by_subnet && strchr(wanted, '/') != NULL)
        return mb_fail(MB_ERR_ARG, "tcp: '%s' is not a subnet such as 10.1.0.0/16", wanted);
    if (getifaddrs(&entries) != 0)
        return mb_fail(MB_ERR_SYSTEM, "tcp: getifaddrs: %s", strerror(errno));
    for (const struct ifaddrs *entry = entries; entry != NULL; entry = entry->ifa_next) {
        struct mb_subnet subnet;
        if (!subnet_of(entry, &subnet) || ((entry->ifa_flags & IFF_LOOPBACK) && !with_loopback))
            continue;
        if (by_subnet ? mb_subnet_holds(&within, &subnet)
                      : *wanted == '\0' || mb_netdev_belongs_to(entry->ifa_name, wanted))
            offer(offers, entry, &subnet);
    }
    freeifaddrs(entries);
    if (offers->subnets[0].family != 0)
        return MB_OK;
    return mb_fail(MB_ERR_UNAVAILABLE, "tcp: no interface%s%s is up with an address%s",
                   *wanted != '\0' ? " " : "", wanted,
                   with_loopback ? "" : " that other hosts can reach");
}

/* The first of a rank's offers that is in the subnet, or NULL. */
static const struct mb_subnet *find_in(const struct mb_subnet *offers,
                                       const struct mb_subnet *subnet)
{
    for (size_t i = 0; i < MAX_OFFERS; i++) {
        if (mb_subnet_holds(subnet, &offers[i]))
            return &offers[i];
    }
    return NULL;
}

/* Whether another host has this address too, as with the bridge of a container engine. */
static bool is_repeated(const struct mb_setup *setup, const struct mb_subnet *all, int owner,
                        struct mb_subnet address)
{
    address.prefix = address.family == AF_INET ? 32 : 128;
    for (int rank = 0; rank < setup->ranks; rank++) {
        if (setup->host[rank] != setup->host[owner] && find_in(&all[rank * MAX_OFFERS], &address))
            return true;
    }
    return false;
}

/* Take rank 0's best subnet that every rank is on. Failing that, count on routing. */
static size_t pick(const struct mb_setup *setup, const struct mb_subnet *all)
{
    const struct mb_subnet *mine = &all[setup->rank * MAX_OFFERS];
    for (size_t i = 0; i < MAX_OFFERS && all[i].family != 0; i++) {
        bool shared = !is_repeated(setup, all, 0, all[i]);
        for (int rank = 1; shared && rank < setup->ranks; rank++)
            shared = find_in(&all[rank * MAX_OFFERS], &all[i]) != NULL;
        if (shared)
            return (size_t)(find_in(mine, &all[i]) - mine);
    }
    for (size_t i = 0; i < MAX_OFFERS && mine[i].family != 0; i++) {
        if (!is_repeated(setup, all, setup->rank, mine[i]))
            return i;
    }
    return 0;
}

mb_status mb_tcp_address_choose(const struct mb_setup *setup, const char *wanted,
                                union mb_tcp_address *address, char *name, size_t name_size)
{
    struct offers offers = {0};
    memset(address, 0, sizeof *address);
    if (setup->hosts == 1) {
        address->v4.sin_family = AF_INET;
        address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        snprintf(name, name_size, "lo");
        return mb_setup_agree(setup, *wanted != '\0' ? list_offers(wanted, true, &offers) : MB_OK);
    }
    struct mb_subnet *all = calloc(setup->ranks, sizeof offers.subnets);
    if (all == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "tcp: no memory for the addresses"));
    mb_status status = mb_setup_agree(setup, list_offers(wanted, false, &offers));
    if (status == MB_OK)
        status = mb_setup_allgather(setup, offers.subnets, sizeof offers.subnets, all);
    if (status == MB_OK) {
        size_t best = pick(setup, all);
        const struct mb_subnet *chosen = &offers.subnets[best];
        address->any.sa_family = chosen->family;
        if (chosen->family == AF_INET)
            memcpy(&address->v4.sin_addr, chosen->bytes, sizeof address->v4.sin_addr);
        else
            memcpy(&address->v6.sin6_addr, chosen->bytes, sizeof address->v6.sin6_addr);
        snprintf(name, name_size, "%s", offers.names[best]);
    }
    free(all);
    return status;
}
