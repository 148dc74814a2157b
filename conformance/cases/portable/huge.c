/* Lengths that do not fit in 31 or 32 bits. */
#include "conformance/rank/scene.h"
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define GIB (UINT64_C(1) << 30)
/* A huge message is zeros, with MARK bytes of payload at every STRIDE and at its end. */
#define STRIDE (4 * MB_MIB)
#define MARK 64
#define SLOWEST_BYTES_A_SECOND (5 * MB_MIB)
#define SLOWEST_PINNED_A_SECOND (100 * MB_MIB)

enum { SMALL = 100, WATCHED = 4096 };

/* The number after a label in a file, or UINT64_MAX. */
static uint64_t read_number(const char *path, const char *label)
{
    char line[128];
    uint64_t number = UINT64_MAX;
    FILE *file = fopen(path, "re");
    while (file != NULL && number == UINT64_MAX && fgets(line, sizeof line, file) != NULL) {
        char *start = line + strlen(label), *end = start;
        uint64_t value = strncmp(line, label, strlen(label)) == 0 ? strtoull(start, &end, 10) : 0;
        number = end != start ? value : number;
    }
    if (file != NULL)
        fclose(file);
    return number;
}

/* What the host has free, within the limits of this rank's control group and those above it. */
static uint64_t free_memory(void)
{
    uint64_t kib = read_number("/proc/meminfo", "MemAvailable:");
    uint64_t room = kib == UINT64_MAX ? 0 : kib * MB_KIB;
    char line[PATH_MAX], path[PATH_MAX + 64];
    FILE *groups = fopen("/proc/self/cgroup", "re");
    while (groups != NULL && fgets(line, sizeof line, groups) != NULL) {
        bool unified = strncmp(line, "0::", 3) == 0;
        char *group = unified || strstr(line, ":memory:") != NULL ? strchr(line, '/') : NULL;
        for (char *end = group == NULL ? NULL : group + strcspn(group, "\n"); end != NULL;
             end = strrchr(group, '/')) {
            *end = '\0';
            snprintf(path, sizeof path,
                     unified ? "/sys/fs/cgroup%s/memory.max"
                             : "/sys/fs/cgroup/memory%s/memory.limit_in_bytes",
                     group);
            room = mb_min(room, read_number(path, ""));
        }
    }
    if (groups != NULL)
        fclose(groups);
    return room;
}

/* One call into a target may pin or move gigabytes, so a thread vouches for the rank, for a fair
 * time. */
struct heartbeat {
    struct mb_case *c;
    uint64_t until;
    atomic_bool over;
    pthread_t thread;
};

static void *beat(void *context)
{
    struct heartbeat *heart = context;
    while (!atomic_load(&heart->over) && mb_clock_ns() < heart->until) {
        mb_case_step(heart->c);
        mb_clock_sleep(50 * MB_MS);
    }
    return NULL;
}

static void start_heartbeat(struct mb_case *c, struct heartbeat *heart, uint64_t seconds)
{
    *heart = (struct heartbeat){.c = c, .until = mb_clock_ns() + seconds * MB_SECOND};
    if (pthread_create(&heart->thread, NULL, beat, heart) != 0)
        mb_case_out_of_memory(c, PTHREAD_STACK_MIN);
}

static void stop_heartbeat(struct heartbeat *heart)
{
    atomic_store(&heart->over, true);
    pthread_join(heart->thread, NULL);
}

static void receive_into_huge(struct mb_case *c, size_t room, bool unexpected, bool may_pin)
{
    unsigned char *buf = mb_case_map(c, mb_max(room, WATCHED));
    mb_buffer_set(buf, MB_POISON, WATCHED);
    if (unexpected)
        mb_case_await(c, mb_exact(c, 0));
    struct mb_case_op_spec spec = {.key = mb_exact(c, 0),
                                   .payload.len = room,
                                   .may_fail = may_pin,
                                   .borrow = true,
                                   .buf = buf};
    struct mb_case_op *op = mb_case_op_start(c, &spec);
    if (op->done) {
        mb_case_note_flag(c, "refuses_so_long_a_buffer", true);
        op = mb_case_irecv(c, spec.key, SMALL);
    }
    if (!unexpected)
        mb_case_barrier(c);
    mb_case_op_wait(c, op)->len = mb_min(op->len, WATCHED);
    mb_expect_message(c, op, mb_given(c, 0, 0, SMALL));
    munmap(buf, mb_max(room, WATCHED));
}

/* Only the first pages of the buffer are touched, unless the target pins all of it. */
MB_CASE(huge, buffer_takes_a_small_message, .rule = "message.huge", .slow = true)
{
    const size_t rooms[] = {mb_case_fit(c, 2 * GIB + 16), mb_case_fit(c, 4 * GIB + 16)};
    bool may_pin = !mb_case_is_of(c, MB_OF_REFERENCE);
    for (size_t i = 0; i < (rooms[0] == rooms[1] ? 2 : 4); i++) {
        size_t room = rooms[i / 2];
        bool unexpected = i % 2 == 1;
        if (!mb_case_variant(c, "size=%zu arrival=%s", room,
                             unexpected ? "unexpected" : "expected"))
            continue;
        if (mb_case_least(c, !may_pin || free_memory() > 2 * room) == 0) {
            mb_case_skip(c, "too little memory is free, should the target pin %zu bytes", room);
            continue;
        }
        struct heartbeat heart;
        start_heartbeat(c, &heart, may_pin ? room / SLOWEST_PINNED_A_SECOND : 0);
        if (mb_case_sends(c)) {
            if (!unexpected)
                mb_case_barrier(c);
            mb_give(c, 0, 0, SMALL);
        } else {
            receive_into_huge(c, room, unexpected, may_pin);
        }
        stop_heartbeat(&heart);
    }
}

static void send_huge(struct mb_case *c, unsigned char *buf, size_t size)
{
    for (size_t at = 0; at < size; at += STRIDE)
        mb_buffer_fill(buf + at, mb_case_payload(c, at / STRIDE, mb_min(MARK, size - at)));
    mb_buffer_fill(buf + size - MARK, mb_case_payload(c, 0, MARK));
    mb_move(c, 0, buf, size);
}

static void receive_huge(struct mb_case *c, unsigned char *buf, size_t size)
{
    struct mb_sent sent = mb_given(c, 0, 0, size);
    mb_buffer_set(buf, MB_POISON, size + MB_GUARD_BYTES);
    if (mb_case_has(c, MB_CAP_PROBE))
        mb_expect_probe(c, mb_exact(c, 0), sent);
    mb_expect_envelope(c, &mb_move(c, 0, buf, size)->envelope, sent);
    mb_case_expect_untouched(c, buf + size, MB_GUARD_BYTES);
    mb_case_expect_bytes(c, buf + size - MARK, MARK, mb_case_payload(c, 0, MARK));
    for (size_t at = 0; at < size - 2 * MARK; at += STRIDE) {
        mb_case_expect_bytes(c, buf + at, MARK, mb_case_payload(c, at / STRIDE, MARK));
        size_t len = mb_min(STRIDE, size - MARK - at) - MARK;
        mb_case_expect(c, "data", mb_buffer_check_value(buf + at + MARK, 0, len) == len,
                       "the bytes that were sent", "a wrong value within %zu bytes after byte %zu",
                       len, at + MARK);
    }
}

MB_CASE(huge, message_arrives_whole, .rule = "message.huge", .thorough = true,
        .one_source_mode = true)
{
    for (size_t size = 2 * GIB + 4097; size < 5 * GIB; size += 2 * GIB) {
        if (!mb_case_variant(c, "size=%zu", size))
            continue;
        if (size > mb_case_view(c)->attr->max_message) {
            mb_case_skip(c, "the target declares that it takes no message of %zu bytes", size);
            continue;
        }
        /* The two buffers, and as much again for a target that keeps a copy. */
        if (mb_case_least(c, free_memory()) < 3 * size) {
            mb_case_skip(c, "too little memory is free for a message of %zu bytes", size);
            continue;
        }
        struct heartbeat heart;
        start_heartbeat(c, &heart, size / SLOWEST_BYTES_A_SECOND);
        unsigned char *buf = mb_case_map(c, size + MB_GUARD_BYTES);
        (mb_case_sends(c) ? send_huge : receive_huge)(c, buf, size);
        munmap(buf, size + MB_GUARD_BYTES);
        stop_heartbeat(&heart);
    }
}
