/* Does a provider match as it advertises: on every tag bit, under every mask, and by address? */
#include "conformance/cases/ofi/raw_ops.h"

MB_RULES({.id = "ofi.bits",
          .text = "A receive matches on every bit that mem_tag_format advertises.",
          .cites = "fi_endpoint(3), mem_tag_format",
          .required = MB_OF_LIBFABRIC},
         {.id = "ofi.ignore",
          .text = "Under any ignore mask that the tag format allows, a receive takes just the "
                  "messages that agree with it on the other bits.",
          .cites = "fi_tagged(3), DESCRIPTION; fi_endpoint(3), mem_tag_format",
          .required = MB_OF_LIBFABRIC},
         {.id = "ofi.directed",
          .text = "With FI_DIRECTED_RECV, a receive that names an address takes messages from that "
                  "address alone.",
          .cites = "fi_getinfo(3), FI_DIRECTED_RECV",
          .required = MB_OF_LIBFABRIC})

/* Formats with more fields have too many masks to try them all. */
#define EXHAUSTIVE_FIELDS 8
#define SEEDED_MASKS 32

/* The sender sends a decoy that differs from the receive in the one bit near_miss, unless that is
 * 0, and then a message that differs from it in every ignored bit. */
static void try_mask(const struct mb_raw *raw, uint64_t ignore, uint64_t near_miss)
{
    struct mb_case *c = raw->c;
    bool unexpected = mb_case_view(c)->unexpected;
    uint64_t asked = mb_raw_bits(raw);
    uint64_t bits[] = {asked ^ near_miss, asked ^ ignore};
    struct mb_payload payloads[] = {mb_case_payload(c, asked, 8), mb_case_payload(c, asked + 1, 8)};
    struct mb_raw_op ops[2] = {{0}};

    mb_raw_before(raw, unexpected);
    if (mb_case_rank(c) == MB_SENDER) {
        for (int i = near_miss == 0; i < 2; i++) {
            struct mb_ofi_send to = {.rank = MB_RECEIVER, .bits = bits[i], .call = MB_OFI_SEND};
            ops[i] = mb_raw_send(raw, to, payloads[i]);
        }
        mb_raw_after(raw, unexpected);
        mb_raw_wait(raw, &ops[0]);
        mb_raw_wait(raw, &ops[1]);
        return;
    }
    ops[1] = mb_raw_recv(raw, (struct mb_ofi_match){MB_ANY_SOURCE, asked, ignore}, 8);
    if (near_miss != 0)
        ops[0] = mb_raw_recv(raw, (struct mb_ofi_match){MB_ANY_SOURCE, bits[0], 0}, 8);
    mb_raw_after(raw, unexpected);
    mb_raw_expect(raw, &ops[1], bits[1], payloads[1]);
    if (near_miss != 0)
        mb_raw_expect(raw, &ops[0], bits[0], payloads[0]);
}

MB_CASE(ofi, every_tag_bit_counts, .rule = "ofi.bits", .only = MB_OF_LIBFABRIC,
        .vary = MB_VARY_ARRIVAL)
{
    struct mb_raw raw;
    if (!mb_raw_open(c, &raw))
        return;
    for (uint64_t bit = 1; (bit & raw.claims->usable) != 0; bit <<= 1)
        try_mask(&raw, 0, bit);
}

/* The mask that covers the format's n-th field for each bit n of chosen. */
static uint64_t mask_of(const struct mb_ofi_claims *claims, uint64_t chosen)
{
    uint64_t mask = 0;
    int field = -1;
    for (uint64_t bit = 1; (bit & claims->usable) != 0; bit <<= 1) {
        field += (claims->fields & bit) != 0;
        if (field >= 0 && (chosen >> field & 1) != 0)
            mask |= bit;
    }
    return mask;
}

/* Try a set of fields, with the decoy's bit in a seeded place outside them. */
static void try_fields(const struct mb_raw *raw, uint64_t chosen)
{
    uint64_t ignore = mask_of(raw->claims, chosen);
    uint64_t counted = raw->claims->usable & ~ignore;
    uint64_t draw = mb_case_random(raw->c);
    if (counted != 0)
        for (uint64_t skip = draw % (unsigned)__builtin_popcountll(counted); skip > 0; skip--)
            counted &= counted - 1;
    try_mask(raw, ignore, counted & -counted);
}

MB_CASE(ofi, ignore_masks, .rule = "ofi.ignore", .only = MB_OF_LIBFABRIC, .vary = MB_VARY_ARRIVAL,
        .one_source_mode = true)
{
    struct mb_raw raw;
    if (!mb_raw_open(c, &raw))
        return;
    int fields = __builtin_popcountll(raw.claims->fields);
    if (fields <= EXHAUSTIVE_FIELDS) {
        for (uint64_t chosen = 0; chosen < UINT64_C(1) << fields; chosen++)
            try_fields(&raw, chosen);
        return;
    }
    try_fields(&raw, UINT64_MAX);
    for (int field = fields - 1; field >= 0; field -= mb_case_view(c)->quick ? 7 : 1) {
        uint64_t one = UINT64_C(1) << field;
        try_fields(&raw, one);
        try_fields(&raw, ~one);
        try_fields(&raw, one - 1);
    }
    for (int i = 0; i < SEEDED_MASKS; i++)
        try_fields(&raw, mb_case_random(c));
}

static void post_directed(const struct mb_raw *raw, uint64_t bits, struct mb_raw_op *by_source)
{
    for (int source = 1; source <= 2; source++)
        by_source[source] =
            mb_raw_recv(raw, (struct mb_ofi_match){source, bits, 0}, mb_case_size(raw->c));
}

/* Rank 2 sends before rank 1, on the same bits, and the receive for rank 1 is posted first. */
MB_CASE(ofi, directed_receive, .rule = "ofi.directed", .only = MB_OF_LIBFABRIC, .ranks = 3,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, .min_size = 1)
{
    struct mb_raw raw;
    if (!mb_raw_open(c, &raw))
        return;
    if (!raw.claims->directed) {
        mb_case_skip(c, "FI_DIRECTED_RECV is asked for only with MB_OFI_SOURCE=data");
        return;
    }
    int rank = mb_case_rank(c);
    size_t size = mb_case_size(c);
    bool unexpected = mb_case_view(c)->unexpected;
    struct mb_ofi_send to = {.rank = MB_RECEIVER, .bits = mb_raw_bits(&raw), .call = MB_OFI_SEND};
    struct mb_raw_op ops[3] = {{0}};

    if (rank == MB_RECEIVER && !unexpected)
        post_directed(&raw, to.bits, ops);
    mb_case_barrier(c);
    for (int turn = 2; turn > 0; turn--) {
        if (rank == turn)
            ops[0] = mb_raw_send(&raw, to, mb_case_payload(c, (uint64_t)turn, size));
        mb_case_barrier(c);
        mb_case_linger(c, MB_RAW_ARRIVAL_NS);
    }
    if (rank == MB_RECEIVER && unexpected)
        post_directed(&raw, to.bits, ops);
    for (int source = 1; source <= 2 && rank == MB_RECEIVER; source++)
        mb_raw_expect(&raw, &ops[source], to.bits, mb_case_payload(c, (uint64_t)source, size));
    mb_raw_wait(&raw, &ops[0]);
}
