/* The folder that compiled MPI adapters are loaded from. */
#include "harness/mpi/cache.h"
#include "harness/host/system.h"
#include "harness/settings.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "support/file.h"
#include "support/memory.h"
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_SENT (1U << 20)

/* Whether path is of this type, is no link, and can be changed by this user alone. */
static bool is_private(const char *path, mode_t type)
{
    struct stat file;
    return lstat(path, &file) == 0 && (file.st_mode & S_IFMT) == type && file.st_uid == geteuid() &&
           (file.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static mb_status make_private_folder(const char *parent, struct mb_path *folder)
{
    mb_status status =
        mb_path_format(folder, "%s/matchbench-cache-%u", parent, (unsigned)geteuid());
    if (status != MB_OK)
        return status;
    if (mkdir(folder->text, S_IRWXU) != 0 && errno != EEXIST)
        return mb_fail(MB_ERR_SYSTEM, "cannot make %s for the MPI adapter: %s; set MB_CACHE",
                       folder->text, strerror(errno));
    if (!is_private(folder->text, S_IFDIR))
        return mb_fail(MB_ERR_SYSTEM,
                       "others can change %s, so no MPI adapter is loaded from it: set MB_CACHE",
                       folder->text);
    return MB_OK;
}

/* MB_CACHE, or the user's cache folder by the XDG rule. */
static bool name_folder(const char *chosen, struct mb_path *folder)
{
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (chosen[0] != '\0')
        return mb_path_format(folder, "%s", chosen) == MB_OK;
    if (xdg != NULL && xdg[0] == '/')
        return mb_path_format(folder, "%s/matchbench", xdg) == MB_OK;
    return home != NULL && home[0] == '/' &&
           mb_path_format(folder, "%s/.cache/matchbench", home) == MB_OK;
}

/* Code is loaded from here, so a folder that others can write in only holds one of our own. */
mb_status mb_mpi_cache_find(struct mb_path *cache)
{
    const char *chosen = mb_setting_text(&mb_harness_settings[MB_SETTING_CACHE]);
    struct mb_path named;
    struct mb_path folder;
    if (!name_folder(chosen, &named) || mb_file_make_dir(named.text) != MB_OK ||
        access(named.text, W_OK | X_OK) != 0 || realpath(named.text, folder.text) == NULL) {
        /* Compute nodes and service accounts often have no home that they can write in. */
        return chosen[0] == '\0'
                   ? make_private_folder(mb_temporary_folder(), cache)
                   : mb_fail(MB_ERR_SYSTEM, "MB_CACHE=%s: %s", chosen, strerror(errno));
    }
    *cache = folder;
    return is_private(folder.text, S_IFDIR) ? MB_OK : make_private_folder(folder.text, cache);
}

static bool holds(const char *path, const char *bytes, size_t len)
{
    char *found;
    size_t found_len;
    if (!is_private(path, S_IFREG) || mb_file_read(path, len, &found, &found_len) != MB_OK)
        return false;
    bool same = found_len == len && memcmp(found, bytes, len) == 0;
    free(found);
    return same;
}

mb_status mb_mpi_cache_draft(const struct mb_path *cache, struct mb_path *draft)
{
    return mb_path_format(draft, "%s/building-%d-%" PRIx64, cache->text, (int)getpid(),
                          mb_clock_ns());
}

/* A true copy stays, since others may have it mapped. */
mb_status mb_mpi_cache_add(const struct mb_path *cache, const char *bytes, size_t len,
                           struct mb_path *adapter)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < len; i++)
        hash = mb_random_mix(hash + (unsigned char)bytes[i] + 1);
    struct mb_path draft;
    mb_status status = mb_path_format(adapter, "%s/mpi-%016" PRIx64 ".so", cache->text, hash);
    if (status != MB_OK || holds(adapter->text, bytes, len))
        return status;
    status = mb_mpi_cache_draft(cache, &draft);
    if (status != MB_OK)
        return status;
    int fd = open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
    bool is_whole = fd >= 0 && write(fd, bytes, len) == (ssize_t)len;
    if (fd >= 0 && close(fd) == 0 && is_whole && rename(draft.text, adapter->text) == 0)
        return MB_OK;
    status = mb_fail(MB_ERR_SYSTEM, "cannot write %s: %s", adapter->text, strerror(errno));
    unlink(draft.text);
    return status;
}

json_t *mb_mpi_cache_pack(const char *path)
{
    char *bytes;
    size_t len;
    if (mb_file_read(path, MOST_SENT, &bytes, &len) != MB_OK)
        return NULL;
    char *digits = mb_memory_or_exit(malloc(2 * len + 1));
    for (size_t i = 0; i < len; i++)
        snprintf(digits + 2 * i, 3, "%02x", (unsigned char)bytes[i]);
    json_t *packed = json_stringn(digits, 2 * len);
    free(digits);
    free(bytes);
    return packed;
}

mb_status mb_mpi_cache_unpack(const json_t *packed, struct mb_path *path)
{
    const char *digits = json_string_value(packed);
    size_t len = json_string_length(packed) / 2;
    char *bytes = mb_memory_or_exit(malloc(len + 1));
    for (size_t i = 0; i < len; i++)
        bytes[i] = (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    struct mb_path cache;
    mb_status status = mb_mpi_cache_find(&cache);
    if (status == MB_OK)
        status = mb_mpi_cache_add(&cache, bytes, len, path);
    free(bytes);
    return status;
}
