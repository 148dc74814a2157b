/* Compiling the MPI adapter with a library's own mpicc. Nothing short of compiling shows what a
 * wrapper will include and link, so each run compiles once, and names the file by its bytes. */
#include "harness/host/system.h"
#include "harness/mpi/cache.h"
#include "harness/mpi/find.h"
#include "harness/supervisor/launcher_guard.h"
#include "harness/supervisor/quote.h"
#include "impl/util/clock.h"
#include "support/file.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FLAGS " -std=gnu11 -D_GNU_SOURCE -O2 -fPIC -shared"
#define COMPILE_PATIENCE (600 * MB_SECOND)
#define MOST_BYTES (1U << 30) /* a static MPI library is linked in */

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
    return mb_fail(MB_ERR_UNAVAILABLE,
                   "cannot compile the MPI adapter: the compiler %s: %s (OMPI_CC or MPICH_CC gives "
                   "mpicc another compiler)",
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
    free(script);
    return status;
}

static mb_status build(const char *command, struct mb_path *adapter)
{
    struct mb_path cache;
    struct mb_path fresh;
    mb_status status = mb_mpi_cache_find(&cache);
    if (status == MB_OK)
        status = mb_mpi_cache_draft(&cache, &fresh);
    if (status != MB_OK)
        return status;
    char *bytes = NULL;
    size_t len = 0;
    status = compile(command, &fresh);
    if (status == MB_OK)
        status = mb_file_read(fresh.text, MOST_BYTES, &bytes, &len);
    unlink(fresh.text);
    if (status == MB_OK)
        status = mb_mpi_cache_add(&cache, bytes, len, adapter);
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
