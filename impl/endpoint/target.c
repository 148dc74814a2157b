#include "impl/endpoint/target.h"
#include "impl/base/module.h"
#include "impl/base/sized.h"
#include "impl/transport/shm/shm.h"
#include "impl/util/compiler.h"
#include "impl/util/text.h"
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char entry_symbol[] = "mb_transport_entry";

static const struct known {
    const char *name;
    const struct mb_transport *built_in; /* NULL for a module */
    bool takes_argument;
} known[] = {
    {"shm", &mb_shm_transport, false},
    {"tcp", NULL, false},
    {"verbs", NULL, false},
    {"template", NULL, false},
    {"fabric", NULL, true},
    {"ofi", NULL, true},
    {"ucx", NULL, true},
};

static bool is_kind(const char *target, const char *name)
{
    size_t len = strlen(name);
    return strncmp(target, name, len) == 0 && (target[len] == '\0' || target[len] == ':');
}

const char *mb_target_argument(const char *target)
{
    const char *colon = strchr(target, ':');
    return colon != NULL && !is_kind(target, "plugin") ? colon + 1 : "";
}

static mb_status adopt(const char *origin, const struct mb_transport *theirs,
                       struct mb_transport *ours)
{
    mb_sized_copy(theirs, sizeof *ours, ours);
    if (ours->abi != MB_TRANSPORT_ABI)
        return mb_fail(MB_ERR_ARG,
                       "%s was built for version %u of the transport interface, and this "
                       "matchbench has version %u: build it again with the installed headers",
                       origin, ours->abi, MB_TRANSPORT_ABI);
    if (ours->name == NULL || (ours->link == NULL) == (ours->matcher == NULL))
        return mb_fail(MB_ERR_ARG, "%s: %s needs a name, and either a link or a matcher", origin,
                       entry_symbol);
    return MB_OK;
}

/* A plug-in's symbols are global, because MPI libraries load components that need theirs. */
static mb_status load_plugin(const char *file, struct mb_transport *transport)
{
    char path[PATH_MAX];
    if (realpath(file, path) == NULL)
        return mb_fail(MB_ERR_ARG, "plug-in '%s': %s", file, strerror(errno));
    void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (plugin == NULL)
        return mb_fail(MB_ERR_ARG, "plug-in '%s' cannot load: %s", file, dlerror());
    const struct mb_transport *entry = dlsym(plugin, entry_symbol);
    if (entry == NULL)
        return mb_fail(MB_ERR_ARG, "'%s' is not a matchbench plug-in: it does not define %s", file,
                       entry_symbol);
    return adopt(file, entry, transport);
}

static mb_status load_known(const struct known *kind, struct mb_transport *transport)
{
    const void *entry = kind->built_in;
    mb_status status = entry != NULL ? MB_OK : mb_module_symbol(kind->name, entry_symbol, &entry);
    return status == MB_OK ? adopt(kind->name, entry, transport) : status;
}

static mb_status refuse_unknown(const char *target)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(target, ":"), target);
    struct mb_nearest nearest = {.typed = name};
    for (size_t i = 0; i < MB_COUNT(known); i++)
        mb_nearest_offer(&nearest, known[i].name);
    mb_nearest_offer(&nearest, "auto");
    mb_nearest_offer(&nearest, "mpi");
    mb_nearest_offer(&nearest, "plugin");
    return mb_fail(MB_ERR_ARG, "no such target '%s'%s", target,
                   nearest.near != NULL ? mb_nearest_hint(&nearest).text
                                        : "; 'matchbench info' lists them");
}

mb_status mb_target_find(const char *target, struct mb_transport *transport)
{
    if (is_kind(target, "plugin")) {
        const char *file = target + strlen("plugin");
        if (*file == '\0' || file[1] == '\0')
            return mb_fail(MB_ERR_ARG, "name the plug-in's file, as in plugin:./mylink.so");
        return load_plugin(file + 1, transport);
    }
    if (is_kind(target, "mpi"))
        return mb_fail(MB_ERR_ARG, "'%s' is a target for certify and bench only", target);
    for (size_t i = 0; i < MB_COUNT(known); i++) {
        if (known[i].takes_argument ? is_kind(target, known[i].name)
                                    : strcmp(target, known[i].name) == 0)
            return load_known(&known[i], transport);
    }
    return refuse_unknown(target);
}

mb_status mb_target_check(const char *target)
{
    struct mb_transport transport;
    return strcmp(target, "auto") == 0 ? MB_OK : mb_target_find(target, &transport);
}

void mb_targets_list(mb_found_fn *found, void *context)
{
    for (size_t i = 0; i < MB_COUNT(known); i++) {
        struct mb_transport transport;
        if (load_known(&known[i], &transport) != MB_OK)
            found(context, known[i].name, mb_last_error());
        else if (transport.discover != NULL)
            transport.discover(found, context);
        else
            found(context, known[i].name, NULL);
    }
    found(context, "auto", NULL);
}

bool mb_target_settings(size_t index, const struct mb_setting **list)
{
    if (index >= MB_COUNT(known))
        return false;
    struct mb_transport transport = {0};
    *list = load_known(&known[index], &transport) == MB_OK ? transport.settings : NULL;
    return true;
}
