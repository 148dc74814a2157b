/* Waivers: reading one, and which failures it covers. */
#include "conformance/profile/parser.h"
#include "conformance/variant.h"
#include "results/verdict/signature.h"
#include "support/globs.h"
#include "support/json.h"
#include <matchbench/transport.h>
#include <string.h>
#include <time.h>

/* Every failure of this rule's own check is an overrun. */
#define BOUNDS_RULE "truncate.bounds"

/* A waiver can name each mb_cause, and a mismatch that is an overrun. */
enum { OVERRUN = MB_CAUSE_COUNT };

static mb_status read_cases(struct mb_parser *parser, const char *key, const char *value)
{
    return mb_parser_choose(key, value, parser->words->cases, mb_json_group(parser->item, "cases"));
}

/* Whether a list has a name itself, and not only a glob that fits it. */
static bool spells_out(const char *list, const char *name)
{
    for (struct mb_name item; mb_names_next(&list, MB_BY_WORDS ";", &item);)
        if (strcasecmp(item.text, name) == 0)
            return true;
    return false;
}

static mb_status read_rules(struct mb_parser *parser, const char *key, const char *value)
{
    if (spells_out(value, BOUNDS_RULE))
        json_object_set_new(parser->item, "overruns", json_true());
    return mb_parser_choose(key, value, parser->words->rules, mb_json_group(parser->item, "rules"));
}

static mb_status read_defects(struct mb_parser *parser, const char *key, const char *value)
{
    return mb_parser_choose(key, value, parser->words->defects,
                            mb_json_group(parser->item, "defects"));
}

static mb_status read_causes(struct mb_parser *parser, const char *key, const char *value)
{
    if (strpbrk(value, "*?[") != NULL)
        return mb_fail(MB_ERR_ARG, "name each cause: mismatch, overrun, hang or crash");
    json_t *causes = mb_json_group(parser->item, "causes");
    mb_status status = mb_parser_choose(
        key, value, MB_WORDS("mismatch", MB_CHECK_OVERRUN, "hang", "timeout", "crash"), causes);
    size_t index;
    json_t *cause;
    json_int_t bits = 0;
    json_array_foreach (causes, index, cause) {
        if (strcmp(json_string_value(cause), "hang") == 0)
            json_string_set(cause, mb_cause_name(MB_CAUSE_TIMEOUT));
        int named = mb_word_find(mb_cause_words, json_string_value(cause));
        bits |= 1 << (named < 0 ? OVERRUN : named);
    }
    json_object_set_new(parser->item, "cause_bits", json_integer(bits));
    return status;
}

static mb_status read_variants(struct mb_parser *parser, const char *key, const char *value)
{
    mb_status status = mb_variant_pattern_check(value);
    json_array_append_new(mb_json_group(parser->item, key), mb_json_text(value));
    return status;
}

static mb_status read_date(struct mb_parser *parser, const char *key, const char *value)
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
        return mb_parser_store(parser->item, key, json_string(text));
    }
    return mb_fail(MB_ERR_ARG,
                   "'%.60s' is not a date in the form YEAR-MONTH-DAY, such as 2030-01-31", value);
}

static const struct mb_profile_key keys[] = {
    {"case", read_cases, "cases"},
    {"rule", read_rules, "rules"},
    {"defect", read_defects, "defects"},
    {"cause", read_causes, "causes"},
    {"check", mb_parser_text, "checks"},
    {"variants", read_variants, "variant"},
    {"library", mb_parser_text},
    {"target", mb_parser_targets, "targets"},
    {"reason", mb_parser_text},
    {"approved_by", mb_parser_text, "approver", .may_be_empty = true},
    {"expires", read_date},
    {NULL},
};

static bool has(const json_t *object, const char *key)
{
    return json_object_get(object, key) != NULL;
}

mb_status mb_waiver_read(struct mb_parser *parser, const json_t *section)
{
    json_t *waiver = parser->item = json_object();
    json_array_append_new(parser->profile->waivers, waiver);
    mb_status status = mb_parser_entries(parser, keys, section);
    if (status != MB_OK)
        return status;
    if (!has(waiver, "cases") && !has(waiver, "rules") && !has(waiver, "defects"))
        return mb_fail(MB_ERR_ARG, "this [waiver] needs 'case', 'rule' or 'defect'");
    if (!has(waiver, "target") && !has(waiver, "library") && !has(waiver, "defects"))
        return mb_fail(MB_ERR_ARG, "this [waiver] needs 'target' or 'library'");
    for (const char *const *name = MB_WORDS("reason", "expires"); *name != NULL; name++)
        if (!has(waiver, *name))
            return mb_fail(MB_ERR_ARG, "this [waiver] needs '%s'", *name);
    json_object_set_new(waiver, "grounds",
                        json_pack("{sO sO sO*}", "reason", json_object_get(waiver, "reason"),
                                  "expires", json_object_get(waiver, "expires"), "approved_by",
                                  json_object_get(waiver, "approved_by")));
    return MB_OK;
}

bool mb_waiver_expired(const json_t *waiver)
{
    char today[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(today, sizeof today, "%Y-%m-%d", gmtime_r(&now, &parts));
    return strcmp(today, mb_field_text(waiver, "expires")) > 0;
}

bool mb_waiver_in_force(const json_t *waiver)
{
    return !mb_waiver_expired(waiver) &&
           !(has(waiver, "approved_by") && mb_field_is(waiver, "approved_by", ""));
}

/* "Open MPI", "Open MPI 4.1" and "Open MPI 4.1.4" all name release 4.1.4. */
static bool is_library(const char *globs, const json_t *library)
{
    char full[256];
    const char *name = mb_field_text(library, "name");
    snprintf(full, sizeof full, "%s %s", name, mb_field_text(library, "version"));
    for (size_t end = strlen(full); end > strlen(name); end--) {
        if (strchr(". -", full[end]) == NULL)
            continue;
        full[end] = '\0';
        if (mb_globs_fit(globs, full))
            return true;
    }
    return mb_globs_fit(globs, name);
}

bool mb_waiver_binds(const json_t *waiver, const char *target, const json_t *described)
{
    return mb_profile_is_for(waiver, target) &&
           (!has(waiver, "library") ||
            is_library(mb_field_text(waiver, "library"), json_object_get(described, "library")));
}

static bool allows(const json_t *waiver, const char *key, const char *name)
{
    return !has(waiver, key) || mb_json_lists(json_object_get(waiver, key), name);
}

bool mb_waiver_concerns(const json_t *waiver, const struct mb_case_record *record)
{
    return allows(waiver, "cases", record->name) && allows(waiver, "rules", record->rule);
}

static bool fits_variant(const json_t *patterns, const json_t *variant)
{
    size_t index;
    json_t *pattern;
    json_array_foreach (patterns, index, pattern) {
        const char *text = json_string_value(pattern);
        if (json_is_string(variant) ? mb_variant_fits(json_string_value(variant), text)
                                    : mb_variant_object_fits(variant, text))
            return true;
    }
    return patterns == NULL;
}

static bool fits_variants(const json_t *patterns, const struct mb_case_record *record)
{
    size_t index;
    json_t *variant;
    json_array_foreach (record->also, index, variant)
        if (!fits_variant(patterns, variant))
            return false;
    return fits_variant(patterns, record->variant);
}

static int narrow_cause(const struct mb_case_record *record)
{
    struct mb_signature signature = mb_signature_of(record);
    bool overrun = record->cause == MB_CAUSE_MISMATCH && mb_signature_is_grave(&signature);
    return overrun ? OVERRUN : (int)record->cause;
}

const char *mb_waiver_cause_of(const struct mb_case_record *record)
{
    return narrow_cause(record) == OVERRUN ? MB_CHECK_OVERRUN : mb_cause_name(record->cause);
}

static bool names_cause(const json_t *waiver, int cause)
{
    return (json_integer_value(json_object_get(waiver, "cause_bits")) & 1 << cause) != 0;
}

bool mb_waiver_fits(const json_t *waiver, const struct mb_case_record *record)
{
    return mb_waiver_concerns(waiver, record) &&
           allows(waiver, "defects", record->defect != NULL ? record->defect : "") &&
           (!has(waiver, "causes") || names_cause(waiver, (int)record->cause) ||
            names_cause(waiver, narrow_cause(record))) &&
           (!has(waiver, "check") ||
            mb_names_fit(mb_field_text(waiver, "check"), MB_BY_WORDS, record->check)) &&
           fits_variants(json_object_get(waiver, "variants"), record);
}

/* Whether whoever wrote the waiver meant this crash, hang or overrun. A glob names none. Nor does
 * a check name a hang, since what is waited for may also be found wrong. */
static bool names_grave(const json_t *waiver, const struct mb_case_record *record)
{
    if (names_cause(waiver, narrow_cause(record)))
        return true;
    if (record->cause == MB_CAUSE_TIMEOUT)
        return false;
    return spells_out(mb_field_text(waiver, "check"), record->check) ||
           (record->cause == MB_CAUSE_MISMATCH && has(waiver, "overruns") &&
            strcmp(record->rule, BOUNDS_RULE) == 0);
}

bool mb_waiver_covers(const json_t *waiver, const struct mb_case_record *record)
{
    struct mb_signature signature = mb_signature_of(record);
    bool known = record->defect != NULL && *record->defect != '\0';
    return mb_waiver_fits(waiver, record) &&
           (known || !mb_signature_is_grave(&signature) || names_grave(waiver, record));
}

json_t *mb_waiver_entry(json_t *waiver, enum mb_waiver_state state)
{
    json_t *entry = json_pack("{s[] ss}", "cases", "state", mb_waiver_words[state]);
    json_object_update(entry, waiver);
    for (const char *const *key = MB_WORDS("overruns", "cause_bits", "grounds"); *key != NULL;
         key++)
        json_object_del(entry, *key);
    return entry;
}
