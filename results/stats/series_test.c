/* The interval of a series that ends as soon as it is narrow enough, in seeded simulations. */
#include "impl/util/compiler.h"
#include "results/stats/series.h"
#include "results/stats/simulation.h"
#include "tests/unit.h"

#define TRIALS 1000
#define MOST_ROUNDS 70
#define LATER_PASSES 4 /* the samples that each launch gives after the first ones */

/* Rounds whose true median is 1. The first four are deviations of the logarithm. */
struct machine {
    const char *name;
    double noise;
    double lasting; /* of noise that fades over some rounds */
    double drift;   /* between runs */
    double launch;  /* between launches */
    double stalls;  /* the share of rounds that are far slower; as many are a little quicker */
};

struct outcome {
    int held;
    double rounds;
};

static double draw(const struct machine *machine, double *lasting)
{
    *lasting = 0.6 * *lasting + 0.8 * normal();
    double value = exp(machine->noise * normal() + machine->lasting * *lasting);
    double chance = uniform();
    return chance < machine->stalls       ? value * (1.5 + uniform())
           : chance < 2 * machine->stalls ? value * 0.7
                                          : value;
}

static struct outcome simulate(const struct machine *machine, size_t fewest, double precision)
{
    struct outcome outcome = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct mb_series_value values[MOST_ROUNDS];
        double lasting = normal(), level = exp(machine->drift * normal());
        struct mb_estimate estimate = {0};
        size_t count = 0;
        do {
            int first = (int)count;
            double launch = level * exp(machine->launch * normal());
            for (int passes = count < fewest ? 1 : LATER_PASSES; passes > 0; passes--)
                values[count++] = (struct mb_series_value){launch * draw(machine, &lasting), first};
            if (count >= fewest)
                estimate = mb_series_estimate(values, count, machine->drift);
        } while (
            count < MOST_ROUNDS &&
            (count < fewest || !mb_series_is_within(estimate, count, precision * estimate.value)));
        outcome.held += estimate.low <= 1 && 1 <= estimate.high;
        outcome.rounds += (double)count / TRIALS;
    }
    return outcome;
}

/* 936 is two standard deviations below 95% of the trials. */
START_TEST(the_interval_holds_95_times_in_100_under_the_stopping_rule)
{
    static const struct machine machines[] = {
        {"quiet", 0.02},
        {"about as noisy as the goal", 0.06},
        {"noisier", 0.12},
        {"too noisy to settle", 0.4},
        {"stalling", 0.05, .stalls = 0.15},
        {"drifting", 0.05, .drift = 0.03},
        {"with lasting noise", 0.05, 0.03, 0.02},
        {"whose launches differ", 0.07, .launch = 0.07},
    };
    for (size_t i = 0; i < MB_COUNT(machines); i++) {
        struct outcome full = simulate(&machines[i], 10, 0.09);
        struct outcome quick = simulate(&machines[i], MB_SERIES_FEWEST, 0.1);
        ck_assert_msg(full.held >= 936 && full.held <= 997, "%s: %d", machines[i].name, full.held);
        ck_assert_msg(quick.held >= 936, "%s, quick: %d", machines[i].name, quick.held);
    }
}
END_TEST

START_TEST(rounds_go_to_the_noisy)
{
    ck_assert_double_lt(simulate(&(struct machine){"", 0.01}, 10, 0.09).rounds, 10.1);
    ck_assert_double_gt(simulate(&(struct machine){"", 0.2}, 10, 0.09).rounds, 30);
}
END_TEST

START_TEST(rounds_that_move_together_tell_less)
{
    struct mb_series_value rising[40], mixed[40];
    for (int i = 0; i < 40; i++)
        rising[i] = mixed[i % 20 * 2 + i / 20] = (struct mb_series_value){100 + i, i};
    ck_assert_double_gt(mb_series_reach(mb_series_estimate(rising, 40, 0)),
                        2 * mb_series_reach(mb_series_estimate(mixed, 40, 0)));
}
END_TEST

START_TEST(five_rounds_settle_nothing)
{
    static const struct mb_series_value same[] = {{1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}, {1, 5}};
    ck_assert(!mb_series_is_within(mb_series_estimate(same, 5, 0), 5, 0.1));
    ck_assert(mb_series_is_within(mb_series_estimate(same, 6, 0), 6, 0.1));
}
END_TEST

MB_UNIT_MAIN("series", NULL, NULL, the_interval_holds_95_times_in_100_under_the_stopping_rule,
             rounds_go_to_the_noisy, rounds_that_move_together_tell_less,
             five_rounds_settle_nothing)
