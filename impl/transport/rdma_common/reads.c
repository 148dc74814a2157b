/* Driving remote reads piece by piece. */
#include "impl/transport/rdma_common/reads.h"
#include <stdlib.h>
#include <string.h>

enum { READS_FOR_A_PEER = 16, LONGEST_PIECE = 4 << 20, BOUNCE = 256 };

struct mb_read_load {
    uint8_t reads;
    uint8_t pieces;
    uint8_t bounces; /* a bit for each of the peer's that is in use */
};

struct mb_read {
    struct mb_list node;
    struct mb_list pieces;
    int peer;
    struct mb_region from;   /* what has not been posted */
    struct mb_access access; /* local goes along with from */
    void *cookie;
    mb_status result;
};

mb_status mb_reads_init(struct mb_reads *reads, int ranks)
{
    /* One peer that does not answer can then hold only about half of the budget. */
    size_t share = reads->pins->budget / MB_PIECES_IN_FLIGHT / 2;
    reads->longest = mb_min(mb_min(reads->longest, share), LONGEST_PIECE);
    mb_list_init(&reads->active);
    mb_pool_init(&reads->reads, sizeof(struct mb_read), MB_POOL_UNLIMITED);
    mb_pool_init(&reads->pieces, sizeof(struct mb_read_piece), MB_POOL_UNLIMITED);
    reads->loads = calloc(ranks, sizeof *reads->loads);
    reads->bounce_bytes = (size_t)ranks * MB_PIECES_IN_FLIGHT * BOUNCE;
    reads->bounces = aligned_alloc(BOUNCE, reads->bounce_bytes);
    return reads->loads != NULL && reads->bounces != NULL
               ? MB_OK
               : mb_fail(MB_ERR_NOMEM, "no memory for remote reads");
}

void mb_reads_fini(struct mb_reads *reads)
{
    mb_pool_fini(&reads->reads);
    mb_pool_fini(&reads->pieces);
    free(reads->bounces);
    free(reads->loads);
}

static bool is_atomic(enum mb_access_kind kind)
{
    return kind != MB_ACCESS_GET && kind != MB_ACCESS_PUT;
}

static mb_status take_bounce(struct mb_reads *reads, const struct mb_access *access,
                             struct mb_read_piece *piece)
{
    if (reads->bounce_pin == NULL) {
        mb_status status = mb_pins_get(reads->pins, MB_PIN_READ_INTO, reads->bounces,
                                       reads->bounce_bytes, &reads->bounce_pin);
        if (status != MB_OK)
            return status;
    }
    struct mb_read_load *load = &reads->loads[piece->peer];
    size_t vacant = (size_t)__builtin_ctz(~(unsigned)load->bounces);
    load->bounces |= 1U << vacant;
    piece->local = reads->bounces + ((size_t)piece->peer * MB_PIECES_IN_FLIGHT + vacant) * BOUNCE;
    piece->pin = reads->bounce_pin;
    if (piece->kind == MB_ACCESS_PUT)
        memcpy(piece->local, piece->into, piece->from.length);
    else if (is_atomic(piece->kind))
        *(struct mb_atomic_words *)piece->local =
            (struct mb_atomic_words){0, access->operand, access->expected};
    return MB_OK;
}

static void release_local(struct mb_reads *reads, const struct mb_read_piece *piece)
{
    if (piece->pin != reads->bounce_pin) {
        mb_pins_put(reads->pins, piece->pin);
        return;
    }
    size_t index = (size_t)((char *)piece->local - reads->bounces) / BOUNCE;
    reads->loads[piece->peer].bounces &= ~(1U << index % MB_PIECES_IN_FLIGHT);
}

static mb_status post_piece(struct mb_reads *reads, struct mb_read *read,
                            struct mb_read_piece *piece)
{
    size_t len = mb_min(read->from.length, reads->longest);
    *piece = (struct mb_read_piece){.read = read,
                                    .peer = read->peer,
                                    .from = read->from,
                                    .kind = read->access.kind,
                                    .into = read->access.local,
                                    .local = read->access.local};
    piece->from.length = len;
    enum mb_pin_use use = piece->kind == MB_ACCESS_PUT ? MB_PIN_WRITE_FROM : MB_PIN_READ_INTO;
    mb_status status = len <= BOUNCE ? take_bounce(reads, &read->access, piece)
                                     : mb_pins_get(reads->pins, use, piece->into, len, &piece->pin);
    if (status != MB_OK)
        return status;
    if (!reads->post(reads->link, piece)) {
        release_local(reads, piece);
        return MB_ERR_AGAIN;
    }
    mb_list_append(&read->pieces, &piece->node);
    reads->loads[read->peer].pieces++;
    read->from.address += len;
    read->from.length -= len;
    read->access.local = piece->into + len;
    return MB_OK;
}

static void advance(struct mb_reads *reads, struct mb_read *read)
{
    while (read->result == MB_OK && read->from.length > 0 &&
           reads->loads[read->peer].pieces < MB_PIECES_IN_FLIGHT) {
        struct mb_read_piece *piece = mb_pool_get(&reads->pieces);
        mb_status status = piece != NULL ? post_piece(reads, read, piece) : MB_ERR_UNSUPPORTED;
        if (status != MB_OK && piece != NULL)
            mb_pool_put(&reads->pieces, piece);
        if (status == MB_ERR_AGAIN)
            return;
        read->result = status;
    }
}

mb_status mb_reads_start(struct mb_reads *reads, int peer, const struct mb_region *from, void *into,
                         void *cookie)
{
    struct mb_access access = {.kind = MB_ACCESS_GET, .local = into, .length = from->length};
    return mb_reads_access(reads, peer, from, &access, cookie);
}

mb_status mb_reads_access(struct mb_reads *reads, int peer, const struct mb_region *at,
                          const struct mb_access *access, void *cookie)
{
    if (reads->loads[peer].reads == READS_FOR_A_PEER)
        return MB_ERR_AGAIN;
    struct mb_read *read = mb_pool_get(&reads->reads);
    if (read == NULL)
        return MB_ERR_UNSUPPORTED;
    *read = (struct mb_read){.peer = peer, .from = *at, .access = *access, .cookie = cookie};
    mb_list_init(&read->pieces);
    mb_list_append(&reads->active, &read->node);
    reads->loads[peer].reads++;
    advance(reads, read);
    return MB_PENDING;
}

static void detach(struct mb_reads *reads, struct mb_read_piece *piece)
{
    release_local(reads, piece);
    mb_list_remove(&piece->node);
    reads->loads[piece->peer].pieces--;
    piece->read = NULL;
}

void mb_reads_finish(struct mb_reads *reads, struct mb_read_piece *piece, mb_status result)
{
    if (piece->read != NULL) {
        if (result != MB_OK)
            piece->read->result = result;
        else if (piece->pin == reads->bounce_pin && piece->kind != MB_ACCESS_PUT)
            memcpy(piece->into, piece->local, piece->from.length);
        detach(reads, piece);
    }
    mb_pool_put(&reads->pieces, piece);
}

bool mb_reads_in_flight(const struct mb_reads *reads, int peer)
{
    return reads->loads[peer].pieces > 0;
}

static void end(struct mb_reads *reads, struct mb_read *read, mb_status result)
{
    reads->loads[read->peer].reads--;
    mb_list_remove(&read->node);
    reads->sink->done(reads->sink->stack, read->cookie, result);
    mb_pool_put(&reads->reads, read);
}

unsigned mb_reads_progress(struct mb_reads *reads)
{
    unsigned ended = 0;
    MB_LIST_EACH (node, &reads->active) {
        struct mb_read *read = MB_CONTAINER(node, struct mb_read, node);
        advance(reads, read);
        if (mb_list_empty(&read->pieces) && (read->from.length == 0 || read->result != MB_OK)) {
            end(reads, read, read->result);
            ended++;
        }
    }
    return ended;
}

void mb_reads_abandon(struct mb_reads *reads, int peer, const char *cause)
{
    MB_LIST_EACH (node, &reads->active) {
        struct mb_read *read = MB_CONTAINER(node, struct mb_read, node);
        if (read->peer != peer)
            continue;
        /* The pieces stay out of the pool, since a library may still name them. */
        MB_LIST_EACH (part, &read->pieces)
            detach(reads, MB_CONTAINER(part, struct mb_read_piece, node));
        end(reads, read, mb_fail(MB_ERR_PEER, "rank %d: %s", peer, cause));
    }
}
