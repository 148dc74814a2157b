/* Transfers whose buffer is in device memory, which the processor must not touch.
 *
 * Such a request has an empty cursor, so that no other path moves its bytes. They pass through two
 * pinned chunks in turn: the GPU copies one while the link carries the other. Between devices of
 * one host they go through a slot of device memory instead, which the sender exports once and the
 * receiver maps once. The program's own buffers are never exported, so no mapping can go stale. */
#ifndef MB_PROTO_STAGING_H
#define MB_PROTO_STAGING_H

#include "impl/proto/stack.h"

enum { MB_CHUNK_BYTES = 256 << 10, MB_IPC_SLOTS = 2, MB_IPC_SLOT_BYTES = 4 << 20 };

struct mb_staging {
    struct mb_cursor place; /* in the program's buffer */
    size_t placed;          /* the offset of that */
    char *chunks;           /* NULL until a byte moves */
    unsigned turn;          /* the chunk on the link's side */
    size_t start, end;      /* the offsets that it holds */
    unsigned slot;          /* of a transfer between devices, from 1; or 0 */
};

/* The slots between this rank and one peer. */
struct mb_ipc {
    void *own; /* that this rank sends through */
    struct mb_gpu_handle handle;
    bool cannot_export;
    void *theirs;
    bool cannot_import;
    bool taken[MB_IPC_SLOTS]; /* of theirs, by a receive */
    struct mb_list waiting;   /* receives, for one of those */
};

/* ---- staging.c ---- */

/* Move a request's cursor to a new req->slow.staging. With no memory, the peer is lost. */
void mb_staging_begin(struct mb_stack *stack, mb_request *req);

/* Put staging->place at the request's offset. */
void mb_staging_seek(mb_request *req);

/* The next bytes to send, or none if the peer has been lost over a failed copy. */
struct iovec mb_staging_next(struct mb_stack *stack, mb_request *req);

/* Take the next bytes that have arrived. */
void mb_staging_write(struct mb_stack *stack, mb_request *req, const char *data, size_t len);

/* Whether status is MB_OK. If not, the request fails and its peer is lost. */
bool mb_staging_check(struct mb_stack *stack, mb_request *req, mb_status status);

/* Finish its copies, and drop req->slow.staging. */
void mb_staging_end(struct mb_stack *stack, mb_request *req);

/* Free all that the stack holds of its GPU. */
void mb_staging_close(struct mb_stack *stack);

/* ---- ipc.c ---- */

/* For a matched receive: ask for its message with a slot, now or when one is free. False if it has
 * to come in packets. */
bool mb_ipc_fetch(struct mb_stack *stack, mb_request *req);

/* Whether a send can answer an ASK that names a slot, by mb_ipc_fill_slot(). */
bool mb_ipc_can_send(struct mb_stack *stack, mb_request *req);
bool mb_ipc_fill_slot(struct mb_stack *stack, mb_request *req);
mb_status mb_ipc_on_slot(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                         const void *data, size_t len);

/* Pass a receive's slot on, if it has one. */
void mb_ipc_release(struct mb_stack *stack, mb_request *req);

void mb_ipc_close(struct mb_stack *stack, struct mb_peer *peer);

#endif
