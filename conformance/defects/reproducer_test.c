/* Reading a reproducer's heading, and cutting a program out of several files. */
#include "conformance/defects/extract.h"
#include "conformance/defects/reproducer.h"
#include "tests/unit.h"
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/reproducer-XXXXXX";

static int shell(const char *command)
{
    return WEXITSTATUS(system(command)); /* NOLINT(cert-env33-c) */
}

static void set_up(void)
{
    ck_assert(mkdtemp(folder) != NULL && chdir(folder) == 0);
    setenv("FOLDER", folder, 1);
}

static void tear_down(void)
{
    shell("rm -r \"$FOLDER\"");
}

static void put(const char *name, const char *text)
{
    FILE *to = fopen(name, "w");
    fputs(text, to);
    fclose(to);
}

static void expect_header(const char *text, const char *wanted)
{
    put("one.c", text);
    struct mb_reproducer_header header;
    bool was_read = mb_reproducer_read_header("one.c", &header);
    ck_assert_int_eq(was_read, wanted != NULL);
    if (was_read) {
        json_t *all = json_pack("[b i O O O]", header.is_mpi, header.ranks, header.flags,
                                header.variables, header.arguments);
        char *seen = json_dumps(all, JSON_COMPACT);
        ck_assert_str_eq(seen, wanted);
        free(seen);
        json_decref(all);
    }
    mb_reproducer_free_header(&header);
}

START_TEST(each_form_of_heading_is_read)
{
    expect_header("/* It's (so).\n *\n *   mpicc a.c -o a -pthread\n *   A=1 mpiexec -n 3 ./a\n */",
                  "[true,3,[\"-pthread\"],[\"A=1\"],[]]");
    expect_header("/*\r\n * Build: cc -o repro a.c -lfabric\r\n * Run:   ./repro 'a;b'\r\n */",
                  "[false,1,[\"-lfabric\"],[],[\"a;b\"]]");
    expect_header("/*\n * Build: '/a b'/bin/mpicc -o r F.c\n"
                  " * Run: mpiexec.openmpi --oversubscribe -n 4 ./r\n */",
                  "[true,4,[],[],[]]");
    expect_header("/*\n *   mpicc r.c -o r && mpiexec -n 2 ./r\n */", "[true,2,[],[],[]]");
    expect_header("/*\n *   mpicc r.c\n *   mpiexec --mca btl tcp -n 2 ./r\n */", NULL);
    expect_header("/*\n *   mpicc r.c\n *   mpiexec -n 0 ./r\n */", NULL);
    expect_header("/*\n *   mpicc r.c\n */\n/*\n *   mpiexec -n 2 ./r\n */", NULL);
    expect_header("", NULL);
}
END_TEST

START_TEST(clashing_names_are_kept_apart_and_the_unused_left_out)
{
    put("both.h", "#ifndef BOTH_H\n#define BOTH_H\nstruct pair { int value; };\n"
                  "#define PICK(id) pick_##id\nint pick_one(void);\nint pick_two(void);\n#endif\n");
    put("one.c", "#include \"both.h\"\n#define SIZE 1\n"
                 "struct own { enum { LOW, HIGH } value; };\n"
                 "static int value(struct pair pair)\n{\n    return pair.value + HIGH;\n}\n"
                 "int pick_one(void)\n{\n    return value((struct pair){.value = SIZE});\n}\n"
                 "int unused(void)\n{\n    return absent();\n}\n");
    put("two.c", "#include \"both.h\"\nenum { HIGH = 30 };\n"
                 "static struct own { int value; } value = {HIGH}, pair = {10};\n"
                 "int pick_two(void)\n{\n    int SIZE = pair.value; /* } */\n"
                 "    return SIZE + value.value + (\"}\"[0] - '}');\n}\n");
    const char *const globs[] = {"*.c", NULL};
    const char *last = "#include \"both.h\"\n"
                       "int main(void)\n{\n    return PICK(one)() + PICK(two)();\n}\n";
    FILE *to = fopen("whole", "w");
    ck_assert(!mb_extract(to, folder, globs, last, (const char *const[]){"other", NULL}));
    ck_assert_int_eq(ftell(to), 0);
    ck_assert(mb_extract(to, folder, globs, last, (const char *const[]){"main", NULL}));
    fclose(to);
    ck_assert_int_eq(shell("rm ./*.[ch] && ${CC:-cc} -x c whole -o program && ./program"), 42);
}
END_TEST

MB_UNIT_MAIN("reproducer", set_up, tear_down, each_form_of_heading_is_read,
             clashing_names_are_kept_apart_and_the_unused_left_out)
