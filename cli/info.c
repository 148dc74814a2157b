/* `matchbench info`: the machine, and the targets found or why not. */
#include "cli/command.h"
#include "cli/environment.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "harness/host/machine.h"
#include "harness/host/system.h"
#include "harness/supervisor/discover.h"
#include "impl/util/text.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GIB (1024.0 * 1024 * 1024)

static void print_heading(const char *heading)
{
    printf("%s%s%s\n", mb_terminal_style(MB_STYLE_BOLD), heading,
           mb_terminal_style(MB_STYLE_PLAIN));
}

static void print_fact(const char *label, const char *text)
{
    if (text[0] != '\0')
        printf("  %-10s %s\n", label, text);
}

static void print_topology(json_t *topology)
{
    if (!json_is_object(topology))
        return;
    printf("  %-10s packages %lld, NUMA nodes %lld, cores %lld, processors %lld (allowed: %s)\n",
           "topology", mb_field_integer(topology, "packages"),
           mb_field_integer(topology, "numa_nodes"), mb_field_integer(topology, "cores"),
           mb_field_integer(topology, "processors"), mb_field_text(topology, "allowed"));
    printf("  %-10s", "caches");
    const char *separator = " ";
    const char *level;
    json_t *size;
    json_object_foreach (json_object_get(topology, "caches"), level, size) {
        if (json_is_integer(size)) {
            printf("%s%s %s", separator, level,
                   mb_text_size((uint64_t)json_integer_value(size)).text);
            separator = ", ";
        }
    }
    putchar('\n');
}

static void print_device(const json_t *device)
{
    static const char *const details[] = {"driver", "firmware", "rate"};
    printf("  %-10s %s: %s, %s", "device", mb_field_text(device, "name"),
           mb_field_text(device, "kind"), mb_field_text(device, "state"));
    for (size_t i = 0; i < MB_COUNT(details); i++)
        if (mb_field_text(device, details[i])[0] != '\0')
            printf(", %s %s", details[i], mb_field_text(device, details[i]));
    putchar('\n');
}

static void print_host(json_t *host)
{
    static const char *const facts[] = {"name",   "cpu",    "architecture",
                                        "system", "kernel", "firmware"};
    print_heading("Machine");
    for (size_t i = 0; i < MB_COUNT(facts); i++)
        print_fact(strcmp(facts[i], "architecture") == 0 ? "arch" : facts[i],
                   mb_field_text(host, facts[i]));
    printf("  %-10s %.1f GiB\n", "memory", (double)mb_field_integer(host, "memory") / GIB);
    print_topology(json_object_get(host, "topology"));
    size_t index;
    json_t *device;
    json_array_foreach (json_object_get(host, "devices"), index, device)
        print_device(device);
}

static void print_gpus(const json_t *vendor)
{
    const char *memory = mb_field_text(vendor, "memory");
    if (json_object_get(vendor, "why_not") != NULL)
        printf("  %-10s absent: %s\n", memory, mb_field_text(vendor, "why_not"));
    size_t index;
    json_t *gpu;
    json_array_foreach (json_object_get(vendor, "devices"), index, gpu)
        printf("  %-10s %s at %s, %.1f GiB, %s\n", memory, mb_field_text(gpu, "name"),
               mb_field_text(gpu, "bus"), mb_field_number(gpu, "bytes") / GIB,
               mb_field_text(vendor, "driver"));
}

static int widest(json_t *rows, const char *key)
{
    size_t width = 0;
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row)
        width = mb_max(width, strlen(mb_field_text(row, key)));
    return (int)width;
}

static void print_targets(json_t *targets)
{
    print_heading("Targets");
    int width = widest(targets, "target");
    size_t index;
    json_t *target;
    json_array_foreach (targets, index, target) {
        const char *why_not = mb_field_text(target, "why_not");
        printf("  %-*s  %s%s%s%s\n", width, mb_field_text(target, "target"),
               mb_terminal_style(*why_not ? MB_STYLE_WARN : MB_STYLE_GOOD),
               *why_not ? "absent: " : "found", mb_terminal_style(MB_STYLE_PLAIN), why_not);
        const json_t *support = json_object_get(target, "gpu_support");
        for (size_t i = 0; i < json_array_size(support); i++)
            printf("  %-*s  %s\n", width, "", json_string_value(json_array_get(support, i)));
    }
}

static void print_settings(json_t *settings)
{
    int width = widest(settings, "name");
    int default_width = (int)mb_max((size_t)widest(settings, "default"), strlen("DEFAULT"));
    printf("%-*s  %-*s  %s\n", width, "SETTING", default_width, "DEFAULT", "MEANING");
    size_t index;
    json_t *setting;
    json_array_foreach (settings, index, setting) {
        const char *name = mb_field_text(setting, "name");
        const char *fallback = mb_field_text(setting, "default");
        const char *now = getenv(name);
        printf("%-*s  %-*s  %s", width, name, default_width, *fallback ? fallback : "-",
               mb_field_text(setting, "help"));
        if (now != NULL)
            printf(" (now '%s')", now);
        putchar('\n');
    }
}

static json_t *gather_info(bool settings)
{
    if (settings)
        return json_pack("{so}", "settings", mb_environment_settings());
    json_t *targets = mb_discover_targets(NULL);
    return targets == NULL ? NULL
                           : json_pack("{ss so so so}", "version", PACKAGE_VERSION, "host",
                                       mb_machine_describe(), "gpus", mb_discover_gpus(targets),
                                       "targets", targets);
}

MB_COMMAND(info, "show the machine, and the targets found or why not")
{
    bool settings = false;
    bool as_json = false;
    const struct mb_usage usage = {
        .description = "Show this machine, and each target that can run on it or why it cannot.\n"
                       "certify and bench take all that are found when no target is named.",
        .examples = "matchbench info\n"
                    "matchbench info --settings",
        .options =
            (const struct mb_option[]){
                {"--settings", NULL, "list the MB_ settings and their defaults", .flag = &settings},
                {"--json", NULL, "print JSON instead of a table", .flag = &as_json},
                {0},
            },
    };
    mb_options_parse(argc, argv, &usage, NULL);
    mb_environment_check();
    json_t *info = gather_info(settings);
    if (info == NULL)
        return mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
    if (as_json) {
        json_dumpf(info, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (settings) {
        print_settings(json_object_get(info, "settings"));
    } else {
        printf("matchbench %s\n\n", PACKAGE_VERSION);
        print_host(json_object_get(info, "host"));
        const json_t *vendors = json_object_get(info, "gpus");
        for (size_t i = 0; i < json_array_size(vendors); i++)
            print_gpus(json_array_get(vendors, i));
        putchar('\n');
        print_targets(json_object_get(info, "targets"));
    }
    json_decref(info);
    return MB_EXIT_OK;
}
