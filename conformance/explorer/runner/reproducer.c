/* A reproducer is a heading, a table of the program's actions, and the fixed parts in the folder
 * reproducer/, which the build turns into strings. */
#include "conformance/explorer/runner/reproducer.h"
#include "conformance/variant.h"
#include <inttypes.h>
#include <string.h>

extern const char mb_reproducer_types[], mb_reproducer_state[], mb_reproducer_mpi[],
    mb_reproducer_libfabric[], mb_reproducer_run[];

/* Text for people, which cannot end a C comment. */
struct plain {
    char text[256];
};

static struct plain plain(const char *text)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789 .,:;+-_/()";
    struct plain result;
    snprintf(result.text, sizeof result.text, "%s", text);
    for (char *at = result.text; *at != '\0'; at++)
        if (strchr(harmless, *at) == NULL)
            *at = '_';
    return result;
}

static void write_c_string(FILE *to, const char *text)
{
    fputc('"', to);
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at) != NULL)
            fprintf(to, "\\%03o", *at);
        else
            fputc(*at, to);
    }
    fputc('"', to);
}

/* A shell word inside a C comment. A star has quotes of its own, so that no slash is beside it. */
static void write_shell_word(FILE *to, const char *word)
{
    fputc('\'', to);
    for (; *word != '\0'; word++) {
        if (*word == '\'')
            fputs("'\\''", to);
        else if (*word == '*')
            fputs("''*''", to);
        else if (*word == '\n')
            fputs("'$'\\n''", to);
        else
            fputc(*word, to);
    }
    fputc('\'', to);
}

static const char *after_colon(const char *target)
{
    const char *colon = strchr(target, ':');
    return colon != NULL ? colon + 1 : "";
}

/* A command, such as mpicc, of the library that the target names. */
static void write_mpi_tool(FILE *to, const char *tool, const char *target)
{
    const char *name = after_colon(target);
    if (*name == '/') {
        write_shell_word(to, name);
        fputs("/bin/", to);
    }
    fputs(tool, to);
    if (strcmp(name, "openmpi") == 0 || strcmp(name, "mpich") == 0)
        fprintf(to, ".%s", name);
}

static void write_mpi_commands(FILE *to, int ranks, const struct mb_attr *attr, const char *target)
{
    fputs(" * Build: ", to);
    write_mpi_tool(to, "mpicc", target);
    fputs(" -o reproducer THIS_FILE.c\n * Run:   ", to);
    write_mpi_tool(to, "mpiexec", target);
    fprintf(to, "%s -n %d ./reproducer\n",
            strstr(attr->library, "Open MPI") != NULL ? " --oversubscribe" : "", ranks);
}

static void write_heading(FILE *to, const struct mb_program *program,
                          enum mb_explorer_symptom symptom, const struct mb_attr *attr,
                          const char *target)
{
    fprintf(to, "/* Written by matchbench for a failure of %s (%s %s).\n", plain(target).text,
            plain(attr->library).text, plain(attr->version).text);
    fprintf(to, " * Expected: %s.\n *\n", mb_symptom_text(symptom)->expected);
    if (attr->family == MB_FAMILY_MPI)
        write_mpi_commands(to, program->ranks, attr, target);
    else
        fputs(" * Build: cc -o reproducer THIS_FILE.c -lfabric\n"
              " * Run:   ./reproducer\n"
              " * To try another provider, give its name and a domain as arguments.\n",
              to);
    fputs(" *\n"
          " * It runs the table below again and again, on one host. It accepts any lawful order,\n"
          " * and relies on no send being buffered. On a sound library it prints PASS and exits\n"
          " * with 0. For a rare race, build it with a longer time, such as -DRUN_SECONDS=60.\n"
          " */\n",
          to);
}

static int bits_of(uint64_t value)
{
    return value != 0 ? 64 - __builtin_clzll(value) : 0;
}

static void write_settings(FILE *to, const struct mb_program *program, const struct mb_attr *attr,
                           const char *target)
{
    fprintf(to, "\n#define RANKS %d\n", program->ranks);
    if (attr->family == MB_FAMILY_MPI) {
        uint32_t highest = 0;
        for (int channel = 0; channel < program->channel_count; channel++)
            highest = (uint32_t)mb_max(highest, program->channels[channel].context);
        fprintf(to, "#define CONTEXTS %" PRIu32 "\n", highest + 1);
        return;
    }
    fputs("#define PROVIDER ", to);
    write_c_string(to, after_colon(target));
    fputs("\n#define DOMAIN ", to);
    write_c_string(to, attr->device);
    fprintf(to, "\n#define PROGRESS FI_PROGRESS_%s\n",
            mb_variant_fits(attr->notes, "progress=auto") ? "AUTO" : "MANUAL");
    fprintf(to, "#define SOURCE_IN_DATA %d\n", mb_variant_fits(attr->notes, "source=data"));
    fprintf(to, "#define TAG_BITS %d\n", bits_of(attr->max_tag));
    /* The stack keeps the upper half of the contexts for itself. */
    fprintf(to, "#define CONTEXT_BITS %d\n", bits_of(attr->max_context) + 1);
}

static void write_key(FILE *to, struct mb_key key)
{
    if (key.rank == MB_ANY_SOURCE)
        fputs(", .peer = ANY_SOURCE", to);
    else
        fprintf(to, ", .peer = %d", key.rank);
    fprintf(to, ", .context = %" PRIu32, key.context);
    if (key.tag == MB_ANY_TAG)
        fputs(", .tag = ANY_TAG", to);
    else
        fprintf(to, ", .tag = %" PRIu64, key.tag);
}

static void write_action(FILE *to, int number, const struct mb_action *action)
{
    static const char *const verbs[] = {
        [MB_DO_SEND] = "SEND",       [MB_DO_SSEND] = "SSEND",   [MB_DO_RECV] = "RECV",
        [MB_DO_PROBE] = "PROBE",     [MB_DO_CLAIM] = "CLAIM",   [MB_DO_TAKE] = "TAKE",
        [MB_DO_DISCARD] = "DISCARD", [MB_DO_CANCEL] = "CANCEL", [MB_DO_TEST] = "TEST",
        [MB_DO_WAIT] = "WAIT",       [MB_DO_SWEEP] = "SWEEP"};
    fprintf(to, "    [%d] = {%s, .rank = %d", number, verbs[action->verb], action->rank);
    if (action->of != MB_NO_ACTION)
        fprintf(to, ", .of = %d", action->of);
    if (mb_action_transfers(action) || mb_action_looks(action))
        write_key(to, action->key);
    if (mb_action_transfers(action))
        fprintf(to, ", .len = %zu", action->len);
    if (action->until)
        fputs(", .until = true", to);
    if (action->skew != 0)
        fprintf(to, ", .skew = %u", action->skew);
    if (action->pieces != 0)
        fprintf(to, ", .pieces = %u, .piece = {", action->pieces);
    for (unsigned piece = 0; piece < action->pieces; piece++)
        fprintf(to, "%zu%s", mb_action_piece(action, piece),
                piece + 1 < action->pieces ? ", " : "}");
    fputs("},\n", to);
}

bool mb_reproducer_write(FILE *to, const struct mb_program *program,
                         enum mb_explorer_symptom symptom, const struct mb_attr *attr,
                         const char *target)
{
    if (attr->family != MB_FAMILY_MPI && attr->family != MB_FAMILY_LIBFABRIC)
        return false;
    write_heading(to, program, symptom, attr, target);
    fputs(mb_reproducer_types, to);
    write_settings(to, program, attr, target);
    fputs("\nstatic const struct action program[] = {\n", to);
    for (int i = 0; i < program->count; i++) {
        if (i == program->body)
            fputs("    /* Finish whatever is left. */\n", to);
        write_action(to, i, &program->actions[i]);
    }
    fputs("};\n", to);
    fputs(mb_reproducer_state, to);
    fputs(attr->family == MB_FAMILY_MPI ? mb_reproducer_mpi : mb_reproducer_libfabric, to);
    fputs(mb_reproducer_run, to);
    return true;
}
