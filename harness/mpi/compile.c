/* Compiling the MPI adapter, cases and benchmarks with a library's own mpicc. Nothing short of
 * compiling shows what a wrapper will include and link, so each run compiles once, and names the
 * file by its bytes. */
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

#define FLAGS " -std=gnu11 -D_GNU_SOURCE -fPIC -shared"
#define SITE "/conformance/cases/mpi/site"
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

void mb_mpi_quote_compiler(FILE *to, const struct mb_mpi_library *mpi, const struct mb_site *site)
{
    if (site->mpicc != NULL)
        fputs(site->mpicc, to);
    else
        mb_quote_word(to, mpi->mpicc.text);
    write_run_path(to, &mpi->mpicc);
}

/* Begin the shell command that compiles. */
static FILE *begin_command(const struct mb_mpi_library *mpi, const struct mb_site *site,
                           const struct mb_path *headers, char **command, size_t *size)
{
    FILE *to = mb_memory_or_exit(open_memstream(command, size));
    mb_mpi_quote_compiler(to, mpi, site);
    fputs(FLAGS " -I", to);
    mb_quote_word(to, headers->text);
    return to;
}

static mb_status run_compiler(const char *what, const struct mb_launcher_guard_plan *plan)
{
    struct mb_launcher_guard guard;
    mb_status status = mb_launcher_guard_start(plan, &guard);
    if (status != MB_OK)
        return status;
    mb_launcher_guard_await(&guard, COMPILE_PATIENCE);
    mb_launcher_guard_stop(&guard, true);
    if (guard.exits > 0 && guard.wait_status == 0)
        return MB_OK;
    if (mb_interrupted())
        return mb_fail(MB_ERR_CANCELLED, "interrupted");
    return mb_fail(MB_ERR_UNAVAILABLE,
                   "cannot compile %s: the compiler %s: %s (OMPI_CC or MPICH_CC gives "
                   "mpicc another compiler)",
                   what, guard.exits > 0 ? mb_exit_text(guard.wait_status).text : "did not finish",
                   mb_output_tail_line(&guard.output).text);
}

/* The compiler works in a folder that the launcher guard removes, so only a whole file reaches
 * fresh. */
static mb_status compile(const char *what, const char *command, const struct mb_path *fresh)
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
    status = run_compiler(what, &plan);
    free(script);
    return status;
}

static mb_status build(const char *what, const char *command, struct mb_path *adapter)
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
    status = compile(what, command, &fresh);
    if (status == MB_OK)
        status = mb_file_read(fresh.text, MOST_BYTES, &bytes, &len);
    unlink(fresh.text);
    if (status == MB_OK)
        status = mb_mpi_cache_add(&cache, bytes, len, adapter);
    free(bytes);
    return status;
}

/* Finish the command, less its output file, and run it unless this run has done so. */
static mb_status build_once(const char *what, FILE *to, char **command, struct mb_path *object)
{
    static json_t *built; /* each file under its command */
    fputs(" -ldl", to);
    if (fclose(to) != 0)
        mb_memory_exhausted();
    if (built == NULL)
        built = mb_memory_or_exit(json_object());
    mb_status status;
    const char *known = mb_field_text(built, *command);
    if (access(known, R_OK) == 0)
        status = mb_path_format(object, "%s", known);
    else if ((status = build(what, *command, object)) == MB_OK)
        json_object_set_new_nocheck(built, *command, json_string_nocheck(object->text));
    free(*command);
    return status;
}

mb_status mb_mpi_compile_adapter(const struct mb_mpi_library *mpi, const struct mb_site *site,
                                 struct mb_path *adapter)
{
    struct mb_path sources, headers;
    mb_status status = mb_path_data("mpi-adapter", "impl/transport/mpi", &sources);
    if (status == MB_OK)
        status = mb_path_headers(&headers);
    if (status != MB_OK)
        return status;
    char *command;
    size_t size;
    FILE *to = begin_command(mpi, site, &headers, &command, &size);
    fputs(" -O2", to);
    mb_quote_word(to, sources.text);
    fputs("/*.c", to);
    return build_once("the MPI adapter", to, &command, adapter);
}

/* Code that calls the rank's program. Write its flags and files between begin and finish. */
struct rank_code {
    struct mb_path top; /* of its sources and headers */
    FILE *to;
    char *command;
    size_t size;
};

static mb_status begin_rank_code(const char *target, const struct mb_site *site,
                                 struct rank_code *code)
{
    struct mb_mpi_library mpi;
    mb_status status = mb_mpi_find(target, site, &mpi);
    if (status == MB_OK)
        status = mb_path_data("mpi-cases", ".", &code->top);
    if (status == MB_OK)
        code->to = begin_command(&mpi, site, &code->top, &code->command, &code->size);
    return status;
}

static mb_status finish_rank_code(const char *what, struct rank_code *code, struct mb_path *object)
{
#ifndef HAVE_JANSSON_ARCHIVE
    /* What it calls is then in a module, which is out of sight unless it is named. */
    struct mb_path program;
    if (mb_path_rank_program(&program) == MB_OK) {
        *strrchr(program.text, '/') = '\0';
        mb_quote_word(code->to, program.text);
        fputs("/mb_rank.so", code->to);
    }
#endif
    return build_once(what, code->to, &code->command, object);
}

/* The cases spend their time in the library and in the rank program, so they are not optimised. */
mb_status mb_mpi_compile_cases(const char *target, const struct mb_site *site, const char *folder,
                               bool with_faults, struct mb_path *object)
{
    struct rank_code code;
    mb_status status = begin_rank_code(target, site, &code);
    if (status != MB_OK)
        return status;
    fputs(" -O0 -w -pthread -Wl,-Bsymbolic-functions", code.to);
    mb_quote_word(code.to, code.top.text);
    fputs(SITE "/*.c", code.to);
    mb_quote_word(code.to, code.top.text);
    fprintf(code.to, SITE "/%s/*.c", folder);
    if (with_faults) {
        mb_quote_word(code.to, code.top.text);
        fprintf(code.to, SITE "/%s/faults/*.c", folder);
    }
    return finish_rank_code("the MPI cases", &code, object);
}

mb_status mb_mpi_compile_bench(const char *target, const struct mb_site *site, const char *name,
                               struct mb_path *object)
{
    struct rank_code code;
    struct mb_path headers;
    mb_status status = mb_path_headers(&headers);
    if (status == MB_OK)
        status = begin_rank_code(target, site, &code);
    if (status != MB_OK)
        return status;
    fputs(" -O2 -w -I", code.to);
    mb_quote_word(code.to, headers.text);
    mb_quote_word(code.to, code.top.text);
    fprintf(code.to, "/bench/mpi/site/%s.c", name);
    return finish_rank_code("the MPI benchmark", &code, object);
}
