/* Reading profiles, and the verdicts that follow from them. */
#include "conformance/profile/profile.h"
#include "results/unit.h"
#include "results/value.h"
#include "tests/unit.h"
#include <math.h>

#define LIMIT "[limit]\nbench = latency\nbytes = 8\nat most = 2us\n"
#define WAIVER(target, date)                                                                       \
    "[waiver]\ncase = probe/*\ntarget = " target "\nreason = ticket #12 ; open\nexpires = " date   \
    "\n"
#define TARGET "ofi:tcp;ofi_rxm"

static const struct mb_profile_words words = {
    (const char *const[]){"order/two_sends", "probe/miss", NULL},
    (const char *const[]){"order.sends", "peer.death", NULL},
    (const char *const[]){"latency", "bandwidth", NULL},
};
static struct mb_profile *profile;
static json_t *records;
static json_t *verdict;
static json_t *coverage; /* among the records */

static void teardown(void)
{
    mb_profile_free(profile);
    json_decref(records);
    json_decref(verdict);
    verdict = NULL;
}

static void add_case(const char *name, const char *rule, bool required, const char *outcome)
{
    json_t *record = json_pack("{ss ss ss ss sb ss}", "type", "case", "target", TARGET, "case",
                               name, "rule", rule, "required", required, "outcome", outcome);
    mb_profile_apply(profile, json_array_get(records, 0), record);
    json_array_append_new(records, record);
}

static void add_latency(int bytes, double low, double high)
{
    json_array_append_new(records,
                          json_pack("{ss ss ss s{si ss} ss sf s[oo]}", "type", "measure", "target",
                                    TARGET, "bench", "latency", "params", "bytes", bytes, "buffers",
                                    "reused", "unit", "ns", "median", low + 1, "ci95",
                                    mb_value_number(low), mb_value_number(high)));
}

/* Begin again with a profile, and a sound target that has passed one case. */
static void start(const char *text)
{
    teardown();
    ck_assert_msg(mb_profile_parse(text, strlen(text), "site.ini", &words, &profile) == MB_OK, "%s",
                  mb_last_error());
    records = json_pack("[{ss ss ss s[ssssss]}]", "type", "target", "target", TARGET, "device",
                        "mlx5_0:1", "capabilities", "order", "any_source", "any_tag", "probe",
                        "claim", "cancel");
    add_case("order/two_sends", "order.sends", true, "pass");
    coverage = json_pack("{ss ss s[s]}", "type", "coverage", "target", TARGET, "hosts", "one");
    json_array_append_new(records, coverage);
}

static void expect(enum mb_verdict wanted, const char *words_in_record)
{
    json_decref(verdict);
    struct mb_judgement judgement;
    mb_judgement_begin(&judgement, TARGET, records);
    verdict = mb_profile_judge(profile, &judgement);
    ck_assert_int_eq(mb_judgement_verdict(&judgement), wanted);
    mb_judgement_free(&judgement);
    ck_assert_int_eq(mb_field_is(verdict, "verdict", "certified"), wanted == MB_VERDICT_CERTIFIED);
    char *text = json_dumps(verdict, 0);
    ck_assert_msg(strstr(text, words_in_record) != NULL, "no '%s' in %s", words_in_record, text);
    free(text);
}

START_TEST(a_profile_is_read_as_people_type_it)
{
    start("\xef\xbb\xbf; ours\r\n[ Require ]  # all\r\n  Capabilities: Order ,ANY-TAG\r\n     "
          "probe ; more\r\n\tHOSTS=2\r\n"
          "device = \"mlx5_0\"\r\n[Limit small]\r\nBench=Latency\r\nbytes = 4 KiB\r\nAt_Most = "
          "2\xc2\xa0\xc2\xb5s # tight\r\n"
          "[limit]\rbench = bandwidth\rat least = 10 GB/s");
    ck_assert_uint_eq(mb_profile_capabilities(profile),
                      MB_CAP_ORDER | MB_CAP_ANY_TAG | MB_CAP_PROBE);
    ck_assert_int_eq(mb_profile_hosts(profile), 2);
    ck_assert_str_eq(mb_profile_device(profile), "mlx5_0");
    const json_t *first = json_array_get(mb_profile_limits(profile), 0);
    ck_assert_double_eq(mb_field_number(first, "at_most"), 2000);
    ck_assert_double_eq(mb_field_number(json_object_get(first, "params"), "bytes"), 4096);
    ck_assert_double_eq(mb_field_number(json_array_get(mb_profile_limits(profile), 1), "at_least"),
                        1e10);
}
END_TEST

START_TEST(a_long_line_is_read_whole)
{
    json_t *text =
        mb_value_textf("[require]\ncapabilities = order, %400s ssend # and no more\n", "");
    start(json_string_value(text));
    ck_assert_uint_eq(mb_profile_capabilities(profile), MB_CAP_ORDER | MB_CAP_SSEND);
    json_decref(text);
}
END_TEST

START_TEST(units_mean_what_they_say)
{
    static const struct {
        const char *text;
        double value;
    } good[] = {{"2 μs", 2e3},       {"1.5MS", 1.5e6},   {"100 Gbit/s", 12.5e9},
                {"1 GiB/s", 0x1p30}, {"5 M msg/s", 5e6}, {"5e6 msg/s", 5e6},
                {"90%", 90},         {"192 B", 192}};
    static const char *const bad[] = {"2", "us", "-1 us", "nan us", "1,5 us", "10 Gb/s", "2 us 3"};
    double value;
    const char *unit;
    for (size_t i = 0; i < MB_COUNT(good); i++) {
        ck_assert_int_eq(mb_unit_parse(good[i].text, &value, &unit), MB_OK);
        ck_assert_double_eq(value, good[i].value);
    }
    for (size_t i = 0; i < MB_COUNT(bad); i++)
        ck_assert_int_eq(mb_unit_parse(bad[i], &value, &unit), MB_ERR_ARG);
}
END_TEST

START_TEST(a_mistake_is_named_with_its_line_and_the_nearest_word)
{
    static const char *const table[][3] = {
        {"\n[requier]\n", "line 2", "'require'"},
        {"[require]\n\ncapabilites = order\n", "line 3", "'capabilities'"},
        {"[require]\ncapabilities = order, prob\n", "line 2", "'probe'"},
        {"[require]\nrules = peer.deth\n", "line 2", "'peer.death'"},
        {"[require]\nhosts = 2\nhosts = 3\n", "line 3", "twice"},
        {"[require]\nhosts = two\n", "line 2", "number"},
        {"[require]\nhosts\n", "line 2", "key = value"},
        {"[require]\nhosts = 2\n\ftwo\n", "line 2", "number"},
        {"[require]\ndevice =\n", "line 2", "no value"},
        {"hosts = 2\n", "line 1", "before any section"},
        {"[limit]\nbench = latancy\n", "line 2", "'latency'"},
        {"[limit]\nbench = bandwidth\nat least = 10 GB/sec\n", "line 3", "'GB/s'"},
        {"[limit]\nbench = latency\n[require]\n", "line 1", "at most"},
        {"[waiver]\ncase = probe/mis\n", "line 2", "'probe/miss'"},
        {"[waiver]\ncase = probe/miss\ntarget = *\nreason = r\n", "line 1", "'expires'"},
        {WAIVER("*", "2030-02-30"), "line 5", "not a date"},
        {WAIVER("*", "01/02/2030"), "line 5", "not a date"},
        {"# nothing\n", "site.ini", "empty"},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++) {
        ck_assert_int_eq(
            mb_profile_parse(table[i][0], strlen(table[i][0]), "site.ini", &words, &profile),
            MB_ERR_ARG);
        ck_assert_msg(strstr(mb_last_error(), table[i][1]) && strstr(mb_last_error(), table[i][2]),
                      "%s gave: %s", table[i][0], mb_last_error());
    }
}
END_TEST

START_TEST(capabilities_device_and_hosts_are_required)
{
    start("[profile]\nname = plain\n");
    expect(MB_VERDICT_CERTIFIED, "claim");
    start("[profile]\nbase = mpi\n[require]\ncapabilities = ssend\n");
    expect(MB_VERDICT_REJECTED, "lacks the capability ssend");
    start("[require]\ndevice = mlx5\n");
    expect(MB_VERDICT_REJECTED, "mlx5_0:1");
    start("[require]\ndevice = mlx5_0\nhosts = 2\n");
    expect(MB_VERDICT_INCOMPLETE, "requires 2 hosts");
    json_array_append_new(json_object_get(coverage, "hosts"), json_string("two"));
    expect(MB_VERDICT_INCOMPLETE, "no counter shows");
    json_array_append_new(
        records, json_pack("{ss ss sb}", "type", "traffic", "target", TARGET, "crossed", true));
    expect(MB_VERDICT_CERTIFIED, "");
    json_array_append_new(
        records, json_pack("{ss ss sb}", "type", "traffic", "target", TARGET, "crossed", false));
    expect(MB_VERDICT_INCOMPLETE, "did not cross");
}
END_TEST

START_TEST(an_advisory_rule_rejects_only_if_the_profile_asks)
{
    start("[require]\n");
    add_case("probe/miss", "peer.death", false, "fail");
    expect(MB_VERDICT_CERTIFIED, "advisory");
    start("[require]\nrules = peer.*\n");
    add_case("probe/miss", "peer.death", false, "skip");
    expect(MB_VERDICT_INCOMPLETE, "not tested");
    add_case("probe/miss", "peer.death", false, "fail");
    expect(MB_VERDICT_REJECTED, "probe/miss failed");
}
END_TEST

START_TEST(a_limit_is_judged_on_the_interval)
{
    static const struct {
        double low, high;
        enum mb_verdict verdict;
        const char *words;
    } table[] = {
        {1500, 2000, MB_VERDICT_CERTIFIED, "met"},
        {1500, 2100, MB_VERDICT_INCOMPLETE, "too noisy"},
        {1500, NAN, MB_VERDICT_INCOMPLETE, "no interval"},
        {2001, 2100, MB_VERDICT_REJECTED, "missed"},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++) {
        start(LIMIT);
        add_latency(4096, 9000, 9900);
        expect(MB_VERDICT_INCOMPLETE, "not measured");
        add_latency(8, table[i].low, table[i].high);
        expect(table[i].verdict, table[i].words);
    }
    json_object_set_new(json_array_get(records, 4), "disturbed", json_pack("[bb]", true, true));
    expect(MB_VERDICT_INCOMPLETE, "share their processors");
}
END_TEST

START_TEST(a_limit_binds_each_target_in_its_list)
{
    start(LIMIT "target = shm, ofi:*\n");
    add_latency(8, 2001, 2100);
    expect(MB_VERDICT_REJECTED, "missed");
    start(LIMIT "target = shm, tcp\n");
    add_latency(8, 2001, 2100);
    expect(MB_VERDICT_CERTIFIED, "only for shm, tcp");
    ck_assert(mb_profile_fits("mpi:mpich,tcp", "tcp"));
    ck_assert(mb_profile_fits("shm,ucx:sm,self, tcp", "ucx:sm,self"));
    ck_assert(!mb_profile_fits("ucx:sm,tcp", "tcp"));
    ck_assert(mb_profile_fits("plugin:/my links/a,b.so", "plugin:/my links/a,b.so"));
}
END_TEST

START_TEST(a_waiver_holds_for_its_case_target_and_time)
{
    start(WAIVER(TARGET, "2999-01-01"));
    add_case("probe/miss", "order.sends", true, "pass");
    expect(MB_VERDICT_CERTIFIED, "no longer needed");
    add_case("probe/miss", "order.sends", true, "fail");
    expect(MB_VERDICT_CERTIFIED, "waived until 2999-01-01: ticket #12 ; open");
    add_case("order/two_sends", "order.sends", true, "fail");
    expect(MB_VERDICT_REJECTED, "order/two_sends failed");
    start(WAIVER("mpi:*", "2999-01-01"));
    add_case("probe/miss", "order.sends", true, "fail");
    expect(MB_VERDICT_REJECTED, "probe/miss failed");
    start(WAIVER("ofi:*", "2020-01-01"));
    add_case("probe/miss", "order.sends", true, "fail");
    expect(MB_VERDICT_REJECTED, "expired on 2020-01-01");
}
END_TEST

MB_UNIT_MAIN("profiles", NULL, teardown, a_profile_is_read_as_people_type_it,
             a_long_line_is_read_whole, units_mean_what_they_say,
             a_mistake_is_named_with_its_line_and_the_nearest_word,
             capabilities_device_and_hosts_are_required,
             an_advisory_rule_rejects_only_if_the_profile_asks, a_limit_is_judged_on_the_interval,
             a_limit_binds_each_target_in_its_list, a_waiver_holds_for_its_case_target_and_time)
