/* Choosing a device, a port, a GID and a partition. */
#include "impl/transport/rdma_common/device.h"
#include "impl/transport/verbs/verbs.h"
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TWINS = 16 };

struct search {
    const char *wanted;
    struct mb_verbs_port best;
    long best_merit;
    unsigned twin_count; /* ports as good as the best, on its subnet; it is the first */
    char twins[MOST_TWINS][sizeof(struct mb_verbs_port){0}.name];
    char why_not[256];
};

/* An adapter such as EFA has verbs but no reliable connections, and only trying tells. */
static bool makes_reliable_connections(struct ibv_context *context)
{
    struct ibv_pd *pd = ibv_alloc_pd(context);
    struct ibv_cq *cq = ibv_create_cq(context, 2, NULL, NULL, 0);
    struct ibv_qp_init_attr attr = {
        .send_cq = cq, .recv_cq = cq, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    struct ibv_qp *qp = pd != NULL && cq != NULL ? ibv_create_qp(pd, &attr) : NULL;
    int error = errno;
    if (qp != NULL)
        ibv_destroy_qp(qp);
    if (cq != NULL)
        ibv_destroy_cq(cq);
    if (pd != NULL)
        ibv_dealloc_pd(pd);
    errno = error;
    return qp != NULL;
}

static bool is_near(const struct ibv_device *device)
{
    char folder[sizeof device->ibdev_path + 8];
    snprintf(folder, sizeof folder, "%s/device", device->ibdev_path);
    return mb_device_is_near(folder);
}

/* Proportional to the port's rate. Speeds and widths are both given as one bit of a mask. */
static long rate_of(const struct ibv_port_attr *attr)
{
    static const long lane_rates[] = {5, 10, 20, 20, 28, 50, 100, 200};
    static const long lanes[] = {1, 4, 8, 12, 2, 1, 1, 1};
    if (attr->active_speed == 0 || attr->active_width == 0)
        return 0;
    return lane_rates[__builtin_ctz(attr->active_speed)] * lanes[__builtin_ctz(attr->active_width)];
}

/* The fabric's own ports come before a management port, however near that is. */
static long merit_of(const struct ibv_port_attr *attr, bool near)
{
    return (attr->link_layer != IBV_LINK_LAYER_ETHERNET ? 1000000 : 1) + 2 * rate_of(attr) + near;
}

static bool is_wanted(const char *wanted, const char *device, const char *port)
{
    return *wanted == '\0' || strcmp(wanted, device) == 0 || strcmp(wanted, port) == 0;
}

/* RoCE ports may be on subnets with no route between them, and nothing here would show it. */
static bool share_a_subnet(const struct mb_verbs_port *a, const struct mb_verbs_port *b)
{
    union ibv_gid of_a;
    union ibv_gid of_b;
    return a->attr.link_layer != IBV_LINK_LAYER_ETHERNET && a->attr.sm_lid == b->attr.sm_lid &&
           ibv_query_gid(a->context, a->number, 0, &of_a) == 0 &&
           ibv_query_gid(b->context, b->number, 0, &of_b) == 0 &&
           of_a.global.subnet_prefix == of_b.global.subnet_prefix;
}

static void try_ports(struct search *search, struct mb_verbs_port *port, struct ibv_device *device)
{
    const char *name = ibv_get_device_name(device);
    bool near = is_near(device);
    for (int number = 1; number <= port->device.phys_port_cnt; number++) {
        port->number = (uint8_t)number;
        snprintf(port->name, sizeof port->name, "%s:%u", name, port->number);
        if (!is_wanted(search->wanted, name, port->name))
            continue;
        if (ibv_query_port(port->context, port->number, &port->attr) != 0 ||
            port->attr.state != IBV_PORT_ACTIVE) {
            snprintf(search->why_not, sizeof search->why_not, "%s is not active", port->name);
        } else if (merit_of(&port->attr, near) > search->best_merit) {
            if (search->best.context != NULL && search->best.context != port->context)
                ibv_close_device(search->best.context);
            search->best = *port;
            search->best_merit = merit_of(&port->attr, near);
            search->twin_count = 1;
        } else if (merit_of(&port->attr, near) == search->best_merit &&
                   search->twin_count < MOST_TWINS && share_a_subnet(&search->best, port)) {
            memcpy(search->twins[search->twin_count++], port->name, sizeof port->name);
        }
    }
}

static void try_device(struct search *search, struct ibv_device *device)
{
    const char *name = ibv_get_device_name(device);
    size_t length = strcspn(search->wanted, ":");
    if (length > 0 && (strlen(name) != length || strncmp(name, search->wanted, length) != 0))
        return;
    struct mb_verbs_port port = {.context = ibv_open_device(device)};
    if (port.context == NULL || ibv_query_device(port.context, &port.device) != 0)
        snprintf(search->why_not, sizeof search->why_not, "%s cannot be opened: %s", name,
                 strerror(errno));
    else if (device->transport_type == IBV_TRANSPORT_IWARP)
        snprintf(search->why_not, sizeof search->why_not,
                 "%s is an iWARP device, not InfiniBand or RoCE", name);
    else if (!makes_reliable_connections(port.context))
        snprintf(search->why_not, sizeof search->why_not, "%s makes no reliable connections (%s)",
                 name, strerror(errno));
    else
        try_ports(search, &port, device);
    if (port.context != NULL && port.context != search->best.context)
        ibv_close_device(port.context);
}

static bool is_roce_v2(const struct mb_verbs_port *port, int index)
{
    char text[IBV_SYSFS_PATH_MAX + 64];
    snprintf(text, sizeof text, "%s/ports/%u/gid_attrs/types/%d", port->context->device->ibdev_path,
             port->number, index);
    FILE *file = fopen(text, "re");
    if (file == NULL)
        return false;
    bool v2 = fgets(text, sizeof text, file) != NULL && strstr(text, "v2") != NULL;
    fclose(file);
    return v2;
}

/* RoCE v2 can be routed, and an IPv4 or global address reaches further than a link-local one. */
static int gid_merit(const struct mb_verbs_port *port, int index, const union ibv_gid *gid)
{
    static const unsigned char ipv4[12] = {[10] = 0xff, [11] = 0xff};
    if (gid->global.interface_id == 0)
        return 0;
    if (port->attr.link_layer != IBV_LINK_LAYER_ETHERNET)
        return 1;
    int reach = memcmp(gid->raw, ipv4, sizeof ipv4) == 0 ? 3 : gid->raw[0] != 0xfe ? 2 : 1;
    return 2 * reach + is_roce_v2(port, index);
}

static mb_status choose_gid(struct mb_verbs_port *port)
{
    const struct mb_setting *setting = &mb_verbs_settings[MB_VERBS_GID];
    uint64_t first = 0;
    uint64_t last = mb_min((size_t)port->attr.gid_tbl_len, UINT8_MAX + 1) - 1;
    if (strcmp(mb_setting_text(setting), setting->fallback) != 0) {
        mb_status status = mb_setting_number(setting, 0, last, &first);
        if (status != MB_OK)
            return status;
        last = first;
    }
    int best = 0;
    for (int index = (int)first; index <= (int)last; index++) {
        union ibv_gid gid;
        int merit = ibv_query_gid(port->context, port->number, index, &gid) == 0
                        ? gid_merit(port, index, &gid)
                        : 0;
        if (merit > best) {
            best = merit;
            port->gid = gid;
            port->gid_index = (uint8_t)index;
        }
    }
    return best > 0 ? MB_OK
                    : mb_fail(MB_ERR_UNAVAILABLE, "verbs: %s has no GID for %s=%s", port->name,
                              setting->name, mb_setting_text(setting));
}

/* Two limited members of a partition cannot talk, so take the first with full membership. */
static mb_status choose_partition(struct mb_verbs_port *port)
{
    const struct mb_setting *setting = &mb_verbs_settings[MB_VERBS_PKEY];
    port->pkey_index = 0;
    port->pkey = UINT16_MAX;
    if (port->attr.link_layer == IBV_LINK_LAYER_ETHERNET)
        return MB_OK;
    uint64_t first = 0;
    uint64_t last = mb_max(port->attr.pkey_tbl_len, 1) - 1;
    if (strcmp(mb_setting_text(setting), setting->fallback) != 0) {
        mb_status status = mb_setting_number(setting, 0, last, &first);
        if (status != MB_OK)
            return status;
        last = first;
    }
    port->pkey = 0;
    for (int index = (int)first; index <= (int)last && port->pkey < MB_VERBS_FULL_MEMBER; index++) {
        __be16 stored = 0;
        uint16_t key =
            ibv_query_pkey(port->context, port->number, index, &stored) == 0 ? be16toh(stored) : 0;
        if ((key & ~MB_VERBS_FULL_MEMBER) != 0 && (port->pkey == 0 || key > MB_VERBS_FULL_MEMBER)) {
            port->pkey = key;
            port->pkey_index = (uint16_t)index;
        }
    }
    return port->pkey != 0 ? MB_OK
                           : mb_fail(MB_ERR_UNAVAILABLE, "verbs: %s has no partition for %s=%s",
                                     port->name, setting->name, mb_setting_text(setting));
}

static void search_devices(struct search *search)
{
    int count = 0;
    struct ibv_device **devices = ibv_get_device_list(&count);
    snprintf(search->why_not, sizeof search->why_not, "this machine has no RDMA device%s%s",
             *search->wanted != '\0' ? " or port " : "", search->wanted);
    if (devices == NULL)
        return;
    for (int i = 0; i < count; i++)
        try_device(search, devices[i]);
    ibv_free_device_list(devices);
}

mb_status mb_verbs_port_open(const char *wanted, unsigned turn, struct mb_verbs_port *port)
{
    char twin[sizeof port->name];
    struct search search = {.wanted = wanted};
    search_devices(&search);
    if (search.twin_count > 1 && turn % search.twin_count != 0) {
        memcpy(twin, search.twins[turn % search.twin_count], sizeof twin);
        ibv_close_device(search.best.context);
        search = (struct search){.wanted = twin};
        search_devices(&search);
    }
    if (search.best.context == NULL)
        return mb_fail(MB_ERR_UNAVAILABLE, "verbs: %s", search.why_not);
    mb_status status = choose_gid(&search.best);
    if (status == MB_OK)
        status = choose_partition(&search.best);
    if (status == MB_OK)
        *port = search.best;
    else
        ibv_close_device(search.best.context);
    return status;
}
