/* Writing commands that a shell reads back as the same words. */
#include "harness/quote.h"
#include "results/escape.h"
#include "results/secret.h"
#include <stdlib.h>

void mb_quote_word(FILE *to, const char *word)
{
    fputc(' ', to);
    mb_escape_shell(to, word);
}

static void quote_option(FILE *to, const char *name, const char *value)
{
    if (value == NULL)
        return;
    mb_quote_word(to, name);
    char *filtered = mb_secret_filter(value);
    mb_quote_word(to, filtered);
    free(filtered);
}

void mb_quote_site(FILE *to, const struct mb_site *site)
{
    quote_option(to, "--launcher", site->launcher);
    quote_option(to, "--mpicc", site->mpicc);
    quote_option(to, "--device", site->device);
    if (site->timeout > 0)
        fprintf(to, " --timeout %g", site->timeout);
}
