/* Compiling the MPI adapter with a library's own mpicc. Nothing short of compiling shows what a
 * wrapper will include and link, so each run compiles once, and names the file by its bytes. */
#include "harness/host/system.h"
#include "harness/mpi/find.h"
#include "harness/settings.h"
#include "harness/supervisor/launcher_guard.h"
#include "harness/supervisor/quote.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "support/file.h"
#include "support/memory.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FLAGS " -std=gnu11 -D_GNU_SOURCE -O2 -fPIC -shared"
#define COMPILE_PATIENCE (600 * MB_SECOND)
#define MOST_BYTES (1U << 30) /* a static MPI library is linked in */
#define MOST_SENT (1U << 20)

static bool make_folders(struct mb_path *path)
{
    struct mb_path given = *path;
    return mb_file_make_dir(given.text) == MB_OK && access(given.text, W_OK | X_OK) == 0 &&
           realpath(given.text, path->text) != NULL;
}

static bool try_cache(const char *variable, const char *below, struct mb_path *cache)
{
    const char *base = getenv(variable);
    return base != NULL && base[0] == '/' && mb_path_format(cache, "%s/%s", base, below) == MB_OK &&
           make_folders(cache);
}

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

/* Code is loaded from here, so a folder that others can write in only holds one of our own. */
static mb_status find_cache(struct mb_path *cache)
{
    const char *chosen = mb_setting_text(&mb_harness_settings[MB_SETTING_CACHE]);
    struct mb_path folder;
    if (chosen[0] != '\0') {
        if (mb_path_format(&folder, "%s", chosen) != MB_OK || !make_folders(&folder))
            return mb_fail(MB_ERR_SYSTEM, "MB_CACHE=%s: %s", chosen, strerror(errno));
    } else if (!try_cache("XDG_CACHE_HOME", "matchbench", &folder) &&
               !try_cache("HOME", ".cache/matchbench", &folder)) {
        return make_private_folder(mb_temporary_folder(), cache);
    }
    *cache = folder;
    return is_private(folder.text, S_IFDIR) ? MB_OK : make_private_folder(folder.text, cache);
}

/* Not every wrapper records where its library is. */
static void write_run_path(FILE *to, const struct mb_path *mpicc)
{
    const char *name = strrchr(mpicc->text, '/');
    struct mb_path beside;
    struct mb_path folder;
    if (name == NULL ||
        mb_path_format(&beside, "%.*s/../lib", (int)(name - mpicc->text), mpicc->text) != MB_OK ||
        realpath(beside.text, folder.text) == NULL || strcmp(folder.text, "/usr/lib") == 0)
        return;
    fputs(" -Xlinker -rpath -Xlinker", to);
    mb_quote_word(to, folder.text);
}

/* The shell command that compiles, less its output file, as a new string. */
static mb_status write_command(const struct mb_mpi_library *mpi, const struct mb_site *site,
                               char **command)
{
    struct mb_path sources;
    struct mb_path headers;
    mb_status status = mb_path_data("mpi-adapter", "impl/transport/mpi", &sources);
    if (status == MB_OK)
        status = mb_path_headers(&headers);
    if (status != MB_OK)
        return status;
    size_t size;
    FILE *to = mb_memory_or_exit(open_memstream(command, &size));
    if (site->mpicc != NULL)
        fputs(site->mpicc, to);
    else
        mb_quote_word(to, mpi->mpicc.text);
    write_run_path(to, &mpi->mpicc);
    fputs(FLAGS " -I", to);
    mb_quote_word(to, headers.text);
    mb_quote_word(to, sources.text);
    fputs("/*.c -ldl", to);
    if (fclose(to) != 0)
        mb_memory_exhausted();
    return MB_OK;
}

static mb_status run_compiler(const struct mb_launcher_guard_plan *plan)
{
    struct mb_launcher_guard guard;
    mb_status status = mb_launcher_guard_start(plan, &guard);
    if (status != MB_OK)
        return status;
    uint64_t deadline = mb_clock_ns() + COMPILE_PATIENCE;
    while (!mb_launcher_guard_has_exit(&guard) && !mb_interrupted() && mb_clock_ns() < deadline) {
        struct pollfd wanted = mb_channel_poll(&guard.channel);
        poll(&wanted, 1, 100);
        mb_launcher_guard_listen(&guard);
    }
    mb_launcher_guard_stop(&guard, true);
    if (guard.exits > 0 && guard.wait_status == 0)
        return MB_OK;
    if (mb_interrupted())
        return mb_fail(MB_ERR_CANCELLED, "interrupted");
    return mb_fail(MB_ERR_UNAVAILABLE, "cannot compile the MPI adapter: the compiler %s: %s",
                   guard.exits > 0 ? mb_exit_text(guard.wait_status).text : "did not finish",
                   mb_output_tail_line(&guard.output).text);
}

/* The compiler works in a folder that the launcher guard removes, so only a whole file reaches
 * fresh. */
static mb_status compile(const char *command, const struct mb_path *fresh)
{
    struct mb_path scratch;
    mb_status status = mb_path_format(&scratch, "%s.d", fresh->text);
    if (status != MB_OK)
        return status;
    char *script;
    if (asprintf(&script, "%s -o \"$TMPDIR/adapter.so\" && mv -f \"$TMPDIR/adapter.so\" \"$1\"",
                 command) < 0)
        mb_memory_exhausted();
    const char *const argv[] = {"/bin/sh", "-c", script, "sh", fresh->text, NULL};
    struct mb_launcher_guard_plan plan = {argv, 1, NULL, scratch.text};
    status = run_compiler(&plan);
    if (status == MB_ERR_UNAVAILABLE && getenv("OMPI_CC") == NULL && getenv("MPICH_CC") == NULL) {
        /* A wrapper from a binary package may name a compiler that is not installed. */
        plan.environment = json_pack("{ss ss}", "OMPI_CC", "cc", "MPICH_CC", "cc");
        status = run_compiler(&plan);
        json_decref(plan.environment);
    }
    free(script);
    return status;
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

static mb_status name_draft(const struct mb_path *cache, struct mb_path *draft)
{
    return mb_path_format(draft, "%s/building-%d-%" PRIx64, cache->text, (int)getpid(),
                          mb_clock_ns());
}

/* Put bytes in the cache under their name. A true copy stays, since others may have it mapped. */
static mb_status install(const struct mb_path *cache, const char *bytes, size_t len,
                         struct mb_path *adapter)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < len; i++)
        hash = mb_random_mix(hash + (unsigned char)bytes[i] + 1);
    struct mb_path draft;
    mb_status status = mb_path_format(adapter, "%s/mpi-%016" PRIx64 ".so", cache->text, hash);
    if (status != MB_OK || holds(adapter->text, bytes, len))
        return status;
    status = name_draft(cache, &draft);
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

static mb_status build(const char *command, struct mb_path *adapter)
{
    struct mb_path cache;
    struct mb_path fresh;
    mb_status status = find_cache(&cache);
    if (status == MB_OK)
        status = name_draft(&cache, &fresh);
    if (status != MB_OK)
        return status;
    char *bytes = NULL;
    size_t len = 0;
    status = compile(command, &fresh);
    if (status == MB_OK)
        status = mb_file_read(fresh.text, MOST_BYTES, &bytes, &len);
    unlink(fresh.text);
    if (status == MB_OK)
        status = install(&cache, bytes, len, adapter);
    free(bytes);
    return status;
}

mb_status mb_mpi_compile_adapter(const struct mb_mpi_library *mpi, const struct mb_site *site,
                                 struct mb_path *adapter)
{
    static json_t *built; /* by this run: each file under its command */
    char *command;
    mb_status status = write_command(mpi, site, &command);
    if (status != MB_OK)
        return status;
    if (built == NULL)
        built = mb_memory_or_exit(json_object());
    const char *known = mb_field_text(built, command);
    if (access(known, R_OK) == 0)
        status = mb_path_format(adapter, "%s", known);
    else if ((status = build(command, adapter)) == MB_OK)
        json_object_set_new_nocheck(built, command, json_string_nocheck(adapter->text));
    free(command);
    return status;
}

json_t *mb_mpi_adapter_pack(const char *target)
{
    char *bytes;
    size_t len;
    if (mb_file_read(target + strlen("plugin:"), MOST_SENT, &bytes, &len) != MB_OK)
        return NULL;
    char *digits = mb_memory_or_exit(malloc(2 * len + 1));
    for (size_t i = 0; i < len; i++)
        snprintf(digits + 2 * i, 3, "%02x", (unsigned char)bytes[i]);
    json_t *packed = json_stringn(digits, 2 * len);
    free(digits);
    free(bytes);
    return packed;
}

mb_status mb_mpi_adapter_unpack(const json_t *packed, struct mb_path *target)
{
    const char *digits = json_string_value(packed);
    size_t len = json_string_length(packed) / 2;
    char *bytes = mb_memory_or_exit(malloc(len + 1));
    for (size_t i = 0; i < len; i++)
        bytes[i] = (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    struct mb_path cache;
    struct mb_path adapter;
    mb_status status = find_cache(&cache);
    if (status == MB_OK)
        status = install(&cache, bytes, len, &adapter);
    free(bytes);
    return status == MB_OK ? mb_path_format(target, "plugin:%s", adapter.text) : status;
}
