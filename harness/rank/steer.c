/* Finding --device on a rank's own host, and pointing an MPI library at it. An MPI library has no
 * call for that, only the variables of what lies below it. The port counters show whether it
 * obeyed: see traffic.c. */
#include "harness/rank/steer.h"
#include "harness/control/protocol.h"
#include "harness/host/ports.h"
#include "harness/host/system.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct steering {
    json_t *variables;        /* that have been set */
    const json_t *parameters; /* Open MPI's, from the site's files */
};

/* The value that the library would go by, or NULL. */
static const char *in_force(const struct steering *steering, const char *name)
{
    const char *value = getenv(name);
    return value != NULL ? value : json_string_value(json_object_get(steering->parameters, name));
}

static void set(struct steering *steering, const char *name, const char *value)
{
    setenv(name, value, 1);
    json_object_set_new(steering->variables, name, json_string(value));
}

static json_t *split(const char *list)
{
    json_t *items = json_array();
    for (size_t len; *list != '\0'; list += len + (list[len] != '\0')) {
        len = strcspn(list, ",");
        if (len > 0)
            json_array_append_new(items, json_stringn(list, len));
    }
    return items;
}

/* A libfabric provider may be followed by its layers, as in "verbs;ofi_rxm". */
static bool has(const json_t *items, const char *name)
{
    size_t len = strcspn(name, ";");
    size_t index;
    json_t *item;
    json_array_foreach (items, index, item)
        if (json_string_length(item) == len && strncmp(json_string_value(item), name, len) == 0)
            return true;
    return false;
}

static void set_list(struct steering *steering, const char *name, const char *lead,
                     const json_t *items)
{
    char *text;
    size_t size;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &size));
    size_t index;
    json_t *item;
    json_array_foreach (items, index, item)
        fprintf(to, "%s%s", index == 0 ? lead : ",", json_string_value(item));
    if (fclose(to) != 0)
        mb_memory_exhausted();
    set(steering, name, text);
    free(text);
}

/* A new array of the items of list that are not in removed, and then those of added. */
static json_t *edit(const char *list, const char *removed, const char *added)
{
    json_t *lists[] = {split(list), split(added)};
    json_t *unwanted = split(removed);
    json_t *items = json_array();
    size_t index;
    json_t *item;
    for (size_t i = 0; i < MB_COUNT(lists); i++) {
        json_array_foreach (lists[i], index, item)
            if (!has(unwanted, json_string_value(item)) && !has(items, json_string_value(item)))
                json_array_append(items, item);
        json_decref(lists[i]);
    }
    json_decref(unwanted);
    return items;
}

/* Change a choice of transports, which lists those to use or, after a "^", those to avoid. The rest
 * of the site's choice stays. One that is left with nothing avoids the unwanted ones alone. */
static void choose(struct steering *steering, const char *name, const char *unwanted,
                   const char *needed)
{
    const char *list = in_force(steering, name);
    if (list == NULL || *list == '\0' || strcmp(list, "all") == 0) {
        if (*unwanted == '\0')
            return;
        list = "^";
    }
    bool avoids = *list == '^';
    json_t *items = avoids ? edit(list + 1, needed, unwanted) : edit(list, unwanted, needed);
    if (json_array_size(items) == 0) {
        json_decref(items);
        items = split(unwanted);
        avoids = true;
    }
    if (json_array_size(items) == 0 && strcmp(name, "UCX_TLS") == 0)
        set(steering, name, "all");
    else
        set_list(steering, name, avoids ? "^" : "", items);
    json_decref(items);
}

static void set_each(struct steering *steering, const char *names, const char *value)
{
    json_t *items = split(names);
    size_t index;
    json_t *item;
    json_array_foreach (items, index, item)
        set(steering, json_string_value(item), value);
    json_decref(items);
}

/* Open MPI turns a component off if both what it includes and what it excludes are set, from any
 * source. So where the site excludes, all that is not wanted is excluded. */
static void confine(struct steering *steering, const char *include, const char *exclude,
                    const json_t *wanted, const char *kind)
{
    if (in_force(steering, exclude) == NULL) {
        set_list(steering, include, "", wanted);
        return;
    }
    json_t *ports = mb_ports_describe();
    json_t *others = json_array();
    size_t index;
    json_t *port;
    json_array_foreach (ports, index, port)
        if (strcmp(mb_field_text(port, "kind"), kind) == 0 &&
            !has(wanted, mb_field_text(port, "name")))
            json_array_append(others, json_object_get(port, "name"));
    set_list(steering, exclude, "", others);
    json_decref(others);
    json_decref(ports);
}

static void use_interfaces(struct steering *steering, const json_t *interfaces)
{
    confine(steering, "OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl_tcp_if_exclude", interfaces,
            "net");
    set_each(steering,
             "FI_TCP_IFACE,FI_NET_IFACE,FI_SOCKETS_IFACE,FI_UDP_IFACE,PSM3_NIC,"
             "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE",
             json_string_value(json_array_get(interfaces, 0)));
}

static void use_sockets_only(struct steering *steering, const json_t *interfaces)
{
    set_list(steering, "UCX_NET_DEVICES", "", interfaces);
    choose(steering, "UCX_TLS", "", "self,tcp");
    choose(steering, "OMPI_MCA_btl", "", "self,tcp");
    if (!mb_ports_have_rdma())
        return;
    choose(steering, "OMPI_MCA_btl", "openib,ofi,uct,usnic", "");
    choose(steering, "OMPI_MCA_mtl", "psm,psm2", "");
    choose(steering, "FI_PROVIDER", "verbs,efa,cxi,opx,psm2,mlx,ucx", "");
}

static void use_rdma_ports(struct steering *steering, const json_t *ports)
{
    /* Before 1.21, UCX knows a device only with its port. */
    set_list(steering, "UCX_NET_DEVICES", "", ports);
    confine(steering, "OMPI_MCA_btl_openib_if_include", "OMPI_MCA_btl_openib_if_exclude", ports,
            "rdma");
    const char *port = json_string_value(json_array_get(ports, 0));
    char *device = mb_memory_or_exit(strndup(port, strcspn(port, ":")));
    set_each(steering, "FI_VERBS_DEVICE_NAME,FI_EFA_IFACE,FI_CXI_DEVICE_NAME,PSM3_NIC,MV2_IBA_HCA",
             device);
    if (strncmp(device, "hfi1_", strlen("hfi1_")) == 0)
        set_each(steering, "FI_OPX_HFI_SELECT,HFI_UNIT", device + strlen("hfi1_"));
    free(device);
}

static void avoid_shared_memory(struct steering *steering)
{
    choose(steering, "OMPI_MCA_btl", "vader,sm,smcuda", "");
    choose(steering, "UCX_TLS", "sm,shm,mm,posix,sysv,xpmem,cma,knem", "");
    set_each(steering, "MPIR_CVAR_NOLOCAL", "1");
    set_each(steering, "MV2_USE_SHARED_MEM,FI_EFA_ENABLE_SHM_TRANSFER", "0");
    set_each(steering, "PSM2_DEVICES", "self,hfi");
    set_each(steering, "PSM3_DEVICES", "self,nic");
    set_each(steering, "I_MPI_FABRICS", "ofi");
}

static void use_device(struct steering *steering, const json_t *ports, bool has_shortcut)
{
    const json_t *interfaces = json_object_get(ports, "net");
    const json_t *rdma_ports = json_object_get(ports, "rdma");
    if (json_array_size(interfaces) > 0)
        use_interfaces(steering, interfaces);
    if (json_array_size(rdma_ports) > 0)
        use_rdma_ports(steering, rdma_ports);
    else
        use_sockets_only(steering, interfaces);
    if (has_shortcut)
        avoid_shared_memory(steering);
}

/* Sockets between the ranks of one host take loopback anyway, so this changes no path. It would on
 * a host with RDMA, where Open MPI uses UCX only if UCX has such a device. */
static void keep_to_loopback(struct steering *steering)
{
    static const char *const names[] = {"UCX_NET_DEVICES", "FI_TCP_IFACE", "FI_SOCKETS_IFACE",
                                        "OMPI_MCA_btl_tcp_if_include"};
    size_t count = MB_COUNT(names) - (in_force(steering, "OMPI_MCA_btl_tcp_if_exclude") != NULL);
    for (size_t i = 0; i < count; i++)
        if (in_force(steering, names[i]) == NULL)
            set(steering, names[i], "lo");
}

/* A plug-in or a libfabric provider may have devices that the system does not list. */
static bool names_own_devices(const char *target)
{
    static const char *const kinds[] = {"plugin:", "ofi", "fabric"};
    for (size_t i = 0; i < MB_COUNT(kinds); i++)
        if (strncmp(target, kinds[i], strlen(kinds[i])) == 0)
            return true;
    return false;
}

mb_status mb_steer_rank(const json_t *welcome, struct mb_channel *supervisor)
{
    const char *target = json_string_value(json_object_get(welcome, "target"));
    const char *device = json_string_value(json_object_get(welcome, "device"));
    const json_t *mpi = json_object_get(welcome, "mpi");
    bool is_mpi = json_is_object(mpi);
    if (target == NULL || (!is_mpi && names_own_devices(target)))
        return MB_OK;
    json_t *ports = device != NULL ? mb_ports_find(device) : NULL;
    mb_status status = MB_OK;
    if (json_object_get(ports, "absent") != NULL) {
        status =
            mb_fail(MB_ERR_SYSTEM,
                    "%s has no device '%s' that is up; 'matchbench info' there lists those it has",
                    mb_host_name().text, mb_field_text(ports, "absent"));
    } else if (is_mpi) {
        struct steering steering = {json_object(), mpi};
        if (ports != NULL)
            use_device(&steering, ports, json_is_true(json_object_get(welcome, "shortcut")));
        else if (mb_field_integer(welcome, "hosts") == 1 && !mb_ports_have_rdma())
            keep_to_loopback(&steering);
        mb_channel_send_json(supervisor, MB_MSG_EVENT, steering.variables);
        mb_channel_flush(supervisor);
        json_decref(steering.variables);
    }
    json_decref(ports);
    return status;
}
