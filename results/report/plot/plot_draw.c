/* Running gnuplot. */
#include "results/report/plot/plot.h"
#include <errno.h>
#include <fcntl.h>
#include <matchbench/transport.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_FOUND 127
#define MAX_SECONDS 60
#define MAX_IMAGE_BYTES (256 << 20)

static _Noreturn void become_gnuplot(const char *dir, char *const *argv, int output)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(output, STDERR_FILENO) < 0 || chdir(dir) != 0)
        _exit(1);
    alarm(MAX_SECONDS);
    execvp(argv[0], argv);
    _exit(NOT_FOUND);
}

/* Keep the last line that is not empty: gnuplot ends with its error. */
static void read_last_line(int fd, struct mb_label *last)
{
    size_t used = 0;
    char byte;
    for (ssize_t count; (count = read(fd, &byte, 1)) != 0 && (count > 0 || errno == EINTR);) {
        if (count > 0 && byte == '\n') {
            used = 0;
        } else if (count > 0 && used + 1 < sizeof last->text) {
            last->text[used++] = byte;
            last->text[used] = '\0';
        }
    }
}

static mb_status run_gnuplot(const char *dir, char *script, const char *format)
{
    char choice[32];
    snprintf(choice, sizeof choice, "format='%s'", format);
    char *const argv[] = {"gnuplot", "-d", "-e", choice, script, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot run gnuplot: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0)
        become_gnuplot(dir, argv, ends[1]);
    int cause = errno;
    close(ends[1]);
    struct mb_label said = {""};
    read_last_line(ends[0], &said);
    close(ends[0]);
    if (child < 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot run gnuplot: %s", strerror(cause));
    int result = 0;
    while (waitpid(child, &result, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(result) && WEXITSTATUS(result) == NOT_FOUND && said.text[0] == '\0')
        return mb_fail(MB_ERR_UNAVAILABLE, "gnuplot is not on the PATH");
    if (result != 0)
        return mb_fail(MB_ERR_SYSTEM, "gnuplot could not draw %s/%s: %s", dir, script,
                       said.text[0] != '\0' ? said.text : "it gave no reason");
    return MB_OK;
}

/* gnuplot does not notice a full disk. */
static mb_status check_whole(const char *path, const char *format)
{
    const char *mark = strcmp(format, "svg") == 0   ? "</svg>"
                       : strcmp(format, "png") == 0 ? "IEND"
                                                    : "%%EOF";
    char *bytes;
    size_t length;
    mb_status status = mb_file_read(path, MAX_IMAGE_BYTES, &bytes, &length);
    if (status != MB_OK)
        return MB_ERR_SYSTEM;
    size_t tail = length < 32 ? length : 32;
    if (memmem(bytes + length - tail, tail, mark, strlen(mark)) == NULL)
        status = mb_fail(MB_ERR_SYSTEM, "gnuplot left %s unfinished; is the disk full?", path);
    free(bytes);
    return status;
}

mb_status mb_plot_draw(const struct mb_chart *chart, const char *dir, const char *format)
{
    char name[sizeof chart->name + 8];
    char image[PATH_MAX];
    snprintf(name, sizeof name, "%s.%s", chart->name, format);
    mb_status status = mb_file_path(dir, name, image);
    snprintf(name, sizeof name, "%s.gp", chart->name);
    /* gnuplot writes in place, which through a link would change the image of another run. */
    struct stat about;
    if (status == MB_OK && lstat(image, &about) == 0 &&
        (S_ISLNK(about.st_mode) || about.st_nlink > 1))
        unlink(image);
    if (status == MB_OK)
        status = run_gnuplot(dir, name, format);
    if (status == MB_OK)
        status = check_whole(image, format);
    if (status == MB_ERR_SYSTEM)
        unlink(image);
    return status;
}
