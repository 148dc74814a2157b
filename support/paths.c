/* Finding the program's own files, in the build tree and in an install that may have moved. */
#include "support/paths.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

mb_status mb_path_format(struct mb_path *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int len = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (len < 0 || (size_t)len >= sizeof path->text)
        return mb_fail(MB_ERR_ARG, "the path %.80s... is too long", path->text);
    return MB_OK;
}

mb_status mb_path_program(struct mb_path *path)
{
    ssize_t len = readlink("/proc/self/exe", path->text, sizeof path->text - 1);
    if (len <= 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot read /proc/self/exe: %s", strerror(errno));
    path->text[len] = '\0';
    char *replaced = strstr(path->text, " (deleted)");
    if (replaced != NULL && access(path->text, F_OK) != 0)
        *replaced = '\0';
    return MB_OK;
}

static void go_up(struct mb_path *path)
{
    char *slash = strrchr(path->text, '/');
    if (slash != NULL)
        *slash = '\0';
}

/* Climb from the program's folder as far as from the configured bindir to the folder that it
 * shares with configured, and return the rest of configured. */
static const char *climb(struct mb_path *folder, const char *configured)
{
    struct mb_path shared = {MB_BIN_DIR};
    for (;; go_up(&shared)) {
        size_t len = strlen(shared.text);
        if (len == 0 || (strncmp(shared.text, configured, len) == 0 && configured[len] == '/'))
            return configured + len;
        go_up(folder);
    }
}

/* Find installed in the configured folder, or before installation, built in the given tree. */
static mb_status find(const char *configured, const char *installed, const char *tree,
                      const char *built, struct mb_path *path)
{
    struct mb_path folder;
    mb_status status = mb_path_program(&folder);
    if (status != MB_OK)
        return status;
    go_up(&folder);
    /* libtool keeps a program that is not installed in such a folder. */
    if (strcmp(basename(folder.text), ".libs") == 0) {
        status = mb_path_format(path, "%s/%s", tree, built);
    } else {
        const char *rest = climb(&folder, configured);
        status =
            mb_path_format(path, "%s%s%s%s", folder.text, rest, *installed ? "/" : "", installed);
    }
    if (status == MB_OK && access(path->text, R_OK) != 0)
        return mb_fail(MB_ERR_UNAVAILABLE, "%s: %s; install matchbench again", path->text,
                       strerror(errno));
    return status;
}

mb_status mb_path_data(const char *installed, const char *source, struct mb_path *path)
{
    return find(MB_DATA_DIR, installed, MB_SOURCE_DIR, source, path);
}

mb_status mb_path_headers(struct mb_path *path)
{
    return find(MB_INCLUDE_DIR, "", MB_SOURCE_DIR, "impl/include", path);
}

mb_status mb_path_mpi_library(struct mb_path *path)
{
    return find(MB_PRIVATE_DIR, "mpi/lib", MB_BUILD_DIR, ".libs", path);
}

mb_status mb_path_mpi_prefix(struct mb_path *path)
{
    return find(MB_PRIVATE_DIR, "mpi", MB_BUILD_DIR, "mpi", path);
}

mb_status mb_path_rank_program(struct mb_path *path)
{
    return find(MB_PRIVATE_DIR, "matchbench-rank", MB_BUILD_DIR, ".libs/matchbench-rank", path);
}
