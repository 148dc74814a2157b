/* The matchbench program: find the command and run it. */
#include "cli/command.h"
#include "cli/options.h"
#include "impl/util/text.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static struct mb_command *commands; /* in order of name */

void mb_command_register(struct mb_command *command)
{
    struct mb_command **place = &commands;
    while (*place != NULL && strcmp((*place)->name, command->name) < 0)
        place = &(*place)->next;
    command->next = *place;
    *place = command;
}

static void print_help(FILE *to)
{
    fputs("Usage: matchbench COMMAND [OPTION...]\n\n"
          "Certify and benchmark MPI-style transports.\n\n"
          "Commands:\n",
          to);
    for (const struct mb_command *command = commands; command != NULL; command = command->next)
        if (command->summary != NULL)
            fprintf(to, "  %-10s %s\n", command->name, command->summary);
    fputs("\nOptions:\n"
          "  --help     show this help; after a command, its options and examples\n"
          "  --version  show the version\n\n"
          "Exit status:\n"
          "  0          all is well\n"
          "  1          a target is rejected, a host is to be drained, or there is a regression\n"
          "  2          wrong usage or bad input\n"
          "  3          a named target could not run, or the run is incomplete\n\n"
          "Examples:\n"
          "  matchbench info\n"
          "  matchbench certify shm 'ofi:tcp;ofi_rxm'\n"
          "  matchbench bench shm mpi --quick\n",
          to);
}

static const struct mb_command *find_command(const char *name)
{
    struct mb_nearest nearest = {.typed = name};
    mb_nearest_offer(&nearest, "--help");
    mb_nearest_offer(&nearest, "--version");
    for (const struct mb_command *command = commands; command != NULL; command = command->next) {
        if (strcmp(command->name, name) == 0)
            return command;
        if (command->summary != NULL)
            mb_nearest_offer(&nearest, command->name);
    }
    mb_usage_error("there is no command '%s'%s", name,
                   nearest.near != NULL ? mb_nearest_hint(&nearest).text
                                        : "; see 'matchbench --help'");
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return MB_EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "--version") == 0) {
        puts("matchbench " PACKAGE_VERSION);
        return MB_EXIT_OK;
    }
    if (strcmp(word, "--help") != 0 && strcmp(word, "-h") != 0 && strcmp(word, "help") != 0)
        return find_command(word)->run(argc, argv);
    if (argc > 2)
        return find_command(argv[2])->run(3, (char *[]){argv[0], argv[2], "--help", NULL});
    print_help(stdout);
    return MB_EXIT_OK;
}

int main(int argc, char **argv)
{
    /* A file that outgrows its limit is then a write error, as on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stdout, NULL, _IOLBF, 0);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 && status == MB_EXIT_OK)
        return mb_complain(MB_EXIT_INCOMPLETE, "cannot write the output: %s", strerror(errno));
    if (ferror(stdout) && status == MB_EXIT_OK)
        return mb_complain(MB_EXIT_INCOMPLETE, "cannot write the output: is the disk full?");
    return status;
}
