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

void mb_comparing_list(const char *heading, enum mb_style style, const json_t *sentences)
{
    if (json_array_size(sentences) == 0)
        return;
    printf("%s%s%s\n", mb_terminal_style(style), heading, mb_terminal_style(MB_STYLE_PLAIN));
    size_t index;
    json_t *sentence;
    json_array_foreach (sentences, index, sentence) {
        fputs("  ", stdout);
        mb_escape_line(stdout, json_string_value(sentence));
        putchar('\n');
    }
    putchar('\n');
}
