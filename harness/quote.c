/* Writing commands that a shell reads back as the same words. */
#include "harness/quote.h"
#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%"

void mb_quote_word(FILE *to, const char *word)
{
    if (word[0] != '\0' && word[strspn(word, PLAIN)] == '\0') {
        fprintf(to, " %s", word);
        return;
    }
    fputs(" '", to);
    for (; *word != '\0'; word++) {
        if (*word == '\'')
            fputs("'\\''", to);
        else
            fputc(*word, to);
    }
    fputc('\'', to);
}

static void quote_option(FILE *to, const char *name, const char *value)
{
    if (value == NULL)
        return;
    mb_quote_word(to, name);
    mb_quote_word(to, value);
}

void mb_quote_site(FILE *to, const struct mb_site *site)
{
    quote_option(to, "--launcher", site->launcher);
    quote_option(to, "--mpicc", site->mpicc);
    quote_option(to, "--device", site->device);
    if (site->timeout > 0)
        fprintf(to, " --timeout %g", site->timeout);
}
