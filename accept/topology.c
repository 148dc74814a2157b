/* Which switch each host is on, and which switch each switch is under. */
#include "accept/cluster.h"
#include "accept/hostlist.h"
#include "support/json.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r"

struct topology {
    struct mb_cluster *cluster;
    json_t *places; /* under each switch's name, its index */
    int placed;     /* hosts */
};

static int find_switch(struct topology *t, const char *name)
{
    struct mb_cluster *cluster = t->cluster;
    if (json_object_get(t->places, name) == NULL) {
        cluster->switches = mb_memory_or_exit(reallocarray(
            cluster->switches, (size_t)cluster->switch_count + 1, sizeof *cluster->switches));
        cluster->switches[cluster->switch_count] =
            (struct mb_switch){mb_memory_or_exit(strdup(name)), -1};
        json_object_set_new_nocheck(t->places, name, json_integer(cluster->switch_count++));
    }
    return (int)mb_field_integer(t->places, name);
}

static bool is_under(const struct mb_cluster *cluster, int lower, int upper)
{
    while (lower >= 0 && lower != upper)
        lower = cluster->switches[lower].parent;
    return lower == upper;
}

/* A fat tree lists a switch under several others, and the first of them stands for all. */
static mb_status attach(struct topology *t, const char *list, bool are_hosts, int above)
{
    struct mb_cluster *cluster = t->cluster;
    json_t *names = json_object(), *value;
    mb_status status = mb_hostlist_expand(list, names);
    const char *name;
    json_object_foreach (names, name, value) {
        int index = are_hosts ? (int)mb_field_integer(cluster->places, name) : find_switch(t, name);
        if (are_hosts && index >= 0 && cluster->hosts[index].leaf == 0) {
            cluster->hosts[index].leaf = above;
            t->placed++;
        } else if (!are_hosts && is_under(cluster, above, index)) {
            status = mb_fail(MB_ERR_ARG, "the switch %s is under itself", name);
        } else if (!are_hosts && cluster->switches[index].parent < 0) {
            cluster->switches[index].parent = above;
        }
    }
    json_decref(names);
    return status;
}

/* A block of Slurm's topology/block counts as a switch. */
static mb_status read_slurm_line(struct topology *t, char *line)
{
    const char *name = NULL, *nodes = "", *switches = "";
    for (char *rest, *key = strtok_r(line, BLANKS, &rest); key != NULL;
         key = strtok_r(NULL, BLANKS, &rest)) {
        char *value = strchr(key, '=');
        if (value == NULL)
            return mb_fail(MB_ERR_ARG, "'%.100s' is not KEY=VALUE", key);
        *value++ = '\0';
        if (strcasecmp(key, "SwitchName") == 0 || strcasecmp(key, "BlockName") == 0)
            name = value;
        else if (strcasecmp(key, "Nodes") == 0)
            nodes = value;
        else if (strcasecmp(key, "Switches") == 0)
            switches = value;
    }
    if (name == NULL)
        return *nodes == '\0' && *switches == '\0' ? MB_OK
                                                   : mb_fail(MB_ERR_ARG, "it has no SwitchName");
    int index = find_switch(t, name);
    /* `scontrol show topology` gives an upper switch all the nodes below it. */
    return *switches != '\0' ? attach(t, switches, false, index) : attach(t, nodes, true, index);
}

static mb_status read_line(void *context, char *line)
{
    if (strchr(line, '=') != NULL)
        return read_slurm_line(context, line);
    char *rest;
    const char *hosts = strtok_r(line, BLANKS, &rest), *name = strtok_r(NULL, BLANKS, &rest);
    if (name == NULL || strtok_r(NULL, BLANKS, &rest) != NULL)
        return mb_fail(MB_ERR_ARG, "a line is 'HOSTS SWITCH', or as in Slurm's topology.conf");
    return attach(context, hosts, true, find_switch(context, name));
}

mb_status mb_cluster_read_topology(struct mb_cluster *cluster, const char *path)
{
    struct topology t = {cluster, json_object(), 0};
    mb_status status = mb_hostlist_each_line(path, read_line, &t);
    json_decref(t.places);
    if (status == MB_OK && t.placed == 0)
        return mb_fail(MB_ERR_UNAVAILABLE, "%s has none of the hosts", path);
    return status;
}

int mb_cluster_distance(const struct mb_cluster *cluster, int a, int b)
{
    int distance = 0;
    for (int s = cluster->hosts[a].leaf; s >= 0 && !is_under(cluster, cluster->hosts[b].leaf, s);
         s = cluster->switches[s].parent)
        distance++;
    int other = 0;
    for (int s = cluster->hosts[b].leaf; s >= 0 && !is_under(cluster, cluster->hosts[a].leaf, s);
         s = cluster->switches[s].parent)
        other++;
    return (int)mb_min(mb_max((size_t)distance, (size_t)other), MB_MAX_DISTANCE);
}
