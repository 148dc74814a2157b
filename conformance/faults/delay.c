/* A layer that only slows each send, to show that a comparison of two runs notices. */
#include "conformance/faults/fault.h"
#include "impl/util/clock.h"
#include "impl/util/text.h"

static struct mb_matcher_ops sound;
static uint64_t turns;

/* Reading the clock would cost as much as a short delay, so count turns of a loop instead. */
static MB_NOINLINE void spin(uint64_t count)
{
    uint64_t value = count;
    for (uint64_t i = 0; i < count; i++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

static uint64_t turns_in(uint64_t ns)
{
    enum { TRIALS = 50, TRIAL_TURNS = 20000 };
    uint64_t fastest = UINT64_MAX;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t began = mb_clock_ns();
        spin(TRIAL_TURNS);
        fastest = mb_min(fastest, mb_clock_ns() - began);
    }
    return ns * TRIAL_TURNS / mb_max(fastest, 1);
}

static mb_status slow_send(void *self, struct mb_key to, const void *buf, size_t len,
                           mb_request **req)
{
    spin(turns);
    return sound.send(self, to, buf, len, req);
}

static mb_status slow_send_wait(void *self, struct mb_key to, const void *buf, size_t len)
{
    spin(turns);
    return sound.send_wait(self, to, buf, len);
}

static void slow_down(struct mb_matcher_ops *ops)
{
    ops->send = slow_send;
    if (ops->send_wait != NULL)
        ops->send_wait = slow_send_wait;
}

mb_status mb_fault_delay(mb_ep *ep, const char *nanoseconds)
{
    uint64_t ns = 0;
    if (!mb_text_parse_size(nanoseconds, &ns) || ns > MB_SECOND)
        return mb_fail(MB_ERR_ARG, "delay:%s: expected nanoseconds, up to a second", nanoseconds);
    turns = turns_in(ns);
    return mb_fault_alter(ep, &sound, slow_down);
}
