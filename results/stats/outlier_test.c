/* Naming the host or link that stands out. */
#include "results/stats/outlier.h"
#include "support/json.h"
#include "tests/unit.h"
#include <math.h>

#define ANY (-1)
#define NONE (-2)

/* The pairs of a with b are worse by factor, and known to within spread. */
static void expect(int hosts, int a, int b, double factor, double spread, const char *unit,
                   const char *start)
{
    json_t *pairs = json_array();
    for (int from = 0; from < hosts; from++) {
        for (int to = from + 1; to < hosts; to++) {
            bool slow = b == ANY ? from == a || to == a : from == a && to == b;
            double value = (1000 + 7 * from + to) * (slow ? factor : 1);
            json_array_append_new(pairs, json_pack("{ss sf s[oo] s{so so}}", "unit", unit, "median",
                                                   value, "ci95", mb_json_number(value / spread),
                                                   mb_json_number(value * spread), "params", "from",
                                                   mb_json_textf("n%d", from), "to",
                                                   mb_json_textf("n%d", to)));
        }
    }
    json_t *sentences = mb_outliers_find(pairs, NULL);
    ck_assert_uint_eq(json_array_size(sentences), start != NULL);
    if (start != NULL)
        ck_assert_ptr_nonnull(strstr(json_string_value(json_array_get(sentences, 0)), start));
    json_decref(sentences);
    json_decref(pairs);
}

START_TEST(a_slow_link_is_named)
{
    expect(4, 1, 3, 3, 1.1, "ns", "the link between n1 and n3");
    expect(16, 0, 9, 0.4, 1.1, "B/s", "the link between n0 and n9");
}
END_TEST

START_TEST(a_slow_host_is_named_and_not_its_links)
{
    for (int hosts = 3; hosts < 20; hosts++)
        expect(hosts, 2, ANY, 3, 1.1, "ns", "host n2 ");
}
END_TEST

START_TEST(like_fast_or_noisy_pairs_do_not_stand_out)
{
    expect(8, NONE, NONE, 1, 1.1, "ns", NULL);
    expect(8, 1, 3, 3, 1.1, "B/s", NULL);
    expect(8, 1, 3, 2, 2, "ns", NULL);
}
END_TEST

START_TEST(one_round_names_no_pair)
{
    expect(8, 1, 3, 3, NAN, "ns", "1 pair looks slow");
    expect(8, NONE, NONE, 1, NAN, "ns", NULL);
}
END_TEST

static int leaf_of(int host)
{
    return (host >= 60) + (host >= 80);
}

START_TEST(the_hosts_of_a_small_leaf_switch_are_not_named)
{
    json_t *pairs = json_array();
    for (int from = 0; from < 100; from++) {
        for (int to = from + 1; to < 100; to++) {
            double value = leaf_of(from) == leaf_of(to) && to != 99 ? 1000 : 3000;
            json_array_append_new(pairs, json_pack("{ss sf s[ff] s{so so}}", "unit", "ns", "median",
                                                   value, "ci95", value - 1, value + 1, "params",
                                                   "from", mb_json_textf("n%d", from), "to",
                                                   mb_json_textf("n%d", to)));
        }
    }
    json_t *sentences = mb_outliers_find(pairs, NULL);
    ck_assert_uint_eq(json_array_size(sentences), 2);
    ck_assert_ptr_nonnull(strstr(json_string_value(json_array_get(sentences, 0)), "host n99 "));
    ck_assert_ptr_nonnull(strstr(json_string_value(json_array_get(sentences, 1)), "39 hosts"));
    json_decref(sentences);
    json_decref(pairs);
}
END_TEST

MB_UNIT_MAIN("outliers", NULL, NULL, the_hosts_of_a_small_leaf_switch_are_not_named,
             a_slow_link_is_named, a_slow_host_is_named_and_not_its_links,
             like_fast_or_noisy_pairs_do_not_stand_out, one_round_names_no_pair)
