/* What a part's buffers hold before a collective and after it. Every rank works out every input
 * from the seed, so checking takes no message. */
#include "conformance/cases/mpi/site/coll/trial.h"
#include <string.h>

/* Operands repeat after so many, to keep long reductions cheap. No block or segment is likely to be
 * a multiple of this prime. */
#define PERIOD 509

uint64_t coll_hash(uint64_t a, uint64_t b)
{
    uint64_t x = (a + 1) * UINT64_C(0x9e3779b97f4a7c15) + b;
    x = (x ^ x >> 31) * UINT64_C(0xd6e8feb86659fd93);
    x = (x ^ x >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return x ^ x >> 32;
}

static void reduce_run(const struct mb_reduce_operands *operands, int from, int to, int64_t first,
                       int64_t count, char *flat)
{
    if (operands->op < MB_REDUCE_OPS) {
        mb_reduce_result(operands, from, to, first, count, flat);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        uint64_t seed = coll_hash(operands->seed, first + i), value = coll_hash(seed, from);
        for (int next = from + 1; next < to; next++)
            value = coll_op_apply(operands->op, value, coll_hash(seed, next));
        memcpy(flat + i * sizeof value, &value, sizeof value);
    }
}

void coll_reduced(const struct mb_reduce_operands *operands, int from, int to, int64_t first,
                  int64_t count, char *flat)
{
    size_t extent = mb_basic_info(operands->type)->extent;
    int64_t done = count < PERIOD ? count : PERIOD, phase = first % PERIOD;
    int64_t head = done < PERIOD - phase ? done : PERIOD - phase;
    reduce_run(operands, from, to, phase, head, flat);
    reduce_run(operands, from, to, 0, done - head, flat + head * extent);
    for (; done < count; done *= 2)
        memcpy(flat + done * extent, flat, (done < count - done ? done : count - done) * extent);
}

static int64_t elements_of(const struct block *block)
{
    return block->items * block->type->elements;
}

static void put(struct side *side, const struct block *block, const char *flat)
{
    if (block->items > 0)
        mb_typemap_scatter(&block->type->map, block->items, MB_TYPEMAP_ALL, flat,
                           side->image + (side->origin + block->offset));
}

/* Put in the image what a rank of this group sends to another. */
static void put_sent(struct part *p, struct side *side, int block_number, int group, int from,
                     int to)
{
    const struct block *block = &side->blocks[block_number];
    const struct mb_basic_info *info = mb_basic_info(block->type->basic);
    uint64_t route = coll_hash(2 * from + group, IS(&p->trial, SCATTERS | ALLTOALLS) ? to : 0);
    uint64_t seed = coll_hash(p->seed + p->round, route);
    if (info->class == MB_CLASS_C_INTEGER || info->class == MB_CLASS_BYTE)
        mb_buffer_fill(p->flat, (struct mb_payload){seed, elements_of(block) * info->size});
    else
        mb_typemap_values(&block->type->map, block->items, seed, p->flat);
    put(side, block, p->flat);
}

static void put_moves_input(struct part *p)
{
    const struct place *me = &p->place;
    struct side *side = &p->sides[p->in_place && !IS(&p->trial, SCATTERS) ? RECEIVE : SEND];
    if (p->in_place && IS(&p->trial, GATHERS | ALLGATHERS))
        put_sent(p, side, me->rank, me->group, me->rank, 0);
    else
        for (int i = 0; i < side->block_count; i++)
            put_sent(p, side, i, me->group, me->rank, i);
}

static void put_moves_output(struct part *p)
{
    struct side *side = &p->sides[RECEIVE];
    if (p->in_place && IS(&p->trial, SCATTERS))
        return;
    for (int i = 0; i < side->block_count; i++)
        put_sent(p, side, i, p->place.peer_group, IS(&p->trial, FROM_ROOT) ? p->root : i,
                 p->place.rank);
}

static void put_reduction_input(struct part *p)
{
    const struct place *me = &p->place;
    const struct block *block = p->sides[SEND].blocks;
    struct mb_reduce_operands operands = {p->trial.op, p->trial.type, me->size,
                                          coll_hash(p->seed + p->round, me->group)};
    coll_reduced(&operands, me->rank, me->rank + 1, 0, elements_of(block), p->flat);
    put(&p->sides[p->in_place ? RECEIVE : SEND], block, p->flat);
}

static void put_reduction_output(struct part *p)
{
    const struct trial *t = &p->trial;
    const struct place *me = &p->place;
    const struct block *block = p->sides[RECEIVE].blocks;
    struct mb_reduce_operands operands = {t->op, t->type, me->peers,
                                          coll_hash(p->seed + p->round, me->peer_group)};
    int64_t first = IS(t, REDUCE_SCATTERS) ? coll_items_before(p, me->rank) : 0;
    int to = IS(t, SCANS) ? me->rank + (t->kind == SCAN) : me->peers;
    coll_reduced(&operands, 0, to, first * block->type->elements, elements_of(block), p->flat);
    put(&p->sides[RECEIVE], block, p->flat);
}

void coll_fill(struct part *p)
{
    bool reduces = IS(&p->trial, REDUCTIONS);
    p->round++;
    if (p->trial.kind == BARRIER)
        return;
    /* A hole that is copied from another buffer shows. */
    for (int which = SEND; which <= RECEIVE; which++)
        memset(p->sides[which].image, 0x90 + (2 * p->place.rank + which) % 64, p->sides[which].len);
    if (p->significant[SEND])
        (reduces ? put_reduction_input : put_moves_input)(p);
    for (int which = SEND; which <= RECEIVE; which++)
        mb_buffer_write(p->sides[which].buffer, p->sides[which].image, p->sides[which].len);
    if (p->significant[RECEIVE])
        (reduces ? put_reduction_output : put_moves_output)(p);
}

/* Compare a block by value. Then make its image like the buffer, so that only holes can differ. */
static bool check_block(struct mb_case *c, struct part *p, struct side *side, int number,
                        const char *check, const char *seen)
{
    const struct block *block = &side->blocks[number];
    enum mb_basic basic = block->type->basic;
    size_t count = elements_of(block), extent = mb_basic_info(basic)->extent;
    if (count == 0)
        return true;
    char *got = mb_case_scratch(c, count * extent);
    int64_t at = side->origin + block->offset;
    mb_typemap_gather(&block->type->map, block->items, MB_TYPEMAP_ALL, side->image + at, p->flat);
    mb_typemap_gather(&block->type->map, block->items, MB_TYPEMAP_ALL, seen + at, got);
    size_t wrong = mb_basic_compare(basic, got, p->flat, count);
    if (wrong < count)
        return mb_case_expect(c, check, false, mb_basic_text(basic, p->flat + wrong * extent).text,
                              "%s in element %zu of %zu, in block %d, in round %d",
                              mb_basic_text(basic, got + wrong * extent).text, wrong, count, number,
                              (int)p->round);
    put(side, block, got);
    return true;
}

static void check_side(struct mb_case *c, struct part *p, int which, const char *check)
{
    struct side *side = &p->sides[which];
    size_t at = mb_buffer_compare(side->buffer, side->image, side->len);
    if (at < side->len && which == RECEIVE && p->significant[RECEIVE]) {
        char *seen = mb_case_scratch(c, side->len);
        mb_buffer_read(side->buffer, seen, side->len);
        for (int i = 0; i < side->block_count; i++)
            if (!check_block(c, p, side, i, check, seen))
                return;
        /* The rest of such an input is left undefined, and a pair may be copied as a struct. */
        if ((p->in_place && IS(&p->trial, REDUCE_SCATTERS)) ||
            mb_basic_info(p->trial.type)->class == MB_CLASS_PAIR)
            return;
        at = mb_buffer_compare(seen, side->image, side->len);
        check = "data.hole";
    }
    mb_case_expect(c, check, at == side->len, "no change", "a write at byte %lld of the %s buffer",
                   (long long)at - side->origin, which == SEND ? "send" : "receive");
}

void coll_check(struct mb_case *c, struct part *p)
{
    const struct trial *t = &p->trial;
    if (t->kind == BARRIER)
        return;
    if (t->op >= OP_COMMUTING)
        coll_op_expect_known_types(c);
    if (p->significant[RECEIVE])
        check_side(c, p, RECEIVE, IS(t, REDUCTIONS) ? "data.reduction" : "data");
    else if (t->kind != EXSCAN || p->in_place)
        check_side(c, p, RECEIVE, "data.ignored_buffer");
    check_side(c, p, SEND, "data.send_buffer");
}
