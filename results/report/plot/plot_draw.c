/* Running gnuplot. It does not notice a full disk, so it sends us the image through a pipe. */
#include "results/report/plot/plot.h"
#include "support/escape.h"
#include "support/memory.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_FOUND 127
#define MAX_SECONDS 60

struct text {
    char *bytes;
    size_t length;
};

static void print_image(FILE *out, const void *subject)
{
    const struct text *image = subject;
    fwrite(image->bytes, 1, image->length, out);
}

/* Returns a wait status. */
static int run_gnuplot(const char *dir, const char *chart, const char *format, FILE *errors,
                       struct text *image)
{
    struct text command;
    FILE *out = mb_memory_or_exit(open_memstream(&command.bytes, &command.length));
    fprintf(out, "exec 2>/proc/self/fd/%d; ulimit -t %d; CDPATH= cd -P -- ", fileno(errors),
            MAX_SECONDS);
    mb_escape_shell(out, dir);
    fprintf(out, " && exec gnuplot -d -e \"format='%s'; piped=1\" %s.gp </dev/null", format, chart);
    fclose(out);
    FILE *in =
        popen(command.bytes, "re"); /* NOLINT(cert-env33-c): the only outside text is quoted. */
    free(command.bytes);
    out = mb_memory_or_exit(open_memstream(&image->bytes, &image->length));
    for (int byte; in != NULL && (byte = getc(in)) != EOF;)
        putc(byte, out);
    if (fclose(out) != 0)
        mb_memory_exhausted();
    bool whole = in != NULL && !ferror(in);
    int result = in != NULL ? pclose(in) : 0;
    return whole ? result : -1;
}

mb_status mb_plot_draw(const struct mb_chart *chart, const char *dir, const char *format)
{
    FILE *errors = fdopen(memfd_create("gnuplot", 0), "r");
    if (errors == NULL)
        return mb_fail(MB_ERR_SYSTEM, "cannot run gnuplot: %s", strerror(errno));
    struct text image;
    int result = run_gnuplot(dir, chart->name, format, errors, &image);
    char said[256] = "it gave no reason", name[sizeof chart->name + 8], path[PATH_MAX];
    for (char line[sizeof said]; fgets(line, sizeof line, errors) != NULL;)
        sscanf(line, "%255[^\n]", said); /* gnuplot ends with its error */
    fclose(errors);
    snprintf(name, sizeof name, "%s.%s", chart->name, format);
    mb_status status;
    if (result == 0)
        status = mb_file_write(dir, name, print_image, &image);
    else if (WIFEXITED(result) && WEXITSTATUS(result) == NOT_FOUND)
        status = mb_fail(MB_ERR_UNAVAILABLE, "gnuplot is not on the PATH");
    else
        status =
            mb_fail(MB_ERR_SYSTEM, "gnuplot could not draw %s/%s.gp: %s", dir, chart->name, said);
    free(image.bytes);
    /* An earlier image would not show these records. */
    if (status == MB_ERR_SYSTEM && mb_file_path(dir, name, path) == MB_OK)
        unlink(path);
    return status;
}
