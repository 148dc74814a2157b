/* The search for settings, over a stand-in for the runs of its trials. */
#include "conformance/advice/search.h"
#include "tests/unit.h"

static int trials;

static void add_case(struct mb_records *records, const char *name, enum mb_outcome outcome)
{
    mb_records_add(records, &(struct mb_record){MB_RECORD_CASE, .of_case = {.target = "t",
                                                                            .name = name,
                                                                            .rule = "order.sends",
                                                                            .required = true,
                                                                            .outcome = outcome,
                                                                            .check = "data"}});
}

/* One case fails under any settings, and the others under none. */
mb_status mb_certify_run(const struct mb_certify *options, struct mb_records *records)
{
    add_case(records, options->only,
             strcmp(options->only, "order/old") == 0 ? MB_OUTCOME_FAIL : MB_OUTCOME_PASS);
    return MB_OK;
}

bool mb_interrupted(void)
{
    return false;
}

static void count_trial(const struct mb_defect *defect, const json_t *change)
{
    (void)defect;
    (void)change;
    trials++;
}

/* Whether a run under the change, in which one case fails, is taken to show harm. */
static bool is_harm(struct mb_search *search, const char *name)
{
    struct mb_judgement after = {.target = "t"};
    add_case(&after.records, name, MB_OUTCOME_FAIL);
    mb_judgement_begin(&after);
    ck_assert_str_eq(after.defects.items[0].record.name, "order-sends-wrong-data");
    bool harm = mb_search_refuse_harm(search, &after) != NULL;
    mb_judgement_free(&after);
    return harm;
}

START_TEST(a_defect_gets_no_outcome_from_another_of_its_name)
{
    struct mb_search search = {&(struct mb_certify){.site = &(struct mb_site){0}},
                               &(struct mb_judgement){0}, count_trial};
    mb_search_run(&search);
    ck_assert(!is_harm(&search, "order/old"));
    ck_assert(is_harm(&search, "order/new"));
    ck_assert(!is_harm(&search, "order/old"));
    ck_assert_int_eq(trials, 2);
    mb_search_free(&search);
}
END_TEST

MB_UNIT_MAIN("search", NULL, NULL, a_defect_gets_no_outcome_from_another_of_its_name)
