/* Test buffers: the memory that a target sends from and receives into. Tests do arithmetic on its
 * addresses, but read and write it only through these calls, so that nothing else need know what
 * kind of memory it is. Each buf may be any part of a test buffer, or ordinary memory; each host
 * is ordinary memory. Cases that are built at a site include this file, so it stays plain C99. */
#ifndef MB_SUPPORT_BUFFERS_H
#define MB_SUPPORT_BUFFERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#pragma GCC visibility push(default)

#define MB_POISON 0xa5 /* what a buffer holds until something writes to it */
#define MB_GUARD_BYTES 64

/* Names len bytes that any rank can work out. The first is seed & 0x7f, so payloads whose seeds
 * are less than 128 apart differ in it. The first and the last are never MB_POISON. No two words
 * are alike, so a piece that lands in the wrong place shows. */
struct mb_payload {
    uint64_t seed;
    size_t len;
};

/* Another kind of memory than malloc()'s. */
struct mb_buffer_memory {
    void *(*allocate)(size_t len); /* aligned to 256 bytes at least; NULL with no memory */
    void (*release)(void *start);
    bool (*holds)(const void *buf); /* whether only copy may touch it */
    void (*copy)(void *to, const void *from, size_t len);
};

/* Make every test buffer of that memory. Call this before the first is made. */
void mb_buffer_use(const struct mb_buffer_memory *memory);

/* len poisoned bytes between guard bytes, skew (0 to 63) bytes past an aligned address. NULL with
 * no memory, which may be freed too. */
void *mb_buffer_alloc(size_t len, unsigned skew);
bool mb_buffer_guards_intact(const void *buf, size_t len);
void mb_buffer_free(void *buf);

/* The same for an allocation that nothing has touched yet, of whole pages on the host,
 * with no guards. */
void *mb_buffer_alloc_pages(size_t len);
void mb_buffer_free_pages(void *buf);

/* The same, always on the host, and for free(). */
void *mb_buffer_alloc_host_pages(size_t len);

void mb_buffer_write(void *buf, const void *host, size_t len);
void mb_buffer_read(const void *buf, void *host, size_t len);
unsigned char mb_buffer_byte(const void *buf, size_t at);

/* From one buffer to another, which may overlap it. */
void mb_buffer_move(void *buf, const void *from, size_t len);

/* Write one value throughout, or a payload, or the part of a payload that starts at offset. */
void mb_buffer_set(void *buf, unsigned char value, size_t len);
void mb_buffer_fill(void *buf, struct mb_payload payload);
void mb_buffer_fill_part(void *buf, struct mb_payload payload, size_t offset, size_t len);

/* Each gives the place of the first of buf's len bytes that is not as said, or else len. */
size_t mb_buffer_check_value(const void *buf, unsigned char value, size_t len);
size_t mb_buffer_check(const void *buf, struct mb_payload payload, size_t len);
size_t mb_buffer_check_part(const void *buf, struct mb_payload payload, size_t offset, size_t len);
size_t mb_buffer_compare(const void *buf, const void *other_buf, size_t len);

/* A number that changes with any byte, and with its place. */
uint64_t mb_buffer_digest(const void *buf, size_t len);

/* A buffer in pieces, each with gap bytes of poison before and after it. Neighbours may share a
 * gap. The list itself is in ordinary memory. */
struct mb_buffer_list {
    struct iovec *iov;
    size_t count;
    size_t gap;
};

/* Poison the pieces and the gaps. */
void mb_buffer_list_poison(struct mb_buffer_list list);

/* As mb_buffer_fill() and mb_buffer_check(), across pieces that hold at least that many bytes. */
void mb_buffer_list_fill(struct mb_buffer_list list, struct mb_payload payload);
size_t mb_buffer_list_check(struct mb_buffer_list list, struct mb_payload payload, size_t len);

/* Whether the gaps, and all but the first len bytes of the pieces, are still poison. */
bool mb_buffer_list_clean_after(struct mb_buffer_list list, size_t len);

#pragma GCC visibility pop

#endif
