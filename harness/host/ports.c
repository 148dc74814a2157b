/* This host's network interfaces and RDMA ports, and their byte counters. */
#include "harness/host/ports.h"
#include "harness/host/system.h"
#include "impl/util/netdev.h"
#include "impl/util/subnet.h"
#include "support/memory.h"
#include <glob.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define RDMA_DEVICES "/sys/class/infiniband/"
#define SLINGSHOT_DEVICES "/sys/class/cxi/"
#define RDMA_COUNTER_UNIT 4 /* port_xmit_data and port_rcv_data count 32-bit words */

static json_t *describe_interface(int socket_fd, const char *name)
{
    struct ifreq request = {0};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    if (ioctl(socket_fd, SIOCGIFFLAGS, &request) != 0 || (request.ifr_flags & IFF_UP) == 0)
        return NULL;
    const char *state = (request.ifr_flags & IFF_RUNNING) != 0 ? "up" : "no carrier";
    json_t *mtu =
        ioctl(socket_fd, SIOCGIFMTU, &request) == 0 ? json_integer(request.ifr_mtu) : json_null();
    struct ethtool_drvinfo driver = {.cmd = ETHTOOL_GDRVINFO};
    request.ifr_data = (void *)&driver;
    ioctl(socket_fd, SIOCETHTOOL, &request);
    char rate[32] = "";
    long megabits = strtol(mb_read_line("/sys/class/net/%s/speed", name).text, NULL, 10);
    if (megabits > 0)
        snprintf(rate, sizeof rate, "%g Gb/sec", (double)megabits / 1000);
    return json_pack("{so ss so so ss so so}", "name", mb_json_text_or_null(name), "kind", "net",
                     "driver", mb_json_text_or_null(driver.driver), "firmware",
                     mb_json_text_or_null(driver.fw_version), "state", state, "rate",
                     mb_json_text_or_null(rate), "mtu", mtu);
}

static void describe_interfaces(json_t *ports)
{
    struct if_nameindex *all = if_nameindex();
    if (all == NULL)
        return;
    int socket_fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    for (const struct if_nameindex *one = all; socket_fd >= 0 && one->if_name != NULL; one++)
        json_array_append_new(ports, describe_interface(socket_fd, one->if_name));
    if (socket_fd >= 0)
        close(socket_fd);
    if_freenameindex(all);
}

typedef void visit_fn(json_t *into, const char *folder, const char *name);

/* Slingshot's devices have a class of their own, and one port each. */
static void each_slingshot_device(visit_fn *visit, json_t *into)
{
    glob_t found;
    if (glob(SLINGSHOT_DEVICES "cxi*", 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        visit(into, found.gl_pathv[i], found.gl_pathv[i] + strlen(SLINGSHOT_DEVICES));
    globfree(&found);
}

/* Call visit with the folder and the name of each RDMA port. */
static void each_rdma_port(visit_fn *visit, json_t *into)
{
    each_slingshot_device(visit, into);
    glob_t found;
    if (glob(RDMA_DEVICES "*/ports/*", 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *device = found.gl_pathv[i] + strlen(RDMA_DEVICES);
        char name[128];
        snprintf(name, sizeof name, "%.*s:%s", (int)strcspn(device, "/"), device,
                 strrchr(device, '/') + 1);
        visit(into, found.gl_pathv[i], name);
    }
    globfree(&found);
}

static void describe_rdma_port(json_t *ports, const char *folder, const char *name)
{
    struct mb_path link;
    struct mb_path driver;
    bool has_driver = mb_path_format(&link, "%s/../../device/driver", folder) == MB_OK &&
                      realpath(link.text, driver.text) != NULL;
    struct mb_line state = mb_read_line("%s/state", folder); /* as in "4: ACTIVE" */
    const char *word = strrchr(state.text, ' ');
    json_array_append_new(
        ports,
        json_pack("{so ss so so so so sn}", "name", mb_json_text_or_null(name), "kind", "rdma",
                  "driver", mb_json_text_or_null(has_driver ? strrchr(driver.text, '/') + 1 : ""),
                  "firmware", mb_json_text_or_null(mb_read_line("%s/../../fw_ver", folder).text),
                  "state", mb_json_text_or_null(word != NULL ? word + 1 : ""), "rate",
                  mb_json_text_or_null(mb_read_line("%s/rate", folder).text), "mtu"));
}

json_t *mb_ports_describe(void)
{
    json_t *ports = json_array();
    describe_interfaces(ports);
    each_rdma_port(describe_rdma_port, ports);
    return ports;
}

/* After an interface's name, /proc/net/dev has 8 columns for receiving and then 8 for sending,
 * each set led by its bytes. Unlike /sys, it always shows this process's network namespace. */
static void count_interfaces(json_t *counters)
{
    FILE *file = fopen("/proc/self/net/dev", "re");
    if (file == NULL)
        return;
    for (char line[512]; fgets(line, sizeof line, file) != NULL;) {
        char *at = strchr(line, ':');
        if (at == NULL)
            continue;
        *at++ = '\0';
        json_int_t columns[9];
        for (size_t i = 0; i < MB_COUNT(columns); i++)
            columns[i] = strtoll(at, &at, 10);
        json_object_set_new(counters, line + strspn(line, " "),
                            json_pack("[II]", columns[8], columns[0]));
    }
    fclose(file);
}

static void count_rdma_port(json_t *counters, const char *folder, const char *name)
{
    static const struct {
        const char *sent;
        const char *received;
        json_int_t unit;
    } kinds[] = {
        {"counters/port_xmit_data", "counters/port_rcv_data", RDMA_COUNTER_UNIT},
        {"hw_counters/tx_bytes", "hw_counters/rx_bytes", 1},
        {"device/telemetry/hni_sts_tx_ok_octets", "device/telemetry/hni_sts_rx_ok_octets", 1},
    };
    for (size_t i = 0; i < MB_COUNT(kinds); i++) {
        struct mb_line sent = mb_read_line("%s/%s", folder, kinds[i].sent);
        struct mb_line received = mb_read_line("%s/%s", folder, kinds[i].received);
        if (sent.text[0] < '0' || sent.text[0] > '9')
            continue;
        json_object_set_new(counters, name,
                            json_pack("[II]", strtoll(sent.text, NULL, 10) * kinds[i].unit,
                                      strtoll(received.text, NULL, 10) * kinds[i].unit));
        return;
    }
}

json_t *mb_ports_count(void)
{
    json_t *counters = json_object();
    count_interfaces(counters);
    each_rdma_port(count_rdma_port, counters);
    return counters;
}

static void add_errors(json_t *errors, const char *folder, const char *counter, const char *port)
{
    struct mb_line count = mb_read_line("%s/%s", folder, counter);
    struct mb_line key;
    snprintf(key.text, sizeof key.text, "%s of %s", strrchr(counter, '/') + 1, port);
    if (count.text[0] >= '0' && count.text[0] <= '9')
        json_object_set_new(errors, key.text, json_integer(strtoll(count.text, NULL, 10)));
}

/* Discards are left out, since congestion makes them on a sound port. */
static void count_rdma_errors(json_t *errors, const char *folder, const char *name)
{
    static const char *const counters[] = {
        "counters/symbol_error",
        "counters/link_downed",
        "counters/link_error_recovery",
        "counters/port_rcv_errors",
        "counters/local_link_integrity_errors",
        "counters/excessive_buffer_overrun_errors",
    };
    for (size_t i = 0; i < MB_COUNT(counters); i++)
        add_errors(errors, folder, counters[i], name);
}

json_t *mb_ports_errors(void)
{
    static const char *const counters[] = {"statistics/rx_errors", "statistics/tx_errors",
                                           "./carrier_down_count"};
    json_t *errors = json_object();
    glob_t found;
    if (glob("/sys/class/net/*", 0, NULL, &found) == 0) {
        for (char **folder = found.gl_pathv; *folder != NULL; folder++)
            for (size_t i = 0; i < MB_COUNT(counters); i++)
                add_errors(errors, *folder, counters[i], strrchr(*folder, '/') + 1);
        globfree(&found);
    }
    each_rdma_port(count_rdma_errors, errors);
    return errors;
}

static void add_name(json_t *names, const char *name)
{
    size_t index;
    json_t *listed;
    json_array_foreach (names, index, listed)
        if (strcmp(json_string_value(listed), name) == 0)
            return;
    json_array_append_new(names, json_string(name));
}

static void note_state(json_t *ports, const char *folder, const char *name)
{
    struct mb_line state = mb_read_line("%s/state", folder);
    json_object_set_new(ports, name,
                        json_boolean(state.text[0] == '\0' || strstr(state.text, "ACTIVE")));
}

/* libfabric names some domains after their device, as in "efa_0-rdm". */
static bool is_port_of(const char *port, const char *device)
{
    size_t len = strcspn(port, ":");
    return strcmp(port, device) == 0 ||
           (strncmp(port, device, len) == 0 && (device[len] == '\0' || device[len] == '-'));
}

static bool find_rdma_ports(const char *device, json_t *names)
{
    json_t *ports = json_object();
    each_rdma_port(note_state, ports);
    bool found = false;
    const char *port;
    json_t *is_active;
    json_object_foreach (ports, port, is_active) {
        if (json_is_true(is_active) && is_port_of(port, device)) {
            add_name(names, port);
            found = true;
        }
    }
    json_decref(ports);
    return found;
}

static bool is_within(const struct sockaddr *address, const struct mb_subnet *subnet)
{
    if (address == NULL || address->sa_family != subnet->family)
        return false;
    struct mb_subnet one = {.family = subnet->family};
    const struct sockaddr_in *v4 = (const void *)address;
    const struct sockaddr_in6 *v6 = (const void *)address;
    if (one.family == AF_INET)
        memcpy(one.bytes, &v4->sin_addr, sizeof v4->sin_addr);
    else
        memcpy(one.bytes, &v6->sin6_addr, sizeof v6->sin6_addr);
    return mb_subnet_holds(subnet, &one);
}

static bool find_interfaces(const char *device, json_t *names)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return false;
    struct mb_subnet subnet;
    bool is_subnet = mb_subnet_parse(device, &subnet);
    bool found = false;
    for (const struct ifaddrs *one = all; one != NULL; one = one->ifa_next) {
        if ((one->ifa_flags & IFF_UP) != 0 &&
            (is_subnet ? is_within(one->ifa_addr, &subnet)
                       : mb_netdev_belongs_to(one->ifa_name, device))) {
            char name[IF_NAMESIZE]; /* an alias, such as "eth0:1", is its interface */
            snprintf(name, sizeof name, "%.*s", (int)strcspn(one->ifa_name, ":"), one->ifa_name);
            add_name(names, name);
            found = true;
        }
    }
    freeifaddrs(all);
    return found;
}

json_t *mb_ports_find(const char *devices)
{
    json_t *found = json_pack("{s[] s[]}", "net", "rdma");
    char *copy = mb_memory_or_exit(strdup(devices));
    char *rest = copy;
    for (const char *device; (device = strsep(&rest, ",")) != NULL;) {
        bool has_ports = find_rdma_ports(device, json_object_get(found, "rdma"));
        bool has_interfaces = find_interfaces(device, json_object_get(found, "net"));
        if (!has_ports && !has_interfaces && json_object_get(found, "absent") == NULL)
            json_object_set_new(found, "absent", mb_json_text_or_null(device));
    }
    free(copy);
    return found;
}

bool mb_ports_have_rdma(void)
{
    json_t *ports = json_object();
    each_rdma_port(note_state, ports);
    bool have = json_object_size(ports) > 0;
    json_decref(ports);
    return have;
}

json_int_t mb_ports_counted(const json_t *counters, const char *port, size_t direction)
{
    return json_integer_value(json_array_get(json_object_get(counters, port), direction));
}
