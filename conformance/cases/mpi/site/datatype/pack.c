/* Packing units, and the external32 representation. */
#include "conformance/cases/mpi/site/datatype/shared.h"
#include <stdio.h>
#include <string.h>

/* ---- Packing units ---- */

struct unit {
    unsigned char *bytes;
    MPI_Count room, position;
    bool large; /* use the _c forms */
};

static MPI_Count pack_size(struct mb_case *c, const struct transfer *t, bool large)
{
    int small = -7;
    MPI_Count size = -7;
    if (large)
        CALL(MPI_Pack_size_c, (MPI_Count)t->from_count, t->send_type, mb_mpi_world(), &size);
    else
        CALL(MPI_Pack_size, (int)t->from_count, t->send_type, mb_mpi_world(), &small);
    size = large ? size : small;
    mb_case_require(c,
                    mb_case_expect(c, "pack_size", size >= 0, "a size", "%lld", (long long)size));
    return size;
}

static void pack(struct mb_case *c, struct transfer *t, struct unit *unit)
{
    MPI_Count before = unit->position, most = pack_size(c, t, unit->large);
    int position = (int)before;
    if (unit->large)
        CALL(MPI_Pack_c, t->sent.base, (MPI_Count)t->from_count, t->send_type, unit->bytes,
             unit->room, &unit->position, mb_mpi_world());
    else {
        CALL(MPI_Pack, t->sent.base, (int)t->from_count, t->send_type, unit->bytes, (int)unit->room,
             &position, mb_mpi_world());
        unit->position = position;
    }
    MPI_Count step = unit->position - before;
    mb_case_require(c, mb_case_expect(c, "position", step >= 0 && step <= most,
                                      "a step of no more than MPI_Pack_size gives",
                                      "%lld bytes, not %lld", (long long)step, (long long)most));
}

static void unpack(struct mb_case *c, struct transfer *t, struct unit *unit)
{
    int position = (int)unit->position;
    if (unit->large)
        CALL(MPI_Unpack_c, unit->bytes, unit->room, &unit->position, t->received.base,
             (MPI_Count)t->to_count, t->receive_type, mb_mpi_world());
    else {
        CALL(MPI_Unpack, unit->bytes, (int)unit->room, &position, t->received.base,
             (int)t->to_count, t->receive_type, mb_mpi_world());
        unit->position = position;
    }
}

/* Open the transfers, and make just the room that the library asks for them. */
static struct unit open_unit(struct mb_case *c, struct transfer *ways, int count, bool large)
{
    struct unit unit = {.large = large};
    for (int i = 0; i < count; i++) {
        ways[i].tag = i;
        transfer_open(c, &ways[i]);
        unit.room += pack_size(c, &ways[i], large);
    }
    unit.bytes = mb_case_buffer(c, (size_t)unit.room);
    return unit;
}

static void unpack_all(struct mb_case *c, struct transfer *ways, int count, struct unit unit)
{
    for (int i = 0; i < count; i++) {
        unpack(c, &ways[i], &unit);
        transfer_close(c, &ways[i]);
    }
    expect_number(c, ways->to, "position", "MPI_Unpack", unit.position, unit.room);
}

static void try_units(struct mb_case *c, const struct sample *samples, int samples_count)
{
    /* A unit ends with an int, so that even a type with no elements is unpacked from some bytes. */
    const struct mb_typemap last = mb_typemap_basic(MB_BASIC_INT);
    for (int number = 0; number < samples_count; number++) {
        struct transfer ways[MOST_WAYS + 1];
        int count = ways_of(c, &samples[number], ways);
        ways[count++] = (struct transfer){&last, &last, 1, 1, mb_case_rank(c)};
        struct unit unit = open_unit(c, ways, count, number % 2 != 0 && mb_mpi_has("MPI_Pack_c"));
        for (int i = 0; i < count; i++)
            pack(c, &ways[i], &unit);
        unpack_all(c, ways, count, (struct unit){unit.bytes, unit.position, 0, unit.large});
    }
}

/* Either end of a message, or both, may be MPI_PACKED. */
static void try_packed_message(struct mb_case *c, struct transfer *t, bool packs, bool unpacks,
                               bool large)
{
    struct unit out = open_unit(c, t, 1, large), in = out;
    in.bytes = mb_case_buffer(c, (size_t)in.room);
    if (unpacks)
        CALL(MPI_Irecv, in.bytes, (int)in.room, MPI_PACKED, t->peer, 0, mb_mpi_world(),
             &t->receive);
    else
        transfer_receive(c, t);
    if (packs) {
        pack(c, t, &out);
        CALL(MPI_Isend, out.bytes, (int)out.position, MPI_PACKED, t->peer, 0, mb_mpi_world(),
             &t->send);
    } else
        transfer_send(c, t);
    transfer_wait(c, t);
    if (!unpacks) {
        expect_counts(c, t->to, t->receive_type, &t->status,
                      t->to_count * t->received.shape.elements);
        transfer_close(c, t);
        return;
    }
    int bytes = 0;
    CALL(MPI_Get_count, &t->status, MPI_PACKED, &bytes);
    in.room = bytes;
    unpack_all(c, t, 1, in);
}

MB_MPI_BODY(pack)
{
    each_sample(c, try_units);
    static const struct way {
        const char *call, *via;
        bool packs, unpacks, large;
    } ways[] = {{"MPI_Pack", "send", true, false},
                {"MPI_Unpack", "receive", false, true},
                {"MPI_Pack", "both", true, true},
                {"MPI_Pack_c", "send", true, false, true},
                {"MPI_Unpack_c", "receive", false, true, true}};
    struct mb_typemap from = record(), to = from;
    WRAP(&to, VECTOR, .count = 3, .length = 1, .stride = 2);
    for (const struct way *way = ways; way < ways + COUNT(ways); way++)
        for (int count = 1; count < 10000; count *= 9)
            if (mb_mpi_variant(c, way->call, "type=record count=%d via=%s", 3 * count, way->via))
                try_packed_message(
                    c, &(struct transfer){&from, &to, 3 * count, count, 1 - mb_case_rank(c)},
                    way->packs, way->unpacks, way->large);
}

/* ---- external32 ---- */

/* Elements in flat form, and their representation. */
struct coder {
    unsigned char *flat, *out;
};

/* Big-endian IEEE binary32, binary64 or binary128. x is normal, with at most 64 bits. */
static void put_real(struct coder *coder, long double x, size_t size)
{
    int exponent_bits = size == 4 ? 8 : size == 8 ? 11 : 15;
    int exponent = (1 << (exponent_bits - 1)) - 1;
    memset(coder->out, 0, size);
    if (x < 0) {
        coder->out[0] = 0x80;
        x = -x;
    }
    while (x >= 2) {
        x /= 2;
        exponent++;
    }
    while (x != 0 && x < 1) {
        x *= 2;
        exponent--;
    }
    long double fraction = x - 1;
    for (int bit = 1; x != 0 && bit < 8 * (int)size; bit++) {
        bool set =
            bit <= exponent_bits ? exponent >> (exponent_bits - bit) & 1 : (fraction *= 2) >= 1;
        fraction -= bit > exponent_bits && set;
        coder->out[bit / 8] |= (unsigned char)(set << (7 - bit % 8));
    }
    coder->out += size;
}

/* An integer that is longer in memory is first cut down there, to a value that fits. */
static void put_number(struct coder *coder, enum mb_basic basic, unsigned char *at)
{
    const struct mb_basic_info *info = mb_basic_info(basic);
    struct mb_basic_value value = mb_basic_read(basic, at);
    size_t size = info->size;
    if (info->class == MB_CLASS_FLOATING || info->class == MB_CLASS_COMPLEX) {
        size /= info->class == MB_CLASS_COMPLEX ? 2 : 1;
        put_real(coder, value.real, size > 8 ? 16 : size);
        if (info->class == MB_CLASS_COMPLEX)
            put_real(coder, value.imaginary, size > 8 ? 16 : size);
        return;
    }
    if (basic == MB_BASIC_WCHAR) {
        size = 2;
        value.bits %= 0xd800;
    } else if (basic == MB_BASIC_LONG || basic == MB_BASIC_UNSIGNED_LONG) {
        size = 4;
        value.bits = info->is_signed ? (uint64_t)(int32_t)value.bits : (uint32_t)value.bits;
    } else if (info->class == MB_CLASS_MULTI_LANGUAGE)
        size = 8;
    mb_basic_write(basic, value, at);
    value = mb_basic_read(basic, at);
    while (size-- > 0)
        *coder->out++ = (unsigned char)(value.bits >> 8 * size);
}

static bool encode(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    (void)offset;
    struct coder *coder = arg;
    const struct mb_basic_info *info = mb_basic_info(basic);
    for (; n > 0; n--, coder->flat += info->extent) {
        put_number(coder, info->class == MB_CLASS_PAIR ? info->value : basic, coder->flat);
        if (info->class == MB_CLASS_PAIR)
            put_number(coder, info->index, coder->flat + info->index_at);
    }
    return true;
}

/* Each call begins a byte into its buffer, since nothing there need be aligned. */
struct external {
    const struct mb_typemap *type;
    MPI_Datatype handle;
    int count;
    bool large;
    void *values;
    unsigned char *due;
    MPI_Aint size;
};

static void try_external_size(struct mb_case *c, const struct external *e)
{
    MPI_Aint small = -7;
    MPI_Count size = -7;
    if (e->large)
        CALL(MPI_Pack_external_size_c, "external32", (MPI_Count)e->count, e->handle, &size);
    else
        CALL(MPI_Pack_external_size, "external32", e->count, e->handle, &small);
    expect_number(c, e->type, "size", "MPI_Pack_external_size", e->large ? size : small, e->size);
}

/* Any bytes but zeros stand for true. */
static void plain_truths(const struct external *e, unsigned char *bytes)
{
    const struct mb_basic_info *info = mb_basic_info(e->type->nodes[0].basic);
    for (size_t at = 0; info->class == MB_CLASS_LOGICAL && at < (size_t)e->size; at += info->size) {
        bool truth = mb_buffer_check_value(bytes + at, 0, info->size) != info->size;
        mb_buffer_set(bytes + at, 0, info->size);
        mb_buffer_set(bytes + at + info->size - 1, truth, 1);
    }
}

/* There is room to spare, so that a wrong size shows as such. */
static void try_external_pack(struct mb_case *c, const struct external *e)
{
    struct mb_mpi_items items = mb_mpi_items(c, e->type, e->count);
    mb_mpi_items_write(&items, 0, MB_TYPEMAP_ALL, e->values);
    MPI_Aint small = 1, room = 1 + 2 * e->size;
    MPI_Count position = 1;
    unsigned char *out = mb_case_buffer(c, (size_t)room);
    if (e->large)
        CALL(MPI_Pack_external_c, "external32", items.base, (MPI_Count)e->count, e->handle, out,
             (MPI_Count)room, &position);
    else
        CALL(MPI_Pack_external, "external32", items.base, e->count, e->handle, out, room, &small);
    mb_mpi_items_expect(c, "data.send_buffer", &items);
    if (!expect_number(c, e->type, "position", "MPI_Pack_external", e->large ? position : small,
                       1 + e->size))
        return;
    plain_truths(e, out + 1);
    size_t at = mb_buffer_compare(out + 1, e->due + 1, (size_t)e->size);
    mb_case_expect(c, "data.representation", at == (size_t)e->size, "the bytes of external32",
                   "0x%02x, not 0x%02x, in byte %zu of %ld", mb_buffer_byte(out + 1, at),
                   e->due[1 + at], at, (long)e->size);
    mb_case_expect_untouched(c, out, 1);
    mb_case_expect_untouched(c, out + 1 + e->size, (size_t)e->size);
}

static void try_external_unpack(struct mb_case *c, const struct external *e)
{
    struct mb_mpi_items items = mb_mpi_items(c, e->type, e->count);
    mb_mpi_items_due(&items, 0, MB_TYPEMAP_ALL, e->values);
    MPI_Aint small = 1, room = 1 + 2 * e->size;
    MPI_Count position = 1;
    unsigned char *in = mb_case_buffer(c, (size_t)room);
    mb_buffer_write(in, e->due, 1 + (size_t)e->size);
    if (e->large)
        CALL(MPI_Unpack_external_c, "external32", in, (MPI_Count)room, &position, items.base,
             (MPI_Count)e->count, e->handle);
    else
        CALL(MPI_Unpack_external, "external32", in, room, &small, items.base, e->count, e->handle);
    if (expect_number(c, e->type, "position", "MPI_Unpack_external", e->large ? position : small,
                      1 + e->size))
        mb_mpi_items_expect(c, "data", &items);
}

static void try_external(struct mb_case *c, const char *name, struct mb_typemap type, bool large)
{
    static const struct step {
        const char *calls[2];
        void (*run)(struct mb_case *c, const struct external *e);
    } steps[] = {{{"MPI_Pack_external_size", "MPI_Pack_external_size_c"}, try_external_size},
                 {{"MPI_Pack_external", "MPI_Pack_external_c"}, try_external_pack},
                 {{"MPI_Unpack_external", "MPI_Unpack_external_c"}, try_external_unpack}};
    for (const struct step *step = steps; step < steps + COUNT(steps); step++) {
        if (!mb_mpi_variant(c, step->calls[large], "type=%s", name))
            continue;
        struct external e = {&type, mb_mpi_type(c, &type), 19, large};
        e.values = mb_mpi_values(c, &type, e.count, 0);
        e.due = mb_case_scratch(c, 2 + 2 * (size_t)(e.count * mb_typemap_shape(&type).flat));
        struct coder coder = {e.values, e.due + 1};
        mb_typemap_walk(&type, e.count, encode, &coder);
        e.size = coder.out - (e.due + 1);
        step->run(c, &e);
        mb_mpi_type_free(c, &e.handle);
    }
}

MB_MPI_BODY(external32)
{
    for (enum mb_basic basic = 0; basic < MB_BASICS; basic++) {
        const struct mb_basic_info *info = mb_basic_info(basic);
        bool readable = info->c_type != NULL || info->class == MB_CLASS_PAIR;
        if (readable && mb_mpi_basic(basic) != MPI_DATATYPE_NULL)
            try_external(c, info->name, mb_typemap_basic(basic), false);
    }
    for (enum mb_layout layout = 0; layout < MB_LAYOUTS; layout++)
        try_external(c, mb_layout_name(layout),
                     mb_typemap_stock(layout, layout % 2 ? MB_BASIC_INT : MB_BASIC_DOUBLE, 7),
                     false);
    try_external(c, "record", record(), false);
    try_external(c, "record", record(), true);
}
