/* Laying out, filling and checking one rank's part in a trial collective. */
#include "conformance/cases/coll/buffers.h"
#include "impl/util/compiler.h"
#include "impl/util/random.h"
#include "results/verdict/signature.h"
#include "support/buffers.h"
#include "support/memory.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In a larger group, the lists of an alltoall are mostly zeros. */
enum { DENSE_RANKS = 64, GAP = 3 };

/* Guard bytes are alike on all ranks, so a collective that ran past the end on both sides would
 * leave them intact. A margin of each rank's own comes first. */
enum { MARGIN = 8 };

static unsigned char margin_byte(int rank)
{
    return (unsigned char)(1 + rank % 128);
}

enum holds { NOTHING, ONE, ALL, ONE_AT_ROOT, ALL_AT_ROOT };

static const struct form {
    enum holds send;
    enum holds recv;
    bool reduces;
    bool lists;
} forms[] = {
    [MB_COLL_BARRIER] = {NOTHING, NOTHING, false, false},
    [MB_COLL_BCAST] = {NOTHING, ONE, false, false},
    [MB_COLL_REDUCE] = {ONE, ONE_AT_ROOT, true, false},
    [MB_COLL_ALLREDUCE] = {ONE, ONE, true, false},
    [MB_COLL_GATHER] = {ONE, ALL_AT_ROOT, false, false},
    [MB_COLL_SCATTER] = {ALL_AT_ROOT, ONE, false, false},
    [MB_COLL_ALLGATHER] = {ONE, ALL, false, false},
    [MB_COLL_ALLTOALL] = {ALL, ALL, false, false},
    [MB_COLL_REDUCE_SCATTER] = {ALL, ONE, true, false},
    [MB_COLL_SCAN] = {ONE, ONE, true, false},
    [MB_COLL_EXSCAN] = {ONE, ONE, true, false},
    [MB_COLL_GATHERV] = {ONE, ALL_AT_ROOT, false, true},
    [MB_COLL_SCATTERV] = {ALL_AT_ROOT, ONE, false, true},
    [MB_COLL_ALLGATHERV] = {ONE, ALL, false, true},
    [MB_COLL_ALLTOALLV] = {ALL, ALL, false, true},
    [MB_COLL_REDUCE_SCATTERV] = {ALL, ONE, true, true},
};

bool mb_coll_trial_reduces(enum mb_coll_kind kind)
{
    return forms[kind].reduces;
}

bool mb_coll_trial_has_root(enum mb_coll_kind kind)
{
    return kind == MB_COLL_BCAST || forms[kind].send >= ONE_AT_ROOT ||
           forms[kind].recv >= ONE_AT_ROOT;
}

static size_t element_size(const struct mb_coll_trial *trial)
{
    return forms[trial->kind].reduces ? mb_serial_element_size(&trial->reduction) : 1;
}

/* Names the block that goes from one rank to another. It leaves out a rank that does not matter. */
static uint64_t block_number(const struct mb_coll_trial *trial, int from, int to)
{
    const struct form *form = &forms[trial->kind];
    bool by_sender = form->recv == ALL || form->recv == ALL_AT_ROOT;
    bool by_receiver = form->send == ALL || form->send == ALL_AT_ROOT;
    return (by_sender ? (uint64_t)from * MB_MAX_RANKS : 0) + (by_receiver ? (uint64_t)to : 0);
}

static size_t block_length(const struct mb_coll_trial *trial, size_t element, int from, int to)
{
    size_t count = (trial->bytes + element - 1) / element;
    if (!forms[trial->kind].lists)
        return count * element;
    bool pairs = trial->kind == MB_COLL_ALLTOALLV;
    bool turned = pairs && trial->in_place && from > to; /* a pair swaps equal lengths */
    uint64_t bits =
        mb_random_mix(mb_random_mix(trial->seed) +
                      (turned ? block_number(trial, to, from) : block_number(trial, from, to)));
    if (bits % 4 == 0 || (pairs && trial->ranks > DENSE_RANKS && bits % 512 != 1))
        return 0;
    return (bits >> 16) % (2 * count + 1) * element;
}

/* Lay out a block for each rank. With lists, an odd seed puts them backwards, with gaps. */
static void lay_out_all(const struct mb_coll_buffers *part, bool sending,
                        struct mb_coll_buffer *buffer)
{
    const struct mb_coll_trial *trial = &part->trial;
    size_t element = element_size(trial);
    bool scattered =
        forms[trial->kind].lists && !forms[trial->kind].reduces && trial->seed % 2 != 0;
    buffer->lengths = mb_memory_or_exit(calloc((size_t)trial->ranks, sizeof *buffer->lengths));
    buffer->offsets = mb_memory_or_exit(calloc((size_t)trial->ranks, sizeof *buffer->offsets));
    for (int i = 0; i < trial->ranks; i++) {
        int peer = scattered ? trial->ranks - 1 - i : i;
        buffer->lengths[peer] = sending ? block_length(trial, element, part->rank, peer)
                                        : block_length(trial, element, peer, part->rank);
        buffer->offsets[peer] = (ptrdiff_t)buffer->len;
        buffer->len += buffer->lengths[peer] + (scattered && i < DENSE_RANKS ? GAP : 0);
    }
    buffer->origin = scattered ? buffer->len / 2 : 0;
    for (int peer = 0; peer < trial->ranks; peer++)
        buffer->offsets[peer] -= (ptrdiff_t)buffer->origin;
}

static void *open_buffer(const struct mb_coll_buffers *part, enum holds holds, bool sending,
                         struct mb_coll_buffer *buffer)
{
    const struct mb_coll_trial *trial = &part->trial;
    if (holds == NOTHING || (holds >= ONE_AT_ROOT && part->rank != trial->root))
        return NULL;
    if (holds == ALL || holds == ALL_AT_ROOT)
        lay_out_all(part, sending, buffer);
    else
        buffer->len = block_length(trial, element_size(trial), part->rank, part->rank);
    /* Elements are aligned, as a library may demand; plain bytes are not. */
    unsigned skew = (unsigned)mb_random_mix(trial->seed + 2 * (uint64_t)part->rank + sending) % 64;
    buffer->bytes = mb_memory_or_exit(
        mb_buffer_alloc(buffer->len + MARGIN, forms[trial->kind].reduces ? skew & ~7U : skew));
    mb_buffer_set(buffer->bytes + buffer->len, margin_byte(part->rank), MARGIN);
    return buffer->bytes + buffer->origin;
}

void mb_coll_buffers_open(struct mb_coll_buffers *part, const struct mb_coll_trial *trial, int rank)
{
    *part = (struct mb_coll_buffers){.trial = *trial, .rank = rank};
    const struct form *form = &forms[trial->kind];
    bool in_place = trial->in_place && form->send != NOTHING &&
                    (!mb_coll_trial_has_root(trial->kind) || rank == trial->root);
    struct mb_coll_desc *desc = &part->desc;
    *desc = (struct mb_coll_desc){
        .size = sizeof *desc,
        .kind = trial->kind,
        .root = trial->root,
        .send = MB_IN_PLACE,
        .recv = MB_IN_PLACE,
        .bytes = block_length(trial, element_size(trial), rank, rank),
        .reduction = trial->reduction,
    };
    if (!in_place || form->send == ALL_AT_ROOT)
        desc->send = open_buffer(part, form->send, true, &part->send);
    if (in_place && form->send == ALL)
        desc->recv = open_buffer(part, ALL, true, &part->recv);
    else if (!in_place || form->send != ALL_AT_ROOT)
        desc->recv = open_buffer(part, form->recv, false, &part->recv);
    part->expected = mb_memory_or_exit(malloc(part->recv.len + 1));
    part->copy = mb_memory_or_exit(malloc(mb_max(part->send.len, part->recv.len) + 1));
    part->judged = in_place && form->reduces ? desc->bytes : part->recv.len;
    if (!form->lists)
        return;
    bool counts_of_input = form->reduces && !in_place;
    desc->send_bytes = part->send.lengths;
    desc->send_offsets = part->send.offsets;
    desc->recv_bytes = counts_of_input ? part->send.lengths : part->recv.lengths;
    desc->recv_offsets = part->recv.offsets;
}

static void fill_reduction(struct mb_coll_buffers *part, uint64_t seed)
{
    const struct mb_coll_trial *trial = &part->trial;
    struct mb_operands operands = {trial->reduction, trial->flavour, trial->ranks, seed};
    size_t element = element_size(trial);
    const struct mb_coll_buffer *input = part->send.bytes != NULL ? &part->send : &part->recv;
    mb_serial_reduce(&operands, part->rank, part->rank + 1, 0, input->len / element, part->copy);
    mb_buffer_write(input->bytes, part->copy, input->len);
    if (part->recv.bytes == NULL)
        return;
    mb_buffer_read(part->recv.bytes, part->expected, part->judged);
    int to = trial->ranks;
    if (trial->kind == MB_COLL_SCAN || trial->kind == MB_COLL_EXSCAN)
        to = part->rank + (trial->kind == MB_COLL_SCAN);
    size_t first = input->offsets != NULL ? (size_t)input->offsets[part->rank] / element : 0;
    if (to != 0)
        mb_serial_reduce(&operands, 0, to, first, part->judged / element, part->expected);
}

/* Write the block between this rank and peer where buffer has it, but into bytes. */
static void write_block(const struct mb_coll_buffers *part, uint64_t seed,
                        const struct mb_coll_buffer *buffer, unsigned char *bytes, bool sending,
                        int peer)
{
    uint64_t number = sending ? block_number(&part->trial, part->rank, peer)
                              : block_number(&part->trial, peer, part->rank);
    struct mb_payload payload = {mb_random_mix(seed + number), buffer->len};
    if (buffer->lengths != NULL) {
        payload.len = buffer->lengths[peer];
        bytes += (ptrdiff_t)buffer->origin + buffer->offsets[peer];
    }
    mb_buffer_fill(bytes, payload);
}

static void write_blocks(const struct mb_coll_buffers *part, uint64_t seed,
                         const struct mb_coll_buffer *buffer, unsigned char *bytes, bool sending)
{
    for (int peer = 0; peer < (buffer->lengths != NULL ? part->trial.ranks : 1); peer++)
        write_block(part, seed, buffer, bytes, sending, peer);
}

static void fill_movement(struct mb_coll_buffers *part, uint64_t seed)
{
    const struct mb_coll_trial *trial = &part->trial;
    struct mb_coll_buffer *recv = &part->recv;
    if (part->send.bytes != NULL)
        write_blocks(part, seed, &part->send, part->send.bytes, true);
    if (recv->bytes == NULL)
        return;
    memset(part->expected, MB_POISON, recv->len);
    write_blocks(part, seed, recv, part->expected, false);
    if (part->desc.send == MB_IN_PLACE && forms[trial->kind].send == ALL)
        write_blocks(part, seed, recv, recv->bytes, true);
    else if (part->desc.send == MB_IN_PLACE ||
             (trial->kind == MB_COLL_BCAST && part->rank == trial->root))
        write_block(part, seed, recv, recv->bytes, true, part->rank);
}

void mb_coll_buffers_fill(struct mb_coll_buffers *part, uint64_t round)
{
    uint64_t seed = mb_random_mix(mb_random_mix(part->trial.seed) + round);
    if (part->recv.bytes != NULL)
        mb_buffer_set(part->recv.bytes, MB_POISON, part->recv.len);
    if (forms[part->trial.kind].reduces)
        fill_reduction(part, seed);
    else
        fill_movement(part, seed);
    part->send_digest = mb_coll_buffers_digest(&part->send);
}

uint64_t mb_coll_buffers_digest(const struct mb_coll_buffer *buffer)
{
    return mb_buffer_digest(buffer->bytes, buffer->len);
}

static const struct mb_coll_buffers_flaw overrun = {MB_CHECK_OVERRUN, "intact guard bytes"},
                                         changed_input = {"send_buffer",
                                                          "an unchanged send buffer"},
                                         misplaced = {"blocks", "every block in its place"},
                                         miscalculated = {"reduction", "the serial result"};

static const struct mb_coll_buffers_flaw *check_result(const struct mb_coll_buffers *part,
                                                       char *seen, size_t room)
{
    if (part->recv.bytes == NULL || part->trial.flavour == MB_FLAVOUR_ROUNDED)
        return NULL;
    size_t at = mb_buffer_compare(part->recv.bytes, part->expected, part->judged);
    if (at == part->judged)
        return NULL;
    unsigned char *got = part->copy;
    mb_buffer_read(part->recv.bytes, got, part->judged);
    if (!forms[part->trial.kind].reduces) {
        snprintf(seen, room, "byte %zu of %zu is 0x%02x, not 0x%02x", at, part->judged, got[at],
                 part->expected[at]);
        return &misplaced;
    }
    const struct mb_reduction *reduction = &part->trial.reduction;
    size_t size = element_size(&part->trial);
    at -= at % size;
    snprintf(seen, room, "element %zu of %zu is %s, not %s", at / size, part->judged / size,
             mb_serial_text(reduction, got + at).text,
             mb_serial_text(reduction, part->expected + at).text);
    return &miscalculated;
}

static bool intact(const struct mb_coll_buffers *part, const struct mb_coll_buffer *buffer)
{
    return buffer->bytes == NULL ||
           (mb_buffer_check_value(buffer->bytes + buffer->len, margin_byte(part->rank), MARGIN) ==
                MARGIN &&
            mb_buffer_guards_intact(buffer->bytes, buffer->len + MARGIN));
}

const struct mb_coll_buffers_flaw *mb_coll_buffers_check(const struct mb_coll_buffers *part,
                                                         char *seen, size_t room)
{
    if (!intact(part, &part->recv) || !intact(part, &part->send)) {
        snprintf(seen, room, "a write outside the %s buffer",
                 intact(part, &part->recv) ? "send" : "receive");
        return &overrun;
    }
    if (mb_coll_buffers_digest(&part->send) != part->send_digest) {
        snprintf(seen, room, "a write to it");
        return &changed_input;
    }
    return check_result(part, seen, room);
}

static void drop_lists(struct mb_coll_buffer *buffer)
{
    free(buffer->lengths);
    free(buffer->offsets);
    buffer->lengths = NULL;
    buffer->offsets = NULL;
}

void mb_coll_buffers_drop_lists(struct mb_coll_buffers *part)
{
    drop_lists(&part->send);
    drop_lists(&part->recv);
}

void mb_coll_buffers_close(struct mb_coll_buffers *part)
{
    mb_coll_buffers_drop_lists(part);
    mb_buffer_free(part->send.bytes);
    mb_buffer_free(part->recv.bytes);
    free(part->expected);
    free(part->copy);
}
