/* What goes wrong only where buffers are in a GPU's memory. */
#include "conformance/rank/scene.h"
#include <matchbench/coll.h>
#include <stdlib.h>

#define OURS (MB_OF_REFERENCE | MB_OF_OTHER)
#define CLAIM "the library's claim to take this memory"

MB_RULES({"gpu.reallocated", "A transfer uses the allocation that is at its address now.",
          "MPI 4.1 §3.2.2 and §3.2.4; " CLAIM, NULL, MB_OF_ALL},
         {"gpu.growth", "Device memory that the program has freed becomes free on the device.",
          "matchbench.h, mb_test", NULL, OURS},
         {"gpu.interior", "A buffer may start anywhere in an allocation.",
          "MPI 4.1 §3.2.2 and §3.2.4; " CLAIM, NULL, MB_OF_ALL},
         {"gpu.mixed",
          "Messages in host memory and in device memory keep their order and their bytes.",
          "MPI 4.1 §3.5; " CLAIM, NULL, MB_OF_ALL},
         {"gpu.unexpected", "Messages of many sizes that wait for their receives all arrive whole.",
          "MPI 4.1 §3.5 and §3.7; " CLAIM, NULL, MB_OF_ALL},
         {"gpu.strided",
          "Evenly spaced pieces are gathered and scattered, and their gaps are kept.",
          "MPI 4.1 §5.1.11; " CLAIM, NULL, OURS | MB_OF_MPI | MB_OF_LIBFABRIC},
         {"gpu.reduce", "A blocking reduction of device buffers gives the right sums.",
          "MPI 4.1 §6.9.6; " CLAIM, NULL, MB_OF_ALL},
         {"gpu.mixed_collective", "The buffers of a collective may be of different kinds.",
          "matchbench/coll.h, mb_coll_run", NULL, OURS},
         {"gpu.visible", "Once a receive has completed, any stream of the GPU sees all its data.",
          "MPI 4.1 §3.7.3; " CLAIM, NULL, MB_OF_ALL})

static void *allocate(struct mb_case *c, size_t len)
{
    void *buf = mb_buffer_alloc_pages(len);
    if (buf == NULL)
        mb_case_out_of_memory(c, len);
    return buf;
}

/* A driver hands a freed address out again for a block of about the same size. */
MB_CASE(gpu, freed_and_allocated_again, .rule = "gpu.reallocated", .on_device = true)
{
    static const struct {
        const char *name;
        size_t eighths[3];
    } courses[] = {{"same", {8, 8, 8}}, {"larger", {6, 7, 8}}, {"smaller", {8, 7, 6}}};
    for (size_t most = 64 * MB_KIB; most <= mb_case_amount(c, 4 * MB_MIB, 512 * MB_KIB); most *= 8)
        for (size_t i = 0; i < MB_COUNT(courses); i++) {
            size_t top = mb_case_fit(c, most);
            if (!mb_case_variant(c, "size=%zu shape=%s", top, courses[i].name))
                continue;
            for (size_t round = 0; round < 2 * MB_COUNT(courses[i].eighths); round++) {
                size_t len = top / 8 * courses[i].eighths[round % 3];
                void *buf = allocate(c, len);
                mb_move_payload(c, round, buf, len);
                mb_buffer_free_pages(buf);
            }
        }
}

static size_t unused_after_barrier(struct mb_case *c)
{
    mb_case_barrier(c);
    size_t unused = mb_case_device_unused(c);
    mb_case_barrier(c);
    return unused;
}

/* The count is of the whole GPU, which other jobs may share, and a library may fill a cache first.
 * So a leak is a loss of half of what was sent, in every one of several batches. */
MB_CASE(gpu, leaves_no_device_memory, .rule = "gpu.growth", .on_device = true)
{
    enum { BATCHES = 4, ROUNDS = 8 };
    size_t len = mb_case_fit(c, 2 * MB_MIB), least_lost = SIZE_MAX;
    size_t before = unused_after_barrier(c);
    for (int batch = 0; batch < BATCHES; batch++) {
        for (size_t round = 0; round < ROUNDS; round++) {
            void *buf = allocate(c, len + round * 64 * MB_KIB);
            mb_move_payload(c, round, buf, len);
            mb_buffer_free_pages(buf);
        }
        size_t after = unused_after_barrier(c);
        least_lost = mb_min(least_lost, before - mb_min(before, after));
        before = after;
    }
    mb_case_expect(c, "device_growth", least_lost < ROUNDS * len / 2, "no loss of device memory",
                   "%zu bytes lost, or more, each time that %d messages of %zu bytes had gone",
                   least_lost, ROUNDS, len);
}

/* A mapping or a registration covers a whole allocation, so the offset has to travel too. */
MB_CASE(gpu, inside_an_allocation, .rule = "gpu.interior", .vary = MB_VARY_SIZE, .min_size = 1,
        .on_device = true)
{
    const size_t offsets[] = {0, 1, 256, 4 * MB_KIB + 7, 2 * MB_MIB + 8};
    size_t len = mb_case_size(c), room = len + offsets[MB_COUNT(offsets) - 1];
    char *whole = allocate(c, room);
    mb_buffer_set(whole, MB_POISON, room);
    for (size_t i = 0; i < MB_COUNT(offsets); i++) {
        /* The two ends differ, so that neither's offset serves for the other. */
        char *buf = whole + offsets[(i + mb_case_sends(c)) % MB_COUNT(offsets)];
        mb_move_payload(c, i, buf, len);
        mb_buffer_set(buf, MB_POISON, len);
    }
    mb_case_expect_untouched(c, whole, room);
    mb_buffer_free_pages(whole);
}

/* A test buffer, or ordinary memory that is poisoned as one. */
static void *buffer_in(struct mb_case *c, bool host, size_t len)
{
    void *buf = host ? mb_case_scratch(c, len) : mb_case_buffer(c, len);
    mb_buffer_set(buf, MB_POISON, len);
    return buf;
}

static void let_peer_begin(struct mb_case *c)
{
    if (mb_case_sends(c))
        mb_case_after_sends(c);
    else
        mb_case_after_recvs(c);
}

/* Each side sends or receives a stream of one tag, with as many in flight as the target takes. With
 * mixed, a rank has host memory for a seeded half of the messages. */
static void stream(struct mb_case *c, size_t count, size_t longest, bool mixed)
{
    struct mb_case_op **ops = mb_case_scratch(c, count * sizeof(struct mb_case_op *));
    bool sends = mb_case_sends(c);
    struct mb_key key = sends ? mb_case_key(c, MB_RECEIVER, 0) : mb_exact(c, 0);
    if (sends)
        mb_case_before_sends(c);
    else
        mb_case_before_recvs(c, key);
    bool pushed_back = false;
    for (size_t i = 0; i < count; i++) {
        struct mb_case_op_spec spec = {.key = key, .sends = sends, .borrow = true};
        spec.payload = mb_case_payload(c, i, mb_case_spread(c, 1, mb_case_fit(c, longest)));
        bool host = (mb_case_random(c) >> mb_case_rank(c) & 1) != 0 && mixed;
        spec.buf = buffer_in(c, host, spec.payload.len);
        if (sends)
            mb_buffer_fill(spec.buf, spec.payload);
        /* A full queue may empty only once the peer has begun. */
        spec.try_once = i > 0 && !pushed_back;
        if ((ops[i] = mb_case_op_start(c, &spec)) != NULL)
            continue;
        pushed_back = true;
        let_peer_begin(c);
        spec.try_once = false;
        ops[i] = mb_case_op_start(c, &spec);
    }
    if (!pushed_back)
        let_peer_begin(c);
    for (size_t i = 0; !sends && i < count; i++)
        mb_expect_message(c, ops[i], mb_given(c, 0, i, ops[i]->len));
}

MB_CASE(gpu, mixed_stream, .rule = "gpu.mixed", .vary = MB_VARY_ARRIVAL, .on_device = true)
{
    stream(c, 48, MB_MIB, true);
}

MB_CASE(gpu, unexpected_under_load, .rule = "gpu.unexpected", .unexpected = true, .on_device = true)
{
    for (size_t longest = 16 * MB_KIB; longest <= 4 * MB_MIB; longest *= 16)
        if (mb_case_variant(c, "size=%zu", longest))
            stream(c, 56, longest, false);
}

/* An MPI library gets a derived datatype for the list. */
MB_CASE(gpu, strided_pieces, .rule = "gpu.strided", .needs = MB_CAP_IOVEC, .on_device = true)
{
    size_t count = mb_min(mb_case_view(c)->attr->max_iov, 128);
    for (size_t piece = 3; piece <= 64 * MB_KIB; piece *= 16) {
        size_t len = count * piece;
        if (mb_case_fit(c, len) < len || !mb_case_variant(c, "size=%zu count=%zu", len, count))
            continue;
        size_t *cuts = mb_case_scratch(c, count * sizeof *cuts);
        for (size_t i = 0; i < count; i++)
            cuts[i] = piece;
        bool sends = mb_case_sends(c);
        struct mb_case_op_spec spec = {.key =
                                           sends ? mb_case_key(c, MB_RECEIVER, 0) : mb_exact(c, 0),
                                       .payload = mb_case_payload(c, 0, len),
                                       .sends = sends,
                                       .cuts = cuts,
                                       .cut_count = count};
        struct mb_case_op *op = mb_case_op_start(c, &spec);
        if (!sends)
            mb_expect_message(c, op, mb_given(c, 0, 0, len));
    }
}

static mb_group *open_group(struct mb_case *c)
{
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    mb_group *group = NULL;
    config.engine = mb_case_is_of(c, MB_OF_MPI) ? MB_ENGINE_NATIVE : MB_ENGINE_HOST;
    mb_case_require_status(c, "group_result", "opening a group",
                           mb_group_open(mb_case_ep(c), &config, &group), MB_OK);
    return group;
}

static void sum(struct mb_case *c, mb_group *group, size_t count, void *send, void *recv)
{
    size_t len = count * sizeof(int32_t), ranks = (size_t)mb_case_ranks(c);
    int32_t *terms = mb_case_scratch(c, len), *sums = mb_case_scratch(c, len);
    for (size_t i = 0; i < count; i++) {
        terms[i] = (int32_t)((i % 1000 + 1) * ((size_t)mb_case_rank(c) + 1));
        sums[i] = (int32_t)((i % 1000 + 1) * ranks * (ranks + 1) / 2);
    }
    mb_buffer_write(send == MB_IN_PLACE ? recv : send, terms, len);
    struct mb_coll_desc desc = {.size = sizeof desc,
                                .kind = MB_COLL_ALLREDUCE,
                                .send = send,
                                .recv = recv,
                                .bytes = len,
                                .reduction = {.op = MB_OP_SUM, .type = MB_TYPE_INT32}};
    mb_case_label_wait(c, "collective", "waiting for an allreduce");
    mb_case_require_status(c, "collective_result", "the result of an allreduce",
                           mb_coll_run(group, &desc), MB_OK);
    size_t right = mb_buffer_compare(recv, sums, len);
    mb_case_expect(c, "sum", right == len, "the sum of every rank's terms",
                   "a wrong element %zu of %zu", right / sizeof *sums, count);
}

MB_CASE(gpu, reductions, .rule = "gpu.reduce", .also = "gpu.mixed_collective", .ranks = 3,
        .on_device = true)
{
    mb_group *group = open_group(c);
    bool differ = mb_case_least(c, mb_case_memory(c)) != mb_case_greatest(c, mb_case_memory(c));
    for (size_t count = 1; count <= MB_MIB / 4; count *= 64)
        for (int in_place = 0; in_place <= 1; in_place++) {
            size_t len = count * sizeof(int32_t);
            if (!mb_case_variant(c, "size=%zu in_place=%s", len, in_place ? "yes" : "no"))
                continue;
            if (differ)
                mb_case_rule(c, "gpu.mixed_collective");
            sum(c, group, count, in_place ? MB_IN_PLACE : mb_case_buffer(c, len),
                mb_case_buffer(c, len));
        }
    mb_group_close(group);
}

/* One rank has host memory for its input, one for its result, and one for neither. */
MB_CASE(gpu, mixed_collective, .rule = "gpu.mixed_collective", .ranks = 3, .on_device = true)
{
    mb_group *group = open_group(c);
    for (size_t count = 1; count <= MB_MIB / 4; count *= 64) {
        size_t len = count * sizeof(int32_t);
        if (mb_case_variant(c, "size=%zu", len))
            sum(c, group, count, buffer_in(c, mb_case_rank(c) == 0, len),
                buffer_in(c, mb_case_rank(c) == 1, len));
    }
    mb_group_close(group);
}

/* The end of the buffer is read at once, on a stream that the library knows nothing of, and before
 * any call that could finish the library's copies. */
MB_CASE(gpu, received_data_is_visible, .rule = "gpu.visible",
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, .min_size = 1, .on_device = true)
{
    size_t len = mb_case_size(c);
    if (mb_case_sends(c)) {
        mb_case_before_sends(c);
        mb_give(c, 0, 0, len);
        mb_case_after_sends(c);
        return;
    }
    mb_case_before_recvs(c, mb_exact(c, 0));
    struct mb_case_op *op = mb_case_irecv(c, mb_exact(c, 0), len);
    mb_case_after_recvs(c);
    mb_case_op_wait(c, op);
    bool seen = mb_buffer_byte(op->buf, len - 1) != MB_POISON;
    if (mb_case_expect(c, "visible", seen || op->envelope.error != MB_OK,
                       "the last byte on the device when the receive completes", "what was there"))
        mb_expect_message(c, op, mb_given(c, 0, 0, len));
}
