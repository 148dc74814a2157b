/* Every set of kernels against the portable one. The cases check the results themselves. */
#include "impl/coll/kernel.h"
#include "impl/util/random.h"
#include "tests/unit.h"
#include <math.h>
#include <string.h>

enum { BYTES = 264, ROOM = BYTES + 16 };

/* Random bits with many zero elements; for real types, small numbers and both zeros. */
static void fill(unsigned char *buf, enum mb_type type, uint64_t *state)
{
    size_t size = mb_type_size(type);
    for (size_t at = 0; at < BYTES; at += size) {
        uint64_t bits = mb_random_below(state, 4) == 0 ? 0 : mb_random_next(state);
        double real = copysign((double)(bits % 1000) / 7, mb_random_below(state, 2) ? 1 : -1);
        float narrow = (float)real;
        const void *value = type == MB_TYPE_DOUBLE ? (const void *)&real : &bits;
        memcpy(buf + at, type == MB_TYPE_FLOAT ? &narrow : value, size);
    }
}

static void compare(mb_kernel_fn *tried, mb_kernel_fn *portable, enum mb_type type)
{
    uint64_t state = type;
    for (size_t bytes = 0; bytes <= BYTES; bytes += mb_type_size(type)) {
        unsigned char left[ROOM] = {0};
        unsigned char right[ROOM] = {0};
        unsigned char expected[ROOM];
        size_t skew = mb_random_below(&state, 8);
        fill(left + skew, type, &state);
        fill(right + 1, type, &state);
        memcpy(expected, left, ROOM);
        portable(expected + skew, left + skew, right + 1, bytes);
        tried(left + skew, left + skew, right + 1, bytes);
        ck_assert_mem_eq(left, expected, ROOM);
    }
}

START_TEST(vector_kernels_agree_with_portable_ones)
{
    unsigned last = 0;
    while (mb_kernel_set(last + 1) != NULL)
        last++;
    const struct mb_kernel_set *portable = mb_kernel_set(last);
    ck_assert_str_eq(portable->name, "portable");
    for (unsigned set = 0; set < last; set++) {
        for (enum mb_type type = 0; type < MB_TYPE_COUNT; type++) {
            for (enum mb_op op = 0; op < MB_OP_USER && portable->kernels[type][op] != NULL; op++)
                compare(mb_kernel_set(set)->kernels[type][op], portable->kernels[type][op], type);
        }
    }
}
END_TEST

static void subtract(void *context, const void *in, void *inout, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((int *)inout)[i] = ((const int *)in)[i] - ((int *)inout)[i] + *(int *)context;
}

START_TEST(local_reduction_keeps_the_order_of_operands)
{
    int bias = 100;
    const int in[] = {5, -7};
    int inout[] = {3, 2};
    struct mb_reduction user = {
        .op = MB_OP_USER, .function = subtract, .context = &bias, .element_size = sizeof(int)};
    ck_assert_int_eq(mb_reduce_local(&user, in, inout, sizeof in), MB_OK);
    ck_assert(inout[0] == 102 && inout[1] == 91);
    struct mb_reduction min = {.op = MB_OP_MIN, .type = MB_TYPE_UINT32};
    ck_assert_int_eq(mb_reduce_local(&min, in, inout, sizeof in), MB_OK);
    ck_assert(inout[0] == 5 && inout[1] == 91);
}
END_TEST

START_TEST(bad_reductions_are_refused)
{
    double a = 1;
    double b = 2;
    const struct mb_reduction bad[] = {
        {.op = MB_OP_BAND, .type = MB_TYPE_DOUBLE},
        {.op = MB_OP_SUM, .type = MB_TYPE_COUNT},
        {.op = MB_OP_USER + 1},
        {.op = MB_OP_USER, .element_size = 8},
        {.op = MB_OP_USER, .function = subtract, .element_size = 3},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_int_eq(mb_reduce_local(&bad[i], &a, &b, sizeof a), MB_ERR_ARG);
    ck_assert(b == 2);
}
END_TEST

MB_UNIT_MAIN("kernel", NULL, NULL, vector_kernels_agree_with_portable_ones,
             local_reduction_keeps_the_order_of_operands, bad_reductions_are_refused)
