/* Tests of the known-defects files, and of the patterns for variants that they use. */
#include "conformance/defects/known.h"
#include "conformance/variant.h"
#include "tests/unit.h"
#include <stdio.h>
#include <string.h>

#define HEAD                                                                                       \
    "[short]\nsummary = A length\n  is wrong.\nlibrary = libfabric\nversions = 1.17*, 2.0\n"       \
    "target = ofi:tcp;ofi_rxm\nreproducer = short.c\n"
#define ENTRY                                                                                      \
    HEAD "case = truncate/*, probe/one\nvariants = size=4K.. arrival=unexpected\n"                 \
         "variants = size=0\ncause = mismatch\nsymptom = *length*seen 0\n"

static const struct mb_symptom usual = {
    "libfabric",
    "1.17.0",
    "ofi:tcp;ofi_rxm",
    "truncate/any",
    "size=4096 arrival=unexpected source=tag",
    {"truncate.length", MB_CAUSE_MISMATCH, "length", ""},
    "expected length 7; seen 0",
};

static json_t *entries;
static struct mb_known known;

static void setup(void)
{
    entries = json_array();
}

static void teardown(void)
{
    json_decref(entries);
}

static mb_status parse(const char *text)
{
    return mb_known_parse(text, strlen(text), "test.ini", entries);
}

static void expect_refusal(const char *text, const char *words)
{
    ck_assert_int_eq(parse(text), MB_ERR_ARG);
    ck_assert_msg(strstr(mb_last_error(), words) != NULL, "no '%s' in: %s", words, mb_last_error());
    ck_assert_uint_eq(json_array_size(entries), 0);
}

START_TEST(entry_matches_its_failure)
{
    ck_assert_int_eq(parse(ENTRY), MB_OK);
    ck_assert(mb_known_match(entries, &usual, &known));
    ck_assert_str_eq(known.name, "short");
    ck_assert_str_eq(known.summary, "A length is wrong.");
    ck_assert_str_eq(known.reproducer, "short.c");
    ck_assert_str_eq(known.variants, "size=4K.. arrival=unexpected");
    ck_assert(!known.intermittent);
}
END_TEST

START_TEST(entry_hides_no_failure_that_differs_in_one_field)
{
    struct mb_symptom others[] = {usual, usual, usual, usual, usual, usual, usual, usual, usual};
    others[0].library = "MPICH";
    others[1].version = "2.0.1";
    others[2].target = "ofi:tcp";
    others[3].case_name = "probe/one_more";
    others[4].variant = "size=4095 arrival=unexpected";
    others[5].variant = "size=4096 arrival=expected";
    others[6].variant = "size=4096";
    others[7].signature.cause = MB_CAUSE_CRASH;
    others[8].detail = "expected length 7; seen 06";
    ck_assert_int_eq(parse(ENTRY), MB_OK);
    for (size_t i = 0; i < sizeof others / sizeof others[0]; i++)
        ck_assert_msg(!mb_known_match(entries, &others[i], &known), "failure %zu is hidden", i);
}
END_TEST

START_TEST(entry_matches_a_signature_in_any_wording)
{
    struct mb_symptom crash = usual;
    crash.signature = (struct mb_signature){"truncate.ends", MB_CAUSE_CRASH, "SIGSEGV", "a.so:cut"};
    crash.detail = "other words";
    struct mb_symptom others[] = {crash, crash, crash};
    others[0].signature.rule = "truncate.error";
    others[1].signature.check = "SIGABRT";
    others[2].signature.frame = "a.so:copy";
    ck_assert_int_eq(parse(HEAD "case = truncate/*\nrule = truncate.ends\ncause = crash\n"
                                "check = SIGBUS, SIGSEGV\nframe = *:cut\n"),
                     MB_OK);
    ck_assert(mb_known_match(entries, &crash, &known));
    for (size_t i = 0; i < sizeof others / sizeof others[0]; i++)
        ck_assert_msg(!mb_known_match(entries, &others[i], &known), "failure %zu is hidden", i);
}
END_TEST

START_TEST(lists_and_repeated_keys_are_alternatives)
{
    struct mb_symptom other = usual;
    other.version = "2.0";
    other.case_name = "probe/one";
    other.variant = "size=0 arrival=expected";
    ck_assert_int_eq(parse(ENTRY), MB_OK);
    ck_assert(mb_known_match(entries, &other, &known));
    ck_assert_str_eq(known.variants, "size=0");
}
END_TEST

START_TEST(later_section_inherits_who_but_not_how)
{
    struct mb_symptom hang = usual;
    hang.case_name = "order/any";
    hang.signature.cause = MB_CAUSE_TIMEOUT;
    hang.variant = "";
    ck_assert_int_eq(parse(ENTRY "[short.2]\r\ncase = order/*\r\ncause = crash, timeout\r\n"
                                 "symptom = *\r\nintermittent = yes"),
                     MB_OK);
    ck_assert(mb_known_match(entries, &hang, &known));
    ck_assert_str_eq(known.name, "short");
    ck_assert(known.intermittent);
    hang.version = "1.18.0";
    ck_assert(!mb_known_match(entries, &hang, &known));
}
END_TEST

START_TEST(patterns_stay_as_typed)
{
    struct mb_symptom other = usual;
    other.target = "ofi:udp;ofi_rxd";
    other.variant = "size=7";
    ck_assert_int_eq(parse("\xef\xbb\xbf[Odd-Name] note\nsummary = Bug #7\n case: FI_PEEK ; why\n"
                           "library: libfabric\nversions = * # all\n"
                           "target = shm ; or\n ofi:udp;ofi_rxd\n"
                           "case = *\nvariants = size=1\n# between\n\n  size=7\ncause = mismatch\n"
                           "symptom = 'Quoted'\n  [ab] #1\n[empty]\n[Odd-Name]\nreproducer = A.c"),
                     MB_OK);
    other.detail = "'Quoted'";
    ck_assert(mb_known_match(entries, &other, &known));
    ck_assert_str_eq(known.name, "Odd-Name");
    ck_assert_str_eq(known.summary, "Bug #7 case: FI_PEEK");
    ck_assert_str_eq(known.reproducer, "A.c");
    other.detail = "b #1";
    ck_assert(mb_known_match(entries, &other, &known));
    other.detail = "'quoted'";
    ck_assert(!mb_known_match(entries, &other, &known));
}
END_TEST

START_TEST(long_names_do_not_merge)
{
    char text[1024];
    const char *body = strchr(ENTRY, '\n');
    snprintf(text, sizeof text, "[%070d]%s[%070d]%s", 1, body, 2, body);
    ck_assert_int_eq(parse(text), MB_OK);
    ck_assert_uint_eq(json_array_size(entries), 2);
}
END_TEST

START_TEST(lists_of_release_1_0_keep_their_meaning)
{
    char dir[4096];
    snprintf(dir, sizeof dir, "%s/tests/release-1.0-defects", getenv("top_srcdir"));
    ck_assert_int_eq(mb_known_load(dir, entries), MB_OK);
    struct mb_symptom claim = usual;
    claim.target = "ofi:net;ofi_rxm";
    claim.case_name = "explorer/random_programs";
    claim.variant = "uses=discard size=20000";
    ck_assert(mb_known_match(entries, &claim, &known));
    ck_assert_str_eq(known.name, "rxm-claim-segments");
    ck_assert_str_eq(known.variants, "uses=*claim*|*discard* size=16385..");
    ck_assert_ptr_nonnull(strstr(known.summary, "128 KiB, and the others then match"));
    claim.target = "ofi:net";
    ck_assert(!mb_known_match(entries, &claim, &known));

    struct mb_symptom silent = {"MPICH",
                                "5.0.1",
                                "mpi:mpich",
                                "truncate/any",
                                "wildcard=both",
                                usual.signature,
                                "expected 'truncated'; seen 'success'"};
    ck_assert(mb_known_match(entries, &silent, &known));
    ck_assert_str_eq(known.reproducer, "mpi/silent-truncation.c");
    silent.detail = "expected 'truncated'; seen 'cancelled'";
    ck_assert(!mb_known_match(entries, &silent, &known));
}
END_TEST

START_TEST(mistakes_are_named_with_their_line)
{
    char long_line[5000];
    snprintf(long_line, sizeof long_line, "[a]\nsummary = %04100d\n", 0);
    expect_refusal(long_line, "test.ini, line 2: the line is longer");
    expect_refusal("[a]\nsymtom = x\n",
                   "test.ini, line 2: unknown key 'symtom'; did you mean 'symptom'?");
    expect_refusal("[a]\n\ncause = hang\n", "test.ini, line 3: a cause is");
    expect_refusal("[a]\nvariants = size=9..1\n", "test.ini, line 2: variants must");
    expect_refusal("[a]\nreproducer = ../x.c\n", "test.ini, line 2: a reproducer is");
    expect_refusal("[a]\nnonsense\nsymtom = x\n", "test.ini, line 2: expected 'key = value'");
    expect_refusal("case = x\n", "before any section");
    expect_refusal(HEAD "case = *\ncheck = length\n", "[short] has no 'cause'");
}
END_TEST

START_TEST(patterns_fit_ranges_globs_and_whole_keys)
{
    ck_assert(mb_variant_fits("size=8", ""));
    ck_assert(mb_variant_fits("size=1024 op=sum", " op=s*  size=..1K "));
    ck_assert(mb_variant_fits("size=9", "size=1|9..9|1M.."));
    ck_assert(!mb_variant_fits("size=1025", "size=..1K"));
    ck_assert(!mb_variant_fits("size=large", "size=0.."));
    ck_assert(!mb_variant_fits("subsize=8", "size=8"));
    ck_assert(!mb_variant_fits("arrival=unexpected", "arrival=expected"));
    ck_assert(!mb_variant_pattern_valid("size"));
    ck_assert(!mb_variant_pattern_valid("size=1|"));
    ck_assert(!mb_variant_pattern_valid("size=x..2"));
}
END_TEST

START_TEST(variant_becomes_an_object_with_numbers)
{
    json_t *expected = json_pack("{s:i, s:s}", "size", 4097, "type", "8bit");
    json_t *object = mb_variant_object("size=4097 type=8bit");
    ck_assert(json_equal(object, expected));
    json_decref(object);
    json_decref(expected);
}
END_TEST

MB_UNIT_MAIN("known defects", setup, teardown, entry_matches_its_failure,
             entry_hides_no_failure_that_differs_in_one_field,
             entry_matches_a_signature_in_any_wording, lists_and_repeated_keys_are_alternatives,
             later_section_inherits_who_but_not_how, mistakes_are_named_with_their_line,
             patterns_stay_as_typed, lists_of_release_1_0_keep_their_meaning,
             long_names_do_not_merge, patterns_fit_ranges_globs_and_whole_keys,
             variant_becomes_an_object_with_numbers)
