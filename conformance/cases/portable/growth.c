/* A rank's memory: it must not grow with repeated traffic, nor without bound under a flood. */
#include "conformance/rank/stream.h"
#include <stdlib.h>
#include <string.h>

#define ROUNDS 10
#define WARM_ROUNDS 2
#define NOISE (128 * MB_KIB) /* the step by which the C library's heap grows */
#define SENDER_WINDOW 256

/* Private writable memory, touched or not. Unlike the resident size, it does not rise when a
 * shared ring is first walked or the kernel gathers pages into a huge one. */
static int64_t private_bytes(void)
{
    char line[128];
    int64_t kib = 0;
    FILE *status = fopen("/proc/self/status", "re");
    while (status != NULL && fgets(line, sizeof line, status) != NULL)
        if (strncmp(line, "VmData:", 7) == 0)
            kib = strtoll(line + 7, NULL, 10);
    if (status != NULL)
        fclose(status);
    return kib * (int64_t)MB_KIB;
}

/* AddressSanitizer holds freed memory back on purpose, and this asks it to let go. */
extern void __sanitizer_purge_allocator(void) __attribute__((weak));

/* A pool may grow once, late, when timing first makes it necessary. A leak grows all the time. */
static void expect_no_growth(struct mb_case *c,
                             void (*round)(struct mb_case *c, struct mb_stream *stream),
                             struct mb_stream stream)
{
    int64_t after[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        round(c, &stream);
        mb_case_barrier(c);
        if (__sanitizer_purge_allocator != NULL)
            __sanitizer_purge_allocator();
        after[i] = private_bytes();
    }
    int64_t early = after[(WARM_ROUNDS + ROUNDS) / 2 - 1] - after[WARM_ROUNDS - 1];
    int64_t late = after[ROUNDS - 1] - after[(WARM_ROUNDS + ROUNDS) / 2 - 1];
    if (mb_case_least(c, after[0]) == 0) {
        mb_case_skip(c, "/proc does not tell how much memory a rank has");
        return;
    }
    mb_case_expect(c, "growth", early <= (int64_t)NOISE || late <= (int64_t)NOISE,
                   "no growth after the second round", "%lld KiB more after %d further rounds",
                   (long long)(early + late) / 1024, ROUNDS - WARM_ROUNDS);
}

/* Send more messages with no receive posted, as far as the target lets them go. */
static void pile_up(struct mb_case *c, struct mb_stream *stream, size_t more)
{
    stream->count += more;
    if (stream->sends)
        mb_stream_offer(c, stream);
    mb_case_barrier(c);
    mb_case_linger(c, 2 * MB_MS);
}

static void queue_and_drain(struct mb_case *c, struct mb_stream *stream)
{
    enum { COUNT = 10000 };
    int64_t before = private_bytes();
    bool first = stream->count == 0;
    pile_up(c, stream, COUNT);
    if (first && !stream->sends)
        mb_case_note_number(c, "bytes_for_each_message_offered",
                            (private_bytes() - before) / COUNT);
    mb_streams_run(c, stream, 1);
}

MB_CASE(memory, unexpected_messages_leave_nothing, .rule = "memory.growth", .needs = MB_CAP_ORDER,
        .fresh_ranks = true, .slow = true)
{
    struct mb_stream stream = mb_stream_of(c, 0, 8, 0);
    stream.window = stream.sends ? SENDER_WINDOW : 0;
    expect_no_growth(c, queue_and_drain, stream);
}

static void shape_mixed(const struct mb_case *c, size_t number, struct mb_item *item)
{
    item->tag = mb_case_tag(c, number);
    item->form = number % 4;
    item->synchronous = number % 3 == 0;
    item->len = number % 16 == 0 ? 70 * MB_KIB : number % 16 == 1 ? 3000 : 8;
}

static void use_every_path(struct mb_case *c, struct mb_stream *stream)
{
    enum { COUNT = 1600 };
    const uint64_t needs[] = {[MB_BY_PROBE] = MB_CAP_PROBE, [MB_BY_CLAIM] = MB_CAP_CLAIM};
    for (enum mb_route route = MB_BY_RECEIVE; route <= MB_BY_CLAIM; route++) {
        stream->route = mb_case_has(c, needs[route]) ? route : MB_BY_RECEIVE;
        stream->count += COUNT;
        mb_streams_run(c, stream, 1);
    }
    mb_case_barrier(c);
    for (size_t i = 0; i < COUNT && !stream->sends && mb_case_has(c, MB_CAP_CANCEL); i++) {
        struct mb_case_op *op = mb_case_irecv(c, mb_exact(c, i), 8);
        mb_case_op_cancel(c, op);
        mb_case_op_free(c, op);
    }
}

/* The C library's heap is held at its peak, or its ups and downs would hide a leak or fake one. */
MB_CASE(memory, other_paths_leave_nothing, .rule = "memory.growth", .needs = MB_CAP_ORDER,
        .fresh_ranks = true, .slow = true, .env = MB_ENV("MALLOC_TRIM_THRESHOLD_=1073741824"))
{
    struct mb_stream stream = mb_stream_of(c, 0, 8, 0);
    stream.shape = shape_mixed;
    stream.window = 2;
    expect_no_growth(c, use_every_path, stream);
}

MB_CASE(memory, flood_meets_the_limit, .rule = "memory.bounded", .needs = MB_CAP_ORDER,
        .only = MB_OF_REFERENCE, .fresh_ranks = true, .env = MB_ENV("MB_UNEXPECTED_LIMIT=256K"))
{
    const size_t size = 1000, flood = mb_case_amount(c, 48, 12) * MB_MIB;
    struct mb_stream stream = mb_stream_of(c, 0, size, 0);
    stream.window = stream.sends ? SENDER_WINDOW : 0;
    mb_round_trip(c, 1);
    int64_t before = private_bytes();
    pile_up(c, &stream, flood / size);
    int64_t grown = private_bytes() - before;
    if (stream.sends)
        mb_case_note_number(c, "sends_accepted", (int64_t)stream.started);
    else
        mb_case_expect(c, "memory_limit", grown < (int64_t)flood / 2,
                       "memory to stay near the limit of 256 KiB", "%lld KiB more",
                       (long long)grown / 1024);
    stream.count = mb_case_least(c, stream.sends ? stream.started + 1000 : stream.count);
    mb_streams_run(c, &stream, 1);
}
