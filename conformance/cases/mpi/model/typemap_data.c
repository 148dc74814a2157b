/* Values for the elements of a type map, and their places in a buffer. */
#include "conformance/cases/mpi/model/typemap.h"
#include "impl/util/random.h"
#include "support/buffers.h"
#include "support/memory.h"
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* ---- Values ---- */

struct values {
    unsigned char *flat;
    uint64_t state;
};

static bool takes_any_bits(const struct mb_basic_info *info)
{
    return info->class != MB_CLASS_FLOATING && info->class != MB_CLASS_COMPLEX &&
           info->class != MB_CLASS_LOGICAL && info->class != MB_CLASS_PAIR;
}

static bool draw_values(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    (void)offset;
    struct values *values = arg;
    const struct mb_basic_info *info = mb_basic_info(basic);
    for (int64_t i = 0; i < n; i++, values->flat += info->extent) {
        uint64_t bits[MB_BASIC_MOST_EXTENT / 8] = {0};
        for (size_t word = 0; 8 * word < info->extent; word++)
            bits[word] = mb_random_next(&values->state);
        memcpy(values->flat, bits, info->extent);
        if (takes_any_bits(info))
            continue;
        struct mb_basic_value value = {
            .bits = info->class == MB_CLASS_LOGICAL ? bits[0] % 2 : bits[0],
            .real = (long double)(int64_t)bits[0] / 0x1p40L,
            .imaginary = (long double)(int64_t)(bits[0] * 77) / 0x1p70L,
            .index = (int)(bits[0] >> 41),
        };
        mb_basic_write(basic, value, values->flat);
    }
    return true;
}

void mb_typemap_values(const struct mb_typemap *type, int64_t count, uint64_t seed, void *flat)
{
    mb_typemap_walk(type, count, draw_values, &(struct values){flat, mb_random_mix(seed)});
}

/* ---- Copies ---- */

/* A walk over runs of bytes, which leaves out the holes of pairs. */
struct runs {
    void (*each)(struct runs *runs, int64_t offset, int64_t flat, size_t len);
    int64_t elements; /* that are left */
    int64_t flat;
    const unsigned char *from;
    unsigned char *to;
    int64_t low; /* the offset of the first mark, in the search for an overlap */
    bool twice;
};

static bool split_runs(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    struct runs *runs = arg;
    const struct mb_basic_info *info = mb_basic_info(basic);
    n = MIN(n, runs->elements);
    int64_t len = n * (int64_t)info->extent, index_at = (int64_t)info->index_at;
    if (info->size == info->extent)
        runs->each(runs, offset, runs->flat, (size_t)len);
    else
        for (int64_t at = 0; at < len; at += (int64_t)info->extent) {
            runs->each(runs, offset + at, runs->flat + at, mb_basic_info(info->value)->size);
            runs->each(runs, offset + at + index_at, runs->flat + at + index_at,
                       mb_basic_info(info->index)->size);
        }
    runs->flat += len;
    runs->elements -= n;
    return runs->elements > 0;
}

static void scatter_run(struct runs *runs, int64_t offset, int64_t flat, size_t len)
{
    mb_buffer_write(runs->to + offset, runs->from + flat, len);
}

static void gather_run(struct runs *runs, int64_t offset, int64_t flat, size_t len)
{
    mb_buffer_read(runs->from + offset, runs->to + flat, len);
}

void mb_typemap_scatter(const struct mb_typemap *type, int64_t count, int64_t elements,
                        const void *flat, void *base)
{
    struct runs runs = {.each = scatter_run, .elements = elements, .from = flat, .to = base};
    mb_typemap_walk(type, count, split_runs, &runs);
}

void mb_typemap_gather(const struct mb_typemap *type, int64_t count, int64_t elements,
                       const void *base, void *flat)
{
    struct runs runs = {.each = gather_run, .elements = elements, .from = base, .to = flat};
    mb_typemap_walk(type, count, split_runs, &runs);
}

/* Of the formats in use, only the x87's has padding. */
enum { LONG_DOUBLE_USED = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

static bool copy_padding(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    struct runs *runs = arg;
    int64_t step = sizeof(long double);
    if (basic == MB_BASIC_C_LONG_DOUBLE_COMPLEX || basic == MB_BASIC_CXX_LONG_DOUBLE_COMPLEX)
        n *= 2;
    else if (basic == MB_BASIC_LONG_DOUBLE_INT)
        step = (int64_t)mb_basic_info(basic)->extent;
    else if (basic != MB_BASIC_LONG_DOUBLE)
        return true;
    for (offset += LONG_DOUBLE_USED; n > 0; n--, offset += step)
        gather_run(runs, offset, offset, sizeof(long double) - LONG_DOUBLE_USED);
    return true;
}

void mb_typemap_copy_padding(const struct mb_typemap *type, int64_t count, const void *from_base,
                             void *to_base)
{
    mb_typemap_walk(type, count, copy_padding, &(struct runs){.from = from_base, .to = to_base});
}

/* ---- Questions about whole maps ---- */

static void mark_run(struct runs *runs, int64_t offset, int64_t flat, size_t len)
{
    (void)flat;
    unsigned char *marks = runs->to + (offset - runs->low);
    runs->twice |= memchr(marks, 1, len) != NULL;
    memset(marks, 1, len);
}

bool mb_typemap_overlaps(const struct mb_typemap *type, int64_t count)
{
    struct mb_typemap_span span = mb_typemap_span(type, count);
    struct runs runs = {.each = mark_run, .elements = MB_TYPEMAP_ALL, .low = span.low};
    runs.to = mb_memory_or_exit(calloc((size_t)(span.high - span.low) + 1, 1));
    mb_typemap_walk(type, count, split_runs, &runs);
    free(runs.to);
    return runs.twice;
}

static bool list_basics(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    (void)offset;
    unsigned char **at = arg;
    memset(*at, (int)basic, (size_t)n);
    *at += n;
    return true;
}

bool mb_typemap_same_signature(const struct mb_typemap *one, int64_t one_count,
                               const struct mb_typemap *other, int64_t other_count)
{
    int64_t elements = one_count * mb_typemap_shape(one).elements;
    if (elements != other_count * mb_typemap_shape(other).elements)
        return false;
    unsigned char *both = mb_memory_or_exit(calloc(2 * (size_t)elements + 1, 1)), *at = both;
    mb_typemap_walk(one, one_count, list_basics, &at);
    mb_typemap_walk(other, other_count, list_basics, &at);
    bool same = memcmp(both, both + elements, (size_t)elements) == 0;
    free(both);
    return same;
}
