/* Reading profiles, and the verdicts that follow from them. */
#include "conformance/profile/profile.h"
#include "results/record/measure.h"
#include "results/record/unit.h"
#include "support/globs.h"
#include "support/json.h"
#include "tests/unit.h"
#include <math.h>

#define LIMIT "[limit]\nbench = latency\nbytes = 8\nat most = 2us\n"
#define WAIVER(target, date)                                                                       \
    "[waiver]\ncase = probe/*\ntarget = " target "\nreason = ticket #12 ; open\nexpires = " date   \
    "\n"
#define TARGET "ofi:tcp;ofi_rxm"

static json_t *figures(const char *bench, const json_t *params)
{
    (void)params;
    if (strcmp(bench, "overlap") == 0)
        return json_pack("[{s{ss ss} ss}]", "params", "engine", "thread", "metric", "overlap",
                         "unit", "%");
    return json_pack("[{s{sn ss} ss}]", "params", "bytes", "buffers", "reused", "unit",
                     strcmp(bench, "latency") == 0 ? "ns" : "B/s");
}

static const struct mb_profile_words words = {
    (const char *const[]){"order/two_sends", "probe/miss", NULL},
    (const char *const[]){"order.sends", "peer.death", "truncate.bounds", "truncate.error", NULL},
    (const char *const[]){"latency", "bandwidth", "overlap", NULL},
    (const char *const[]){"lost-claim", "late-probe", NULL},
    figures,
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
    profile = NULL;
    records = verdict = NULL;
}

/* Takes the reference to json. */
static enum mb_outcome add_under_profile(json_t *json)
{
    struct mb_record record = mb_record_from_json(json);
    mb_profile_waive(profile, json_array_get(records, 0), &record.of_case);
    json_array_append_new(records, mb_record_to_json(&record));
    json_decref(json);
    return record.of_case.outcome;
}

static void add_case(const char *name, const char *rule, bool required, const char *outcome)
{
    add_under_profile(json_pack("{ss ss ss ss sb ss}", "type", "case", "target", TARGET, "case",
                                name, "rule", rule, "required", required, "outcome", outcome));
}

static void add_latency(int bytes, double low, double high)
{
    json_array_append_new(records,
                          json_pack("{ss ss ss s{si ss} ss sf s[oo]}", "type", "measure", "target",
                                    TARGET, "bench", "latency", "params", "bytes", bytes, "buffers",
                                    "reused", "unit", "ns", "median", low + 1, "ci95",
                                    mb_json_number(low), mb_json_number(high)));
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
    struct mb_judgement judgement = {.target = TARGET};
    mb_records_read(&judgement.records, records, 0);
    mb_judgement_begin(&judgement);
    mb_profile_judge(profile, &judgement);
    verdict = mb_record_to_json(&judgement.result);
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
    json_t *limits = mb_profile_wanted(profile, TARGET);
    const json_t *first = json_array_get(limits, 0);
    ck_assert_double_eq(mb_field_number(first, "at_most"), 2000);
    ck_assert_double_eq(mb_field_number(json_object_get(first, "params"), "bytes"), 4096);
    ck_assert_double_eq(mb_field_number(json_array_get(limits, 1), "at_least"), 1e10);
    json_decref(limits);
}
END_TEST

START_TEST(a_long_line_is_read_whole)
{
    json_t *text =
        mb_json_textf("[require]\ncapabilities = order, %400s ssend # and no more\n", "");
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
    } good[] = {{"2 μs", 2e3},      {"1.5MS", 1.5e6},   {"100 Gbit/s", 12.5e9}, {"1 GiB/s", 0x1p30},
                {"5 M msg/s", 5e6}, {"5e6 msg/s", 5e6}, {"5 M/s", 5e6},         {"1M", 0x1p20},
                {"90%", 90},        {"192 B", 192}};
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
        {WAIVER("shm, smh", "2030-01-31"), "line 3", "'shm'?"},
        {WAIVER("mpi:mipch", "2030-01-31"), "line 3", "'mpi:mpich'"},
        {WAIVER("ofi:tcp;ofi_rmx", "2030-01-31"), "line 3", "'ofi_rxm'"},
        {WAIVER("all", "2030-01-31"), "line 3", "* stands for all"},
        {WAIVER("uxc:*", "2030-01-31"), "line 3", "'ucx'"},
        {"[waiver]\ndefect = lost-clam\n", "line 2", "'lost-claim'"},
        {"[waiver]\ncause = *\n", "line 2", "name each cause"},
        {"[waiver]\nvariants = wildcrad=tag\n", "line 2", "'wildcard'"},
        {"[waiver]\ncause = crash\ntarget = *\n", "line 1", "'case', 'rule' or 'defect'"},
        {"[require]\ndevice = 10.1.0.0/33\n", "line 2", "not a subnet"},
        {"[limit]\nbench = latency\nbytes = 65,536\n", "line 3", "one number or several"},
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

START_TEST(slowed_cores_excuse_only_a_miss_that_they_can_explain)
{
    static const struct {
        double low;
        enum mb_verdict verdict;
        const char *words;
    } table[] = {
        {1500, MB_VERDICT_CERTIFIED, "met"},
        {2500, MB_VERDICT_INCOMPLETE, "slowed the cores"},
        {4001, MB_VERDICT_REJECTED, "missed"},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++) {
        start(LIMIT);
        add_latency(8, table[i].low, table[i].low + 100);
        json_object_set_new(json_array_get(records, json_array_size(records) - 1), "warnings",
                            json_pack("[s]", MB_SLOWED));
        expect(table[i].verdict, table[i].words);
    }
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
}
END_TEST

START_TEST(a_list_keeps_the_commas_of_a_target)
{
    static const char *const separators[] = {MB_BY_WORDS, MB_BY_COMMAS};
    for (size_t i = 0; i < MB_COUNT(separators); i++) {
        ck_assert(mb_names_fit("mpi:mpich,tcp", separators[i], "tcp"));
        ck_assert(mb_names_fit("shm,ucx:sm,self, tcp", separators[i], "ucx:sm,self"));
        ck_assert(mb_names_fit("ucx:sm,self,ofi:*", separators[i], TARGET));
        ck_assert(mb_names_fit("ucx:*,shm", separators[i], "shm"));
        ck_assert(!mb_names_fit("ucx:sm,tcp", separators[i], "tcp"));
        ck_assert(
            mb_names_fit("plugin:/my links/a,b.so", separators[i], "plugin:/my links/a,b.so"));
    }
    ck_assert(mb_names_fit("shm '" TARGET "'", MB_BY_WORDS, TARGET));
    ck_assert(mb_globs_fit("MPICH, open mpi", "Open MPI"));
    ck_assert(!mb_globs_fit("Open *", "MPICH"));
    ck_assert_int_eq(mb_target_list_check("plugin:/my links/a,b.so"), MB_OK);
    ck_assert_int_eq(
        mb_target_list_check("verbs *rxm mpi:/opt/x mpi:*5 ofi:cxi ofi:psm4 ofi:acme ucx:rc,sm"),
        MB_OK);
}
END_TEST

/* A value of NAN makes the record of a point that could not run. */
static void add_overlap(const char *engine, const char *work, double value)
{
    bool ran = !isnan(value);
    json_array_append_new(records,
                          json_pack("{ss ss ss s{ss ss ss*} ss so s[oo]}", "type", "measure",
                                    "target", TARGET, "bench", "overlap", "params", "engine",
                                    engine, "work", work, "metric", ran ? "overlap" : NULL, "unit",
                                    ran ? "%" : "ns", "median", mb_json_number(value), "ci95",
                                    mb_json_number(value - 1), mb_json_number(value + 1)));
}

START_TEST(a_limit_binds_the_targets_own_collective)
{
    static const struct {
        double native, host, thread;
        enum mb_verdict verdict;
    } table[] = {
        {90, 2, 2, MB_VERDICT_CERTIFIED},      {2, 90, 90, MB_VERDICT_REJECTED},
        {NAN, 90, 2, MB_VERDICT_CERTIFIED},    {NAN, 2, 90, MB_VERDICT_REJECTED},
        {NAN, NAN, 90, MB_VERDICT_INCOMPLETE},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++) {
        start("[limit]\nbench = overlap\nat least = 50%\n");
        add_overlap("native", "idle", table[i].native);
        add_overlap("host", "idle", table[i].host);
        add_overlap("thread", "idle", table[i].thread);
        expect(table[i].verdict, "");
    }
    start("[limit]\nbench = overlap\nmetric = overlap\nengine = thread\nat least = 50%\n");
    add_overlap("thread", "idle", 90);
    expect(MB_VERDICT_CERTIFIED, "engine thread");
    add_overlap("thread", "busy", NAN);
    json_object_set_new(coverage, "narrowed", json_string("--quick"));
    expect(MB_VERDICT_INCOMPLETE, "\"passed\": false");
}
END_TEST

START_TEST(a_device_is_met_by_its_name_or_by_the_counters)
{
    static const struct {
        const char *wanted, *named, *counted;
        bool crossed;
        enum mb_verdict verdict;
    } table[] = {
        {"mlx5_0:1", "mlx5_0", NULL, false, MB_VERDICT_CERTIFIED},
        {"mlx5_0:1", "mlx5_0:2", NULL, false, MB_VERDICT_REJECTED},
        {"mlx5_1", "mlx5_10", NULL, false, MB_VERDICT_REJECTED},
        {"mlx5_0", "", NULL, false, MB_VERDICT_INCOMPLETE},
        {"mlx5_0", "", "mlx5_0:1", true, MB_VERDICT_CERTIFIED},
        {"mlx5_0", "", "mlx5_0", false, MB_VERDICT_INCOMPLETE},
        {"mlx5_0", "", "", true, MB_VERDICT_INCOMPLETE},
        {"mlx5_0", "", "eth0", true, MB_VERDICT_REJECTED},
        {"10.1.0.0/16", "eth0", "10.1.0.0/16", true, MB_VERDICT_CERTIFIED},
        {"10.1.0.0/16", "eth0", NULL, false, MB_VERDICT_INCOMPLETE},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++) {
        char text[64];
        snprintf(text, sizeof text, "[require]\ndevice = %s\n", table[i].wanted);
        start(text);
        json_object_set_new(json_array_get(records, 0), "device", json_string(table[i].named));
        if (table[i].counted != NULL)
            json_array_append_new(records, json_pack("{ss ss ss sb}", "type", "traffic", "target",
                                                     TARGET, "device", table[i].counted, "crossed",
                                                     table[i].crossed));
        expect(table[i].verdict, "");
    }
}
END_TEST

/* Whether a waiver with these keys covers a failure of probe/miss, given as a record's fields. */
static bool waives(const char *keys, const char *fields)
{
    json_t *text =
        mb_json_textf("[waiver]\ntarget = *\nreason = r\nexpires = 2999-01-01\n%s\n", keys);
    start(json_string_value(text));
    json_decref(text);
    json_object_set_new(json_array_get(records, 0), "library",
                        json_pack("{ss ss}", "name", "Open MPI", "version", "4.1.4"));
    json_t *record = json_pack("{ss ss ss ss sb ss ss s{si}}", "type", "case", "target", TARGET,
                               "case", "probe/miss", "rule", "truncate.bounds", "required", true,
                               "outcome", "fail", "cause", "mismatch", "variant", "size", 1 << 20);
    json_t *more = json_loads(fields, 0, NULL);
    ck_assert_int_eq(json_object_update(record, more), 0);
    json_decref(more);
    return add_under_profile(record) == MB_OUTCOME_WAIVED;
}

START_TEST(a_waiver_covers_a_grave_failure_only_by_name)
{
    static const char *const failures[] = {
        "{\"signature\": {\"check\": \"length\"}}",
        "{\"signature\": {\"check\": \"overrun\"}}",
        "{\"cause\": \"timeout\", \"signature\": {\"check\": \"length\"}}",
        "{\"cause\": \"crash\", \"signature\": {\"check\": \"SIGSEGV\"}}",
        "{\"cause\": \"crash\", \"defect\": \"lost-claim\"}",
    };
    /* For each: a Mismatch, an Overrun, a Hang, a Crash and a Known crash. */
    static const char *const table[][2] = {
        {"case = probe", "M...K"},
        {"case = order", "....."},
        {"rule = truncate.*", "M...K"},
        {"rule = truncate.bounds", "MO..K"},
        {"rule = order.sends\ncause = crash", "....."},
        {"case = *\ncause = mismatch", "M...."},
        {"case = *\ncause = overrun", ".O..."},
        {"case = *\ncause = hang", "..H.."},
        {"case = *\ncause = timeout, crash", "..HCK"},
        {"case = *\ncheck = *", "M...K"},
        {"case = *\ncheck = length", "M...."},
        {"case = *\ncheck = overrun", ".O..."},
        {"case = *\ncheck = SIGSEGV", "...C."},
        {"defect = lost-claim", "....K"},
        {"defect = late-probe", "....."},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++)
        for (size_t k = 0; k < MB_COUNT(failures); k++)
            ck_assert_msg(waives(table[i][0], failures[k]) == (table[i][1][k] != '.'), "%s on %s",
                          table[i][0], failures[k]);
    waives("case = probe", failures[3]);
    expect(MB_VERDICT_REJECTED, "does not cover the crash in probe/miss");
}
END_TEST

START_TEST(a_waiver_holds_for_its_variants_and_library)
{
    ck_assert(waives("case = *\nvariants = size=1M", "{}"));
    ck_assert(!waives("case = *\nvariants = size=..4K", "{}"));
    ck_assert(!waives("case = *\nvariants = arrival=expected", "{}"));
    ck_assert(!waives("case = *\nvariants = size=1M", "{\"also\": [\"size=8\"]}"));
    ck_assert(waives("case = *\nvariants = size=1M\nvariant = size=8", "{\"also\": [\"size=8\"]}"));
    ck_assert(waives("case = *\nlibrary = open mpi", "{}"));
    ck_assert(waives("case = *\nlibrary = MPICH, Open MPI 4.1", "{}"));
    ck_assert(waives("case = *\nlibrary = Open MPI 4.*", "{}"));
    ck_assert(!waives("case = *\nlibrary = Open", "{}"));
    ck_assert(!waives("case = *\nlibrary = Open MPI 4.1.40", "{}"));
    ck_assert(!waives("case = *\nlibrary = Open MPI 5*", "{}"));
    expect(MB_VERDICT_REJECTED, "only for the library Open MPI 5*");
    ck_assert(waives("rule = truncate.bounds\napprover = A. Reviewer, #7", "{}"));
    expect(MB_VERDICT_CERTIFIED, "until 2999-01-01, approved by A. Reviewer, #7: r");
    expect(MB_VERDICT_CERTIFIED, "\"approved_by\": \"A. Reviewer, #7\"");
}
END_TEST

START_TEST(strict_requires_the_rules_on_truncation)
{
    start("[profile]\nbase = strict\n[require]\nrules = peer.death\n");
    ck_assert(mb_profile_requires_rule(profile, "truncate.bounds"));
    ck_assert(mb_profile_requires_rule(profile, "truncate.error"));
    ck_assert(mb_profile_requires_rule(profile, "peer.death"));
    ck_assert(mb_profile_capabilities(profile) & MB_CAP_CLAIM);
    start("[profile]\nbase = mpi\n");
    ck_assert(!mb_profile_requires_rule(profile, "truncate.bounds"));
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

MB_UNIT_MAIN(
    "profiles", NULL, teardown, a_profile_is_read_as_people_type_it, a_long_line_is_read_whole,
    units_mean_what_they_say, a_mistake_is_named_with_its_line_and_the_nearest_word,
    capabilities_device_and_hosts_are_required, an_advisory_rule_rejects_only_if_the_profile_asks,
    a_limit_is_judged_on_the_interval, slowed_cores_excuse_only_a_miss_that_they_can_explain,
    a_limit_binds_each_target_in_its_list, a_list_keeps_the_commas_of_a_target,
    a_limit_binds_the_targets_own_collective, a_device_is_met_by_its_name_or_by_the_counters,
    a_waiver_covers_a_grave_failure_only_by_name, a_waiver_holds_for_its_variants_and_library,
    strict_requires_the_rules_on_truncation, a_waiver_holds_for_its_case_target_and_time)
