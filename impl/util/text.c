#include "impl/util/text.h"
#include "impl/util/compiler.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 127, MOST_SLIPS = 3, SHORTEST_START = 3 };

static int lower(char c)
{
    return tolower((unsigned char)c);
}

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

bool mb_text_parse_size(const char *text, uint64_t *value)
{
    static const char prefixes[] = "kmgt";
    text = skip_spaces(text);
    if (!isdigit((unsigned char)*text))
        return false;
    uint64_t number = 0;
    for (; isdigit((unsigned char)*text); text++) {
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *text - '0', &number))
            return false;
    }
    text = skip_spaces(text);
    const char *prefix = *text != '\0' ? strchr(prefixes, lower(*text)) : NULL;
    if (prefix != NULL) {
        uint64_t unit = UINT64_C(1) << (10 * (prefix - prefixes + 1));
        if (__builtin_mul_overflow(number, unit, &number))
            return false;
        text += lower(text[1]) == 'i' ? 2 : 1;
    }
    if (lower(*text) == 'b')
        text++;
    if (*skip_spaces(text) != '\0')
        return false;
    *value = number;
    return true;
}

struct mb_size_text mb_text_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < MB_COUNT(units); unit++)
        bytes /= 1024;
    struct mb_size_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 " %s", bytes, units[unit]);
    return out;
}

/* Insertions, deletions, changes and swaps of neighbours that turn a into b. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_len = strnlen(a, LONGEST_WORD);
    size_t b_len = strnlen(b, LONGEST_WORD);
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t j = 0; j <= b_len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_len; j++) {
            size_t change = above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            row[j] = mb_min(change, mb_min(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
                lower(a[i - 2]) == lower(b[j - 1]))
                row[j] = mb_min(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_len % 3][b_len];
}

/* A slip changes at most a third of a word. The dashes of an option are no part of it. */
static bool is_near(const char *typed, const char *word, size_t distance)
{
    size_t typed_letters = strlen(typed + strspn(typed, "-"));
    size_t letters = mb_max(typed_letters, strlen(word + strspn(word, "-")));
    return (distance <= MOST_SLIPS && 3 * distance <= letters) ||
           (typed_letters >= SHORTEST_START && strncasecmp(typed, word, strlen(typed)) == 0);
}

void mb_nearest_offer(struct mb_nearest *nearest, const char *word)
{
    size_t distance = edit_distance(nearest->typed, word);
    if (nearest->best == NULL || distance < nearest->distance) {
        nearest->best = word;
        nearest->distance = distance;
    }
    if (is_near(nearest->typed, word, distance) &&
        (nearest->near == NULL || distance < nearest->near_distance)) {
        nearest->near = word;
        nearest->near_distance = distance;
    }
}

static struct mb_nearest nearest_of(const char *typed, const char *const *words)
{
    struct mb_nearest nearest = {.typed = typed};
    for (; *words != NULL; words++)
        mb_nearest_offer(&nearest, *words);
    return nearest;
}

const char *mb_text_nearest(const char *typed, const char *const *words)
{
    return nearest_of(typed, words).best;
}

struct mb_hint mb_nearest_hint(const struct mb_nearest *nearest)
{
    struct mb_hint hint = {""};
    if (nearest->near != NULL)
        snprintf(hint.text, sizeof hint.text, "; did you mean '%.160s'?", nearest->near);
    return hint;
}

struct mb_hint mb_text_hint(const char *typed, const char *const *words)
{
    struct mb_nearest nearest = nearest_of(typed, words);
    return mb_nearest_hint(&nearest);
}
