/* The files of a result directory. */
#include "support/file.h"
#include "impl/util/text.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

mb_status mb_file_path(const char *dir, const char *name, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/%s", dir, name) >= PATH_MAX)
        return mb_fail(MB_ERR_ARG, "the path is too long: %.100s...", dir);
    return MB_OK;
}

mb_status mb_file_make_dir(const char *dir)
{
    char path[PATH_MAX];
    if (*dir == '\0')
        return mb_fail(MB_ERR_ARG, "the name of the output directory is empty");
    mb_status status = mb_file_path(dir, "", path);
    if (status != MB_OK)
        return status;
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return mb_fail(MB_ERR_SYSTEM, "cannot make the directory %s: %s", path,
                           strerror(errno));
        *slash = '/';
    }
    return MB_OK;
}

mb_status mb_file_make_new_dir(const char *command, char dir[PATH_MAX])
{
    char stamp[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
    snprintf(dir, PATH_MAX, "matchbench-%s-%s", command, stamp);
    for (int attempt = 2; mkdir(dir, 0777) != 0; attempt++) {
        if (errno != EEXIST)
            return mb_fail(MB_ERR_SYSTEM,
                           "cannot make the directory %s: %s; name another with --out", dir,
                           strerror(errno));
        snprintf(dir, PATH_MAX, "matchbench-%s-%s-%d", command, stamp, attempt);
    }
    return MB_OK;
}

static mb_status too_large(const char *path, size_t limit)
{
    return mb_fail(MB_ERR_ARG, "%s is larger than the limit of %s", path, mb_text_size(limit).text);
}

/* in may be a pipe, so its size is known only at its end. */
static mb_status read_stream(FILE *in, const char *path, size_t limit, char **bytes, size_t *length)
{
    char *buffer = NULL;
    size_t used = 0;
    for (size_t room = 65536; used <= limit && !feof(in) && !ferror(in); room *= 2) {
        room = room > limit ? limit + 1 : room;
        char *larger = realloc(buffer, room + 1);
        if (larger == NULL) {
            free(buffer);
            return mb_fail(MB_ERR_NOMEM, "no memory to read %s", path);
        }
        buffer = larger;
        used += fread(buffer + used, 1, room - used, in);
        buffer[used] = '\0';
    }
    if (used > limit || ferror(in)) {
        int cause = errno;
        free(buffer);
        return used > limit ? too_large(path, limit)
                            : mb_fail(MB_ERR_ARG, "cannot read %s: %s", path, strerror(cause));
    }
    *bytes = buffer;
    *length = used;
    return MB_OK;
}

mb_status mb_file_read(const char *path, size_t limit, char **bytes, size_t *length)
{
    FILE *in = fopen(path, "re");
    if (in == NULL)
        return mb_fail(MB_ERR_ARG, "cannot open %s: %s", path, strerror(errno));
    struct stat about;
    bool known_large = fstat(fileno(in), &about) == 0 && (size_t)about.st_size > limit;
    mb_status status =
        known_large ? too_large(path, limit) : read_stream(in, path, limit, bytes, length);
    fclose(in);
    return status;
}

mb_status mb_file_write(const char *dir, const char *name, mb_print_fn *print, const void *subject)
{
    char path[PATH_MAX];
    char draft[PATH_MAX + 32];
    mb_status status = mb_file_path(dir, name, path);
    if (status != MB_OK)
        return status;
    snprintf(draft, sizeof draft, "%s.%ld.part", path, (long)getpid());
    FILE *out = fopen(draft, "we");
    if (out == NULL)
        return mb_fail(MB_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    print(out, subject);
    bool whole = fflush(out) == 0 && !ferror(out);
    if (fclose(out) == 0 && whole && rename(draft, path) == 0)
        return MB_OK;
    status = mb_fail(MB_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return status;
}
