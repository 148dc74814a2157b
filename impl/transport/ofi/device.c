/* Naming, ranking and imposing the device of a libfabric provider. */
#include "impl/transport/ofi/device.h"
#include "impl/transport/rdma_common/device.h"
#include "impl/util/compiler.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A provider whose domain's name is not the whole story. Each of these goes through shared memory
 * within a host. */
static const struct habit {
    const char *provider;
    const char *variable; /* with value, it stops that; NULL if the device cannot reach itself */
    const char *value;
    bool chooses;         /* among the devices by itself, unless it is told */
    const char *selector; /* if it ignores the domain: the variable for the unit, 1 for hfi1_1 */
} habits[] = {
    {"efa", "FI_EFA_ENABLE_SHM_TRANSFER", "0", false, NULL},
    {"opx", NULL, NULL, true, "FI_OPX_HFI_SELECT"},
    {"psm2", NULL, NULL, true, NULL},
    {"psm3", NULL, NULL, true, NULL},
};

static const struct habit *habit_of(const char *provider)
{
    for (size_t i = 0; i < MB_COUNT(habits); i++)
        if (strcmp(provider, habits[i].provider) == 0)
            return &habits[i];
    return NULL;
}

/* The length of a domain's name without the kind of endpoint that efa and verbs add to it. */
static size_t stem_length(const char *domain)
{
    static const char *const kinds[] = {"-rdm", "-dgrm", "-dgram", "-xrc"};
    const char *dash = strrchr(domain, '-');
    for (size_t i = 0; dash != NULL && i < MB_COUNT(kinds); i++)
        if (strcmp(dash, kinds[i]) == 0)
            return (size_t)(dash - domain);
    return strlen(domain);
}

bool mb_ofi_device_fits(const struct fi_info *info, const char *device)
{
    const char *domain = info->domain_attr->name;
    char stem[128];
    char ports[256];
    snprintf(stem, sizeof stem, "%.*s", (int)stem_length(domain), domain);
    return strcmp(device, domain) == 0 || strcmp(device, stem) == 0 ||
           (strchr(device, ':') != NULL && mb_device_active_ports(stem, ports, sizeof ports) == 1 &&
            strcmp(device, ports) == 0);
}

static bool is_near(const struct fi_bus_attr *bus)
{
    if (bus == NULL || bus->bus_type != FI_BUS_PCI)
        return false;
    const struct fi_pci_attr *pci = &bus->attr.pci;
    char folder[64];
    snprintf(folder, sizeof folder, "/sys/bus/pci/devices/%04x:%02x:%02x.%x", pci->domain_id,
             pci->bus_id, pci->device_id, pci->function_id);
    return mb_device_is_near(folder);
}

static bool is_infiniband(const struct fi_link_attr *link)
{
    return link->network_type != NULL && strcmp(link->network_type, "InfiniBand") == 0;
}

/* NULL if the provider describes no link, or makes its own choice. */
static const struct fi_link_attr *link_of(const struct fi_info *info)
{
    const struct habit *habit = habit_of(info->fabric_attr->prov_name);
    return info->nic == NULL || (habit != NULL && habit->chooses) ? NULL : info->nic->link_attr;
}

uint64_t mb_ofi_device_merit(const struct fi_info *info)
{
    const uint64_t up = UINT64_C(1) << 49;
    const uint64_t infiniband = UINT64_C(1) << 48;
    const struct fi_link_attr *link = link_of(info);
    if (link == NULL)
        return up;
    return (link->state != FI_LINK_DOWN ? up : 0) + (is_infiniband(link) ? infiniband : 0) +
           2 * (link->speed / 1000) + is_near(info->nic->bus_attr);
}

/* Ports with IP addresses may be on subnets with no route between them. */
bool mb_ofi_device_is_twin(const struct fi_info *best, const struct fi_info *other)
{
    bool is_ip = best->addr_format == FI_SOCKADDR || best->addr_format == FI_SOCKADDR_IN ||
                 best->addr_format == FI_SOCKADDR_IN6;
    return link_of(best) != NULL && link_of(other) != NULL &&
           (!is_ip || is_infiniband(link_of(best))) && other->addr_format == best->addr_format &&
           strcmp(other->fabric_attr->name, best->fabric_attr->name) == 0;
}

static mb_status set_variable(const struct mb_setup *setup, const char *name, const char *value)
{
    if (setenv(name, value, 0) != 0)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for %s", name);
    const char *set = getenv(name);
    if (set != NULL && strcmp(set, value) != 0)
        return mb_fail(MB_ERR_UNAVAILABLE, "libfabric's %s keeps to %s only with %s=%s, not %s",
                       setup->argument, setup->device, name, value, set);
    return MB_OK;
}

mb_status mb_ofi_device_impose(const struct mb_setup *setup)
{
    const struct habit *habit = habit_of(setup->argument);
    if (habit == NULL || *setup->device == '\0')
        return MB_OK;
    if (setup->hosts == 1 && setup->ranks > 1)
        return habit->variable != NULL
                   ? set_variable(setup, habit->variable, habit->value)
                   : mb_fail(MB_ERR_UNAVAILABLE,
                             "libfabric's %s goes through shared memory within a host, not "
                             "through %s",
                             setup->argument, setup->device);
    char unit[16];
    if (habit->selector == NULL || sscanf(setup->device, "%*[^_]_%15[0-9]", unit) != 1)
        return MB_OK;
    return set_variable(setup, habit->selector, unit);
}

static bool leaves_the_device(const struct mb_setup *setup, const struct habit *habit)
{
    const char *set = habit->variable != NULL ? getenv(habit->variable) : NULL;
    bool shares_memory = setup->hosts == 1 && (set == NULL || strcmp(set, habit->value) != 0);
    return shares_memory || habit->selector != NULL;
}

void mb_ofi_device_describe(const struct mb_setup *setup, const struct fi_info *info, char *devices,
                            size_t size)
{
    const struct habit *habit = habit_of(setup->argument);
    const char *domain = info->domain_attr->name;
    if (*setup->device == '\0' && habit != NULL && leaves_the_device(setup, habit))
        domain = "";
    else if (*setup->device != '\0')
        domain = setup->device;
    /* psm3 names its choice among several "autoselect:A;B" or "autoselect_one:A;B". */
    if (strncmp(domain, "autoselect", strlen("autoselect")) == 0 && strchr(domain, ':') != NULL)
        domain = strchr(domain, ':') + 1;
    snprintf(devices, size, "%.*s", (int)stem_length(domain), domain);
    for (char *at = devices; (at = strchr(at, ';')) != NULL;)
        *at = ',';
}
