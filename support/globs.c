/* Names of cases, targets and devices, and lists of them, as people type them. */
#include "support/globs.h"
#include "impl/util/compiler.h"
#include "impl/util/subnet.h"
#include "impl/util/text.h"
#include <ctype.h>
#include <fnmatch.h>
#include <matchbench/transport.h>
#include <stdio.h>
#include <string.h>

/* The targets that are whole names, and how those start that go on with any text. */
static const char *const whole_targets[] = {
    "shm", "tcp", "verbs", "template",    "auto",      "fabric",
    "ofi", "ucx", "mpi",   "mpi:openmpi", "mpi:mpich", NULL,
};
static const char *const open_targets[] = {"fabric:", "ofi:", "ucx:", "plugin:", "mpi:/"};

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool glob_fits(const char *glob, const char *text)
{
    return strcasecmp(glob, text) == 0 || fnmatch(glob, text, FNM_CASEFOLD) == 0;
}

/* Whether another target follows a comma in "ucx:...". UCX has its own shm and tcp. */
static bool ends_ucx_target(const char *comma)
{
    const char *next = comma + 1;
    if (starts_with(next, "shm") || starts_with(next, "tcp"))
        return comma[-1] == '*';
    for (const char *const *target = whole_targets; *target != NULL; target++)
        if (starts_with(next, *target))
            return true;
    return *next == '\0' || isblank((unsigned char)*next) || starts_with(next, "plugin:");
}

static size_t item_length(const char *list, const char *separators)
{
    size_t length = strcspn(list, separators);
    while (starts_with(list, "ucx:") && list[length] == ',' && !ends_ucx_target(list + length))
        length += 1 + strcspn(list + length + 1, separators);
    return length;
}

bool mb_names_next(const char **list, const char *separators, struct mb_name *item)
{
    const char *at = *list;
    while (*at != '\0' && (isblank((unsigned char)*at) || strchr(separators, *at) != NULL))
        at++;
    if (*at == '\0')
        return false;
    const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
    const char *end = close != NULL ? close : at + item_length(at, separators);
    *list = end + (close != NULL);
    at += close != NULL;
    while (end > at && isblank((unsigned char)end[-1]))
        end--;
    snprintf(item->text, sizeof item->text, "%.*s", (int)(end - at), at);
    return true;
}

bool mb_names_fit(const char *list, const char *separators, const char *text)
{
    if (*list != '\0' && glob_fits(list, text)) /* a path may hold commas and spaces */
        return true;
    for (struct mb_name item; mb_names_next(&list, separators, &item);)
        if (glob_fits(item.text, text))
            return true;
    return false;
}

bool mb_globs_fit(const char *globs, const char *text)
{
    return mb_names_fit(globs, MB_BY_COMMAS, text);
}

bool mb_glob_selects(const char *glob, const char *name)
{
    return fnmatch(glob, name, FNM_LEADING_DIR | FNM_CASEFOLD) == 0;
}

enum mb_family mb_target_family(const char *target)
{
    static const char *const kinds[] = {
        [MB_FAMILY_MPI] = "mpi", [MB_FAMILY_LIBFABRIC] = "ofi", [MB_FAMILY_UCX] = "ucx"};
    size_t length = strcspn(target, ":");
    for (enum mb_family family = MB_FAMILY_MPI; family <= MB_FAMILY_UCX; family++)
        if (length == strlen(kinds[family]) && strncmp(target, kinds[family], length) == 0)
            return family;
    return MB_FAMILY_OTHER;
}

static bool names_path(const char *target)
{
    return starts_with(target, "plugin:") || (starts_with(target, "mpi:") && strchr(target, '/'));
}

static bool can_fit_target(const char *glob)
{
    for (const char *const *target = whole_targets; *target != NULL; target++)
        if (glob_fits(glob, *target))
            return true;
    struct mb_name start;
    snprintf(start.text, sizeof start.text, "%s", glob);
    for (size_t length = strlen(start.text); length > 0; start.text[--length] = '\0')
        for (size_t i = 0; i < MB_COUNT(open_targets); i++)
            if (glob_fits(start.text, open_targets[i]))
                return true;
    return names_path(glob);
}

static mb_status unknown_target(const char *typed)
{
    char kind[64], as_mpi[64];
    snprintf(kind, sizeof kind, "%.*s", (int)strcspn(typed, ":*"), typed);
    snprintf(as_mpi, sizeof as_mpi, "mpi:%.50s", typed);
    struct mb_hint hint = mb_text_hint(starts_with(typed, "mpi:") ? typed : kind, whole_targets);
    if (*hint.text == '\0' && strlen(typed) > strlen("mpi:"))
        hint = mb_text_hint(as_mpi, whole_targets);
    return mb_fail(MB_ERR_ARG, "no target can match '%.100s'%s", typed,
                   *hint.text != '\0' ? hint.text
                                      : "; 'matchbench info' lists them, and * stands for all");
}

/* Anyone may write a provider, so only a name that is a slip away from a known one is refused. */
static mb_status check_providers(const char *target)
{
    static const char *const known[] = {
        "bgq",   "cxi",     "efa",     "gni",       "lnx", "lpp", "mlx",   "net",
        "opx",   "psm",     "shm",     "sockets",   "tcp", "ucx", "udp",   "usnic",
        "verbs", "ofi_rxd", "ofi_rxm", "ofi_mrail", "rxd", "rxm", "mrail", NULL,
    };
    if (!starts_with(target, "ofi:") && !starts_with(target, "fabric:"))
        return MB_OK;
    const char *rest = strchr(target, ':') + 1;
    for (struct mb_name name; mb_names_next(&rest, ";\\", &name);) {
        /* A digit makes a new generation, as in psm3 and sm2. */
        if (strpbrk(name.text, "*?[0123456789") != NULL)
            continue;
        struct mb_hint hint = mb_text_hint(name.text, known);
        if (*hint.text != '\0' && strcasecmp(name.text, mb_text_nearest(name.text, known)) != 0)
            return mb_fail(MB_ERR_ARG, "libfabric has no provider '%.100s'%s", name.text,
                           hint.text);
    }
    return MB_OK;
}

mb_status mb_target_list_check(const char *list)
{
    const char *rest = list;
    struct mb_name item = {""};
    mb_status status = MB_OK;
    while (mb_names_next(&rest, MB_BY_WORDS, &item))
        if (status == MB_OK)
            status =
                can_fit_target(item.text) ? check_providers(item.text) : unknown_target(item.text);
    if (*item.text == '\0')
        return mb_fail(MB_ERR_ARG, "'%.60s' names no target", list);
    /* One path with commas or spaces in it ends as a path does. */
    return names_path(list) && strpbrk(item.text, "./") != NULL ? MB_OK : status;
}

/* Whether text is ADDRESS/BITS. */
static bool is_subnet(const char *text)
{
    struct mb_subnet subnet;
    return isdigit((unsigned char)strchr(text, '/')[1]) && mb_subnet_parse(text, &subnet);
}

mb_status mb_device_name_check(const char *what, const char *device)
{
    size_t longest = sizeof((struct mb_attr *)NULL)->device - 1;
    if (strlen(device) > longest)
        return mb_fail(MB_ERR_ARG, "%s takes a name of at most %zu characters", what, longest);
    bool one_word = *device != '-';
    for (const char *at = device; *at != '\0'; at++)
        one_word = one_word && *at != ' ' && !iscntrl((unsigned char)*at);
    if (!one_word)
        return mb_fail(MB_ERR_ARG, "%s takes a name such as eth0 or mlx5_0:1, not '%s'", what,
                       device);
    /* A plug-in's device may be a path, so a slash means a subnet only after an address. */
    size_t address = strspn(device, "0123456789abcdefABCDEF.:");
    if (device[address] == '/' && *device != '.' && strcspn(device, ".:") < address &&
        !is_subnet(device))
        return mb_fail(MB_ERR_ARG, "%s: '%s' is not a subnet such as 10.1.0.0/16", what, device);
    return MB_OK;
}

json_t *mb_capability_names(uint64_t capabilities)
{
    json_t *names = json_array();
    for (uint64_t bit = 1; mb_capability_name(bit) != NULL; bit <<= 1)
        if ((capabilities & bit) != 0)
            json_array_append_new(names, json_string(mb_capability_name(bit)));
    return names;
}
