/* The names of variants, and patterns for them. */
#include "conformance/variant.h"
#include "impl/util/text.h"
#include "results/value.h"
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct term {
    char key[256];
    const char *value; /* inside key; NULL if the term has no = */
};

/* Read the next term, and move *text past it. False at the end. */
static bool next_term(const char **text, struct term *term)
{
    *text += strspn(*text, " \t");
    size_t len = strcspn(*text, " \t");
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
                            number ? json_integer(strtoll(value, NULL, 10)) : mb_value_text(value));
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
            fits |= fnmatch(one, value, 0) == 0;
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

static bool fits_term(const char *variant, const struct term *wanted)
{
    bool valid = true;
    for (struct term term; next_term(&variant, &term);)
        if (term.value != NULL && wanted->value != NULL && strcmp(term.key, wanted->key) == 0)
            return fits_alternative(term.value, wanted->value, &valid);
    return false;
}

bool mb_variant_fits(const char *variant, const char *pattern)
{
    for (struct term term; next_term(&pattern, &term);)
        if (!fits_term(variant, &term))
            return false;
    return true;
}
