/* Reading the imports of programs that are built here against a stand-in for MPI. */
#include "harness/host/imports.h"
#include "support/json.h"
#include "tests/unit.h"
#include <stdio.h>
#include <unistd.h>

static char folder[] = "/tmp/imports-XXXXXX";

static void shell(const char *command)
{
    ck_assert_msg(system(command) == 0, "%s", command); /* NOLINT(cert-env33-c) */
}

/* Build a file that defines some functions and calls others. */
static void build(const char *file, const char *defines, const char *calls, const char *flags)
{
    char command[2048];
    snprintf(
        command, sizeof command,
        "{ for f in %s; do echo \"void $f(void) {}\"; done; for f in %s; do echo \"void "
        "$f(void); void call_$f(void) { $f(); }\"; done; } | "
        "${CC:-cc} -w -fno-builtin -fPIC -x c - -o %s -Llib -Wl,--no-as-needed,-rpath-link,lib %s",
        defines, calls, file, flags);
    shell(command);
}

static void set_up(void)
{
    ck_assert(mkdtemp(folder) != NULL && chdir(folder) == 0);
    unsetenv("LD_LIBRARY_PATH");
    shell("mkdir lib bin");
    build("lib/libmpi.so", "PMPI_Init MPI_Init MPI_Send MPI_Put", "MPI_Inner", "-shared");
}

static void tear_down(void)
{
    setenv("FOLDER", folder, 1);
    shell("rm -r \"$FOLDER\"");
}

static void expect(const char *path, const char *calls, const char *unread)
{
    json_t *application;
    ck_assert_int_eq(mb_imports_read(path, &application), MB_OK);
    ck_assert_str_eq(mb_field_text(application, "name"), path);
    char listed[512] = "";
    size_t i;
    const json_t *call;
    json_array_foreach (json_object_get(application, "calls"), i, call)
        snprintf(listed + strlen(listed), sizeof listed - strlen(listed), "%s%s", i ? " " : "",
                 json_string_value(call));
    if (unread == NULL)
        ck_assert_ptr_null(json_object_get(application, "unread"));
    else
        ck_assert_msg(strstr(mb_field_text(application, "unread"), unread), "%s: '%s'", path,
                      mb_field_text(application, "unread"));
    ck_assert_str_eq(listed, calls);
    json_decref(application);
}

#define LAX " -Wl,--allow-shlib-undefined"

#ifdef HAVE_LIBELF
START_TEST(every_spelling_becomes_the_c_name)
{
    build("all.so", "",
          "PMPI_Wait mpi_send_ mpi_send__ MPI_SEND mpi_recv_f08_ mpi_bcast_f08ts_ "
          "mpi_get_f08ts_large_ "
          "mpi_put_c_f08ts_ mpi_alloc_mem_cptr_ pmpir_test_f08_ MPI_Scan_f08 MPI_Status_c2f08 "
          "MPI_T_finalize mpix_comm_agree_ mpi_comm_dup_fn_ mpi_sizeof_real32_r1_ mpirinitf_ "
          "MPIR_Err",
          "-shared -lc");
    expect("all.so",
           "MPIX_Comm_agree MPI_Alloc_mem MPI_Bcast MPI_Get_c MPI_Put_c MPI_Recv MPI_Scan MPI_Send "
           "MPI_Status_c2f08 MPI_T_finalize MPI_Test MPI_Wait",
           NULL);
}
END_TEST

START_TEST(libraries_are_followed_but_not_into_mpi)
{
    build("lib/libbinding.so", "pmpi_init_ mpi_barrier_", "MPI_Send", "-shared -lmpi");
    build("lib/libmpi_solver.so", "solve", "MPI_Put mpi_barrier_", "-shared -lbinding -lmpi");
    const char *whole = "MPI_Barrier MPI_Init MPI_Put";
    /* RPATH holds for a library's libraries too, and RUNPATH does not. */
    build("bin/old", "main", "solve MPI_Init",
          "-lmpi_solver -lmpi -Wl,--disable-new-dtags,-rpath,'/none:$ORIGIN/../lib'" LAX);
    shell("ln -s bin/old link");
    expect("link", whole, NULL);
    build("bin/new", "main", "solve MPI_Init",
          "-lmpi_solver -lmpi -Wl,--enable-new-dtags,-rpath,'${ORIGIN}/../lib'" LAX);
    expect("bin/new", whole, "its library libbinding.so was not found");
    setenv("LD_LIBRARY_PATH", "lib", 1);
    expect("bin/new", whole, NULL);
    shell("truncate -s 4096 lib/libmpi_solver.so");
    expect("bin/new", "MPI_Init", "its library libmpi_solver.so is cut short");
}
END_TEST

START_TEST(what_cannot_be_read_never_looks_safe)
{
    setenv("LD_LIBRARY_PATH", "lib", 1);
    build("plain", "main", "", "");
    expect("plain", "", "imports no MPI call");
    build("static", "_start", "", "-static -nostdlib -fno-sanitize=all");
    expect("static", "", "linked statically");
    build("plugins", "main", "MPI_Init dlopen", "-fno-sanitize=all -lmpi -ldl" LAX);
    expect("plugins", "MPI_Init", "dlopen");
    build("cxx.so", "", "MPI_Init _ZN3MPI10COMM_WORLDE", "-shared -lmpi");
    expect("cxx.so", "MPI_Init", "C++ bindings");
    shell("echo '#!/bin/sh' >script; echo text >text; : >empty; mkfifo pipe; "
          "head -c 4096 plugins >short; head -c 20 plugins >shorter");
    expect("script", "", "a script");
    expect("text", "", "not an ELF");
    expect("empty", "", "not an ELF");
    expect("pipe", "", "not a plain file");
    expect("lib", "", "not a plain file");
    expect("short", "", "cut short");
    expect("shorter", "", "not an ELF");
}
END_TEST
#define READING                                                                                    \
    every_spelling_becomes_the_c_name, libraries_are_followed_but_not_into_mpi,                    \
        what_cannot_be_read_never_looks_safe
#else
START_TEST(nothing_is_read_without_libelf)
{
    expect("lib/libmpi.so", "", "without libelf");
}
END_TEST
#define READING nothing_is_read_without_libelf
#endif

START_TEST(a_missing_file_is_refused)
{
    json_t *application = NULL;
    ck_assert_int_eq(mb_imports_read("absent", &application), MB_ERR_ARG);
    ck_assert_ptr_null(application);
}
END_TEST

MB_UNIT_MAIN("imports", set_up, tear_down, READING, a_missing_file_is_refused)
