/* The trigger engine, which posts a whole schedule ahead as the target's deferred operations.
 *
 * The chain is cut into stages at each wait, calc and copy. A stage has a counter, on which all
 * that it waits for is counted, and which releases the tasks after it. The host only raises the
 * first counter and reads the last. */
#include "impl/coll/group.h"
#include "impl/util/compiler.h"
#include <stdlib.h>

/* Pieces of a calc or copy that start together. More could overrun the target's transmit queue. */
enum { MOST_AT_ONCE = 64 };

/* A deferred operation, with stages where its counters will be. */
struct item {
    struct mb_deferred work;
    size_t after;
    size_t counts_in;
};

/* The items of the sends or the receives that no stage counts yet. */
struct uncounted {
    size_t started;
    size_t counted;
    size_t items[MB_SCHEDULE_WINDOW];
};

struct program {
    struct uncounted sends;
    struct uncounted recvs;
    struct item *items;
    size_t count;
    size_t room;
    size_t stage;    /* the latest */
    uint64_t total;  /* what its counter will reach */
    uint64_t coming; /* the same for the stage that is being written */
    mb_trigger_counter **counters;
    size_t opened;
    size_t queued;
    bool released;    /* the host has raised the first counter */
    mb_status status; /* of writing it */
    char relay[2];
};

static const struct mb_trigger_ops *table(const mb_group *group)
{
    return &group->offload.trigger;
}

static void add_item(struct program *program, struct mb_deferred work)
{
    if (program->status != MB_OK)
        return;
    if (program->count == program->room) {
        size_t room = mb_max(2 * program->room, 16);
        struct item *items = reallocarray(program->items, room, sizeof *items);
        if (items == NULL) {
            program->status = mb_fail(MB_ERR_NOMEM, "no memory for deferred operations");
            return;
        }
        program->items = items;
        program->room = room;
    }
    work.threshold = program->total;
    program->items[program->count++] = (struct item){work, program->stage, program->stage + 1};
}

static void end_stage(struct program *program)
{
    program->stage++;
    program->total = program->coming;
    program->coming = 0;
}

static void add_transfer(struct program *program, struct uncounted *uncounted,
                         struct mb_deferred work)
{
    uncounted->items[uncounted->started++ % MB_SCHEDULE_WINDOW] = program->count;
    add_item(program, work);
}

static void count_transfers(struct program *program, struct uncounted *uncounted, size_t threshold)
{
    for (; uncounted->counted < threshold; uncounted->counted++, program->coming++)
        program->items[uncounted->items[uncounted->counted % MB_SCHEDULE_WINDOW]].counts_in =
            program->stage + 1;
}

/* Add a copy or a calc to the coming stage, in pieces that the target takes. */
static void add_local(const mb_coll *coll, struct program *program, struct mb_deferred work)
{
    size_t limit = 0;
    if (program->status == MB_OK)
        program->status = table(coll->group)->limit(coll->group->offload_group, &work, &limit);
    for (size_t left = work.len; left != 0 && program->status == MB_OK; left -= work.len) {
        if (program->coming == MOST_AT_ONCE)
            end_stage(program);
        work.len = mb_min(left, limit);
        add_item(program, work);
        program->coming++;
        work.in = (const char *)work.in + work.len;
        work.out = (char *)work.out + work.len;
    }
}

static void add_copy(const mb_coll *coll, struct program *program, char *out, const char *in,
                     size_t len)
{
    add_local(coll, program,
              (struct mb_deferred){.kind = MB_DEFERRED_COPY, .in = in, .out = out, .len = len});
}

static void add_calc(const mb_coll *coll, struct program *program,
                     const struct mb_schedule_step *step)
{
    char *out = mb_coll_at(coll, step->out);
    const char *left = mb_coll_at(coll, step->in);
    const char *right = mb_coll_at(coll, step->right);
    if (out != left && out != right) {
        add_copy(coll, program, out, left, step->len);
        end_stage(program);
    }
    add_local(coll, program,
              (struct mb_deferred){.kind = MB_DEFERRED_CALC,
                                   .op = coll->desc.reduction.op,
                                   .type = coll->desc.reduction.type,
                                   .in = out == right ? left : right,
                                   .out = out,
                                   .len = step->len});
}

static void add_spread(const mb_coll *coll, struct program *program,
                       const struct mb_schedule_step *step)
{
    ptrdiff_t offset = 0;
    for (size_t at = 0; at < step->len; at += step->run, offset += step->stride)
        add_copy(coll, program, mb_coll_at(coll, step->out) + offset,
                 mb_coll_at(coll, step->in) + at, mb_min(step->run, step->len - at));
}

static void add_wait(const mb_coll *coll, struct program *program,
                     const struct mb_schedule_step *step)
{
    count_transfers(program, &program->sends, step->sends);
    count_transfers(program, &program->recvs, step->recvs);
    add_item(program, (struct mb_deferred){.kind = MB_DEFERRED_ADD});
    program->coming++;
    /* A copy of one byte stands between a transfer's end and the transfers that it releases:
     * libfabric's sockets provider deadlocks if the one starts the others directly. */
    if (step + 1 != coll->schedule.steps + coll->schedule.count && step[1].kind < MB_STEP_WAIT) {
        end_stage(program);
        add_copy(coll, program, &program->relay[1], &program->relay[0], 1);
    }
}

static void add_step(const mb_coll *coll, struct program *program,
                     const struct mb_schedule_step *step)
{
    struct mb_deferred work = {.peer = step->peer, .len = step->len};
    switch (step->kind) {
    case MB_STEP_GATHER: /* with one run to a message, there is none */
    case MB_STEP_SEND:
        work.kind = MB_DEFERRED_SEND;
        work.in = mb_coll_at(coll, step->in);
        add_transfer(program, &program->sends, work);
        return;
    case MB_STEP_RECV:
        work.kind = MB_DEFERRED_RECV;
        work.out = mb_coll_at(coll, step->out);
        add_transfer(program, &program->recvs, work);
        return;
    case MB_STEP_WAIT: add_wait(coll, program, step); break;
    case MB_STEP_CALC: add_calc(coll, program, step); break;
    case MB_STEP_COPY: add_spread(coll, program, step); break;
    }
    end_stage(program);
}

/* Ask on every member, also on those that compute nothing, so that all refuse alike. */
static void ask_for_atomics(const mb_coll *coll, struct program *program)
{
    const struct mb_reduction *reduction = &coll->desc.reduction;
    if (mb_kind_reduces(coll->desc.kind))
        add_local(coll, program,
                  (struct mb_deferred){
                      .kind = MB_DEFERRED_CALC, .op = reduction->op, .type = reduction->type});
    add_copy(coll, program, NULL, NULL, 0);
}

static void adopt(mb_group *group)
{
    /* Every fragment would cost counters, of which a device has few. */
    size_t longest = group->limits.max_message;
    table(group)->limit(group->offload_group, &(struct mb_deferred){.kind = MB_DEFERRED_SEND},
                        &longest);
    longest = mb_min(longest, group->limits.max_message);
    group->limits.fragment = longest;
    group->limits.max_message = longest;
    group->limits.max_iov = 1;
    /* A deferred operation has a tag of 16 bits. */
    group->max_tag = UINT16_MAX;
    group->tag_mask = mb_min(group->tag_mask, UINT16_MAX / 2);
}

static mb_status prepare(mb_coll *coll)
{
    if (mb_kind_reduces(coll->desc.kind) && coll->desc.reduction.op == MB_OP_USER)
        return mb_fail(MB_ERR_UNSUPPORTED, "the trigger engine has no user operators");
    if (coll->engine_state == NULL)
        coll->engine_state = calloc(1, sizeof(struct program));
    struct program *program = coll->engine_state;
    if (program == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for deferred operations");
    *program = (struct program){
        .total = 1, .items = program->items, .room = program->room, .counters = program->counters};
    mb_progress_queue_lock(coll->group->progress);
    ask_for_atomics(coll, program);
    for (size_t i = 0; i < coll->schedule.count && program->status == MB_OK; i++)
        add_step(coll, program, &coll->schedule.steps[i]);
    mb_progress_queue_unlock(coll->group->progress);
    if (program->status != MB_OK)
        return program->status;
    mb_trigger_counter **counters =
        reallocarray(program->counters, program->stage + 1, sizeof *counters);
    if (counters == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for counters");
    program->counters = counters;
    return MB_OK;
}

static void close_counters(const mb_group *group, struct program *program)
{
    while (program->opened != 0)
        table(group)->counter_close(group->offload_group, program->counters[--program->opened]);
    program->queued = 0;
    program->released = false;
}

static mb_status open_counters(const mb_coll *coll, struct program *program)
{
    const mb_group *group = coll->group;
    for (; program->opened <= program->stage; program->opened++) {
        mb_status status =
            table(group)->counter_open(group->offload_group, &program->counters[program->opened]);
        if (status != MB_OK) {
            close_counters(group, program);
            /* One that is earlier in the order will give its counters back. */
            return coll->unordered || group->queue.next == &coll->in_queue ? status : MB_ERR_AGAIN;
        }
    }
    return MB_OK;
}

static mb_status begin(mb_coll *coll)
{
    const mb_group *group = coll->group;
    struct program *program = coll->engine_state;
    if (group->broken)
        return mb_fail(MB_ERR_TRANSPORT, "an earlier deferred operation of this group has failed");
    mb_status status = open_counters(coll, program);
    if (status != MB_OK)
        return status;
    while (status == MB_OK && program->queued < program->count) {
        struct item *item = &program->items[program->queued];
        item->work.tag = (uint16_t)coll->tag;
        item->work.trigger = program->counters[item->after];
        item->work.done = program->counters[item->counts_in];
        status = table(group)->queue(group->offload_group, &item->work);
        program->queued += status == MB_OK;
    }
    /* Start once all is posted, or earlier if the target has no room for all of it. */
    if (!program->released && (status == MB_OK || status == MB_ERR_AGAIN)) {
        program->released = true;
        mb_status added = table(group)->counter_add(group->offload_group, program->counters[0], 1);
        status = added != MB_OK ? added : status;
    }
    coll->group->broken |= status != MB_OK && status != MB_ERR_AGAIN;
    return status;
}

static mb_status advance(mb_coll *coll, unsigned *moved)
{
    (void)moved;
    mb_group *group = coll->group;
    struct program *program = coll->engine_state;
    uint64_t value = 0;
    mb_status status =
        table(group)->counter_read(group->offload_group, program->counters[program->stage], &value);
    /* After a failure, operations may still hang on the counters: closing the group ends both. */
    group->broken |= status != MB_OK;
    if (status != MB_OK)
        return status;
    if (value < program->total)
        return MB_PENDING;
    close_counters(group, program);
    return MB_OK;
}

static void forget(mb_coll *coll)
{
    struct program *program = coll->engine_state;
    if (program == NULL)
        return;
    free(program->counters);
    free(program->items);
    free(program);
}

const struct mb_engine_ops mb_trigger_engine = {
    .extension = MB_TRIGGER_EXTENSION,
    .adopt = adopt,
    .prepare = prepare,
    .begin = begin,
    .advance = advance,
    .forget = forget,
};
