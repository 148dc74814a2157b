/* What the program does when it has no memory for records or control messages. */
#include "support/memory.h"
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXIT_INCOMPLETE 3

/* As after a kill, the launcher guard clears the job away, and the finished records are on disk. */
_Noreturn void mb_memory_exhausted(void)
{
    fputs("matchbench: out of memory; free some, or raise the limit that 'ulimit -v' shows\n",
          stderr);
    _exit(EXIT_INCOMPLETE);
}

void *mb_memory_or_exit(void *allocated)
{
    if (allocated == NULL)
        mb_memory_exhausted();
    return allocated;
}

static void *allocate_for_jansson(size_t size)
{
    return mb_memory_or_exit(malloc(size));
}

__attribute__((constructor)) static void guard_jansson(void)
{
    json_set_alloc_funcs(allocate_for_jansson, free);
}
