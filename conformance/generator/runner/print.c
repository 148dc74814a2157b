/* Printing a script as a standalone program. Of its checks, only the one that failed is kept. */
#include "conformance/generator/runner/job.h"
#include "support/memory.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HANG_SECONDS = 30, RARE_RUNS = 1000 };

static const struct {
    const char *type, *stem;
} var_kinds[] = {
    [MB_VAR_MEMORY] = {"char", "buf"},
    [MB_VAR_POINTER] = {"char", "mem"},
    [MB_VAR_ADDRESSES] = {"MPI_Aint", "addr"},
    [MB_VAR_INT] = {"int", "n"},
    [MB_VAR_STATUS] = {"MPI_Status", "st"},
    [MB_VAR_TYPE] = {"MPI_Datatype", "type"},
    [MB_VAR_OP] = {"MPI_Op", "op"},
    [MB_VAR_COMM] = {"MPI_Comm", "comm"},
    [MB_VAR_GROUP] = {"MPI_Group", "group"},
    [MB_VAR_REQUEST] = {"MPI_Request", "req"},
    [MB_VAR_MESSAGE] = {"MPI_Message", "msg"},
    [MB_VAR_WIN] = {"MPI_Win", "win"},
};

static const char *const item_types[] = {[MB_ARG_INTS] = "int",
                                         [MB_ARG_AINTS] = "MPI_Aint",
                                         [MB_ARG_COUNTS] = "MPI_Count",
                                         [MB_ARG_TYPES] = "MPI_Datatype"};

/* Each is printed if the body has its first text. */
static const char *const helpers[][2] = {
    {" fill(",
     "static void fill(char *p, long len, unsigned seed)\n{\n"
     "    for (long i = 0; i < len; i++)\n"
     "        p[i] = (unsigned)(i + 1) * (16 * seed + 2 * rank + 1) * 2654435761u >> 24;\n"
     "}\n"},
    {" repeat(", "static void repeat(char *p, long len, const void *values, long period)\n{\n"
                 "    for (long i = 0; i < len; i++) p[i] = ((const char *)values)[i % period];\n"
                 "}\n"},
    {"digest(", "static unsigned digest(const char *p, long len)\n{\n"
                "    unsigned sum = 0;\n"
                "    while (len-- > 0) sum = (sum ^ (unsigned char)*p++) * 16777619u + 1;\n"
                "    return sum;\n}\n"},
    {"(compose,", "static void compose(void *in, void *inout, int *len, MPI_Datatype *type)\n{\n"
                  "    for (uint64_t *a = in, *b = inout; a < (uint64_t *)in + *len; a++, b++)\n"
                  "        *b = (*a >> 32) * (*b >> 32) << 32 | (uint32_t)((*a >> 32) * *b + *a);\n"
                  "}\n"},
};

static uint32_t digest(const unsigned char *bytes, int64_t len)
{
    uint32_t sum = 0;
    while (len-- > 0)
        sum = (sum ^ *bytes++) * 16777619U + 1;
    return sum;
}

struct printer {
    const struct mb_mpi_trial *trial;
    const struct mb_script *script;
    int *numbers; /* of the variables that have been named, from 1 in each kind */
    int named[MB_COUNT(var_kinds)];
    json_t *arrays; /* the number of each that has been declared, by its contents */
};

static void print_var(struct printer *p, FILE *to, int var)
{
    enum mb_var_kind kind = p->script->vars[var].kind;
    if (p->numbers[var] == 0)
        p->numbers[var] = ++p->named[kind];
    fprintf(to, "%s%d", var_kinds[kind].stem, p->numbers[var]);
}

static void print_arg(struct printer *p, FILE *to, const struct mb_script_arg *arg);

static void print_items(struct printer *p, FILE *to, const struct mb_script_arg *arg)
{
    for (int64_t i = 0; i < arg->value; i++) {
        fputs(i == 0 ? "{" : ", ", to);
        print_arg(p, to, &arg->items[i]);
    }
    fputs(arg->value == 0 ? "{0}" : "}", to);
}

static void print_arg(struct printer *p, FILE *to, const struct mb_script_arg *arg)
{
    switch (arg->kind) {
    case MB_ARG_NUMBER: fprintf(to, "%" PRId64, arg->value); return;
    case MB_ARG_NAME: fputs(arg->name, to); return;
    case MB_ARG_BASIC: fputs(mb_basic_info((enum mb_basic)arg->value)->name, to); return;
    case MB_ARG_OP: fputs(mb_reduce_name((enum mb_reduce_op)arg->value), to); return;
    default: break;
    }
    if (arg->kind >= MB_ARG_INTS) {
        fprintf(to, "(%s[])", item_types[arg->kind]);
        print_items(p, to, arg);
        return;
    }
    fputs(arg->kind == MB_ARG_ADDRESS ? "&" : "", to);
    print_var(p, to, arg->var);
    if (arg->kind == MB_ARG_REMOTE)
        fprintf(to, "[%d]", arg->index);
    if (arg->kind == MB_ARG_SOURCE || arg->kind == MB_ARG_TAG)
        fputs(arg->kind == MB_ARG_TAG ? ".MPI_TAG" : ".MPI_SOURCE", to);
    if (arg->value != 0)
        fprintf(to, " + %" PRId64, arg->value);
}

/* Complex numbers and pairs are listed by their parts. */
static void print_values(FILE *to, const struct mb_script_line *line)
{
    const struct mb_basic_info *info = mb_basic_info(line->basic);
    enum mb_basic part = info->class == MB_CLASS_PAIR      ? MB_BASIC_INT
                         : info->class != MB_CLASS_COMPLEX ? line->basic
                         : info->size == 2 * sizeof(float) ? MB_BASIC_FLOAT
                                                           : MB_BASIC_DOUBLE;
    info = mb_basic_info(part);
    fprintf(to, ", (%s[]){", info->c_type);
    for (size_t at = 0; at < line->period; at += info->size) {
        struct mb_basic_value value = mb_basic_read(part, line->bytes + at);
        fputs(at == 0 ? "" : ", ", to);
        if (info->class == MB_CLASS_FLOATING && (isinf(value.real) || value.real == 0))
            fprintf(to, "%s%s", signbit(value.real) ? "-" : "", value.real == 0 ? "0." : "1. / 0");
        else if (info->class == MB_CLASS_FLOATING)
            fprintf(to, "%.17Lg", value.real);
        else if (info->is_signed && value.bits != (uint64_t)INT64_MIN)
            fprintf(to, "%" PRId64, (int64_t)value.bits);
        else
            fprintf(to, "%#" PRIx64, value.bits);
    }
    fprintf(to, "}, %zu", line->period);
}

static bool has_request(const struct printer *p, const struct mb_script_line *line)
{
    for (const struct mb_script_arg *arg = line->args; arg->kind != MB_ARG_END; arg++)
        if (arg->kind == MB_ARG_ADDRESS && p->script->vars[arg->var].kind == MB_VAR_REQUEST)
            return true;
    return false;
}

static int declare_array(struct printer *p, FILE *to, const struct mb_script_arg *arg)
{
    char *text = NULL;
    size_t len;
    FILE *literal = mb_memory_or_exit(open_memstream(&text, &len));
    print_arg(p, literal, arg);
    mb_memory_or_exit(fclose(literal) == 0 ? text : NULL);
    int number = (int)json_integer_value(json_object_get(p->arrays, text));
    if (number == 0) {
        number = (int)json_object_size(p->arrays) + 1;
        json_object_set_new(p->arrays, text, json_integer(number));
        fprintf(to, "    %s list%d[] = %s;\n", item_types[arg->kind], number, strchr(text, '{'));
    }
    free(text);
    return number;
}

/* The arrays of a call that has a request must outlast it, so they are declared first, in before.
 */
static void print_call(struct printer *p, FILE *before, FILE *to, const struct mb_script_line *line)
{
    fprintf(to, "%s(", line->kind == MB_LINE_CHECK ? "digest" : line->name);
    for (const struct mb_script_arg *arg = line->args; arg->kind != MB_ARG_END; arg++) {
        fputs(arg == line->args ? "" : ", ", to);
        if (arg->kind < MB_ARG_INTS || !has_request(p, line)) {
            print_arg(p, to, arg);
            continue;
        }
        fprintf(to, "list%d", declare_array(p, before, arg));
    }
    if (line->kind == MB_LINE_REPEAT)
        print_values(to, line);
    fputs(")", to);
}

/* A new string. */
static char *statement(struct printer *p, FILE *before, const struct mb_script_line *line)
{
    char *text = NULL;
    size_t len;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    if (line->kind == MB_LINE_EXPECT) {
        fputs("wrong |= ", to);
        print_arg(p, to, &line->args[0]);
        fprintf(to, " != %" PRId64, line->args[1].value);
    } else {
        fputs(line->kind == MB_LINE_POLL    ? "do "
              : line->kind == MB_LINE_CHECK ? "wrong |= "
                                            : "",
              to);
        print_call(p, before, to, line);
    }
    if (line->kind == MB_LINE_CHECK)
        fprintf(to, " != %#" PRIx32, digest(line->bytes, line->args[1].value));
    if (line->kind == MB_LINE_POLL) {
        fputs("; while (!", to);
        print_var(p, to, line->args[1].var);
        fputs(")", to);
    }
    return mb_memory_or_exit(fclose(to) == 0 ? text : NULL);
}

static void print_statement(const struct printer *p, FILE *to, unsigned ranks, const char *text)
{
    fputs("    ", to);
    if (ranks != (1U << p->script->ranks) - 1) {
        for (int rank = 0; rank < p->script->ranks; rank++)
            if (ranks >> rank & 1)
                fprintf(to, "%srank == %d", ranks % (1U << rank) == 0 ? "if (" : " || ", rank);
        fputs(") ", to);
    }
    fprintf(to, "%s;\n", text);
}

static bool is_shown(const struct printer *p, size_t number)
{
    const struct mb_script_line *line = &p->script->lines[number];
    size_t failing = p->trial->complaint.line;
    if (line->kind == MB_LINE_CHECK || line->kind == MB_LINE_EXPECT)
        return number == failing && p->trial->cause == MB_CAUSE_MISMATCH;
    return strcmp(line->name, "MPI_Get_count") != 0 || number == failing || number + 1 == failing;
}

/* Neighbouring lines that differ only in their ranks become one. */
static void print_body(struct printer *p, FILE *to)
{
    char *held = NULL;
    unsigned ranks = 0;
    for (size_t i = 0; i < p->script->line_count; i++) {
        const struct mb_script_line *line = &p->script->lines[i];
        if (!is_shown(p, i))
            continue;
        char *text = statement(p, to, line);
        bool joins = held != NULL && strcmp(held, text) == 0 && (ranks & line->ranks) == 0;
        if (held != NULL && !joins)
            print_statement(p, to, ranks, held);
        ranks = line->ranks | (joins ? ranks : 0);
        free(held);
        held = text;
    }
    if (held != NULL)
        print_statement(p, to, ranks, held);
    free(held);
}

static void print_declarations(struct printer *p, FILE *to)
{
    for (enum mb_var_kind kind = 0; kind < MB_COUNT(var_kinds); kind++) {
        for (int var = 0, count = 0; var < (int)p->script->var_count; var++) {
            if (p->script->vars[var].kind != kind || p->numbers[var] == 0)
                continue;
            if (count++ == 0)
                fprintf(to, "static %s%s ", kind == MB_VAR_MEMORY ? "_Alignas(16) " : "",
                        var_kinds[kind].type);
            fputs(kind == MB_VAR_POINTER ? "*" : "", to);
            print_var(p, to, var);
            if (kind == MB_VAR_MEMORY || kind == MB_VAR_ADDRESSES)
                fprintf(to, "[%" PRId64 "]",
                        kind == MB_VAR_MEMORY ? p->script->vars[var].len : p->script->ranks);
            fputs(count == p->named[kind] ? ";\n" : ", ", to);
        }
    }
}

/* The library's own words must not end the comment. */
static void print_remark(FILE *to, const char *text)
{
    for (; *text != '\0'; text++)
        fputc(*text == '*' || *text == '\n' ? ' ' : *text, to);
}

static void print_heading(const struct printer *p, FILE *to, const char *library)
{
    const struct mb_mpi_trial *trial = p->trial;
    fprintf(to, "/* %s\n * With ", p->script->steps[trial->step].variant);
    print_remark(to, library);
    if (trial->cause == MB_CAUSE_MISMATCH) {
        fprintf(to, ", rank %d expected %s, and saw ", trial->rank, trial->complaint.expected);
        print_remark(to, trial->complaint.seen);
    } else {
        fprintf(to, ", rank %d %s at or after %s", trial->rank,
                trial->cause == MB_CAUSE_CRASH ? "died" : "hung",
                p->script->lines[trial->complaint.line].name);
    }
    fprintf(to,
            ".\n *   mpicc reproducer.c -o reproducer && mpiexec -n %d ./reproducer\n"
            " * It exits with 0 only if the library is right. */\n"
            "#include <mpi.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <unistd.h>\n\n"
            "static int rank, wrong;\n",
            p->script->ranks);
}

void mb_generator_print(FILE *to, const struct mb_mpi_trial *trial, const char *library)
{
    struct mb_script *script = mb_script_of(&trial->program, true);
    struct printer p = {trial, script, mb_memory_or_exit(calloc(script->var_count, sizeof(int))),
                        .arrays = json_object()};
    char *body = NULL;
    size_t len;
    FILE *lines = mb_memory_or_exit(open_memstream(&body, &len));
    print_body(&p, lines);
    mb_memory_or_exit(fclose(lines) == 0 ? body : NULL);
    print_heading(&p, to, library);
    print_declarations(&p, to);
    for (size_t i = 0; i < MB_COUNT(helpers); i++)
        if (strstr(body, helpers[i][0]) != NULL)
            fprintf(to, "\n%s", helpers[i][1]);
    fprintf(to,
            "\nstatic void run(void)\n{\n    alarm(%d);\n%s}\n\n"
            "int main(int argc, char **argv)\n{\n"
            "    MPI_Init(&argc, &argv);\n    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n",
            HANG_SECONDS, body);
    if (trial->runs != 1)
        fprintf(to, "    for (int i = 0; i < %d; i++) /* it does not fail every time */\n    ",
                RARE_RUNS);
    fputs("    run();\n    if (wrong) printf(\"FAIL on rank %d\\n\", rank);\n"
          "    MPI_Finalize();\n    return wrong;\n}\n",
          to);
    free(body);
    free(p.numbers);
    json_decref(p.arrays);
    mb_script_free(script);
}
