/* Simulated histories: how often noise gives an alarm, and a planted slowdown gives none.
 * TREND_TRIALS=1000 runs more of them. */
#include "results/trend/levels.h"
#include "tests/unit.h"
#include <math.h>
#include <stdio.h>

#define FIGURES 40
#define MOST_RUNS 200

struct history {
    size_t runs;
    double noise;    /* between runs, of which a run's own interval shows half */
    double lasting;  /* the correlation between neighbouring runs */
    double spoiled;  /* the share of runs in which other work slows every figure */
    double outliers; /* the share of single figures that it slows */
    size_t step;     /* the run from which the first figure is slower, or 0 */
    double ratio;
};

struct tally {
    int trials;
    int false_alarms; /* histories in which a figure that is unchanged has regressed */
    int false_steps;  /* or has a step anywhere */
    int doubts;
    int caught;
    int placed; /* at the right run */
};

static unsigned short seed[3] = {1, 2, 3};
static struct mb_levels_point points[FIGURES][MOST_RUNS];

static double normal(void)
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

static double slowdown(double share)
{
    return erand48(seed) < share ? -0.4 * log(1 - erand48(seed)) : 0;
}

static void simulate(const struct history *h)
{
    double drifts[FIGURES];
    for (size_t run = 0; run < h->runs; run++) {
        double spoiled = slowdown(h->spoiled), kept = run > 0 ? h->lasting : 0;
        for (size_t i = 0; i < FIGURES; i++) {
            drifts[i] = (run > 0 ? kept * drifts[i] : 0) + sqrt(1 - kept * kept) * normal();
            double planted = i == 0 && h->step > 0 && run >= h->step ? log(h->ratio) : 0;
            double value = h->noise * drifts[i] + spoiled + planted + slowdown(h->outliers);
            points[i][run] = (struct mb_levels_point){value, h->noise / 2 * exp(0.3 * normal())};
        }
    }
}

static struct mb_levels_series series_of(size_t figure, size_t runs)
{
    return (struct mb_levels_series){points[figure], runs, {-log(0.9), log(1.1)}};
}

static void judge(const struct history *h, struct tally *tally)
{
    struct mb_levels_outliers outliers = {0};
    for (size_t i = 0; i < FIGURES; i++) {
        struct mb_levels_series series = series_of(i, h->runs);
        mb_levels_survey(&series, &outliers);
    }
    bool alarm = false, step = false, doubt = false;
    for (size_t i = 0; i < FIGURES; i++) {
        struct mb_levels_series series = series_of(i, h->runs);
        struct mb_levels_result result = mb_levels_find(&series, &outliers);
        bool regressed = result.outcome == MB_LEVELS_REGRESSED;
        doubt |= result.outcome == MB_LEVELS_DOUBTFUL;
        if (i == 0 && h->step > 0) {
            tally->caught += regressed;
            tally->placed += regressed && result.since == h->step;
            continue;
        }
        alarm |= regressed;
        for (size_t run = 0; run < h->runs; run++)
            step |= points[i][run].starts;
    }
    tally->false_alarms += alarm;
    tally->false_steps += step;
    tally->doubts += doubt;
}

static struct tally try(struct history h)
{
    const char *trials = getenv("TREND_TRIALS");
    struct tally tally = {.trials = trials != NULL ? (int)strtol(trials, NULL, 10) : 60};
    for (int i = 0; i < tally.trials; i++) {
        simulate(&h);
        judge(&h, &tally);
    }
    printf(
        "%3zu runs, noise %.2f, lasting %.1f, spoiled %.2f, outliers %.2f, x%.2f in the last %2zu: "
        "of %d, %d false alarms, %d false steps, %d in doubt, %d caught, %d placed\n",
        h.runs, h.noise, h.lasting, h.spoiled, h.outliers, h.step > 0 ? h.ratio : 1,
        h.step > 0 ? h.runs - h.step : 0, tally.trials, tally.false_alarms, tally.false_steps,
        tally.doubts, tally.caught, tally.placed);
    fflush(stdout);
    return tally;
}

START_TEST(noise_gives_no_alarm)
{
    static const struct history histories[] = {
        {8, 0.03},
        {30, 0.02},
        {30, 0.05},
        {30, 0.15},
        {200, 0.05},
        {30, 0.03, .lasting = 0.5},
        {30, 0.03, .spoiled = 0.1},
        {30, 0.03, .outliers = 0.05},
        {200, 0.03, .spoiled = 0.05, .outliers = 0.02},
    };
    for (size_t i = 0; i < sizeof histories / sizeof *histories; i++) {
        struct tally tally = try(histories[i]);
        ck_assert_int_le(tally.false_alarms, tally.trials / 12);
        ck_assert_int_le(tally.doubts, tally.trials / 5);
        ck_assert_int_le(tally.false_steps, tally.trials / 6);
    }
}
END_TEST

START_TEST(a_slowdown_is_caught_at_its_run)
{
    static const struct history histories[] = {
        {30, 0.02, .step = 29, .ratio = 1.15},
        {30, 0.02, .step = 20, .ratio = 1.15},
        {30, 0.05, .step = 29, .ratio = 1.5},
        {30, 0.05, .step = 20, .ratio = 1.25},
        {10, 0.02, .step = 5, .ratio = 1.25},
        {30, 0.03, .spoiled = 0.1, .step = 20, .ratio = 1.25},
        {30, 0.03, .outliers = 0.05, .step = 25, .ratio = 1.25},
    };
    for (size_t i = 0; i < sizeof histories / sizeof *histories; i++) {
        struct tally tally = try(histories[i]);
        ck_assert_int_ge(tally.caught, tally.trials * 4 / 5);
        ck_assert_int_ge(tally.placed, tally.trials * 2 / 3);
    }
}
END_TEST

/* A digit is that many times 5% slower. */
static struct mb_levels_result judge_digits(const char *digits)
{
    struct mb_levels_series series = series_of(0, strlen(digits));
    for (size_t i = 0; i < series.count; i++)
        points[0][i] = (struct mb_levels_point){0.05 * (digits[i] - '0'), 0.01};
    struct mb_levels_outliers outliers = {0};
    mb_levels_survey(&series, &outliers);
    return mb_levels_find(&series, &outliers);
}

START_TEST(the_last_run_is_held_against_every_earlier_level)
{
    static const struct {
        const char *digits;
        enum mb_levels_outcome outcome;
        size_t since;
    } shapes[] = {
        {"0", MB_LEVELS_WELL},
        {"0000000001", MB_LEVELS_WELL},
        {"5555500000", MB_LEVELS_WELL},
        {"0000555500", MB_LEVELS_WELL},
        {"0000555550", MB_LEVELS_WELL},
        {"0000000005", MB_LEVELS_REGRESSED, 9},
        {"0000099999444444", MB_LEVELS_REGRESSED, 5},
        {"0000500005", MB_LEVELS_NOISY, 9},
        {"00005000000000000000000000000005", MB_LEVELS_DOUBTFUL, 31},
        {"0000300009", MB_LEVELS_REGRESSED, 9},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        struct mb_levels_result result = judge_digits(shapes[i].digits);
        ck_assert_msg(result.outcome == shapes[i].outcome &&
                          (result.outcome == MB_LEVELS_WELL || result.since == shapes[i].since),
                      "%s gives %d since %zu", shapes[i].digits, result.outcome, result.since);
    }
    ck_assert_int_eq(judge_digits("000111222333444555666").outcome, MB_LEVELS_REGRESSED);
}
END_TEST

MB_UNIT_MAIN("levels", NULL, NULL, noise_gives_no_alarm, a_slowdown_is_caught_at_its_run,
             the_last_run_is_held_against_every_earlier_level)
