/* Which way long messages go to one peer: by rendezvous, or in packets before they are matched.
 *
 * The quicker depends on the processor, on where the two ranks run, and on whether the program has
 * just written the bytes. So now and then the sender times each way on the program's own messages.
 * A sample runs while any of them is in flight, so it suits lone messages and streams alike. */
#ifndef MB_PROTO_RACE_H
#define MB_PROTO_RACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* There is a race for lengths up to 16 KiB, and one for each doubling. */
enum {
    MB_RACES = 4,
    MB_RACE_SHORTEST = 16 << 10,
    MB_RACE_LONGEST = MB_RACE_SHORTEST << (MB_RACES - 1)
};

enum mb_race_phase { MB_RACE_RESTING, MB_RACE_TIMING_HOLDER, MB_RACE_TIMING_RIVAL };

/* All zeros at first. */
struct mb_race {
    enum mb_race_phase phase;
    bool packets; /* the way that is in use */
    size_t in_flight;
    size_t rest;     /* messages until the next race, or 0 before the first */
    size_t messages; /* in this phase */
    unsigned samples;
    double cost; /* the least of them, in nanoseconds for each byte */
    double holders_cost;
    struct {
        uint64_t began;
        size_t messages;
        size_t bytes;
    } sample;
};

/* len is at most MB_RACE_LONGEST. */
static inline struct mb_race *mb_race_for(struct mb_race races[MB_RACES], size_t len)
{
    for (size_t most = MB_RACE_SHORTEST; len > most; most *= 2)
        races++;
    return races;
}

/* Whether a message that starts now goes in packets. Each is ended once. clock is read seldom. */
bool mb_race_begin(struct mb_race *race, size_t len, uint64_t (*clock)(void));
void mb_race_end(struct mb_race *race, size_t len, uint64_t (*clock)(void));

#endif
