/* Reading a command's options from a table, which is also the source of its help. */
#include "cli/options.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "impl/util/text.h"
#include "results/record/figure.h"
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HELP_COLUMN 24

static const struct mb_option no_options[] = {{0}};

static MB_PRINTF(1, 0) void print_complaint(const char *format, va_list args)
{
    mb_terminal_clear();
    fflush(stdout);
    fputs("matchbench: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
}

int mb_complain(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_complaint(format, args);
    va_end(args);
    return status;
}

void mb_usage_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_complaint(format, args);
    va_end(args);
    exit(MB_EXIT_USAGE);
}

/* Zeroed memory that lasts as long as the program. */
static void *keep(size_t size)
{
    static struct kept {
        struct kept *next;
        max_align_t data[];
    } * all;
    struct kept *block = calloc(1, sizeof *block + size);
    if (block == NULL)
        exit(mb_complain(MB_EXIT_INCOMPLETE, "no memory for the command line"));
    block->next = all;
    all = block;
    return block->data;
}

/* Make room for one more item and a zeroed one after it, by doubling. */
static void *grow(void *items, size_t count, size_t item_size)
{
    if ((count & (count - 1)) != 0)
        return items;
    void *larger = keep(2 * (count + 1) * item_size);
    return count == 0 ? larger : memcpy(larger, items, count * item_size);
}

void mb_words_add(struct mb_words *words, const char *word, size_t len)
{
    words->items = grow(words->items, words->count, sizeof *words->items);
    words->items[words->count++] = memcpy(keep(len + 1), word, len);
}

bool mb_words_have(const struct mb_words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

static void print_options(const struct mb_option *option)
{
    for (; option->name != NULL; option++) {
        int used = printf("  %s %s", option->name, option->value != NULL ? option->value : "");
        if (used >= HELP_COLUMN) {
            putchar('\n');
            used = 0;
        }
        printf("%*s %s\n", HELP_COLUMN - used, "", option->help);
    }
}

static void print_help(const char *command, const struct mb_usage *usage,
                       const struct mb_option *const *tables)
{
    const char *operands = usage->operands != NULL ? usage->operands : "";
    printf("Usage: matchbench %s [OPTION...]%s%s\n", command, *operands ? " " : "", operands);
    if (usage->description != NULL)
        printf("\n%s\n", usage->description);
    puts("\nOptions:");
    for (; *tables != NULL; tables++)
        print_options(*tables);
    print_options((const struct mb_option[]){{.name = "--help", .help = "show this help"}, {0}});
    if (usage->examples == NULL)
        return;
    puts("\nExamples:");
    for (const char *line = usage->examples; *line != '\0';) {
        int len = (int)strcspn(line, "\n");
        printf("  %.*s\n", len, line);
        line += len + (line[len] != '\0');
    }
}

static void check_range(const struct mb_option *option, const char *text, double value, double top)
{
    double max = option->max != 0 ? option->max : top;
    if (value < option->min)
        mb_usage_error("%s must be at least %.15g, not %s", option->name, option->min, text);
    if (value > max)
        mb_usage_error("%s must be at most %.15g, not %s", option->name, max, text);
}

static uint64_t read_number(const struct mb_option *option, const char *text, double top)
{
    uint64_t value;
    if (!mb_text_parse_size(text, &value))
        mb_usage_error("%s takes a whole number such as 8 or 4K, not '%s'", option->name, text);
    check_range(option, text, (double)value, top);
    return value;
}

static double read_real(const struct mb_option *option, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(value))
        mb_usage_error("%s takes a number, not '%s'", option->name, text);
    check_range(option, text, value, INFINITY);
    return value;
}

static const char *read_choice(const struct mb_option *option, const char *text)
{
    if (option->choices == NULL)
        return text;
    struct mb_label all = {""};
    for (const char *const *choice = option->choices; *choice != NULL; choice++) {
        if (strcmp(*choice, text) == 0)
            return text;
        mb_label_add(&all, ", ", *choice);
    }
    mb_usage_error("%s does not take '%s', only %s%s", option->name, text, all.text,
                   mb_text_hint(text, option->choices).text);
}

static void read_list(const struct mb_option *option, const char *text)
{
    struct mb_words own = {0};
    struct mb_words *words = option->words != NULL ? option->words : &own;
    for (const char *at = text;; at++) {
        at += strspn(at, " ");
        size_t len = strcspn(at, option->whole ? "" : ",");
        if (len == 0)
            mb_usage_error("%s has an empty entry in '%s'", option->name, text);
        mb_words_add(words, at, len);
        const char *word = read_choice(option, words->items[words->count - 1]);
        struct mb_sizes *sizes = option->sizes;
        if (sizes != NULL) {
            sizes->items = grow(sizes->items, sizes->count, sizeof *sizes->items);
            sizes->items[sizes->count++] = read_number(option, word, INFINITY);
        }
        at += len;
        if (*at == '\0')
            return;
    }
}

static void store_value(const struct mb_option *option, const char *text)
{
    if (text == NULL || text[0] == '\0')
        mb_usage_error("%s needs a value: %s %s", option->name, option->name, option->value);
    if (option->text != NULL)
        *option->text = read_choice(option, text);
    else if (option->count != NULL)
        *option->count = (int)read_number(option, text, INT_MAX);
    else if (option->number != NULL)
        *option->number = read_number(option, text, INFINITY);
    else if (option->real != NULL)
        *option->real = read_real(option, text);
    else
        read_list(option, text);
}

/* Find the option in "--name", "--name=VALUE", "-n" or "-nVALUE". *attached is VALUE or NULL. */
static const struct mb_option *find_option(const char *command, const char *word,
                                           const struct mb_option *const *tables,
                                           const char **attached)
{
    bool is_long = word[1] == '-';
    size_t len = is_long ? strcspn(word, "=") : 2;
    struct mb_nearest nearest = {.typed = memcpy(keep(strlen(word) + 1), word, strcspn(word, "="))};
    mb_nearest_offer(&nearest, "--help");
    *attached = word[len] == '\0' ? NULL : word + len + (word[len] == '=');
    for (; *tables != NULL; tables++) {
        for (const struct mb_option *option = *tables; option->name != NULL; option++) {
            if (strlen(option->name) == len && strncmp(option->name, word, len) == 0)
                return option;
            mb_nearest_offer(&nearest, option->name);
        }
    }
    if (nearest.near == NULL)
        mb_usage_error("%s has no option '%s'; see 'matchbench %s --help'", command, nearest.typed,
                       command);
    mb_usage_error("%s has no option '%s'%s", command, nearest.typed,
                   mb_nearest_hint(&nearest).text);
}

/* Read the option at argv[0], and return how many more words it took. */
static int read_option(const char *command, char **argv, const struct mb_option *const *tables)
{
    const char *attached;
    const struct mb_option *option = find_option(command, argv[0], tables, &attached);
    if (option->given != NULL)
        *option->given = true;
    if (option->flag == NULL) {
        store_value(option, attached != NULL ? attached : argv[1]);
        return attached == NULL;
    }
    if (attached != NULL)
        mb_usage_error("%s takes no value", option->name);
    *option->flag = true;
    return 0;
}

struct mb_words mb_options_parse(int argc, char **argv, const struct mb_usage *usage,
                                 const struct mb_option *more)
{
    const char *command = argv[1];
    const struct mb_option *const tables[] = {usage->options ? usage->options : no_options, more,
                                              NULL};
    struct mb_words operands = {0};
    bool in_options = true;
    for (int i = 2; i < argc; i++) {
        const char *word = argv[i];
        if (!in_options || word[0] != '-' || word[1] == '\0') {
            mb_words_add(&operands, word, strlen(word));
            in_options = in_options && !usage->stop_at_operand;
        } else if (strcmp(word, "--") == 0) {
            in_options = false;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(command, usage, tables);
            exit(MB_EXIT_OK);
        } else {
            i += read_option(command, argv + i, tables);
        }
    }
    if (operands.count < usage->min_operands)
        mb_usage_error("%s needs %s; see 'matchbench %s --help'", command, usage->operands,
                       command);
    if (operands.count > usage->max_operands)
        mb_usage_error("%s does not expect '%s'; see 'matchbench %s --help'", command,
                       operands.items[usage->max_operands], command);
    return operands;
}
