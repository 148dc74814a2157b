/* Building a reproducer, and running it as the target's ranks were run. */
#include "conformance/defects/reproducer.h"
#include "conformance/runner/reproduce_state.h"
#include "harness/host/cleanup.h"
#include "harness/host/tuning.h"
#include "harness/mpi/find.h"
#include "harness/supervisor/launch.h"
#include "harness/supervisor/quote.h"
#include "impl/util/clock.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/secret.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define MAX_FILE_BYTES (1 << 22)
#define SHOWN_BYTES 8192
#define BUILD_SECONDS 120
#define START_SECONDS 120
#define SCRIPT_SECONDS 120
#define SPARE_SECONDS 3 /* in which a program may report its own hang */
#define CANNOT_TELL 2

struct trial {
    const struct mb_reproduction *r;
    struct mb_path work; /* in the results, which other hosts are likeliest to see */
    struct mb_reproducer_header header;
    int hang_seconds;
};

struct command {
    FILE *to;
    char *text;
    size_t len;
};

enum ending { PASSED, FAILED, UNCLEAR, TOO_LONG };

static FILE *begin(struct command *command)
{
    return command->to = mb_memory_or_exit(open_memstream(&command->text, &command->len));
}

static void quote_work_file(FILE *to, const struct trial *t, const char *name)
{
    mb_quote_word(to, t->work.text);
    fprintf(to, "/%s", name);
}

static bool has_line(const char *output, const char *start)
{
    for (const char *at = output; (at = strstr(at, start)) != NULL; at++)
        if (at == output || at[-1] == '\n')
            return true;
    return false;
}

/* Launchers mix their ranks' exit statuses, so what a reproducer says of itself comes first. */
static enum ending ending_of(int wait_status, const char *output)
{
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1;
    if (status == 0)
        return PASSED;
    if (has_line(output, "FAIL"))
        return FAILED;
    return status == CANNOT_TELL || status == 126 || status == 127 || has_line(output, "SKIP")
               ? UNCLEAR
               : FAILED;
}

static void log_filtered(const struct trial *t, const char *lead, const char *text)
{
    char *filtered = mb_secret_filter_output(text);
    size_t len = mb_min(strlen(filtered), SHOWN_BYTES);
    fprintf(t->r->log, "%s%.*s%s", lead, (int)len, filtered,
            len > 0 && filtered[len - 1] != '\n' ? "\n" : "");
    free(filtered);
}

/* Finish a command, and run it. With ranks, it may use the shell function launch. */
static enum ending run(const struct trial *t, struct command *command, int ranks, double seconds)
{
    const struct mb_certify *options = t->r->options;
    fflush(command->to);
    log_filtered(t, "$ ", command->text);
    fputs(" >", command->to);
    quote_work_file(command->to, t, "output 2>&1");
    mb_memory_or_exit(fclose(command->to) == 0 ? command->text : NULL);
    struct mb_job_spec spec = {options->site, t->header.is_mpi ? options->target : NULL, ranks};
    int wait_status = 0;
    uint64_t began = mb_clock_ns();
    mb_status status = mb_launch_shell(&spec, command->text, seconds, &wait_status);
    free(command->text);
    char path[PATH_MAX], *output = NULL;
    size_t len;
    if (mb_file_path(t->work.text, "output", path) != MB_OK ||
        mb_file_read(path, MAX_FILE_BYTES, &output, &len) != MB_OK)
        output = mb_memory_or_exit(strdup(""));
    log_filtered(t, "", output);
    enum ending ending = status == MB_OK        ? ending_of(wait_status, output)
                         : status == MB_PENDING ? TOO_LONG
                                                : UNCLEAR;
    free(output);
    fprintf(t->r->log, "It %s after %.1f s.\n\n",
            status == MB_OK ? mb_exit_text(wait_status).text : "had not ended",
            (double)(mb_clock_ns() - began) / MB_SECOND);
    return ending;
}

/* The library that was tested may not be the system's. */
static void quote_library_folder(FILE *to, const json_t *target)
{
    const char *file = mb_field_text(json_object_get(target, "library"), "file");
    struct mb_path folder;
    if (*file != '/' || strncmp(file, "/usr/lib", 8) == 0 || strncmp(file, "/lib", 4) == 0 ||
        mb_path_format(&folder, "%.*s", (int)(strrchr(file, '/') - file), file) != MB_OK)
        return;
    static const char *const options[][2] = {
        {" -I", "/../include"}, {" -L", ""}, {" -Xlinker -rpath -Xlinker", ""}};
    for (size_t i = 0; i < MB_COUNT(options); i++) {
        fputs(options[i][0], to);
        mb_quote_word(to, folder.text);
        fputs(options[i][1], to);
    }
}

static void quote_words(FILE *to, const json_t *words, size_t from)
{
    for (size_t i = from; i < json_array_size(words); i++)
        mb_quote_word(to, json_string_value(json_array_get(words, i)));
}

static bool build(const struct trial *t, const char *source, const char *program)
{
    const struct mb_certify *options = t->r->options;
    struct mb_mpi_library mpi;
    if (t->header.is_mpi && mb_mpi_find(options->target, options->site, &mpi) != MB_OK)
        return false;
    struct command command;
    FILE *to = begin(&command);
    if (t->header.is_mpi) {
        mb_mpi_quote_compiler(to, &mpi, options->site);
    } else {
        fputs("cc", to);
        quote_library_folder(to, t->r->target);
    }
    mb_quote_word(to, source);
    fputs(" -o", to);
    quote_work_file(to, t, program);
    quote_words(to, t->header.flags, 0);
    fprintf(to, " -DTIMEOUT_SECONDS=%d", t->hang_seconds);
    if (t->header.takes_seconds)
        fprintf(to, " -DHANG_SECONDS=%d -DRUN_SECONDS=%d", t->hang_seconds, t->hang_seconds);
    return run(t, &command, 0, BUILD_SECONDS) == PASSED;
}

/* Not every launcher passes variables on. */
static void quote_settings(FILE *to, const json_t *target)
{
    const json_t *sources = json_object_get(target, "settings_from");
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(target, "settings"), name, value) {
        bool is_variable = mb_field_is(sources, name, MB_FROM_ENVIRONMENT) ||
                           mb_field_is(sources, name, MB_FROM_OPTION) ||
                           mb_field_is(sources, name, MB_FROM_HARNESS);
        if (!is_variable || !json_is_string(value) || strstr(json_string_value(value), MB_WITHHELD))
            continue;
        mb_quote_word(to, name);
        fputc('=', to);
        mb_escape_shell(to, json_string_value(value));
    }
}

static enum ending launch(const struct trial *t, const char *program, double seconds)
{
    const char *target = t->r->options->target;
    struct command command;
    FILE *to = begin(&command);
    fputs("launch env", to);
    quote_settings(to, t->r->target);
    quote_words(to, t->header.variables, 0);
    quote_work_file(to, t, program);
    /* A libfabric reproducer's first argument is the provider, and its heading names only one. */
    bool names_provider = json_array_size(t->header.arguments) > 0 &&
                          (strncmp(target, "ofi:", 4) == 0 || strncmp(target, "fabric:", 7) == 0);
    if (names_provider)
        mb_quote_word(to, strchr(target, ':') + 1);
    quote_words(to, t->header.arguments, names_provider);
    return run(t, &command, t->header.ranks, seconds);
}

static void print_empty_program(FILE *out, const void *is_mpi)
{
    fputs(*(const bool *)is_mpi
              ? "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n"
              : "int main(void) { return 0; }\n",
          out);
}

/* The seconds that a program which does nothing takes, or less than 0 if even that fails: then so
 * would any reproducer, and it would prove nothing. */
static double time_to_start(const struct trial *t)
{
    static json_t *known; /* under each folder of results, target and count of ranks */
    const struct mb_certify *options = t->r->options;
    if (!t->header.is_mpi && !mb_launch_is_remote(options->site))
        return 0;
    struct mb_path key, source;
    mb_path_format(&key, "%.2000s %.1000s %d", options->dir, options->target, t->header.ranks);
    known = known != NULL ? known : json_object();
    if (json_object_get(known, key.text) != NULL)
        return mb_field_number(known, key.text);
    fputs("First, a program that does nothing:\n", t->r->log);
    if (mb_path_format(&source, "%s/empty.c", t->work.text) != MB_OK ||
        mb_file_write(t->work.text, "empty.c", print_empty_program, &t->header.is_mpi) != MB_OK ||
        !build(t, source.text, "empty"))
        return -1;
    uint64_t began = mb_clock_ns();
    bool works = launch(t, "empty", START_SECONDS) == PASSED;
    double seconds = works ? (double)(mb_clock_ns() - began) / MB_SECOND : -1;
    json_object_set_new_nocheck(known, key.text, json_real(seconds));
    return seconds;
}

static enum mb_answer try_program(struct trial *t, const char *source, int tries)
{
    const struct mb_case_record *failure = t->r->failure;
    if (t->header.is_mpi != mb_mpi_is_target(t->r->options->target)) {
        fputs("It is written for another kind of target.\n", t->r->log);
        return MB_ANSWER_NONE;
    }
    double start = time_to_start(t);
    if (start < 0)
        fputs("A program that does nothing could not be built or run here.\n", t->r->log);
    if (start < 0 || !build(t, source, "reproducer"))
        return MB_ANSWER_NONE;
    enum ending ending = PASSED;
    for (; tries > 0 && ending == PASSED; tries--)
        ending = launch(t, "reproducer", 2 * start + t->hang_seconds + SPARE_SECONDS);
    /* One that hunts for a race may well take long with no fault at all. */
    if (ending == TOO_LONG && failure->cause == MB_CAUSE_TIMEOUT &&
        failure->intermittent != MB_ANSWER_YES)
        ending = FAILED;
    return ending == FAILED ? MB_ANSWER_YES : ending == PASSED ? MB_ANSWER_NO : MB_ANSWER_NONE;
}

static enum mb_answer try_script(const struct trial *t, const char *script)
{
    struct mb_path program;
    if (mb_path_program(&program) != MB_OK)
        return MB_ANSWER_NONE;
    struct command command;
    FILE *to = begin(&command);
    fputs("MATCHBENCH=", to);
    mb_escape_shell(to, program.text);
    fputs(" sh", to);
    mb_quote_word(to, script);
    /* matchbench ends its own hangs, so this limit is only for the unforeseen. */
    enum ending ending = run(t, &command, 0, SCRIPT_SECONDS + 10 * t->hang_seconds);
    return ending == FAILED ? MB_ANSWER_YES : ending == PASSED ? MB_ANSWER_NO : MB_ANSWER_NONE;
}

enum mb_answer mb_reproduce_run(const struct mb_reproduction *r, const char *name, int tries)
{
    struct trial t = {.r = r};
    t.hang_seconds = (int)fmax(ceil(mb_site_timeout(r->options->site)), MB_DEFAULT_TIMEOUT);
    char dir[PATH_MAX], path[PATH_MAX];
    if (realpath(r->options->dir, dir) == NULL || mb_file_path(dir, name, path) != MB_OK ||
        mb_path_format(&t.work, "%s/.reproducer-XXXXXX", dir) != MB_OK || !mkdtemp(t.work.text))
        return MB_ANSWER_NONE;
    fprintf(r->log, "== %s\n\n", name);
    enum mb_answer failed = MB_ANSWER_NONE;
    if (strcmp(strrchr(name, '.') ?: "", ".sh") == 0 && strcmp(name, r->failure->reproducer) != 0)
        failed = try_script(&t, path);
    else if (mb_reproducer_read_header(path, &t.header))
        failed = try_program(&t, path, tries);
    else
        fputs("Its heading has no lines to build and run it that can be followed.\n", r->log);
    mb_reproducer_free_header(&t.header);
    mb_cleanup_folder(t.work.text);
    return mb_interrupted() ? MB_ANSWER_NONE : failed;
}
