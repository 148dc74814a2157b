/* Shapes of traffic that many cases share. */
#include "conformance/rank/scene.h"
#include <sys/mman.h>

struct mb_case_op *mb_move(struct mb_case *c, uint64_t tag, void *buf, size_t len)
{
    struct mb_case_op_spec spec = {
        .key = mb_case_key(c, mb_case_sends(c) ? MB_RECEIVER : MB_SENDER, tag),
        .payload.len = len,
        .sends = mb_case_sends(c),
        .borrow = true,
        .buf = buf,
    };
    return mb_case_op_wait(c, mb_case_op_start(c, &spec));
}

void mb_move_payload(struct mb_case *c, uint64_t number, void *buf, size_t len)
{
    if (mb_case_sends(c)) {
        mb_buffer_fill(buf, mb_case_payload(c, number, len));
        mb_move(c, number, buf, len);
    } else {
        mb_buffer_set(buf, MB_POISON, len);
        mb_expect_message(c, mb_move(c, number, buf, len), mb_given(c, number, number, len));
    }
}

void *mb_case_map(struct mb_case *c, size_t len)
{
    void *map =
        mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (map == MAP_FAILED)
        mb_case_out_of_memory(c, len);
    return map;
}

bool mb_case_has_contexts(struct mb_case *c, uint32_t count)
{
    bool has = mb_case_view(c)->attr->max_context >= count - 1;
    if (!has)
        mb_case_skip(c, "the target has fewer than %u contexts", count);
    return has;
}

bool mb_case_op_wait_for(struct mb_case *c, struct mb_case_op *op, uint64_t ns)
{
    uint64_t end = mb_clock_ns() + ns;
    unsigned polls = 0;
    while (!mb_case_op_test(c, op) && mb_clock_ns() < end) {
        mb_relax(mb_case_ep(c), &polls);
        mb_case_step(c);
    }
    return op->done;
}

size_t *mb_case_shuffle(struct mb_case *c, size_t count)
{
    size_t *order = mb_case_scratch(c, count * sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t other = mb_case_random(c) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

struct mb_key mb_key_in_form(const struct mb_case *c, struct mb_key key, enum mb_wildcard form)
{
    if (form == MB_AS_VARIED)
        return mb_case_opened(c, key);
    if ((form & MB_OPEN_SOURCE) != 0 && mb_case_has(c, MB_CAP_ANY_SOURCE))
        key.rank = MB_ANY_SOURCE;
    if ((form & MB_OPEN_TAG) != 0 && mb_case_has(c, MB_CAP_ANY_TAG))
        key.tag = MB_ANY_TAG;
    return key;
}

static struct mb_key key_of(const struct mb_case *c, const struct mb_scene *scene, size_t send,
                            int rank)
{
    return mb_key_of(mb_other_context(c, scene->sends[send].context), rank,
                     mb_case_tag(c, scene->sends[send].tag));
}

static void play_sends(struct mb_case *c, const struct mb_scene *scene)
{
    mb_case_before_sends(c);
    for (size_t i = 0; i < scene->count; i++) {
        struct mb_key to = key_of(c, scene, i, MB_RECEIVER);
        struct mb_payload payload = mb_case_payload(c, i, scene->sends[i].len);
        (scene->sends[i].synchronous ? mb_case_issend : mb_case_isend)(c, to, payload);
    }
    mb_case_after_sends(c);
}

/* Every buffer has room for any of the messages, so that a wrong match shows as what it is. */
static void play_recvs(struct mb_case *c, const struct mb_scene *scene)
{
    size_t room = 0;
    for (size_t i = 0; i < scene->count; i++)
        room = mb_max(room, scene->sends[i].len);
    struct mb_case_op *ops[MB_SCENE_MAX] = {0};
    mb_case_before_recvs(c, key_of(c, scene, scene->count - 1, MB_SENDER));
    for (size_t i = 0; i < scene->count; i++) {
        struct mb_key from = key_of(c, scene, scene->recvs[i].gets, MB_SENDER);
        ops[i] = mb_case_irecv(c, mb_key_in_form(c, from, scene->recvs[i].form), room);
    }
    mb_case_after_recvs(c);
    for (size_t i = 0; i < scene->count; i++) {
        size_t gets = scene->recvs[i].gets;
        mb_expect_message(c, ops[i],
                          mb_given(c, scene->sends[gets].tag, gets, scene->sends[gets].len));
    }
}

void mb_scene_play(struct mb_case *c, const struct mb_scene *scene)
{
    if (mb_case_sends(c))
        play_sends(c, scene);
    else
        play_recvs(c, scene);
}

void mb_expect_one_from_each(struct mb_case *c, struct mb_key from, size_t len)
{
    int ranks = mb_case_ranks(c);
    struct mb_case_op **ops = mb_case_scratch(c, ranks * sizeof *ops);
    bool *heard = mb_case_scratch(c, ranks * sizeof *heard);
    mb_case_before_recvs(c, mb_case_key(c, ranks - 1, 0));
    for (int i = 1; i < ranks; i++)
        ops[i] = mb_case_irecv(c, from, len);
    mb_case_after_recvs(c);
    for (int i = 1; i < ranks; i++) {
        int source = mb_case_op_wait(c, ops[i])->envelope.source;
        mb_case_require(c, mb_case_expect(c, "each_sender",
                                          source > 0 && source < ranks && !heard[source],
                                          "one message from each sender", "source %d", source));
        heard[source] = true;
        mb_expect_message(c, ops[i], mb_case_sent(c, source, 0, source, len));
    }
}

void mb_round_trip(struct mb_case *c, uint64_t number)
{
    enum { LEN = 16 };
    int me = mb_case_rank(c), peer = 1 - me;
    struct mb_key key = mb_case_key(c, peer, number);
    struct mb_case_op *op = mb_case_irecv(c, key, LEN);
    if (mb_case_sends(c))
        mb_case_op_wait(c, op);
    struct mb_case_op *send = mb_case_isend(c, key, mb_case_payload(c, number + me, LEN));
    mb_expect_message(c, op, mb_case_sent(c, peer, number, number + peer, LEN));
    mb_case_op_free(c, send);
    mb_case_op_free(c, op);
}
