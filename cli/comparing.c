/* What compare and trend share. */
#include "cli/comparing.h"
#include "cli/options.h"
#include "results/compare/compare.h"
#include "support/escape.h"
#include <stdlib.h>
#include <string.h>

double mb_comparing_percent(const char *text)
{
    if (text == NULL)
        return 100 * MB_COMPARE_TOLERANCE;
    char *end;
    double percent = strtod(text, &end);
    end += strspn(end, " ");
    if (end == text || (*end != '\0' && strcmp(end, "%") != 0) ||
        !(percent >= 0 && percent <= 1000))
        mb_usage_error("--tolerance is a percentage from 0 to 1000, such as 5 or 5%%, not '%s'",
                       text);
    if (percent > 0 && percent < 1 && *end == '\0')
        mb_usage_error("--tolerance %s may be a share or a percentage: write %g%% or %g%%", text,
                       100 * percent, percent);
    return percent;
}

void mb_comparing_items(const char *start, const json_t *items, size_t most)
{
    size_t count = json_array_size(items), shown = mb_min(count, most);
    for (size_t i = 0; i < shown; i++) {
        const json_t *item = json_array_get(items, i);
        fputs(start, stdout);
        if (json_is_object(item))
            printf("%-8s", mb_field_text(item, "result"));
        mb_escape_line(stdout, json_is_object(item) ? mb_field_text(item, "text")
                                                    : json_string_value(item));
        putchar('\n');
    }
    if (shown < count)
        printf("%sand %zu more\n", start, count - shown);
}

void mb_comparing_list(const char *heading, enum mb_style style, const json_t *sentences,
                       size_t most)
{
    if (json_array_size(sentences) == 0)
        return;
    mb_terminal_styled(style, heading);
    putchar('\n');
    mb_comparing_items("  ", sentences, most);
    putchar('\n');
}
