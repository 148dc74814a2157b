/* Test buffers. Those in device memory are worked on through copies on the host. */
#include "support/buffers.h"
#include "impl/util/compiler.h"
#include "impl/util/random.h"
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define GUARD 0x5c
#define ALIGNMENT 64
#define PAGE 4096
#define BOUNCE (64 << 10) /* the bytes of device memory that the host works on at a time */

static const struct mb_buffer_memory *other;

void mb_buffer_use(const struct mb_buffer_memory *memory)
{
    other = memory;
}

static bool on_device(const void *buf)
{
    return other != NULL && other->holds(buf);
}

static void *allocate(size_t len)
{
    void *start;
    if (other != NULL)
        return other->allocate(len);
    return posix_memalign(&start, ALIGNMENT, len) == 0 ? start : NULL;
}

void *mb_buffer_alloc(size_t len, unsigned skew)
{
    _Static_assert(MB_GUARD_BYTES == ALIGNMENT, "mb_buffer_free() finds the start by rounding");
    unsigned char *start = allocate(skew + len + 2 * MB_GUARD_BYTES);
    if (start == NULL)
        return NULL;
    unsigned char *buf = start + skew + MB_GUARD_BYTES;
    mb_buffer_set(buf - MB_GUARD_BYTES, GUARD, MB_GUARD_BYTES);
    mb_buffer_set(buf, MB_POISON, len);
    mb_buffer_set(buf + len, GUARD, MB_GUARD_BYTES);
    return buf;
}

bool mb_buffer_guards_intact(const void *buf, size_t len)
{
    const unsigned char *bytes = buf;
    return mb_buffer_check_value(bytes - MB_GUARD_BYTES, GUARD, MB_GUARD_BYTES) == MB_GUARD_BYTES &&
           mb_buffer_check_value(bytes + len, GUARD, MB_GUARD_BYTES) == MB_GUARD_BYTES;
}

void mb_buffer_free(void *buf)
{
    if (buf != NULL)
        mb_buffer_free_pages((unsigned char *)buf - (uintptr_t)buf % ALIGNMENT - MB_GUARD_BYTES);
}

/* After whole pages, the heap's next chunk would start 16 bytes into a page. A library's own buffer
 * would lie there, and on AMD Zen 3 the copies between the two would be twice as slow. */
void *mb_buffer_alloc_host_pages(size_t len)
{
    void *start;
    return posix_memalign(&start, PAGE, mb_round_up(len, PAGE) + PAGE / 2) == 0 ? start : NULL;
}

void *mb_buffer_alloc_pages(size_t len)
{
    return other != NULL ? other->allocate(mb_round_up(len, PAGE))
                         : mb_buffer_alloc_host_pages(len);
}

void mb_buffer_free_pages(void *buf)
{
    if (buf != NULL && other != NULL)
        other->release(buf);
    else
        free(buf);
}

void mb_buffer_write(void *buf, const void *host, size_t len)
{
    if (len > 0 && on_device(buf))
        other->copy(buf, host, len);
    else
        memcpy(buf, host, len);
}

void mb_buffer_read(const void *buf, void *host, size_t len)
{
    if (len > 0 && on_device(buf))
        other->copy(host, buf, len);
    else
        memcpy(host, buf, len);
}

unsigned char mb_buffer_byte(const void *buf, size_t at)
{
    unsigned char byte;
    mb_buffer_read((const char *)buf + at, &byte, 1);
    return byte;
}

static MB_NOINLINE void move_on_device(char *buf, const char *from, size_t len)
{
    char bounce[BOUNCE];
    for (size_t done = 0, run; done < len; done += run) {
        run = mb_min(len - done, sizeof bounce);
        size_t at = (uintptr_t)buf < (uintptr_t)from ? done : len - done - run;
        mb_buffer_read(from + at, bounce, run);
        mb_buffer_write(buf + at, bounce, run);
    }
}

void mb_buffer_move(void *buf, const void *from, size_t len)
{
    if (on_device(buf) || on_device(from))
        move_on_device(buf, from, len);
    else
        memmove(buf, from, len);
}

static MB_NOINLINE void set_on_device(char *buf, unsigned char value, size_t len)
{
    char bounce[BOUNCE];
    memset(bounce, value, mb_min(len, sizeof bounce));
    for (size_t at = 0; at < len; at += sizeof bounce)
        other->copy(buf + at, bounce, mb_min(len - at, sizeof bounce));
}

void mb_buffer_set(void *buf, unsigned char value, size_t len)
{
    if (on_device(buf))
        set_on_device(buf, value, len);
    else
        memset(buf, value, len);
}

void mb_buffer_fill(void *buf, struct mb_payload payload)
{
    mb_buffer_fill_part(buf, payload, 0, payload.len);
}

static void fill_on_host(void *buf, struct mb_payload payload, size_t offset, size_t len)
{
    const uint64_t stride = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t state = mb_random_mix(payload.seed) + offset / 8 * stride;
    unsigned char *out = buf;
    uint64_t word = htole64(state);
    size_t at = mb_min(len, 8 - offset % 8);
    memcpy(out, (char *)&word + offset % 8, at);
    for (state += stride; at + 8 <= len; at += 8, state += stride) {
        word = htole64(state);
        memcpy(out + at, &word, 8);
    }
    word = htole64(state);
    memcpy(out + at, &word, len - at);
    if (offset + len == payload.len && out[len - 1] == MB_POISON)
        out[len - 1] = 0;
    if (offset == 0)
        out[0] = payload.seed & 0x7f;
}

static MB_NOINLINE void fill_on_device(char *buf, struct mb_payload payload, size_t offset,
                                       size_t len)
{
    char bounce[BOUNCE];
    for (size_t at = 0, run; at < len; at += run) {
        run = mb_min(len - at, sizeof bounce);
        fill_on_host(bounce, payload, offset + at, run);
        other->copy(buf + at, bounce, run);
    }
}

void mb_buffer_fill_part(void *buf, struct mb_payload payload, size_t offset, size_t len)
{
    if (on_device(buf))
        fill_on_device(buf, payload, offset, len);
    else if (len > 0)
        fill_on_host(buf, payload, offset, len);
}

/* What bytes should be: those of another buffer, else of a payload, else one value throughout. */
struct due {
    const char *bytes;
    const struct mb_payload *payload;
    size_t offset;
    unsigned char value;
};

static MB_NOINLINE size_t check_on_device(const char *buf, struct due due, size_t len)
{
    char seen[BOUNCE], wanted[BOUNCE];
    for (size_t at = 0, run; at < len; at += run) {
        run = mb_min(len - at, sizeof seen);
        mb_buffer_read(buf + at, seen, run);
        if (due.bytes != NULL)
            mb_buffer_read(due.bytes + at, wanted, run);
        else if (due.payload != NULL)
            fill_on_host(wanted, *due.payload, due.offset + at, run);
        else
            memset(wanted, due.value, run);
        size_t right = mb_buffer_compare(seen, wanted, run);
        if (right < run)
            return at + right;
    }
    return len;
}

size_t mb_buffer_compare(const void *buf, const void *other_buf, size_t len)
{
    if (on_device(buf) || on_device(other_buf))
        return check_on_device(buf, (struct due){.bytes = other_buf}, len);
    const unsigned char *bytes = buf, *others = other_buf;
    if (len == 0 || memcmp(bytes, others, len) == 0)
        return len;
    /* A target may still be writing, so the difference may be gone by now. */
    size_t at = 0;
    while (at < len && bytes[at] == others[at])
        at++;
    return at;
}

size_t mb_buffer_check_value(const void *buf, unsigned char value, size_t len)
{
    const unsigned char *bytes = buf;
    if (on_device(buf))
        return check_on_device(buf, (struct due){.value = value}, len);
    return len == 0 || bytes[0] != value ? 0 : 1 + mb_buffer_compare(bytes, bytes + 1, len - 1);
}

size_t mb_buffer_check(const void *buf, struct mb_payload payload, size_t len)
{
    return mb_buffer_check_part(buf, payload, 0, len);
}

size_t mb_buffer_check_part(const void *buf, struct mb_payload payload, size_t offset, size_t len)
{
    unsigned char due[PAGE];
    if (on_device(buf))
        return check_on_device(buf, (struct due){.payload = &payload, .offset = offset}, len);
    for (size_t at = 0; at < len; at += sizeof due) {
        size_t run = mb_min(sizeof due, len - at);
        fill_on_host(due, payload, offset + at, run);
        size_t right = mb_buffer_compare((const char *)buf + at, due, run);
        if (right < run)
            return at + right;
    }
    return len;
}

uint64_t mb_buffer_digest(const void *buf, size_t len)
{
    uint64_t digest = 0;
    unsigned char bytes[PAGE];
    for (size_t start = 0, run; start < len; start += run) {
        run = mb_min(len - start, sizeof bytes);
        mb_buffer_read((const char *)buf + start, bytes, run);
        size_t at = 0;
        for (uint64_t word; run - at >= sizeof word; at += sizeof word) {
            memcpy(&word, bytes + at, sizeof word);
            digest += mb_random_mix(word + start + at);
        }
        for (; at < run; at++)
            digest += mb_random_mix(bytes[at] + ((start + at) << 8));
    }
    return digest;
}

void mb_buffer_list_poison(struct mb_buffer_list list)
{
    for (size_t i = 0; i < list.count; i++)
        mb_buffer_set((char *)list.iov[i].iov_base - list.gap, MB_POISON,
                      list.iov[i].iov_len + 2 * list.gap);
}

void mb_buffer_list_fill(struct mb_buffer_list list, struct mb_payload payload)
{
    for (size_t i = 0, offset = 0; i < list.count; i++) {
        size_t run = mb_min(list.iov[i].iov_len, payload.len - offset);
        mb_buffer_fill_part(list.iov[i].iov_base, payload, offset, run);
        offset += run;
    }
}

size_t mb_buffer_list_check(struct mb_buffer_list list, struct mb_payload payload, size_t len)
{
    for (size_t i = 0, offset = 0; i < list.count; i++) {
        size_t run = mb_min(list.iov[i].iov_len, len - offset);
        size_t right = mb_buffer_check_part(list.iov[i].iov_base, payload, offset, run);
        if (right < run)
            return offset + right;
        offset += run;
    }
    return len;
}

bool mb_buffer_list_clean_after(struct mb_buffer_list list, size_t len)
{
    for (size_t i = 0; i < list.count; i++) {
        const char *piece = list.iov[i].iov_base;
        size_t used = mb_min(list.iov[i].iov_len, len);
        size_t rest = list.iov[i].iov_len - used + list.gap;
        if (mb_buffer_check_value(piece - list.gap, MB_POISON, list.gap) != list.gap ||
            mb_buffer_check_value(piece + used, MB_POISON, rest) != rest)
            return false;
        len -= used;
    }
    return true;
}
