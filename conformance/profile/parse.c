/* The meaning of a profile's sections and keys. */
#include "conformance/profile/fields.h"
#include "conformance/profile/sections.h"
#include "impl/util/text.h"
#include "results/unit.h"
#include "results/value.h"
#include <fnmatch.h>
#include <matchbench/transport.h>
#include <string.h>
#include <time.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct parser {
    struct mb_profile *profile;
    const struct mb_profile_words *words;
    bool capabilities_given;
    json_t *item; /* where the section's keys go */
    int line;
};

struct key {
    const char *name;
    mb_status (*read)(struct parser *parser, const struct key *key, const char *value);
    const char *const *choices;
};

static mb_status store(json_t *object, const char *name, json_t *value)
{
    if (json_object_get(object, name) != NULL) {
        json_decref(value);
        return mb_fail(MB_ERR_ARG, "'%s' is given twice", name);
    }
    return json_object_set_new(object, name, value) == 0 ? MB_OK
                                                         : mb_fail(MB_ERR_NOMEM, "no memory");
}

static mb_status unknown(const char *kind, const char *typed, const char *nearest)
{
    if (nearest == NULL)
        return mb_fail(MB_ERR_ARG, "unknown %s '%.100s'", kind, typed);
    return mb_fail(MB_ERR_ARG, "unknown %s '%.100s'; the nearest is '%s'", kind, typed, nearest);
}

/* Whether a word is, or fits, what was typed, whatever its letter case, hyphens and spaces. */
static bool means(const char *typed, const char *word)
{
    char folded[2][256];
    snprintf(folded[0], sizeof folded[0], "%s", typed);
    snprintf(folded[1], sizeof folded[1], "%s", word);
    mb_sections_fold(folded[0]);
    mb_sections_fold(folded[1]);
    return fnmatch(folded[0], folded[1], 0) == 0;
}

/* Append to found each of words that a list of names and globs means. */
static mb_status choose_many(const char *kind, const char *list, const char *const *words,
                             json_t *found)
{
    static const char separators[] = ",; \t\"'";
    for (list += strspn(list, separators); *list != '\0'; list += strspn(list, separators)) {
        char typed[256];
        size_t length = strcspn(list, separators);
        snprintf(typed, sizeof typed, "%.*s", (int)length, list);
        list += length;
        bool any = false;
        for (const char *const *word = words; *word != NULL; word++) {
            if (!means(typed, *word))
                continue;
            any = true;
            if (!mb_value_lists(found, *word) &&
                json_array_append_new(found, mb_value_text(*word)) != 0)
                return mb_fail(MB_ERR_NOMEM, "no memory");
        }
        if (!any)
            return unknown(kind, typed, mb_text_nearest(typed, words));
    }
    return MB_OK;
}

static mb_status choose_one(const char *kind, const char *typed, const char *const *words,
                            json_t *into)
{
    for (const char *const *word = words; *word != NULL; word++) {
        if (strpbrk(typed, "*?[") == NULL && means(typed, *word))
            return store(into, kind, mb_value_text(*word));
    }
    return unknown(kind, typed, mb_text_nearest(typed, words));
}

static mb_status read_text(struct parser *parser, const struct key *key, const char *value)
{
    return store(parser->item, key->name, mb_value_text(value));
}

static mb_status inherit(struct parser *parser, const char *name)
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
        if (!mb_value_lists(parser->profile->rules, json_string_value(rule)))
            json_array_append(parser->profile->rules, rule);
    mb_profile_free(base);
    return MB_OK;
}

static mb_status read_base(struct parser *parser, const struct key *key, const char *value)
{
    mb_status status = choose_one(key->name, value, key->choices, parser->item);
    return status == MB_OK ? inherit(parser, mb_field_text(parser->item, key->name)) : status;
}

static mb_status read_capabilities(struct parser *parser, const struct key *key, const char *value)
{
    (void)key;
    const char *names[65] = {NULL};
    for (int bit = 0; bit < 64; bit++)
        names[bit] = mb_capability_name(UINT64_C(1) << bit);
    json_t *found = json_array();
    mb_status status = choose_many("capability", value, names, found);
    for (int bit = 0; names[bit] != NULL; bit++)
        parser->profile->capabilities |= (uint64_t)mb_value_lists(found, names[bit]) << bit;
    parser->capabilities_given = true;
    json_decref(found);
    return status;
}

static mb_status read_rules(struct parser *parser, const struct key *key, const char *value)
{
    (void)key;
    return choose_many("rule", value, parser->words->rules, parser->profile->rules);
}

static mb_status read_hosts(struct parser *parser, const struct key *key, const char *value)
{
    char *end;
    long hosts = strtol(value, &end, 10);
    if (*end != '\0' || hosts < 1 || hosts > MB_MAX_RANKS)
        return mb_fail(MB_ERR_ARG, "hosts is a number from 1 to %d, not '%.60s'", MB_MAX_RANKS,
                       value);
    parser->profile->hosts = (int)hosts;
    return store(parser->item, key->name, json_integer(hosts));
}

static mb_status read_bench(struct parser *parser, const struct key *key, const char *value)
{
    return choose_one(key->name, value, parser->words->benches, parser->item);
}

static mb_status read_bound(struct parser *parser, const struct key *key, const char *value)
{
    double bound;
    const char *unit;
    mb_status status = mb_unit_parse(value, &bound, &unit);
    if (status != MB_OK)
        return status;
    if (json_object_get(parser->item, "unit") != NULL)
        return mb_fail(MB_ERR_ARG, "a [limit] has one bound; start another [limit] for this one");
    status = store(parser->item, "unit", json_string(unit));
    return status == MB_OK ? store(parser->item, key->name, json_real(bound)) : status;
}

static mb_status read_number_param(struct parser *parser, const struct key *key, const char *value)
{
    uint64_t number;
    if (!mb_text_parse_size(value, &number) || number > INT64_MAX)
        return mb_fail(MB_ERR_ARG, "%s is one whole number, such as 8 or 4K, not '%.60s'",
                       key->name, value);
    return store(json_object_get(parser->item, "params"), key->name,
                 json_integer((json_int_t)number));
}

static mb_status read_word_param(struct parser *parser, const struct key *key, const char *value)
{
    json_t *params = json_object_get(parser->item, "params");
    if (key->choices != NULL)
        return choose_one(key->name, value, key->choices, params);
    char word[128];
    snprintf(word, sizeof word, "%s", value);
    mb_sections_fold(word);
    return store(params, key->name, mb_value_text(word));
}

static mb_status read_cases(struct parser *parser, const struct key *key, const char *value)
{
    (void)key;
    return choose_many("case", value, parser->words->cases, json_object_get(parser->item, "cases"));
}

static mb_status read_date(struct parser *parser, const struct key *key, const char *value)
{
    static const char *const forms[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y",
                                        "%b %d, %Y"};
    for (size_t i = 0; i < MB_COUNT(forms); i++) {
        struct tm date = {0};
        const char *end = strptime(value, forms[i], &date);
        int day = date.tm_mday;
        /* timegm() moves a day that does not exist into the next month. */
        if (end == NULL || *end != '\0' || date.tm_year < 70 || timegm(&date) < 0 ||
            date.tm_mday != day)
            continue;
        char text[32];
        strftime(text, sizeof text, "%Y-%m-%d", &date);
        return store(parser->item, key->name, json_string(text));
    }
    return mb_fail(MB_ERR_ARG,
                   "'%.60s' is not a date in the form YEAR-MONTH-DAY, such as 2030-01-31", value);
}

static const struct key profile_keys[] = {
    {"name", read_text, NULL},
    {"description", read_text, NULL},
    {"base", read_base, WORDS("mpi", "basic", "strict")},
    {NULL, NULL, NULL},
};

static const struct key require_keys[] = {
    {"capabilities", read_capabilities, NULL},
    {"rules", read_rules, NULL},
    {"device", read_text, NULL},
    {"hosts", read_hosts, NULL},
    {NULL, NULL, NULL},
};

static const struct key limit_keys[] = {
    {"bench", read_bench, NULL},
    {"at_most", read_bound, NULL},
    {"at_least", read_bound, NULL},
    {"target", read_text, NULL},
    {"bytes", read_number_param, NULL},
    {"depth", read_number_param, NULL},
    {"ranks", read_number_param, NULL},
    {"pairs", read_number_param, NULL},
    {"threads", read_number_param, NULL},
    {"segments", read_number_param, NULL},
    {"queue", read_word_param, WORDS("posted", "unexpected")},
    {"wildcard", read_word_param, WORDS("none", "source", "tag", "both")},
    {"buffers", read_word_param, WORDS("reused", "rotated")},
    {"engine", read_word_param, WORDS("host", "thread", "trigger", "chain", "native")},
    {"calls", read_word_param, WORDS("none", "polling")},
    {"work", read_word_param, WORDS("busy", "idle")},
    {"result", read_word_param, WORDS("hit", "miss")},
    {"view", read_word_param, WORDS("sink", "quiet_pair")},
    {"op", read_word_param, NULL},
    {"metric", read_word_param, NULL},
    {NULL, NULL, NULL},
};

static const struct key waiver_keys[] = {
    {"case", read_cases, NULL},   {"target", read_text, NULL}, {"reason", read_text, NULL},
    {"expires", read_date, NULL}, {NULL, NULL, NULL},
};

static mb_status read_entry(struct parser *parser, const struct key *keys, const json_t *entry)
{
    struct mb_nearest nearest = {.typed = mb_field_text(entry, "key")};
    for (const struct key *key = keys; key->name != NULL; key++) {
        mb_nearest_offer(&nearest, key->name);
        if (strcmp(key->name, nearest.typed) != 0)
            continue;
        /* A sentence keeps what looks like a comment, as in "ticket #12". */
        bool sentence = strcmp(key->name, "reason") == 0 || strcmp(key->name, "description") == 0;
        const char *value = mb_field_text(entry, sentence ? "prose" : "value");
        if (*value == '\0')
            return mb_fail(MB_ERR_ARG, "'%s' has no value", key->name);
        return key->read(parser, key, value);
    }
    return unknown("key", nearest.typed, nearest.best);
}

static mb_status read_entries(struct parser *parser, const struct key *keys, const json_t *section)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(section, "entries"), index, entry) {
        mb_status status = read_entry(parser, keys, entry);
        if (status != MB_OK) {
            parser->line = (int)mb_field_number(entry, "line");
            return status;
        }
    }
    return MB_OK;
}

/* A limit on "8 B latency" means the plain form of it, unless it asks for another. */
static void assume_plain_form(json_t *limit)
{
    const char *bench = mb_field_text(limit, "bench");
    json_t *plain = NULL;
    if (strcmp(bench, "rate") == 0)
        plain = json_pack("{si si}", "pairs", 1, "threads", 1);
    else if (strcmp(bench, "latency") == 0 || strstr(bench, "bandwidth") != NULL)
        plain = json_pack("{ss}", "buffers", "reused");
    json_object_update_missing(json_object_get(limit, "params"), plain);
    json_decref(plain);
}

static mb_status read_limit(struct parser *parser, const json_t *section)
{
    parser->item = json_pack("{s{}}", "params");
    if (json_array_append_new(parser->profile->limits, parser->item) != 0)
        return mb_fail(MB_ERR_NOMEM, "no memory");
    mb_status status = read_entries(parser, limit_keys, section);
    assume_plain_form(parser->item);
    if (status == MB_OK && (json_object_get(parser->item, "bench") == NULL ||
                            json_object_get(parser->item, "unit") == NULL))
        return mb_fail(MB_ERR_ARG, "a [limit] needs 'bench', and 'at most' or 'at least'");
    return status;
}

static mb_status read_waiver(struct parser *parser, const json_t *section)
{
    parser->item = json_pack("{s[]}", "cases");
    if (json_array_append_new(parser->profile->waivers, parser->item) != 0)
        return mb_fail(MB_ERR_NOMEM, "no memory");
    mb_status status = read_entries(parser, waiver_keys, section);
    if (status != MB_OK)
        return status;
    if (json_array_size(json_object_get(parser->item, "cases")) == 0)
        return mb_fail(MB_ERR_ARG, "this [waiver] needs 'case'");
    for (const char *const *name = WORDS("target", "reason", "expires"); *name != NULL; name++) {
        if (json_object_get(parser->item, *name) == NULL)
            return mb_fail(MB_ERR_ARG, "this [waiver] needs '%s'", *name);
    }
    return MB_OK;
}

static mb_status read_section(struct parser *parser, const json_t *section)
{
    char kind[64]; /* words after the first are a title, as in [limit small messages] */
    const char *name = mb_field_text(section, "name");
    snprintf(kind, sizeof kind, "%.*s", (int)strcspn(name, "_:"), name);
    parser->line = (int)mb_field_number(section, "line");
    parser->item = parser->profile->about;
    if (strcmp(kind, "profile") == 0)
        return read_entries(parser, profile_keys, section);
    if (strcmp(kind, "require") == 0)
        return read_entries(parser, require_keys, section);
    if (strcmp(kind, "limit") == 0)
        return read_limit(parser, section);
    if (strcmp(kind, "waiver") == 0)
        return read_waiver(parser, section);
    return unknown("section", kind,
                   mb_text_nearest(kind, WORDS("profile", "require", "limit", "waiver")));
}

static mb_status read_sections(struct parser *parser, const json_t *sections, const char *origin)
{
    if (json_array_size(sections) == 0)
        return mb_fail(MB_ERR_ARG, "%s is empty: a profile has sections such as [require]", origin);
    size_t index;
    json_t *section;
    json_array_foreach (sections, index, section) {
        if (read_section(parser, section) != MB_OK)
            return mb_sections_blame(origin, parser->line);
    }
    parser->item = parser->profile->about;
    mb_status status = store(parser->item, "origin", mb_value_text(origin));
    if (status == MB_OK && !parser->capabilities_given)
        status = inherit(parser, MB_PROFILE_DEFAULT);
    return status;
}

mb_status mb_profile_parse(const char *text, size_t length, const char *origin,
                           const struct mb_profile_words *words, struct mb_profile **out)
{
    json_t *sections;
    mb_status status = mb_sections_parse(text, length, origin, &sections);
    if (status != MB_OK)
        return status;
    struct mb_profile *profile = malloc(sizeof *profile);
    if (profile == NULL) {
        json_decref(sections);
        return mb_fail(MB_ERR_NOMEM, "no memory to read %s", origin);
    }
    *profile = (struct mb_profile){.hosts = 1,
                                   .about = json_object(),
                                   .rules = json_array(),
                                   .limits = json_array(),
                                   .waivers = json_array()};
    struct parser parser = {.profile = profile, .words = words};
    status = read_sections(&parser, sections, origin);
    json_decref(sections);
    if (status == MB_OK)
        *out = profile;
    else
        mb_profile_free(profile);
    return status;
}
