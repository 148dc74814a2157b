/* Describing the hosts of a run. */
#include "harness/host/machine.h"
#include "harness/host/binding.h"
#include "harness/host/ports.h"
#include "harness/host/system.h"
#include "harness/rank.h"
#include "harness/supervisor/launch.h"
#include "harness/supervisor/scheduler.h"

#include <matchbench/transport.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* No case has more ranks than this. */
#define FEW_HOSTS 8

/* Outside an allocation, each larger survey may be a new job in the site's queue. */
#define MOST_UNALLOCATED_HOSTS 64

static int host_count = 1;

static json_t *positive(long long value)
{
    return value > 0 ? json_integer(value) : json_null();
}

static json_t *count_of(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    return positive(hwloc_get_nbobjs_by_type(topology, type));
}

static json_t *cache_size(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    hwloc_obj_t cache = hwloc_get_obj_by_type(topology, type, 0);
    return positive(cache != NULL ? (long long)cache->attr->cache.size : 0);
}

static void describe_processors(json_t *host)
{
    hwloc_topology_t topology;
    if (mb_binding_load(&topology) != MB_OK)
        return;
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    hwloc_obj_t named = package != NULL ? package : hwloc_get_root_obj(topology);
    json_object_set_new(host, "cpu",
                        mb_json_text_or_null(hwloc_obj_get_info_by_name(named, "CPUModel")));
    char allowed[256];
    mb_processors_describe(allowed, sizeof allowed);
    json_object_set_new(
        host, "topology",
        json_pack("{so so so so so s{so so so}}", "packages", count_of(topology, HWLOC_OBJ_PACKAGE),
                  "numa_nodes", count_of(topology, HWLOC_OBJ_NUMANODE), "cores",
                  count_of(topology, HWLOC_OBJ_CORE), "processors",
                  count_of(topology, HWLOC_OBJ_PU), "allowed", mb_json_text_or_null(allowed),
                  "caches", "L1d", cache_size(topology, HWLOC_OBJ_L1CACHE), "L2",
                  cache_size(topology, HWLOC_OBJ_L2CACHE), "L3",
                  cache_size(topology, HWLOC_OBJ_L3CACHE)));
    hwloc_topology_destroy(topology);
}

static json_t *describe_system(void)
{
    static const char key[] = "PRETTY_NAME=\"";
    FILE *file = fopen("/etc/os-release", "re");
    if (file == NULL)
        return json_null();
    char line[256];
    const char *name = NULL;
    while (name == NULL && fgets(line, sizeof line, file) != NULL)
        if (strncmp(line, key, strlen(key)) == 0)
            name = strtok(line + strlen(key), "\"");
    fclose(file);
    return mb_json_text_or_null(name);
}

json_t *mb_machine_describe(void)
{
    struct utsname system = {0};
    uname(&system);
    json_t *host =
        json_pack("{so sn so so so so so sn so}", "name", mb_json_text_or_null(mb_host_name().text),
                  "cpu", "architecture", mb_json_text_or_null(system.machine), "kernel",
                  mb_json_text_or_null(system.release), "system", describe_system(), "firmware",
                  mb_json_text_or_null(mb_read_line("/sys/class/dmi/id/bios_version").text),
                  "memory", positive((long long)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                  "topology", "devices", mb_ports_describe());
    describe_processors(host);
    return host;
}

MB_TASK(describe_host)
{
    (void)rank, (void)args;
    return json_pack("{ss so}", "id", mb_host_id().text, "host", mb_machine_describe());
}

static json_t *distinct_hosts(json_t *answers)
{
    json_t *hosts = json_array();
    json_t *seen = json_object();
    size_t index;
    json_t *answer;
    json_array_foreach (answers, index, answer) {
        if (json_object_get(seen, mb_field_text(answer, "id")) == NULL)
            json_array_append(hosts, json_object_get(answer, "host"));
        json_object_set_new(seen, mb_field_text(answer, "id"), json_true());
    }
    json_decref(seen);
    return hosts;
}

static json_t *survey(const struct mb_site *site, int ranks)
{
    struct mb_job *job;
    if (mb_job_start(&(struct mb_job_spec){.site = site, .ranks = ranks}, &job) != MB_OK)
        return NULL;
    struct mb_job_outcome outcome;
    mb_job_run(job, "describe_host", NULL, NULL, NULL, &outcome);
    mb_job_stop(job);
    if (outcome.state != MB_JOB_DONE) {
        mb_fail(MB_ERR_SYSTEM, "cannot describe the hosts: %s", outcome.detail);
        return NULL;
    }
    json_t *hosts = distinct_hosts(outcome.results);
    json_decref(outcome.results);
    return hosts;
}

/* A launcher does not say how many hosts it has, so ask for more ranks until two share one. */
static json_t *survey_up_to(const struct mb_site *site, size_t most)
{
    json_t *hosts = survey(site, 2);
    for (size_t ranks = 2; json_array_size(hosts) == ranks && ranks < most;) {
        ranks = mb_min(2 * ranks, most);
        json_t *more = survey(site, (int)ranks);
        if (more == NULL)
            break;
        json_decref(hosts);
        hosts = more;
    }
    return hosts;
}

json_t *mb_machine_hosts(const struct mb_site *site, int ranks)
{
    size_t allocated = (size_t)mb_allocation()->hosts;
    size_t most = allocated != 0 ? allocated : MOST_UNALLOCATED_HOSTS;
    most = ranks == MB_EVERY_HOST ? most : mb_min(most, FEW_HOSTS);
    json_t *hosts;
    if (!mb_launch_is_remote(site))
        hosts = json_pack("[o]", mb_machine_describe());
    else if (ranks > 0)
        hosts = survey(site, ranks);
    else
        hosts = site->launcher != NULL ? survey_up_to(site, most) : survey(site, (int)most);
    host_count = (int)mb_max(site->launcher != NULL ? json_array_size(hosts) : allocated, 1);
    return hosts;
}

int mb_machine_host_count(void)
{
    return host_count;
}
