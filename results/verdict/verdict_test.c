/* Verdicts and exit statuses, from records. */
#include "results/verdict/signature.h"
#include "results/verdict/verdict.h"
#include "support/json.h"
#include "tests/unit.h"
#include <string.h>

#define TARGET "{'type':'target'}"
#define PASS "{'type':'case','case':'a/b','outcome':'pass','must_finish':true,'planned':4,'ran':4}"
#define COVERAGE(more) "{'type':'coverage','cases':['a/b'],'hosts':['h']" more "}"
#define SOUND TARGET "," PASS "," COVERAGE("")
#define OTHER(more) ",{'type':'case','case':'c/d','rule':'r'," more "}"
#define FAILURE(more) OTHER("'outcome':'fail'" more)
#define SHORT "'must_finish':true,'planned':9,'ran':2"

/* Records of the target "t", with ' for ". */
static json_t *parse(const char *text)
{
    char json[2048];
    snprintf(json, sizeof json, "[%s]", text);
    for (char *at = json; (at = strchr(at, '\'')) != NULL;)
        *at = '"';
    json_t *records = json_loads(json, 0, NULL), *record;
    ck_assert_msg(records != NULL, "%s", json);
    size_t i;
    json_array_foreach (records, i, record)
        json_object_set_new(record, "target", json_string("t"));
    return records;
}

START_TEST(a_verdict_is_earned)
{
    static const struct {
        const char *records;
        enum mb_verdict verdict;
        enum mb_standing standing;
    } table[] = {
        {SOUND, MB_VERDICT_CERTIFIED, MB_STANDING_SOUND},
        {SOUND FAILURE(",'required':false"), MB_VERDICT_CERTIFIED, MB_STANDING_SOUND},
        {SOUND OTHER("'outcome':'waived'"), MB_VERDICT_CERTIFIED, MB_STANDING_SOUND},
        {SOUND OTHER("'outcome':'skip','must_finish':true,'planned':0,'ran':0"),
         MB_VERDICT_CERTIFIED, MB_STANDING_SOUND},
        {SOUND FAILURE(",'required':false,'must_finish':false,'planned':9,'ran':2"),
         MB_VERDICT_CERTIFIED, MB_STANDING_SOUND},
        {SOUND ",{'type':'traffic','crossed':null}", MB_VERDICT_CERTIFIED, MB_STANDING_SOUND},

        {TARGET "," PASS "," COVERAGE(",'narrowed':'--quick'"), MB_VERDICT_INCOMPLETE,
         MB_STANDING_SOUND},
        {COVERAGE(",'unfinished':'no device','absent':true"), MB_VERDICT_INCOMPLETE,
         MB_STANDING_ABSENT},
        {COVERAGE(",'unfinished':'it crashed'"), MB_VERDICT_INCOMPLETE, MB_STANDING_IN_DOUBT},
        {"", MB_VERDICT_INCOMPLETE, MB_STANDING_IN_DOUBT},
        {TARGET, MB_VERDICT_INCOMPLETE, MB_STANDING_IN_DOUBT},
        {TARGET OTHER("'outcome':'skip'"), MB_VERDICT_INCOMPLETE, MB_STANDING_IN_DOUBT},
        {TARGET "," COVERAGE("") OTHER("'outcome':'pass'"), MB_VERDICT_INCOMPLETE,
         MB_STANDING_IN_DOUBT},
        {SOUND OTHER("'outcome':'skip'," SHORT), MB_VERDICT_INCOMPLETE, MB_STANDING_IN_DOUBT},
        {SOUND OTHER("'outcome':'waived'," SHORT), MB_VERDICT_INCOMPLETE, MB_STANDING_IN_DOUBT},
        {SOUND FAILURE(",'required':false," SHORT), MB_VERDICT_INCOMPLETE, MB_STANDING_IN_DOUBT},
        {SOUND OTHER("'outcome':'pass','must_finish':true"), MB_VERDICT_INCOMPLETE,
         MB_STANDING_IN_DOUBT},
        {SOUND ",{'type':'traffic','crossed':true},{'type':'traffic','crossed':false}",
         MB_VERDICT_INCOMPLETE, MB_STANDING_IN_DOUBT},
        {SOUND ",{'type':'traffic','device':'eth0','crossed':null}", MB_VERDICT_INCOMPLETE,
         MB_STANDING_IN_DOUBT},

        {SOUND FAILURE(""), MB_VERDICT_REJECTED, MB_STANDING_FAULTY},
        {SOUND FAILURE(",'defect':'x'") FAILURE(""), MB_VERDICT_REJECTED, MB_STANDING_FAULTY},
        {SOUND FAILURE(",'defect':'x','presumed':7," SHORT), MB_VERDICT_REJECTED,
         MB_STANDING_KNOWN_DEFECT},
        {SOUND FAILURE(",'defect':'x','presumed':6," SHORT), MB_VERDICT_REJECTED,
         MB_STANDING_KNOWN_DEFECT_IN_DOUBT},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++) {
        json_t *records = parse(table[i].records);
        struct mb_judgement judgement = {.target = "t"};
        mb_records_read(&judgement.records, records, 0);
        mb_judgement_begin(&judgement);
        const struct mb_verdict_record *record = mb_judgement_conclude(&judgement);
        ck_assert_msg(record->verdict == table[i].verdict &&
                          mb_judgement_standing(&judgement) == table[i].standing,
                      "%s", table[i].records);
        ck_assert_int_eq(record->passed, table[i].standing == MB_STANDING_SOUND);
        ck_assert_int_eq(json_array_size(record->reasons) == 0,
                         table[i].verdict == MB_VERDICT_CERTIFIED);
        mb_judgement_free(&judgement);
        json_decref(records);
    }
}
END_TEST

START_TEST(a_stored_verdict_can_only_fall)
{
    static const struct {
        const char *records;
        const char *stored;
        bool whole;
        const char *shown;
    } table[] = {
        {SOUND, "certified", true, "certified"},
        {SOUND, "certified", false, "incomplete"},
        {SOUND, NULL, true, "incomplete"},
        {SOUND, "incomplete", true, "incomplete"},
        {SOUND, "rejected", false, "rejected"},
        {TARGET, "certified", true, "incomplete"},
        {TARGET "," PASS, "certified", true, "incomplete"},
        {SOUND FAILURE(""), "certified", true, "rejected"},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++) {
        json_t *records = parse(table[i].records);
        json_t *stored = json_pack("{ss}", "verdict", table[i].stored);
        json_t *shown = mb_verdict_review("t", records, stored, table[i].whole);
        ck_assert_str_eq(mb_field_text(shown, "verdict"), table[i].shown);
        json_decref(shown);
        json_decref(stored);
        json_decref(records);
    }
}
END_TEST

START_TEST(a_certificate_does_not_stand_beside_its_own_objection)
{
    json_t *records = parse(SOUND), *stored;
    json_t *all = parse("{'passed':false},{'narrowed':'--quick'},{'reasons':['why']},"
                        "{'limits':[{'outcome':'missed'}]},{'requires':{'capabilities':['rma']}}");
    size_t i;
    json_array_foreach (all, i, stored) {
        json_object_set_new(stored, "verdict", json_string("certified"));
        json_t *shown = mb_verdict_review("t", records, stored, true);
        ck_assert_msg(mb_field_is(shown, "verdict", "incomplete"), "row %zu", i);
        json_decref(shown);
    }
    json_decref(all);
    json_decref(records);
}
END_TEST

START_TEST(a_run_exits_with_0_only_if_something_ran_and_nothing_is_wrong)
{
    static const struct {
        struct mb_exit_run run;
        enum mb_exit status;
    } table[] = {
        {{.targets = {[MB_STANDING_SOUND] = 1, [MB_STANDING_ABSENT] = 1}}, MB_EXIT_OK},
        {{.targets = {[MB_STANDING_KNOWN_DEFECT] = 1}, .expect_known = true}, MB_EXIT_OK},
        {{.targets = {[MB_STANDING_KNOWN_DEFECT] = 1}}, MB_EXIT_REJECTED},
        {{.targets = {[MB_STANDING_FAULTY] = 1, [MB_STANDING_IN_DOUBT] = 1}, .expect_known = true},
         MB_EXIT_REJECTED},
        {{.targets = {[MB_STANDING_KNOWN_DEFECT_IN_DOUBT] = 1}, .expect_known = true},
         MB_EXIT_INCOMPLETE},
        {{.targets = {[MB_STANDING_SOUND] = 1, [MB_STANDING_ABSENT] = 1}, .named = true},
         MB_EXIT_INCOMPLETE},
        {{.targets = {[MB_STANDING_SOUND] = 1, [MB_STANDING_IN_DOUBT] = 1}}, MB_EXIT_INCOMPLETE},
        {{.targets = {[MB_STANDING_SOUND] = 1}, .unfinished = true}, MB_EXIT_INCOMPLETE},
        {{.targets = {[MB_STANDING_ABSENT] = 2}}, MB_EXIT_INCOMPLETE},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++)
        ck_assert_msg(mb_exit_of_run(&table[i].run) == table[i].status, "row %zu", i);
}
END_TEST

START_TEST(a_comparison_that_cannot_tell_says_so)
{
    static const struct {
        struct mb_exit_comparison comparison;
        enum mb_exit status;
    } table[] = {
        {{0}, MB_EXIT_OK},
        {{.figures = 10, .compared = 5}, MB_EXIT_OK},
        {{.figures = 10, .compared = 4}, MB_EXIT_INCOMPLETE},
        {{.figures = 10, .compared = 10, .floor_worse = true}, MB_EXIT_INCOMPLETE},
        {{.figures = 10, .compared = 9, .unconfirmed = true}, MB_EXIT_INCOMPLETE},
        {{.unfinished = true}, MB_EXIT_INCOMPLETE},
        {{.worse = 1, .figures = 10, .compared = 1}, MB_EXIT_REJECTED},
    };
    for (size_t i = 0; i < MB_COUNT(table); i++)
        ck_assert_msg(mb_exit_of_comparison(&table[i].comparison) == table[i].status, "row %zu", i);
}
END_TEST

START_TEST(a_signature_survives_its_record)
{
    struct mb_signature crash = {"r", MB_CAUSE_CRASH, "SIGSEGV", "a.so:f"}, elsewhere = crash;
    elsewhere.frame = "a.so:g";
    json_t *json = json_pack("{ss ss ss}", "outcome", "fail", "rule", "r", "cause", "crash");
    struct mb_record record = mb_record_as(MB_RECORD_CASE, json);
    struct mb_signature released = mb_signature_of(&record.of_case);
    ck_assert(mb_signature_same(&released, &crash));
    record.of_case.check = crash.check;
    record.of_case.frame = crash.frame;
    json_t *written = mb_record_to_json(&record);
    record = mb_record_from_json(written);
    struct mb_signature read = mb_signature_of(&record.of_case);
    ck_assert(mb_signature_same(&read, &crash));
    ck_assert(!mb_signature_same(&read, &elsewhere));
    json_decref(written);
    json_decref(json);
}
END_TEST

MB_UNIT_MAIN("verdicts", NULL, NULL, a_verdict_is_earned, a_stored_verdict_can_only_fall,
             a_certificate_does_not_stand_beside_its_own_objection,
             a_run_exits_with_0_only_if_something_ran_and_nothing_is_wrong,
             a_comparison_that_cannot_tell_says_so, a_signature_survives_its_record)
