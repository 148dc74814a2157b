/* Withholding secrets by name. */
#include "support/json.h"
#include "support/secret.h"
#include "tests/unit.h"
#include <stdlib.h>

START_TEST(names_are_judged_by_their_parts)
{
    static const char *const secret[] = {"MB_APIKEY",  "accessToken", "DB_PASS",  "MYSQL_PWD",
                                         "PGPASSWORD", "--api-key",   "SLURM_JWT"};
    static const char *const plain[] = {"OMPI_MCA_btl", "PWD",        "UCX_BYPASS",
                                        "MB_PASSES",    "FI_CREDITS", "GIT_AUTHOR_NAME"};
    for (size_t i = 0; i < MB_COUNT(secret); i++)
        ck_assert_msg(mb_secret_is_name(secret[i]), "%s", secret[i]);
    for (size_t i = 0; i < MB_COUNT(plain); i++)
        ck_assert_msg(!mb_secret_is_name(plain[i]), "%s", plain[i]);
}
END_TEST

START_TEST(a_value_goes_however_it_is_written)
{
    static const char *const pairs[][2] = {
        {"env A=1 MY_TOKEN=abc B_KEY=d;e run", "env A=1 MY_TOKEN=(withheld) B_KEY=(withheld) run"},
        {"TOKEN='a b'c\\ d run", "TOKEN=(withheld) run"},
        {"env \"TOKEN=a b\" run", "env \"TOKEN=(withheld)\" run"},
        {"env 'TOKEN=a'\\''b c' run", "env 'TOKEN=(withheld) run"},
        {"TOKEN=$(echo a b) run", "TOKEN=(withheld) run"},
        {"srun --export=ALL,TOKEN=abc -n 2", "srun --export=ALL,TOKEN=(withheld) -n 2"},
        {"go --api-key abc --token=def", "go --api-key (withheld) --token=(withheld)"},
        {"mpiexec -genv TOKEN abc -n 2", "mpiexec -genv TOKEN (withheld) -n 2"},
        {"mpirun --mca a_key 'b c' --mca btl tcp", "mpirun --mca a_key (withheld) --mca btl tcp"},
        {"go --no-auth -n 2", NULL},
        {"TOKEN=\"$TOKEN\" KEY= run", NULL},
        {"the key was wrong", NULL},
    };
    for (size_t i = 0; i < MB_COUNT(pairs); i++) {
        char *once = mb_secret_filter(pairs[i][0]);
        char *twice = mb_secret_filter(once);
        ck_assert_str_eq(once, pairs[i][pairs[i][1] != NULL]);
        ck_assert_str_eq(twice, once);
        free(once);
        free(twice);
    }
}
END_TEST

START_TEST(output_loses_a_known_value_that_has_no_name)
{
    setenv("SITE_TOKEN", "dummy value", 1);
    setenv("SITE_KEY_CACHE", "1", 1);
    char *text = mb_secret_filter_output("1 try: dummy value was refused");
    ck_assert_str_eq(text, "1 try: (withheld) was refused");
    free(text);
}
END_TEST

START_TEST(a_record_keeps_the_names_and_our_own_notes)
{
    json_t *record = json_pack("{s{ss ss} s[s] ss}", "settings", "FI_KEY", "a b", "FI_X", "y",
                               "reasons", "A_KEY=b c", "notes", "tokens=64");
    json_t *wanted = json_pack("{s{ss ss} s[s] ss}", "settings", "FI_KEY", MB_WITHHELD, "FI_X", "y",
                               "reasons", "A_KEY=(withheld) c", "notes", "tokens=64");
    mb_secret_filter_record(record);
    ck_assert(json_equal(record, wanted));
    json_decref(record);
    json_decref(wanted);
}
END_TEST

MB_UNIT_MAIN("secret", NULL, NULL, names_are_judged_by_their_parts,
             a_value_goes_however_it_is_written, output_loses_a_known_value_that_has_no_name,
             a_record_keeps_the_names_and_our_own_notes)
