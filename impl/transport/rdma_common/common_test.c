/* Tokens, plans, registrations and reads, over a device that only keeps count. */
#include "impl/transport/rdma_common/fragments.h"
#include "impl/transport/rdma_common/reads.h"
#include "impl/transport/rdma_common/tokens.h"
#include "tests/unit.h"
#include <string.h>
#include <sys/mman.h>

enum { PINNED = 8 << 20, BUDGET = PINNED / 4, AREA = 16 << 20, SMALL = 256 << 10 };

static struct mb_pins pins;
static struct mb_reads reads;
static char *area;
static struct {
    size_t registrations;
    size_t bytes;
    bool refuses;
    struct mb_read_piece *pieces[MB_PIECES_IN_FLIGHT];
    size_t in_flight;
    size_t ended;
    mb_status result;
} device;

static bool pin_buffer(void *self, struct mb_pin *pin)
{
    (void)self;
    if (device.refuses)
        return false;
    pin->key = ++device.registrations;
    pin->address = (uintptr_t)pin->base;
    device.bytes += pin->len;
    return true;
}

static void unpin_buffer(struct mb_pin *pin)
{
    device.bytes -= pin->len;
}

static bool post(void *link, struct mb_read_piece *piece)
{
    (void)link;
    ck_assert_uint_lt(device.in_flight, MB_PIECES_IN_FLIGHT);
    device.pieces[device.in_flight++] = piece;
    return true;
}

static void done(void *stack, void *cookie, mb_status result)
{
    (void)stack, (void)cookie;
    device.ended++;
    device.result = result;
}

static void set_up(void)
{
    static const struct mb_link_sink sink = {.size = sizeof sink, .done = done};
    memset(&device, 0, sizeof device);
    area = mmap(NULL, AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(area, MAP_FAILED);
    mb_pins_init(&pins, (struct mb_pin_device){NULL, pin_buffer, unpin_buffer}, PINNED);
    reads = (struct mb_reads){.sink = &sink, .pins = &pins, .post = post, .longest = 100000};
    ck_assert_int_eq(mb_reads_init(&reads, 2), MB_OK);
}

static void tear_down(void)
{
    mb_pins_fini(&pins);
    mb_reads_fini(&reads);
    ck_assert_uint_eq(device.bytes, 0);
    munmap(area, AREA);
}

START_TEST(tokens_wrap_and_ignore_impossible_counts)
{
    const uint32_t start = UINT32_MAX - 2;
    struct mb_tokens tokens = {.limit = 8, .sent = start, .returned = start};
    while (mb_tokens_left(&tokens))
        tokens.sent++;
    ck_assert_uint_eq(tokens.sent, start + 8);
    mb_tokens_return(&tokens, start + 9);
    mb_tokens_return(&tokens, start - 1);
    ck_assert(!mb_tokens_left(&tokens));
    mb_tokens_return(&tokens, start + 5);
    mb_tokens_return(&tokens, start + 4);
    ck_assert_uint_eq(tokens.returned, start + 5);
}
END_TEST

START_TEST(packet_buffers_fit_the_limit_or_are_refused)
{
    struct mb_packet_plan plan;
    size_t peers = 1;
    for (; mb_packet_plan_make("link", PINNED, peers, SIZE_MAX, &plan) == MB_OK; peers++) {
        struct mb_fragments fragments = {0};
        ck_assert_int_eq(
            mb_fragments_init(&fragments, &plan, PINNED, peers, peers * (plan.tokens + 1)), MB_OK);
        ck_assert_uint_lt(fragments.area_bytes, PINNED / 2);
        ck_assert_uint_ge(plan.bytes - MB_FRAGMENT_HEAD, 1024);
        mb_fragments_fini(&fragments);
    }
    ck_assert_uint_eq(peers, 171);
    ck_assert_ptr_nonnull(strstr(mb_last_error(), "ulimit -l"));
}
END_TEST

START_TEST(a_registration_lasts_for_one_transfer)
{
    for (size_t transfer = 1; transfer <= 2; transfer++) {
        struct mb_region region;
        void *handle = NULL;
        ck_assert_int_eq(mb_pins_expose(&pins, area + 100, SMALL, &region, &handle), MB_OK);
        ck_assert_uint_eq(region.address, (uintptr_t)area + 100);
        ck_assert_uint_eq(region.key, transfer);
        mb_pins_put(&pins, handle);
        ck_assert_uint_eq(device.bytes, 0);
    }
}
END_TEST

START_TEST(exposed_memory_leaves_room_to_read)
{
    struct mb_region region;
    struct mb_pin *pin = NULL;
    void *handle = NULL;
    size_t offset = 0;
    while (mb_pins_expose(&pins, area + offset, AREA - offset, &region, &handle) == MB_OK)
        offset += region.length;
    ck_assert_uint_eq(offset, BUDGET);
    ck_assert_int_eq(mb_pins_get(&pins, MB_PIN_READ_INTO, area, BUDGET / 2, &pin), MB_OK);
    mb_pins_put(&pins, handle);
    ck_assert_int_eq(mb_pins_expose(&pins, area + offset, SMALL, &region, &handle), MB_OK);
}
END_TEST

static void start_read(void)
{
    struct mb_region from = {.address = 1000, .length = AREA};
    ck_assert_int_eq(mb_reads_start(&reads, 1, &from, area, NULL), MB_PENDING);
}

START_TEST(a_long_read_goes_in_pieces_within_the_budget)
{
    size_t total = 0;
    start_read();
    while (device.ended == 0) {
        struct mb_read_piece *piece = device.pieces[--device.in_flight];
        ck_assert_uint_le(device.bytes, BUDGET);
        ck_assert_uint_le(piece->from.length, 100000);
        ck_assert_uint_eq(piece->from.address - 1000, piece->into - area);
        total += piece->from.length;
        mb_reads_finish(&reads, piece, MB_OK);
        mb_reads_progress(&reads);
    }
    ck_assert(total == AREA && device.in_flight == 0 && device.result == MB_OK);
}
END_TEST

START_TEST(a_refused_registration_ends_a_read_after_its_pieces)
{
    start_read();
    device.refuses = true;
    while (device.in_flight > 0) {
        ck_assert_uint_eq(device.ended, 0);
        mb_reads_finish(&reads, device.pieces[--device.in_flight], MB_OK);
        mb_reads_progress(&reads);
    }
    ck_assert(device.ended == 1 && device.result == MB_ERR_UNSUPPORTED);
}
END_TEST

START_TEST(an_abandoned_read_ends_once)
{
    start_read();
    mb_reads_abandon(&reads, 1, "gone");
    mb_reads_finish(&reads, device.pieces[0], MB_OK);
    mb_reads_progress(&reads);
    ck_assert(device.ended == 1 && device.result == MB_ERR_PEER);
}
END_TEST

START_TEST(short_accesses_share_one_registration)
{
    struct mb_region at = {.length = sizeof(uint64_t)};
    uint64_t words[] = {11, 0, 0, 0};
    const enum mb_access_kind kinds[] = {MB_ACCESS_PUT, MB_ACCESS_GET, MB_ACCESS_FETCH_ADD,
                                         MB_ACCESS_COMPARE_SWAP};
    for (size_t i = 0; i < MB_COUNT(kinds); i++)
        mb_reads_access(&reads, 1, &at, &(struct mb_access){kinds[i], &words[i], at.length, 5, 6},
                        NULL);
    const struct mb_atomic_words *swap = device.pieces[3]->local;
    ck_assert(*(uint64_t *)device.pieces[0]->local == 11 && swap->operand == 5 &&
              swap->expected == 6);
    for (size_t i = 0; i < MB_COUNT(kinds); i++)
        *(uint64_t *)device.pieces[i]->local = 20 + i;
    for (size_t i = 0; i < MB_COUNT(kinds); i++)
        mb_reads_finish(&reads, device.pieces[i], MB_OK);
    ck_assert_uint_eq(mb_reads_progress(&reads), MB_COUNT(kinds));
    ck_assert(words[0] == 11 && words[1] == 21 && words[2] == 22 && words[3] == 23);
    ck_assert_uint_eq(device.registrations, 1);
}
END_TEST

MB_UNIT_MAIN("link parts", set_up, tear_down, tokens_wrap_and_ignore_impossible_counts,
             packet_buffers_fit_the_limit_or_are_refused, a_registration_lasts_for_one_transfer,
             exposed_memory_leaves_room_to_read, a_long_read_goes_in_pieces_within_the_budget,
             a_refused_registration_ends_a_read_after_its_pieces, an_abandoned_read_ends_once,
             short_accesses_share_one_registration)
