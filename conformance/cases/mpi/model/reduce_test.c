/* Tests of the predefined datatypes and operators against C's own arithmetic. */
#include "conformance/cases/mpi/model/reduce.h"
#include "tests/unit.h"
#include <complex.h>
#include <limits.h>
#include <string.h>

#define ELEMENTS 300
#define ROOM (ELEMENTS * MB_BASIC_MOST_EXTENT)

START_TEST(each_operator_allows_the_standards_groups)
{
    const int allowed[MB_REDUCE_COLLECTIVE_OPS] = {34, 34, 45, 45, 22, 22, 22, 28, 28, 28, 9, 9};
    for (int op = 0; op < MB_REDUCE_COLLECTIVE_OPS; op++) {
        int count = 0;
        for (int type = 0; type < MB_BASICS; type++)
            count += mb_reduce_allows(op, type);
        ck_assert_int_eq(count, allowed[op]);
    }
    ck_assert(!mb_reduce_allows(MB_REDUCE_SUM, MB_BASIC_CHAR));
    ck_assert(!mb_reduce_allows(MB_REDUCE_LAND, MB_BASIC_AINT));
}
END_TEST

START_TEST(operators_give_known_answers)
{
    unsigned long big = ULONG_MAX, least = 5;
    mb_reduce_apply(MB_REDUCE_MIN, MB_BASIC_UNSIGNED_LONG, &big, &least, 1);
    ck_assert_uint_eq(least, 5);
    const short left[] = {-3, 4, 6, 6, 6, 6, 0, 2, 2}, right[] = {2, -5, 3, 3, 3, 3, 7, 1, 1};
    const enum mb_reduce_op ops[] = {MB_REDUCE_MAX,  MB_REDUCE_PROD, MB_REDUCE_SUM,
                                     MB_REDUCE_BAND, MB_REDUCE_BOR,  MB_REDUCE_BXOR,
                                     MB_REDUCE_LOR,  MB_REDUCE_LAND, MB_REDUCE_LXOR};
    const short answers[] = {2, -20, 9, 2, 7, 5, 1, 1, 0};
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++) {
        short value = right[i];
        mb_reduce_apply(ops[i], MB_BASIC_SHORT, &left[i], &value, 1);
        ck_assert_int_eq(value, answers[i]);
    }
    double complex a = 1 + 2 * I, b = 3 - I;
    mb_reduce_apply(MB_REDUCE_PROD, MB_BASIC_C_DOUBLE_COMPLEX, &a, &b, 1);
    ck_assert(b == 5 + 5 * I);
    int in[] = {7, 2, 7, 9}, inout[] = {7, 5, 7, 3};
    mb_reduce_apply(MB_REDUCE_MAXLOC, MB_BASIC_2INT, in, inout, 2);
    ck_assert(inout[1] == 2 && inout[3] == 3);
}
END_TEST

START_TEST(holes_are_neither_written_nor_compared)
{
    unsigned char one[8], other[8];
    memset(one, 1, sizeof one);
    memset(other, 2, sizeof other);
    struct mb_basic_value value = {.bits = (uint64_t)-7, .index = 3};
    mb_basic_write(MB_BASIC_SHORT_INT, value, one);
    mb_basic_write(MB_BASIC_SHORT_INT, value, other);
    ck_assert_int_eq(one[2], 1);
    ck_assert_uint_eq(mb_basic_compare(MB_BASIC_SHORT_INT, one, other, 1), 1);
    ck_assert_str_eq(mb_basic_text(MB_BASIC_SHORT_INT, one).text, "-7 at 3");
    other[4] ^= 1;
    ck_assert_uint_eq(mb_basic_compare(MB_BASIC_SHORT_INT, one, other, 1), 0);
}
END_TEST

/* Rounding would show, since each step here is stored in the type itself and the order differs. */
static void check_backwards(const struct mb_reduce_operands *operands)
{
    static char expected[ROOM], seen[ROOM], next[ROOM];
    mb_reduce_result(operands, 0, operands->contributors, 0, ELEMENTS, expected);
    mb_reduce_fill(operands, operands->contributors - 1, 0, ELEMENTS, seen);
    for (int i = operands->contributors - 2; i >= 0; i--) {
        mb_reduce_fill(operands, i, 0, ELEMENTS, next);
        mb_reduce_apply(operands->op, operands->type, next, seen, ELEMENTS);
    }
    ck_assert_uint_eq(mb_basic_compare(operands->type, seen, expected, ELEMENTS), ELEMENTS);
    size_t extent = mb_basic_info(operands->type)->extent;
    ck_assert_uint_lt(mb_basic_compare(operands->type, seen, seen + extent, 99), 99);
}

START_TEST(results_vary_and_do_not_depend_on_order)
{
    for (int op = 0; op < MB_REDUCE_COLLECTIVE_OPS; op++)
        for (int type = 0; type < MB_BASICS; type++)
            for (int n = 2; n < 20 && mb_reduce_allows(op, type); n *= 3)
                check_backwards(&(struct mb_reduce_operands){op, type, n, 15});
}
END_TEST

START_TEST(no_subset_overflows)
{
    for (int n = 1; n < 300; n += 1 + n / 2) {
        for (size_t i = 0; i < ELEMENTS; i++) {
            int sum = 0, product = 1;
            for (int who = 0; who < n; who++) {
                int8_t term, factor;
                struct mb_reduce_operands operands = {MB_REDUCE_SUM, MB_BASIC_INT8_T, n, 1};
                mb_reduce_fill(&operands, who, i, 1, &term);
                operands.op = MB_REDUCE_PROD;
                mb_reduce_fill(&operands, who, i, 1, &factor);
                sum += abs(term);
                product *= factor == 0 ? 1 : abs(factor);
            }
            ck_assert(sum <= INT8_MAX && product <= INT8_MAX);
        }
    }
}
END_TEST

START_TEST(comparisons_meet_ties_and_extremes)
{
    long one[ELEMENTS], other[ELEMENTS];
    struct mb_reduce_operands operands = {MB_REDUCE_MIN, MB_BASIC_LONG, 2, 4};
    mb_reduce_fill(&operands, 0, 0, ELEMENTS, one);
    mb_reduce_fill(&operands, 1, 0, ELEMENTS, other);
    int ties = 0, least = 0, most = 0;
    for (size_t i = 0; i < ELEMENTS; i++) {
        ties += one[i] == other[i];
        least += one[i] == LONG_MIN;
        most += one[i] == LONG_MAX;
    }
    ck_assert(ties > 10 && least > 2 && most > 2);
}
END_TEST

MB_UNIT_MAIN("MPI operators", NULL, NULL, each_operator_allows_the_standards_groups,
             operators_give_known_answers, holes_are_neither_written_nor_compared,
             results_vary_and_do_not_depend_on_order, no_subset_overflows,
             comparisons_meet_ties_and_extremes)
