/* The meaning of a profile's sections, and the keys of [profile] and [require]. */
#include "conformance/profile/parser.h"
#include "results/record/unit.h"
#include "support/globs.h"
#include "support/ini.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/settings.h"
#include <matchbench/transport.h>
#include <string.h>

static mb_status inherit(struct mb_parser *parser, const char *name)
{
    struct mb_profile *base;
    mb_status status = mb_profile_load(name, parser->words, &base);
    if (status != MB_OK)
        return status;
    parser->profile->capabilities |= base->capabilities;
    parser->capabilities_given = true;
    size_t index;
    json_t *rule;
    json_array_foreach (base->rules, index, rule)
        if (!mb_json_lists(parser->profile->rules, json_string_value(rule)))
            json_array_append(parser->profile->rules, rule);
    mb_profile_free(base);
    return MB_OK;
}

static mb_status read_base(struct mb_parser *parser, const char *key, const char *value)
{
    json_t *found = json_array();
    mb_status status = mb_parser_choose(key, value, MB_WORDS("mpi", "strict", "basic"), found);
    if (status == MB_OK && json_array_size(found) > 1)
        status = mb_fail(MB_ERR_ARG, "a profile has one base, not '%.60s'", value);
    if (status == MB_OK)
        status = mb_parser_store(parser->item, key, json_incref(json_array_get(found, 0)));
    json_decref(found);
    return status == MB_OK ? inherit(parser, mb_field_text(parser->item, key)) : status;
}

static mb_status read_capabilities(struct mb_parser *parser, const char *key, const char *value)
{
    (void)key;
    const char *names[65] = {NULL};
    for (int bit = 0; bit < 64; bit++)
        names[bit] = mb_capability_name(UINT64_C(1) << bit);
    json_t *found = json_array();
    mb_status status = mb_parser_choose("capability", value, names, found);
    for (int bit = 0; names[bit] != NULL; bit++)
        parser->profile->capabilities |= (uint64_t)mb_json_lists(found, names[bit]) << bit;
    parser->capabilities_given = true;
    json_decref(found);
    return status;
}

static mb_status read_rules(struct mb_parser *parser, const char *key, const char *value)
{
    (void)key;
    return mb_parser_choose("rule", value, parser->words->rules, parser->profile->rules);
}

static mb_status read_areas(struct mb_parser *parser, const char *key, const char *value)
{
    (void)key;
    return mb_parser_choose("area", value, mb_area_words, mb_json_group(parser->item, "areas"));
}

static mb_status read_memory(struct mb_parser *parser, const char *key, const char *value)
{
    json_t *kinds = mb_json_group(parser->item, key);
    mb_status status = mb_parser_choose("kind of memory", value, mb_memory_kind_words, kinds);
    return status == MB_OK ? mb_memory_kinds_check(mb_memory_kinds_named(kinds)) : status;
}

static mb_status read_device(struct mb_parser *parser, const char *key, const char *value)
{
    mb_status status = mb_device_name_check(key, value);
    return status == MB_OK ? mb_parser_text(parser, key, value) : status;
}

static mb_status read_hosts(struct mb_parser *parser, const char *key, const char *value)
{
    uint64_t hosts;
    if (!mb_text_parse_size(value + (*value == '+'), &hosts) || hosts < 1 || hosts > MB_MAX_RANKS)
        return mb_fail(MB_ERR_ARG, "hosts is a number from 1 to %d, not '%.60s'", MB_MAX_RANKS,
                       value);
    parser->profile->hosts = (int)hosts;
    return mb_parser_store(parser->item, key, json_integer((json_int_t)hosts));
}

static const struct mb_profile_key profile_keys[] = {
    {"name", mb_parser_text},
    {"description", mb_parser_text},
    {"base", read_base},
    {NULL},
};

static const struct mb_profile_key require_keys[] = {
    {"capabilities", read_capabilities, "capability"},
    {"rules", read_rules, "rule"},
    {"areas", read_areas, "area"},
    {"device", read_device},
    {"memory", read_memory},
    {"hosts", read_hosts},
    {NULL},
};

static mb_status read_alike(struct mb_parser *parser, const char *key, const char *value)
{
    return mb_parser_choose("property", value,
                            MB_WORDS("kernel", "system", "bios", "cpu", "memory", "memlock",
                                     "library", "settings", "state", "rate", "mtu", "driver",
                                     "firmware", "gpu"),
                            mb_json_group(parser->item, key));
}

static mb_status read_line_rate(struct mb_parser *parser, const char *key, const char *value)
{
    double share;
    const char *unit;
    if (mb_unit_parse(value, &share, &unit) != MB_OK || strcmp(unit, "%") != 0 || share <= 0 ||
        share > 100)
        return mb_fail(MB_ERR_ARG, "line rate is a share such as 90%%, not '%.60s'", value);
    return mb_parser_store(parser->item, key, json_real(share));
}

static mb_status read_port_errors(struct mb_parser *parser, const char *key, const char *value)
{
    uint64_t count;
    if (!mb_text_parse_size(value, &count) || count > INT32_MAX)
        return mb_fail(MB_ERR_ARG, "port errors is a count such as 0, not '%.60s'", value);
    return mb_parser_store(parser->item, key, json_integer((json_int_t)count));
}

static const struct mb_profile_key hosts_keys[] = {
    {"alike", read_alike},
    {"kernel", mb_parser_text},
    {"bios", mb_parser_text},
    {"library", mb_parser_text},
    {"rate", mb_parser_text},
    {"mtu", mb_parser_text},
    {"firmware", mb_parser_text},
    {"line_rate", read_line_rate},
    {"port_errors", read_port_errors},
    {NULL},
};

/* A line may come straight from a settings.env. */
static mb_status read_settings(struct mb_parser *parser, const json_t *section)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(section, "entries"), index, entry) {
        const char *name = mb_field_text(entry, "typed");
        name += strncmp(name, "export ", strlen("export ")) == 0 ? strlen("export ") : 0;
        parser->line = (int)mb_field_number(entry, "line");
        if (mb_setting_name_length(name) != strlen(name) || *name == '\0')
            return mb_fail(MB_ERR_ARG, "'%.100s' is not the name of an environment variable", name);
        mb_status status = mb_parser_store(mb_json_table(parser->item, "settings"), name,
                                           mb_json_text(mb_field_text(entry, "value")));
        if (status != MB_OK)
            return status;
    }
    return MB_OK;
}

static mb_status read_section(struct mb_parser *parser, const json_t *section)
{
    char kind[64]; /* words after the first are a title, as in [limit small messages] */
    const char *name = mb_field_text(section, "name");
    snprintf(kind, sizeof kind, "%.*s", (int)strcspn(name, "_:"), name);
    parser->line = (int)mb_field_number(section, "line");
    parser->item = parser->profile->about;
    if (strcmp(kind, "profile") == 0)
        return mb_parser_entries(parser, profile_keys, section);
    if (strcmp(kind, "require") == 0)
        return mb_parser_entries(parser, require_keys, section);
    if (strcmp(kind, "hosts") == 0) {
        parser->item = parser->profile->of_hosts;
        return mb_parser_entries(parser, hosts_keys, section);
    }
    if (strcmp(kind, "settings") == 0)
        return read_settings(parser, section);
    if (strcmp(kind, "limit") == 0)
        return mb_limit_read(parser, section);
    if (strcmp(kind, "waiver") == 0)
        return mb_waiver_read(parser, section);
    struct mb_hint hint =
        mb_text_hint(kind, MB_WORDS("profile", "require", "hosts", "settings", "limit", "waiver"));
    return mb_fail(MB_ERR_ARG, "unknown section '%s'%s", kind,
                   *hint.text != '\0'
                       ? hint.text
                       : ": it is profile, require, hosts, settings, limit or waiver");
}

static mb_status read_sections(struct mb_parser *parser, const json_t *sections)
{
    const char *origin = parser->origin;
    if (json_array_size(sections) == 0)
        return mb_fail(MB_ERR_ARG, "%s is empty: a profile has sections such as [require]", origin);
    size_t index;
    json_t *section;
    json_array_foreach (sections, index, section) {
        if (read_section(parser, section) != MB_OK)
            return mb_ini_blame(origin, parser->line);
    }
    parser->item = parser->profile->about;
    mb_status status = mb_parser_store(parser->item, "origin", mb_json_text(origin));
    if (status == MB_OK && !parser->capabilities_given)
        status = inherit(parser, MB_PROFILE_DEFAULT);
    return status;
}

mb_status mb_profile_parse(const char *text, size_t length, const char *origin,
                           const struct mb_profile_words *words, struct mb_profile **out)
{
    json_t *sections;
    mb_status status = mb_ini_parse(text, length, origin, MB_INI_LOOSE, &sections);
    if (status != MB_OK)
        return status;
    struct mb_profile *profile = mb_memory_or_exit(malloc(sizeof *profile));
    *profile = (struct mb_profile){.hosts = 1,
                                   .about = json_object(),
                                   .of_hosts = json_object(),
                                   .rules = json_array(),
                                   .limits = json_array(),
                                   .waivers = json_array(),
                                   .warnings = json_array()};
    struct mb_parser parser = {.profile = profile, .words = words, .origin = origin};
    status = read_sections(&parser, sections);
    json_decref(sections);
    if (status == MB_OK)
        *out = profile;
    else
        mb_profile_free(profile);
    return status;
}
