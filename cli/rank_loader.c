/* matchbench-rank, where Jansson has no archive to link in. The program proper is then a module,
 * whose shared Jansson is out of sight of every library that is loaded later. */
#include <dlfcn.h>
#include <matchbench/transport.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *module = dlopen("$ORIGIN/mb_rank.so", RTLD_NOW | RTLD_LOCAL);
    int (*run)(int, char **) = module != NULL ? dlsym(module, "main") : NULL;
    if (run != NULL)
        return run(argc, argv);
    /* These calls also keep libmatchbench in sight, where plug-ins look for it. */
    mb_fail(MB_ERR_SYSTEM, "%s; install matchbench again", dlerror());
    fprintf(stderr, "matchbench-rank: %s\n", mb_last_error());
    return EXIT_FAILURE;
}
