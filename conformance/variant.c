/* The names of variants, and patterns for them. */
#include "conformance/variant.h"
#include "impl/util/gpu/gpu.h"
#include "impl/util/text.h"
#include "results/record/figure.h"
#include "support/json.h"
#include <fnmatch.h>
#include <matchbench/transport.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Every key that a variant has. tests/variant-keys.sh holds this list against the cases. */
static const struct key {
    const char *name;
    bool number;
    const char *const *words; /* all its values, where they are fixed */
} keys[] = {
    {"access"},
    {"actions", .number = true},
    {"algorithm"},
    {"arrival", .words = WORDS("expected", "unexpected")},
    {"by"},
    {"call"},
    {"comm"},
    {"commutative", .words = WORDS("yes", "no")},
    {"count", .number = true},
    {"endpoint"},
    {"errors", .words = WORDS("none", "peer")},
    {"flags"},
    {"flavor"},
    {"form", .words = WORDS("blocking", "nonblocking", "persistent", "partitioned", "request")},
    {"format"},
    {"handler"},
    {"header", .number = true},
    {"in_place", .words = WORDS("yes", "no")},
    {"into"},
    {"layout"},
    {"level"},
    {"limit"},
    {"memory"},
    {"mode", .words = WORDS("standard", "synchronous")},
    {"neighbours", .words = WORDS("distinct", "repeated")},
    {"op"},
    {"operator"},
    {"order"},
    {"polls", .number = true},
    {"protocol", .words = WORDS("1", "2")},
    {"ranks", .number = true},
    {"recv_memory", .words = mb_memory_kind_words},
    {"refused"},
    {"reorder", .words = WORDS("yes", "no")},
    {"rise"},
    {"room", .words = WORDS("all_but_one", "part", "none")},
    {"root", .number = true},
    {"route"},
    {"send_memory", .words = mb_memory_kind_words},
    {"shape"},
    {"size", .number = true},
    {"source", .words = WORDS("tag", "data")},
    {"symptom"},
    {"sync"},
    {"thresholds"},
    {"type"},
    {"uses"},
    {"via"},
    {"wait"},
    {"wildcard", .words = WORDS("none", "source", "tag", "both")},
};

struct term {
    char key[256];
    const char *value; /* inside key; NULL if the term has no = */
};

/* Read the next term, and move *text past it. False at the end. */
static bool next_term(const char **text, struct term *term)
{
    *text += strspn(*text, " \t,");
    size_t len = strcspn(*text, " \t,");
    snprintf(term->key, sizeof term->key, "%.*s", (int)len, *text);
    *text += len;
    char *equals = strchr(term->key, '=');
    term->value = equals == NULL ? NULL : equals + 1;
    if (equals != NULL)
        *equals = '\0';
    return len > 0;
}

json_t *mb_variant_object(const char *variant)
{
    json_t *object = json_object();
    for (struct term term; next_term(&variant, &term);) {
        const char *value = term.value == NULL ? "" : term.value;
        size_t digits = strspn(value, "0123456789");
        bool number = digits > 0 && digits < 19 && value[digits] == '\0';
        json_object_set_new(object, term.key,
                            number ? json_integer(strtoll(value, NULL, 10)) : mb_json_text(value));
    }
    return object;
}

/* Read "LOW..HIGH", whose dots are at dots. It cuts the text in two. */
static bool read_range(char *text, char *dots, uint64_t *low, uint64_t *high)
{
    *dots = '\0';
    *low = 0;
    *high = UINT64_MAX;
    return (*text == '\0' || mb_text_parse_size(text, low)) &&
           (dots[2] == '\0' || mb_text_parse_size(dots + 2, high)) && *low <= *high;
}

/* Whether value fits an alternative. *valid is cleared if one of them is malformed. */
static bool fits_alternative(const char *value, const char *alternatives, bool *valid)
{
    char copy[256];
    snprintf(copy, sizeof copy, "%s", alternatives);
    bool fits = false;
    char *rest = copy;
    for (char *one; (one = strsep(&rest, "|")) != NULL;) {
        char *dots = strstr(one, "..");
        uint64_t low, high, number;
        if (*one == '\0' || (dots != NULL && !read_range(one, dots, &low, &high)))
            *valid = false;
        else if (dots == NULL)
            fits |= fnmatch(one, value, 0) == 0 ||
                    (mb_text_parse_size(one, &low) && mb_text_parse_size(value, &number) &&
                     low == number);
        else
            fits |= mb_text_parse_size(value, &number) && low <= number && number <= high;
    }
    return fits;
}

bool mb_variant_pattern_valid(const char *pattern)
{
    bool valid = true;
    for (struct term term; next_term(&pattern, &term);) {
        if (term.value == NULL || term.key[0] == '\0')
            return false;
        fits_alternative("", term.value, &valid);
    }
    return valid;
}

bool mb_variant_value(const char *variant, const char *key, char value[MB_VARIANT_MAX])
{
    for (struct term term; next_term(&variant, &term);) {
        if (term.value != NULL && strcmp(term.key, key) == 0) {
            snprintf(value, MB_VARIANT_MAX, "%s", term.value);
            return true;
        }
    }
    return false;
}

void mb_variant_shared(const char *one, const char *other, char shared[MB_VARIANT_MAX])
{
    char value[MB_VARIANT_MAX];
    size_t len = 0;
    *shared = '\0';
    for (struct term term; next_term(&one, &term) && len < MB_VARIANT_MAX;)
        if (term.value != NULL && mb_variant_value(other, term.key, value) &&
            strcmp(value, term.value) == 0)
            len += snprintf(shared + len, MB_VARIANT_MAX - len, "%s%s=%s", len > 0 ? " " : "",
                            term.key, value);
}

bool mb_variant_fits(const char *variant, const char *pattern)
{
    char value[MB_VARIANT_MAX];
    for (struct term term; next_term(&pattern, &term);)
        if (term.value == NULL || !mb_variant_value(variant, term.key, value) ||
            !fits_alternative(value, term.value, &(bool){true}))
            return false;
    return true;
}

bool mb_variant_object_fits(const json_t *variant, const char *pattern)
{
    bool valid = true;
    for (struct term term; next_term(&pattern, &term);) {
        const json_t *value = json_object_get(variant, term.key);
        char number[32];
        snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        const char *text = json_is_integer(value) ? number : json_string_value(value);
        if (text == NULL || term.value == NULL || !fits_alternative(text, term.value, &valid))
            return false;
    }
    return true;
}

#define DEVICE_KINDS "cuda|cuda-managed|rocm"

bool mb_variant_is_on_device(const char *variant)
{
    return mb_variant_fits(variant, "send_memory=" DEVICE_KINDS) ||
           mb_variant_fits(variant, "recv_memory=" DEVICE_KINDS);
}

bool mb_variant_object_is_on_device(const json_t *variant)
{
    return mb_variant_object_fits(variant, "send_memory=" DEVICE_KINDS) ||
           mb_variant_object_fits(variant, "recv_memory=" DEVICE_KINDS);
}

static mb_status check_alternative(const struct key *key, const char *one)
{
    bool digits = one[strspn(one, "0123456789*?[]!^-")] == '\0' && *one != '-';
    if (key->number && !digits && !strstr(one, "..") && !mb_text_parse_size(one, &(uint64_t){0}))
        return mb_fail(MB_ERR_ARG, "%s is a number or a range, such as 8, 1M or 4K.., not '%s'",
                       key->name, one);
    if (key->words == NULL)
        return MB_OK;
    struct mb_label all = {""};
    for (const char *const *word = key->words; *word != NULL; word++) {
        if (fnmatch(one, *word, 0) == 0)
            return MB_OK;
        mb_label_add(&all, ", ", *word);
    }
    return mb_fail(MB_ERR_ARG, "%s is one of %s, not '%s'%s", key->name, all.text, one,
                   mb_text_hint(one, key->words).text);
}

static mb_status check_values(const struct key *key, const char *alternatives)
{
    char copy[256];
    snprintf(copy, sizeof copy, "%s", alternatives);
    mb_status status = MB_OK;
    char *rest = copy;
    for (char *one; status == MB_OK && (one = strsep(&rest, "|")) != NULL;)
        status = check_alternative(key, one);
    return status;
}

static mb_status check_term(const struct term *term)
{
    struct mb_nearest nearest = {.typed = term->key};
    char all[16 * MB_COUNT(keys)] = "";
    for (const struct key *key = keys; key < keys + MB_COUNT(keys); key++) {
        if (strcmp(key->name, term->key) == 0)
            return check_values(key, term->value);
        mb_nearest_offer(&nearest, key->name);
        size_t used = strlen(all);
        snprintf(all + used, sizeof all - used, "%s%s", used > 0 ? ", " : "", key->name);
    }
    if (nearest.near == NULL)
        return mb_fail(MB_ERR_ARG, "no variant has the key '%s', only %s", term->key, all);
    return mb_fail(MB_ERR_ARG, "no variant has the key '%s'%s", term->key,
                   mb_nearest_hint(&nearest).text);
}

mb_status mb_variant_pattern_check(const char *pattern)
{
    if (!mb_variant_pattern_valid(pattern) || strchr(pattern, '=') == NULL)
        return mb_fail(MB_ERR_ARG,
                       "'%.100s' is not terms such as size=1..4K, size=8|1M or arrival=expected",
                       pattern);
    json_t *seen = json_object();
    mb_status status = MB_OK;
    for (struct term term; status == MB_OK && next_term(&pattern, &term);) {
        status = check_term(&term);
        /* Two ranges or globs can both hold, and two plain values cannot. */
        if (status != MB_OK || term.value == NULL || strpbrk(term.value, ".*?[|") != NULL)
            continue;
        const char *earlier = json_string_value(json_object_get(seen, term.key));
        if (earlier != NULL && !fits_alternative(earlier, term.value, &(bool){true}))
            status = mb_fail(MB_ERR_ARG, "all terms must hold: for either value write %s=%s|%s",
                             term.key, earlier, term.value);
        json_object_set_new(seen, term.key, mb_json_text(term.value));
    }
    json_decref(seen);
    return status;
}
