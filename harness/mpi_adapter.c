/* Compiling the MPI adapter with a library's own mpicc, and caching it. */
#include "harness/mpi_library.h"
#include "harness/quote.h"
#include "harness/settings.h"
#include "harness/warden.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "results/file.h"
#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define FLAGS " -std=gnu11 -D_GNU_SOURCE -O2 -g -fPIC -shared"
#define COMPILE_PATIENCE (600 * MB_SECOND)

struct build {
    const struct mb_mpi *mpi;
    const struct mb_site *site;
    struct mb_path sources;
    struct mb_path headers;
    struct mb_path cache;
};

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

static mb_status find_cache(struct mb_path *cache)
{
    const char *chosen = mb_setting_text(&mb_harness_settings[MB_SETTING_CACHE]);
    if (chosen[0] != '\0') {
        if (mb_path_format(cache, "%s", chosen) == MB_OK && make_folders(cache))
            return MB_OK;
        return mb_fail(MB_ERR_SYSTEM, "MB_CACHE=%s: %s", chosen, strerror(errno));
    }
    if (try_cache("XDG_CACHE_HOME", "matchbench", cache) ||
        try_cache("HOME", ".cache/matchbench", cache))
        return MB_OK;
    /* Code is loaded from here, so nobody else may have made it or be able to write in it. */
    struct stat folder;
    if (mb_path_format(cache, "%s/matchbench-cache-%u", mb_temporary_folder(),
                       (unsigned)geteuid()) == MB_OK &&
        (mkdir(cache->text, S_IRWXU) == 0 || errno == EEXIST) && lstat(cache->text, &folder) == 0 &&
        S_ISDIR(folder.st_mode) && folder.st_uid == geteuid() &&
        (folder.st_mode & (S_IWGRP | S_IWOTH)) == 0)
        return MB_OK;
    return mb_fail(MB_ERR_SYSTEM, "no folder for the MPI adapter is writable: set MB_CACHE");
}

static bool has_ending(const char *name, const char *ending)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL && strcmp(dot, ending) == 0;
}

/* A hash of the C files and headers in a folder, whatever order they are listed in. */
static uint64_t hash_sources(const char *folder, const char *below)
{
    struct mb_path path;
    DIR *files = mb_path_format(&path, "%s%s", folder, below) == MB_OK ? opendir(path.text) : NULL;
    if (files == NULL)
        return 0;
    uint64_t sum = 0;
    for (const struct dirent *entry; (entry = readdir(files)) != NULL;) {
        if ((!has_ending(entry->d_name, ".c") && !has_ending(entry->d_name, ".h")) ||
            mb_path_format(&path, "%s%s/%s", folder, below, entry->d_name) != MB_OK)
            continue;
        FILE *file = fopen(path.text, "re");
        if (file == NULL)
            continue;
        uint64_t hash = 0;
        for (char line[256]; fgets(line, sizeof line, file) != NULL;)
            hash = mb_random_fold(hash, line);
        fclose(file);
        sum += hash;
    }
    closedir(files);
    return sum;
}

/* Changes with anything that would change the compiled adapter. */
static uint64_t cache_key(const struct build *build)
{
    static const char *const variables[] = {"OMPI_CC", "MPICH_CC", "I_MPI_CC", "LOADEDMODULES"};
    uint64_t key =
        hash_sources(build->sources.text, "") + hash_sources(build->headers.text, "/matchbench");
    key = mb_random_fold(key, mb_version());
    key = mb_random_fold(key, build->site->mpicc != NULL ? build->site->mpicc : FLAGS);
    key = mb_random_fold(key, build->mpi->mpicc.text);
    struct stat wrapper;
    if (stat(build->mpi->mpicc.text, &wrapper) == 0)
        key = mb_random_mix(key + (uint64_t)wrapper.st_ctime) + (uint64_t)wrapper.st_size;
    struct utsname system;
    if (uname(&system) == 0)
        key = mb_random_fold(key, system.machine);
    for (size_t i = 0; i < MB_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        key = mb_random_fold(key, value != NULL ? value : "-");
    }
    return key;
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

/* A new shell command that builds in $TMPDIR, and moves the result into place in one step. */
static char *write_command(const struct build *build, const struct mb_path *adapter)
{
    char *command = NULL;
    size_t size;
    FILE *to = open_memstream(&command, &size);
    if (to == NULL)
        return NULL;
    if (build->site->mpicc != NULL)
        fputs(build->site->mpicc, to);
    else
        mb_quote_word(to, build->mpi->mpicc.text);
    write_run_path(to, &build->mpi->mpicc);
    fputs(FLAGS " -o \"$TMPDIR/adapter.so\" -I", to);
    mb_quote_word(to, build->headers.text);
    mb_quote_word(to, build->sources.text);
    fputs("/*.c && mv -f \"$TMPDIR/adapter.so\"", to);
    mb_quote_word(to, adapter->text);
    if (fclose(to) == 0)
        return command;
    free(command);
    return NULL;
}

static mb_status run_compiler(const struct mb_warden_plan *plan)
{
    struct mb_warden warden;
    mb_status status = mb_warden_start(plan, &warden);
    if (status != MB_OK)
        return status;
    uint64_t deadline = mb_clock_ns() + COMPILE_PATIENCE;
    while (!mb_warden_has_exit(&warden) && !mb_interrupted() && mb_clock_ns() < deadline) {
        struct pollfd wanted = mb_channel_poll(&warden.channel);
        poll(&wanted, 1, 100);
        mb_warden_listen(&warden);
    }
    mb_warden_stop(&warden, true);
    if (warden.exits > 0 && warden.wait_status == 0)
        return MB_OK;
    if (mb_interrupted())
        return mb_fail(MB_ERR_CANCELLED, "interrupted");
    return mb_fail(MB_ERR_UNAVAILABLE, "cannot compile the MPI adapter: the compiler %s: %s",
                   warden.exits > 0 ? mb_exit_text(warden.wait_status).text : "did not finish",
                   mb_tail_line(&warden.output).text);
}

static mb_status compile(const struct build *build, const struct mb_path *adapter)
{
    struct mb_path scratch;
    mb_status status = mb_path_format(&scratch, "%s/building-%d-%" PRIx64, build->cache.text,
                                      (int)getpid(), mb_clock_ns());
    if (status != MB_OK)
        return status;
    char *command = write_command(build, adapter);
    if (command == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for the compiler's command");
    const char *const argv[] = {"/bin/sh", "-c", command, NULL};
    struct mb_warden_plan plan = {argv, 1, NULL, scratch.text};
    status = run_compiler(&plan);
    if (status == MB_ERR_UNAVAILABLE && getenv("OMPI_CC") == NULL && getenv("MPICH_CC") == NULL) {
        /* A wrapper from a binary package may name a compiler that is not installed. */
        plan.environment = json_pack("{ss ss}", "OMPI_CC", "cc", "MPICH_CC", "cc");
        status = run_compiler(&plan);
        json_decref(plan.environment);
    }
    free(command);
    return status;
}

mb_status mb_mpi_adapter(const struct mb_mpi *mpi, const struct mb_site *site,
                         struct mb_path *adapter)
{
    struct build build = {.mpi = mpi, .site = site};
    mb_status status = mb_path_data("mpi-adapter", "impl/transport/mpi", &build.sources);
    if (status == MB_OK)
        status = mb_path_headers(&build.headers);
    if (status == MB_OK)
        status = find_cache(&build.cache);
    if (status == MB_OK)
        status = mb_path_format(adapter, "%s/mpi-%016" PRIx64 ".so", build.cache.text,
                                cache_key(&build));
    if (status != MB_OK || access(adapter->text, R_OK) == 0)
        return status;
    return compile(&build, adapter);
}
