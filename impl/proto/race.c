#include "impl/proto/race.h"

enum {
    FIRST_REST = 16,
    SHORTEST_REST = 256,
    REST_FOR_EACH_TIMED = 64, /* so a rival that takes twice as long costs under 2% */
    WARM_UP = 16, /* the rival's first messages find the caches as the holder left them */
    SAMPLES = 4,
    LONG_PHASE = 128,         /* messages, after which one sample is enough */
    LONGEST_SAMPLE = 256,     /* messages, in a stream that never runs dry */
    MOST_UNMATCHED = 2 << 20, /* bytes that the receiver may have to hold */
};

/* Packets must win clearly, as they cost more when the receive is late. */
#define PACKETS_HANDICAP 1.05

bool mb_race_begin(struct mb_race *race, size_t len, uint64_t (*clock)(void))
{
    if (race->in_flight++ == 0 && race->phase != MB_RACE_RESTING)
        race->sample.began = clock();
    return race->packets && race->in_flight * len <= MOST_UNMATCHED;
}

static void note_sample(struct mb_race *race, uint64_t now)
{
    double cost = (double)(now - race->sample.began) / (double)race->sample.bytes;
    if (race->packets)
        cost *= PACKETS_HANDICAP;
    if (race->samples++ == 0 || cost < race->cost)
        race->cost = cost;
}

static bool phase_is_over(const struct mb_race *race)
{
    if (race->phase == MB_RACE_RESTING)
        return race->messages >= (race->rest > 0 ? race->rest : FIRST_REST);
    return race->samples >= (race->messages >= LONG_PHASE ? 1 : SAMPLES);
}

static void next_phase(struct mb_race *race)
{
    switch (race->phase) {
    case MB_RACE_RESTING: race->phase = MB_RACE_TIMING_HOLDER; break;
    case MB_RACE_TIMING_HOLDER:
        race->phase = MB_RACE_TIMING_RIVAL;
        race->holders_cost = race->cost;
        race->packets = !race->packets;
        break;
    case MB_RACE_TIMING_RIVAL:
        race->phase = MB_RACE_RESTING;
        race->rest = SHORTEST_REST + REST_FOR_EACH_TIMED * race->messages;
        if (race->cost >= race->holders_cost)
            race->packets = !race->packets;
        break;
    }
    race->messages = race->samples = 0;
}

void mb_race_end(struct mb_race *race, size_t len, uint64_t (*clock)(void))
{
    race->messages++;
    race->sample.bytes += len;
    race->sample.messages++;
    if (--race->in_flight > 0 && race->sample.messages < LONGEST_SAMPLE)
        return;
    if (race->phase == MB_RACE_TIMING_HOLDER ||
        (race->phase == MB_RACE_TIMING_RIVAL && race->messages - race->sample.messages >= WARM_UP))
        note_sample(race, clock());
    if (phase_is_over(race))
        next_phase(race);
    race->sample.messages = race->sample.bytes = 0;
    if (race->in_flight > 0)
        race->sample.began = clock();
}
