/* The fit and the protocol changes of a curve whose truth is known. */
#include "bench/curve.h"
#include "tests/unit.h"

#define POINTS 16

static struct mb_curve_point curve[POINTS];

/* 200 ns and a tenth of one for each byte, plus step above 4 KiB. */
static void draw(double step, double noise)
{
    for (size_t i = 0; i < POINTS; i++) {
        double bytes = (double)(8 << i);
        double ns = 200 + bytes / 10 + (bytes > 4096 ? step : 0);
        curve[i] = (struct mb_curve_point){bytes, ns, ns * (1 - noise), ns * (1 + noise)};
    }
}

/* The size before the only step, 0 if there is none, or -1 if there are several. */
static double size_before_step(void)
{
    double found = 0;
    for (size_t i = 0; i + 1 < POINTS; i++) {
        if (mb_curve_steps(curve, POINTS, i))
            found = found == 0 ? curve[i].bytes : -1;
    }
    return found;
}

START_TEST(a_line_is_recovered_and_has_no_step)
{
    draw(0, 0.01);
    struct mb_curve_line line = mb_curve_fit(curve, POINTS);
    ck_assert_double_eq_tol(line.start, 200, 1e-6);
    ck_assert_double_eq_tol(line.slope, 0.1, 1e-9);
    ck_assert_double_eq_tol(line.fit, 1, 1e-9);
    ck_assert_double_eq(size_before_step(), 0);
}
END_TEST

START_TEST(a_step_up_is_found_and_spoils_the_fit)
{
    draw(2000, 0.01);
    ck_assert_double_eq(size_before_step(), 4096);
    ck_assert_double_lt(mb_curve_fit(curve, POINTS).fit, 0.95);
}
END_TEST

START_TEST(a_step_down_is_found)
{
    draw(-600, 0.01);
    ck_assert_double_eq(size_before_step(), 4096);
}
END_TEST

START_TEST(a_step_within_the_noise_is_not_claimed)
{
    draw(300, 0.4);
    ck_assert_double_eq(size_before_step(), 0);
}
END_TEST

MB_UNIT_MAIN("curve", NULL, NULL, a_line_is_recovered_and_has_no_step,
             a_step_up_is_found_and_spoils_the_fit, a_step_down_is_found,
             a_step_within_the_noise_is_not_claimed)
