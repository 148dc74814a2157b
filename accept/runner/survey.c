/* The task that describes a host as facts that can be compared. A rank with no target runs it, and
 * so stays in the program of the supervisor, which has hwloc. */
#include "harness/host/gpus.h"
#include "harness/host/machine.h"
#include "harness/host/ports.h"
#include "harness/host/system.h"
#include "harness/rank.h"
#include <math.h>
#include <sys/resource.h>

#define GIB 1073741824.0

static void add_fact(json_t *facts, const char *key, const json_t *value)
{
    if (json_is_string(value))
        json_object_set_new(facts, key, json_copy((json_t *)value));
    else if (json_is_integer(value))
        json_object_set_new(facts, key, json_sprintf("%lld", json_integer_value(value)));
}

static void add_ports(json_t *facts, const json_t *ports)
{
    static const char *const properties[] = {"state", "rate", "mtu", "driver", "firmware"};
    size_t index;
    json_t *port;
    json_array_foreach (ports, index, port) {
        for (size_t i = 0; i < MB_COUNT(properties) && !mb_field_is(port, "name", "lo"); i++) {
            struct mb_line key;
            snprintf(key.text, sizeof key.text, "%s of %s", properties[i],
                     mb_field_text(port, "name"));
            add_fact(facts, key.text, json_object_get(port, properties[i]));
        }
    }
}

static void add_gpus(json_t *facts)
{
    json_t *vendors = mb_gpus_describe(), *vendor;
    size_t index;
    json_object_set_new(facts, "gpu", json_string("none"));
    json_array_foreach (vendors, index, vendor) {
        const json_t *devices = json_object_get(vendor, "devices");
        if (devices != NULL)
            json_object_set_new(facts, "gpu",
                                mb_json_textf("%zu x %s, %s", json_array_size(devices),
                                              mb_field_text(json_array_get(devices, 0), "name"),
                                              mb_field_text(vendor, "driver")));
    }
    json_decref(vendors);
}

static json_t *locked_memory(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return json_string("unlimited");
    return json_sprintf("%llu KiB", (unsigned long long)limit.rlim_cur >> 10);
}

MB_TASK(accept_survey)
{
    (void)rank;
    json_t *host = mb_machine_describe(), *facts = json_object();
    add_fact(facts, "kernel", json_object_get(host, "kernel"));
    add_fact(facts, "system", json_object_get(host, "system"));
    add_fact(facts, "bios", json_object_get(host, "firmware"));
    json_object_set_new(
        facts, "cpu",
        mb_json_textf("%lld x %s",
                      mb_field_integer(json_object_get(host, "topology"), "processors"),
                      mb_field_text(host, "cpu")));
    /* Like hosts differ by the few pages that their kernels keep. */
    json_object_set_new(facts, "memory",
                        json_sprintf("%.0f GiB", ceil(mb_field_number(host, "memory") / GIB)));
    json_object_set_new(facts, "memlock", locked_memory());
    add_ports(facts, json_object_get(host, "devices"));
    if (json_is_true(json_object_get(args, "gpus")))
        add_gpus(facts);
    json_t *result =
        json_pack("{sO so s[o] so}", "name", json_object_get(host, "name"), "machine",
                  mb_json_text(mb_machine_id().text), "facts", facts, "errors", mb_ports_errors());
    json_decref(host);
    return result;
}
