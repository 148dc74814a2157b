/* Quoted words, as a real shell reads them. */
#include "harness/supervisor/quote.h"
#include "tests/unit.h"
#include <string.h>

START_TEST(the_shell_reads_each_word_back_unchanged)
{
    static const char *const words[] = {"plain",      "",          "ofi:tcp;ofi_rxm",
                                        "it's",       "$(echo x)", "`echo x`",
                                        "a b\n\"c\\", "*",         "~",
                                        "#",          "A=b",       "{n}"};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        char command[128] = "";
        char seen[64] = "";
        char wanted[64];
        FILE *to = fmemopen(command, sizeof command, "w");
        fputs("printf '<%s>'", to);
        mb_quote_word(to, words[i]);
        fclose(to);
        FILE *shell = popen(command, "r");
        ck_assert_uint_gt(fread(seen, 1, sizeof seen - 1, shell), 0);
        ck_assert_int_eq(pclose(shell), 0);
        snprintf(wanted, sizeof wanted, "<%s>", words[i]);
        ck_assert_str_eq(seen, wanted);
    }
}
END_TEST

MB_UNIT_MAIN("quote", NULL, NULL, the_shell_reads_each_word_back_unchanged)
