/* Figures with their units, as people read and type them. */
#include "results/record/unit.h"
#include "impl/util/compiler.h"
#include "impl/util/text.h"
#include <ctype.h>
#include <matchbench/transport.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB 1024.0
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

struct scale {
    const char *name;
    const char *unit;
    double factor;
};

/* Each unit's scales rise. */
static const struct scale shown[] = {
    {"ns", "ns", 1},
    {"µs", "ns", 1e3},
    {"ms", "ns", 1e6},
    {"s", "ns", 1e9},
    {"B/s", "B/s", 1},
    {"kB/s", "B/s", 1e3},
    {"MB/s", "B/s", 1e6},
    {"GB/s", "B/s", 1e9},
    {"TB/s", "B/s", 1e12},
    {"msg/s", "msg/s", 1},
    {"k msg/s", "msg/s", 1e3},
    {"M msg/s", "msg/s", 1e6},
    {"G msg/s", "msg/s", 1e9},
    {"%", "%", 1},
    {"B", "B", 1},
    {"KiB", "B", KIB},
    {"MiB", "B", MIB},
    {"GiB", "B", GIB},
};

static const struct scale also_read[] = {
    {"us", "ns", 1e3},
    {"μs", "ns", 1e3}, /* the Greek letter, not the micro sign */
    {"nsec", "ns", 1},
    {"usec", "ns", 1e3},
    {"msec", "ns", 1e6},
    {"sec", "ns", 1e9},
    {"KiB/s", "B/s", KIB},
    {"MiB/s", "B/s", MIB},
    {"GiB/s", "B/s", GIB},
    {"Mbit/s", "B/s", 1e6 / 8},
    {"Gbit/s", "B/s", 1e9 / 8},
    {"bytes", "B", 1},
    {"KB", "B", KIB},
    {"MB", "B", MIB},
    {"GB", "B", GIB},
    {"K", "B", KIB},
    {"M", "B", MIB},
    {"G", "B", GIB},
    {"/s", "msg/s", 1},
    {"k/s", "msg/s", 1e3},
    {"M/s", "msg/s", 1e6},
    {"G/s", "msg/s", 1e9},
    {"msg", "msg", 1},
};

const char *mb_unit_fit(double value, const char *unit, double *factor)
{
    const char *name = unit;
    *factor = 1;
    for (size_t i = 0; i < MB_COUNT(shown); i++) {
        if (strcmp(shown[i].unit, unit) == 0 && fabs(value) >= 0.9995 * shown[i].factor) {
            name = shown[i].name;
            *factor = shown[i].factor;
        }
    }
    return name;
}

struct mb_unit_text mb_unit_text(double value, const char *unit)
{
    struct mb_unit_text out = {"-"};
    if (isnan(value))
        return out;
    double factor;
    const char *name = mb_unit_fit(value, unit, &factor);
    value /= factor;
    int digits = fabs(value) >= 999.5 && fabs(value) < 1e9 ? (int)log10(fabs(value) + 0.5) + 1 : 3;
    snprintf(out.text, sizeof out.text, "%.*g%s%.30s", digits, value, *name != '\0' ? " " : "",
             name);
    return out;
}

/* Ignores letter case and spaces. */
static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t");
        b += strspn(b, " \t");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (*a == '\0')
            return true;
    }
}

/* The one place where letter case decides: "Gb/s" counts bits and "GB/s" bytes. */
static bool may_mean_bits(const char *name)
{
    const char *small_b = strchr(name, 'b');
    return small_b != NULL && small_b == name + 1 &&
           (same_name(small_b, "b/s") || same_name(small_b, "bps"));
}

static mb_status find_scale(const char *name, const struct scale **found)
{
    struct mb_nearest nearest = {.typed = name};
    if (may_mean_bits(name))
        return mb_fail(MB_ERR_ARG, "'%s' may mean bits or bytes: write %cbit/s or %cB/s", name,
                       toupper((unsigned char)*name), toupper((unsigned char)*name));
    for (size_t i = 0; i < MB_COUNT(shown) + MB_COUNT(also_read); i++) {
        *found = i < MB_COUNT(also_read) ? &also_read[i] : &shown[i - MB_COUNT(also_read)];
        if (same_name(name, (*found)->name))
            return MB_OK;
        mb_nearest_offer(&nearest, (*found)->name);
    }
    return mb_fail(MB_ERR_ARG, "unknown unit '%.60s'%s", name,
                   nearest.near != NULL ? mb_nearest_hint(&nearest).text
                                        : "; use one such as us, GB/s, M/s, KiB or %");
}

mb_status mb_unit_parse(const char *text, double *value, const char **unit)
{
    char *name;
    double number = strtod(text, &name);
    if (name == text || !(number >= 0 && number < 1e18))
        return mb_fail(MB_ERR_ARG, "'%.60s' is not a figure such as 2 us or 10 GB/s", text);
    if (*name == ',')
        return mb_fail(MB_ERR_ARG, "'%.60s' has a comma: write 1.5 or 1500", text);
    name += strspn(name, " \t");
    if (*name == '\0')
        return mb_fail(MB_ERR_ARG, "'%.60s' needs a unit, such as us, GB/s or msg/s", text);
    const struct scale *scale = shown;
    mb_status status = find_scale(name, &scale);
    if (status != MB_OK)
        return status;
    *value = number * scale->factor;
    *unit = scale->unit;
    return MB_OK;
}
