
/* ---- Running the table ---- */

#ifndef RUN_SECONDS
#define RUN_SECONDS 10
#endif
#ifndef HANG_SECONDS
#define HANG_SECONDS 10
#endif

enum { GUARD = 64, POISON = 0xa5 };

static struct result {
    bool pending;    /* its request has not finished */
    bool cancelling; /* a cancel was called for it */
    bool hit;        /* a receive, probe or claim has an envelope */
    struct envelope got;
    int over_at;    /* the action at which it was seen to be over */
    int cancel_at;  /* the action that cancelled it */
    int message;    /* the send whose message it must have had */
    bool accounted; /* of a send: a message with its source and tag has been taken */
    bool taken;     /* of a send, as the checks go through the table */
    bool probed;    /* the same: a probe has seen it */
} results[ACTIONS];

static unsigned char *copies[ACTIONS]; /* what each receive held at the moment it finished */
static double times[ACTIONS];          /* when a send finished, or another action began */

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool sends(int i)
{
    return program[i].verb == SEND || program[i].verb == SSEND;
}

static bool receives(int i)
{
    return program[i].verb == RECV || program[i].verb == TAKE || program[i].verb == SWEEP;
}

static bool fits(int send, int i, int source, uint64_t tag)
{
    const struct action *s = &program[send];
    return sends(send) && s->peer == me && s->context == program[i].context &&
           (source == ANY_SOURCE || source == s->rank) && (tag == ANY_TAG || tag == s->tag);
}

static bool wants(int i, int send)
{
    return fits(send, i, program[i].peer, program[i].tag);
}

static unsigned char payload(int send, size_t offset)
{
    uint64_t x = (offset + 1) * 0x9e3779b97f4a7c15 + ((uint64_t)run * ACTIONS + send) * 0x3d1f0b;
    return (unsigned char)((x ^ x >> 29) % POISON);
}

/* Give each buffer its place, between guards. Returns the size of them all. */
static size_t lay_out(unsigned char *memory)
{
    size_t at = GUARD;
    for (int i = 0; i < ACTIONS; i++) {
        const struct action *a = &program[i];
        buffers[i].count = !sends(i) && !receives(i) ? 0 : a->pieces != 0 ? a->pieces : 1;
        for (int p = 0; p < buffers[i].count; p++) {
            size_t len = a->pieces != 0 ? a->piece[p] : a->len;
            if (memory != NULL)
                buffers[i].iov[p] = (struct iovec){memory + at + a->skew, len};
            at += (len / GUARD + 4) * GUARD;
        }
    }
    return at;
}

static void fill(int i, bool with_payload)
{
    size_t offset = 0;
    for (int p = 0; p < buffers[i].count; p++) {
        unsigned char *piece = buffers[i].iov[p].iov_base;
        memset(piece - GUARD, POISON, buffers[i].iov[p].iov_len + 2 * GUARD);
        for (size_t at = 0; with_payload && at < buffers[i].iov[p].iov_len; at++)
            piece[at] = payload(i, offset++);
    }
}

/* Keep the first len bytes of a receive's buffer, and see that no others were written. */
static void keep_bytes(int i, size_t len)
{
    size_t offset = 0;
    for (int p = 0; p < buffers[i].count; p++) {
        const unsigned char *piece = buffers[i].iov[p].iov_base;
        long size = (long)buffers[i].iov[p].iov_len;
        for (long at = -GUARD; at < size + GUARD; at++)
            if (at >= 0 && at < size && offset < len)
                copies[i][offset++] = piece[at];
            else if (piece[at] != POISON)
                fail("action %d wrote outside the %zu bytes that it received", i, len);
    }
}

static void note_hit(int i)
{
    const struct envelope *got = &results[i].got;
    bool sent = false;
    bool to_account = program[i].verb == RECV || program[i].verb == CLAIM;
    for (int send = 0; send < ACTIONS; send++) {
        if (got->source == ANY_SOURCE || !fits(send, i, got->source, got->tag))
            continue;
        sent |= program[send].len == got->len && wants(i, send);
        if (to_account && !results[send].accounted) {
            results[send].accounted = true;
            to_account = false;
        }
    }
    if (!sent)
        fail("action %d reported source %d, tag %llu, length %zu: no message for it has those", i,
             got->source, (unsigned long long)got->tag, got->len);
    results[i].hit = true;
    results[i].over_at = current;
}

static bool test(int i)
{
    struct result *result = &results[i];
    if (!result->pending)
        return true;
    if (!lib_test(i, result->cancelling, sends(i) ? NULL : &result->got))
        return false;
    result->pending = false;
    if (sends(i)) {
        times[i] = now();
        fill(i, false); /* the buffer is ours again */
        return true;
    }
    if (!result->got.cancelled)
        note_hit(i);
    keep_bytes(i, result->hit ? result->got.len : 0);
    return true;
}

static void act(int i)
{
    const struct action *a = &program[i];
    if (((a->verb == TAKE || a->verb == DISCARD) && !results[a->of].hit) ||
        (a->verb == SWEEP && results[a->of].accounted))
        return;
    if (sends(i) || receives(i)) {
        fill(i, sends(i));
        times[i] = now();
        lib_start(i);
        results[i].pending = true;
    } else if (a->verb == PROBE || a->verb == CLAIM) {
        bool hit = false;
        do {
            times[i] = now();
            hit = lib_look(i, &results[i].got);
        } while (!hit && a->until);
        if (hit)
            note_hit(i);
    } else if (a->verb == DISCARD) {
        lib_discard(a->of);
    } else if (a->verb == CANCEL) {
        results[a->of].cancelling = results[a->of].pending;
        results[a->of].cancel_at = i;
        if (results[a->of].pending)
            lib_cancel(a->of);
    } else {
        while (!test(a->of) && a->verb == WAIT)
            continue;
    }
}

/* ---- The checks. Which sender an open call hears from is up to the library. Given that, each
 * call, in the order of the table, must get the sender's earliest fitting message that is left. */

static int due_message(int i)
{
    if (program[i].verb == TAKE)
        return results[program[i].of].message;
    for (int send = 0; send < ACTIONS; send++)
        if (!results[send].taken && fits(send, i, results[i].got.source, program[i].tag))
            return send;
    fail("action %d got a message, and none was left for it", i);
    return 0;
}

static void check_hit(int i)
{
    const struct envelope *got = &results[i].got;
    int send = results[i].message = due_message(i);
    if (got->source != program[send].rank || got->tag != program[send].tag ||
        got->len != program[send].len)
        fail("action %d got tag %llu, length %zu, where the message of action %d was due", i,
             (unsigned long long)got->tag, got->len, send);
    for (size_t at = 0; receives(i) && at < got->len; at++)
        if (copies[i][at] != payload(send, at))
            fail("action %d differs at byte %zu from the message of action %d, which was due", i,
                 at, send);
    if (program[i].verb == TAKE)
        return;
    for (int earlier = 0; earlier < i; earlier++)
        if (results[earlier].got.cancelled && wants(earlier, send) &&
            results[earlier].cancel_at > results[i].over_at)
            fail("action %d got the message of action %d while action %d waited", i, send, earlier);
    results[send].probed = true;
    results[send].taken = program[i].verb != PROBE;
    if (results[send].taken && program[send].verb == SSEND && times[send] < times[i])
        fail("action %d finished before action %d, which matched it, began", send, i);
}

static void check(int i)
{
    bool missed = (program[i].verb == PROBE || program[i].verb == CLAIM) && !results[i].hit;
    for (int send = 0; send < ACTIONS; send++) {
        if (!results[send].probed || results[send].taken || !wants(i, send))
            continue;
        if (missed)
            fail("action %d missed the message of action %d, which a probe had seen", i, send);
        if (program[i].verb == RECV)
            results[send].probed = false;
    }
    if (results[i].hit)
        check_hit(i);
    if (results[i].got.cancelled)
        keep_bytes(i, 0);
}

static void on_alarm(int number)
{
    (void)number;
    fail("no end after %d s, at action %d of %d", HANG_SECONDS, current, ACTIONS);
}

/* Only make progress, for anything from a microsecond to a millisecond. */
static void lag(void)
{
    double end = now() + 1e-6 * (1 << rand() % 10) * (1 + rand() % 100 / 100.0);
    while (now() < end)
        lib_progress();
}

/* In each run another action starts late, to give both sides of each race their turn. */
static void run_once(void)
{
    alarm(HANG_SECONDS);
    memset(results, 0, sizeof results);
    memset(times, 0, sizeof times);
    for (current = 0; current < ACTIONS; current++) {
        if (program[current].rank != me)
            continue;
        if (current + 1 == run % (ACTIONS + 1))
            lag();
        act(current);
    }
    lib_share(times);
    for (int i = 0; i < ACTIONS; i++)
        if (program[i].rank == me)
            check(i);
}

int main(int argc, char **argv)
{
    size_t size = lay_out(NULL);
    unsigned char *memory = aligned_alloc(GUARD, size);
    for (int i = 0; i < ACTIONS; i++)
        if (memory == NULL || (copies[i] = malloc(program[i].len + 1)) == NULL)
            return 2;
    lay_out(memory);
    lib_open(argc, argv, memory, size);
    signal(SIGALRM, on_alarm);
    double began = now();
    do {
        run_once();
        times[0] = now() - began;
        lib_share(times);
        run++;
    } while (times[0] < RUN_SECONDS);
    if (me == 0)
        printf("PASS: %d runs\n", run);
    fflush(stdout);
    lib_close();
    return 0;
}
