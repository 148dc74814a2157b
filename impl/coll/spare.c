/* A processor that a rank's helper thread can have to itself. */
#include "impl/coll/spare.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The first number in one of a processor's topology files, or 0. */
static long first_number(const char *cpu_dir, int cpu, const char *name)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/cpu%d/topology/%s", cpu_dir, cpu, name);
    FILE *file = fopen(text, "re");
    if (file == NULL)
        return 0;
    long number = fgets(text, sizeof text, file) != NULL ? strtol(text, NULL, 10) : 0;
    fclose(file);
    return number;
}

struct processor {
    long core; /* it rises by package and then by first thread, the order in which ranks bind */
    int cpu;
};

static int by_core(const void *left, const void *right)
{
    const struct processor *a = left, *b = right;
    return a->core != b->core ? (a->core > b->core) - (a->core < b->core) : a->cpu - b->cpu;
}

/* Number the cores from 0, and return how many processors there are. */
static int list_processors(const char *cpu_dir, const cpu_set_t *allowed, struct processor *all)
{
    int count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, allowed))
            all[count++] =
                (struct processor){first_number(cpu_dir, cpu, "physical_package_id") * CPU_SETSIZE +
                                       first_number(cpu_dir, cpu, "thread_siblings_list"),
                                   cpu};
    qsort(all, (size_t)count, sizeof *all, by_core);
    for (long i = 0, number = -1, previous = LONG_MIN; i < count; i++) {
        number += all[i].core != previous;
        previous = all[i].core;
        all[i].core = number;
    }
    return count;
}

bool mb_spare_find(const char *cpu_dir, const cpu_set_t *allowed, const cpu_set_t *own,
                   int ranks_on_host, cpu_set_t *spare)
{
    struct processor all[CPU_SETSIZE];
    int count = list_processors(cpu_dir, allowed, all);
    long mine = -1;
    for (int i = 0; i < count; i++) {
        if (CPU_ISSET(all[i].cpu, own) && mine >= 0 && all[i].core != mine)
            return false;
        mine = CPU_ISSET(all[i].cpu, own) ? all[i].core : mine;
    }
    long cores = mine >= 0 ? all[count - 1].core + 1 : 0;
    bool whole_core = cores >= 2L * ranks_on_host && mine < ranks_on_host;
    CPU_ZERO(spare);
    for (int i = 0, thread = 0; i < count && cores >= ranks_on_host; i++)
        if (whole_core ? all[i].core == mine + ranks_on_host : all[i].core == mine && ++thread == 2)
            CPU_SET(all[i].cpu, spare);
    return CPU_COUNT(spare) > 0;
}
