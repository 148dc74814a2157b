/* The commands of the matchbench program. */
#ifndef MB_CLI_COMMAND_H
#define MB_CLI_COMMAND_H

#include "results/verdict/exit_status.h"

struct mb_command {
    const char *name;
    const char *summary; /* one line; NULL keeps the command out of the help */
    /* argv[0] is the program and argv[1] the command. Returns an mb_exit. */
    int (*run)(int argc, char **argv);
    struct mb_command *next;
};

void mb_command_register(struct mb_command *command);

/* Define a command, whose body sees argc and argv. */
#define MB_COMMAND(id, summary)                                                                    \
    static int command_##id(int argc, char **argv);                                                \
    __attribute__((constructor)) static void register_command_##id(void)                           \
    {                                                                                              \
        static struct mb_command command = {#id, summary, command_##id, NULL};                     \
        mb_command_register(&command);                                                             \
    }                                                                                              \
    static int command_##id(int argc, char **argv)

#endif
