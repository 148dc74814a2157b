/* `matchbench run`: start an application's ranks on this host. */
#include "cli/command.h"
#include "cli/environment.h"
#include "cli/shared.h"
#include "harness/host/system.h"
#include "harness/mpi/find.h"
#include "harness/run/application.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A program that another mpicc_abi built asks the loader for libmpi_abi.so.1. */
static void offer_mpi_library(void)
{
    struct mb_path folder;
    if (mb_path_mpi_library(&folder) != MB_OK)
        return;
    const char *others = getenv("LD_LIBRARY_PATH");
    bool has_others = others != NULL && others[0] != '\0';
    char *list;
    if (asprintf(&list, "%s%s%s", folder.text, has_others ? ":" : "", has_others ? others : "") < 0)
        return;
    setenv("LD_LIBRARY_PATH", list, 1);
    free(list);
}

static void choose_target(const char *target)
{
    if (mb_mpi_is_target(target))
        mb_usage_error("run cannot use the target %s: start the program with that library's own "
                       "mpiexec",
                       target);
    mb_shared_check_target(target);
    setenv("MB_TARGET", target, 1);
}

MB_COMMAND(run, "start a program's ranks on this host")
{
    int ranks = 0;
    const char *target = NULL;
    const char *device = NULL;
    const struct mb_usage usage = {
        .operands = "PROGRAM [ARG...]",
        .description =
            "Start N ranks of a program that uses libmatchbench or its MPI library, each\n"
            "bound to a core that no other such job holds, or unbound if too few are free.\n"
            "Rank 0 gets the standard input. If a rank fails, the others are ended, and\n"
            "the exit status is that rank's, or 128 plus its signal.",
        .examples = "matchbench run -n 2 ./my-program\n"
                    "matchbench run -n 4 --target tcp ./my-program --its-own-option",
        .options =
            (const struct mb_option[]){
                {"-n", "N", "how many ranks to start", .count = &ranks, .min = 1,
                 .max = MB_JOB_MAX_RANKS},
                {"--target", "TARGET", "the transport to use ($MB_TARGET, or auto)",
                 .text = &target},
                {"--device", "NAME", "the network interface or RDMA device to use",
                 .text = &device},
                {0},
            },
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .stop_at_operand = true,
    };
    struct mb_words words = mb_options_parse(argc, argv, &usage, NULL);
    if (ranks == 0)
        mb_usage_error("run needs -n N, the number of ranks");
    struct mb_path program;
    if (!mb_program_find(words.items[0], &program))
        mb_usage_error("there is no program '%s'%s", words.items[0],
                       strchr(words.items[0], '/') != NULL ? "" : " on the PATH; try ./ before it");
    mb_shared_check_device(device);
    mb_environment_check();
    if (target != NULL)
        choose_target(target);
    if (device != NULL)
        setenv("MB_DEVICE", device, 1);
    offer_mpi_library();
    int exit_status;
    if (mb_application_run(program.text, words.items, ranks, &exit_status) != MB_OK)
        return mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
    return exit_status;
}
