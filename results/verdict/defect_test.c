/* Defects, areas and applications, from records. */
#include "results/verdict/areas.h"
#include "results/verdict/touches.h"
#include "results/verdict/verdict.h"
#include "support/json.h"
#include "tests/unit.h"
#include <string.h>

#define CASE(name, rule, more)                                                                     \
    "{'type':'case','case':'" name "','rule':'" rule "','planned':1,'ran':1," more "}"
#define PASSED(name, rule) CASE(name, rule, "'outcome':'pass'")
#define FAILED(name, rule, cause, check, more)                                                     \
    CASE(name, rule,                                                                               \
         "'outcome':'fail','cause':'" cause "','signature':{'rule':'" rule "','cause':'" cause     \
         "','check':'" check "'}" more)
#define CALL(call) ",'variant':{'call':'" call "'}"

static struct mb_judgement judgement;

static json_t *parse(const char *format, const char *text)
{
    char json[4096];
    snprintf(json, sizeof json, "[%s%s]", format, text);
    for (char *at = json; (at = strchr(at, '\'')) != NULL;)
        *at = '"';
    json_t *array = json_loads(json, 0, NULL);
    ck_assert_msg(array != NULL, "%s", json);
    return array;
}

static const struct mb_defect *judge(const char *cases, unsigned areas)
{
    json_t *records = parse("{'type':'target'},{'type':'coverage','cases':[]},", cases), *record;
    size_t i;
    json_array_foreach (records, i, record)
        json_object_set_new(record, "target", json_string("mpi"));
    judgement = (struct mb_judgement){.target = "mpi", .areas = areas};
    mb_records_read(&judgement.records, records, 0);
    json_decref(records);
    mb_judgement_begin(&judgement);
    mb_judgement_conclude(&judgement);
    return judgement.defects.items;
}

START_TEST(wrong_data_comes_first_and_erroneous_programs_last)
{
    const struct mb_defect *defects = judge(
        FAILED("a/a", "truncate.bounds", "mismatch", "overrun", "") "," FAILED(
            "b/b", "mpi_request.status", "mismatch", "source",
            CALL("MPI_Wait")) "," FAILED("c/c", "mpi_window.put", "timeout", "MPI_Put",
                                         CALL("MPI_Put")) "," FAILED("d/d", "mpi_coll.reduces",
                                                                     "mismatch", "data",
                                                                     CALL("MPI_Scan")),
        0);
    ck_assert_uint_eq(judgement.defects.count, 4);
    ck_assert_int_eq(defects[0].record.effect, MB_EFFECT_WRONG_DATA);
    ck_assert_int_eq(defects[0].record.area, MB_AREA_COLLECTIVES);
    ck_assert_str_eq(defects[1].record.summary, "MPI_Put hangs the program.");
    ck_assert_int_eq(defects[2].record.effect, MB_EFFECT_WRONG_STATUS);
    ck_assert_int_eq(defects[3].record.affects, MB_AFFECTS_ERRONEOUS);
    mb_judgement_free(&judgement);
}
END_TEST

START_TEST(failures_with_one_root_are_one_defect)
{
    const struct mb_defect *defects = judge(
        FAILED("a/a", "mpi_coll.reduces", "mismatch", "data", CALL("MPI_Scan")) "," FAILED(
            "b/b", "mpi_coll.in_place", "mismatch", "data",
            CALL(
                "MPI_Scan")) "," FAILED("a/a", "mpi_coll.reduces", "mismatch", "data",
                                        CALL(
                                            "MPI_Reduce")) "," FAILED("c/c", "order.sends",
                                                                      "timeout", "receive",
                                                                      ",'defect':'listed','known':'"
                                                                      "It hangs.'") "," FAILED("d/"
                                                                                               "d",
                                                                                               "pro"
                                                                                               "be."
                                                                                               "fin"
                                                                                               "ds",
                                                                                               "cra"
                                                                                               "sh",
                                                                                               "SIG"
                                                                                               "SEG"
                                                                                               "V",
                                                                                               ",'"
                                                                                               "def"
                                                                                               "ect"
                                                                                               "':'"
                                                                                               "lis"
                                                                                               "ted"
                                                                                               "','"
                                                                                               "kno"
                                                                                               "wn'"
                                                                                               ":'"
                                                                                               "It "
                                                                                               "han"
                                                                                               "gs."
                                                                                               "'"),
        0);
    ck_assert_uint_eq(judgement.defects.count, 3);
    ck_assert_uint_eq(json_array_size(defects[0].record.cases), 2);
    ck_assert_str_ne(defects[0].record.name, defects[1].record.name);
    ck_assert_str_eq(defects[2].record.name, "listed");
    ck_assert_uint_eq(json_array_size(judgement.result.verdict.reasons), 3);
    mb_judgement_free(&judgement);
}
END_TEST

START_TEST(a_condition_is_what_all_variants_share)
{
    const struct mb_defect *defect =
        judge(FAILED("a/a", "truncate.error", "mismatch", "receive_result.success",
                     ",'variant':{'size':8,'arrival':'expected','room':'none'},'also':['size=4097 "
                     "arrival=unexpected room=none']"),
              0);
    ck_assert_str_eq(defect->record.condition, "room=none");
    ck_assert_str_eq(defect->record.when, "a receive of 0 bytes, 8 to 4097 bytes");
    mb_judgement_free(&judgement);
}
END_TEST

START_TEST(a_partial_run_has_no_areas_of_another_library)
{
    judge(PASSED("a/a", "order.sends") ",{'type':'coverage','cases':[],'narrowed':'--quick'}",
          1U << MB_AREA_MESSAGES);
    const json_t *areas = judgement.result.verdict.areas;
    ck_assert_str_eq(mb_field_text(areas, "threads"), "incomplete");
    ck_assert_str_eq(mb_field_text(areas, "counters"), "absent");
    ck_assert_int_eq(mb_areas_verdict(NULL, MB_AREA_STREAMS), MB_VERDICT_ABSENT);
    mb_judgement_free(&judgement);
}
END_TEST

START_TEST(only_the_areas_that_are_required_reject)
{
    const char *cases = PASSED("a/a", "order.sends") "," PASSED("b/b", "mpi_coll.moves") "," FAILED(
        "c/c", "mpi_window.put", "mismatch", "data", "");
    for (int required = 0; required < 2; required++) {
        judge(cases, 1U << MB_AREA_MESSAGES | (unsigned)required << MB_AREA_WINDOWS);
        const struct mb_verdict_record *record = &judgement.result.verdict;
        ck_assert_int_eq(record->verdict, required ? MB_VERDICT_REJECTED : MB_VERDICT_CERTIFIED);
        ck_assert_str_eq(mb_field_text(record->areas, "threads"), "absent");
        json_t *sentence = mb_areas_sentence(record->areas, &judgement.defects);
        ck_assert_str_eq(json_string_value(sentence),
                         "Sound for messages and collectives; windows have one defect.");
        json_decref(sentence);
        mb_judgement_free(&judgement);
    }
}
END_TEST

START_TEST(an_application_that_cannot_be_read_is_never_safe)
{
    const struct mb_defect *defect =
        judge(FAILED("a/a", "mpi_coll.reduces", "mismatch", "data", CALL("MPI_Scan_c")), 0);
    json_t *applications =
        parse("", "{'name':'scans','calls':['MPI_Scan']},{'name':'sends','calls':['MPI_Send','MPI_"
                  "Scan_init']},{'name':'static','calls':[],'unread':'static'}");
    mb_touches_find(&judgement.defects, applications);
    ck_assert_str_eq(mb_touches_label(&defect->record).text, "scans, static (cannot tell)");
    json_decref(applications);
    mb_judgement_free(&judgement);
}
END_TEST

START_TEST(a_long_label_ends_after_a_word)
{
    struct mb_label label = {""};
    for (int i = 0; i < 100; i++)
        mb_label_add(&label, " ", "collective");
    ck_assert_str_eq(label.text + strlen(label.text) - strlen(" collective …"), " collective …");
}
END_TEST

MB_UNIT_MAIN("defects", NULL, NULL, wrong_data_comes_first_and_erroneous_programs_last,
             failures_with_one_root_are_one_defect, a_condition_is_what_all_variants_share,
             a_partial_run_has_no_areas_of_another_library, only_the_areas_that_are_required_reject,
             an_application_that_cannot_be_read_is_never_safe, a_long_label_ends_after_a_word)
